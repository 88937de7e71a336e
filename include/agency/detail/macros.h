/* Preprocessor utilities for the public headers. Not part of the API. */
#pragma once

/* The public headers also compile as C17, where only <assert.h> defines this. */
#if __STDC_VERSION__ < 202311L && !defined static_assert
#define static_assert _Static_assert
#endif

/* GCC omits the macros of a system header from its "in expansion of" notes, so a mistake in a model
 * is reported without the steps of the iteration below. */
#pragma GCC system_header

// clang-format off
/* Expands to F(a, b, argument) for each of up to 64 arguments, with no separator. `a`, `b` and each
 * argument may contain commas only inside parentheses. F must not use this macro itself. */
#define AG_FOR_EACH_ARGUMENT_(F, a, b, ...)                                                        \
    AG_RESCAN_(AG_RESCAN_(AG_RESCAN_(AG_RESCAN_(AG_RESCAN_(AG_RESCAN_(AG_RESCAN_(                  \
        AG_APPLY_BATCH_(F, a, b, __VA_ARGS__, , , , , , , , ))))))))

/* A macro cannot expand itself, so each batch leaves a deferred call that the next rescan expands.
 * Every rescan copies all the output, which is why a batch has eight arguments rather than one. The
 * empty arguments above pad the last batch. */
#define AG_APPLY_BATCH_(F, a, b, x1, x2, x3, x4, x5, x6, x7, x8, ...)                              \
    AG_APPLY_(F, a, b, x1) AG_APPLY_(F, a, b, x2) AG_APPLY_(F, a, b, x3) AG_APPLY_(F, a, b, x4)    \
    AG_APPLY_(F, a, b, x5) AG_APPLY_(F, a, b, x6) AG_APPLY_(F, a, b, x7) AG_APPLY_(F, a, b, x8)    \
    AG_DEFER_BATCH_((F, a, b, __VA_ARGS__), AG_FIRST_ARGUMENT_(__VA_ARGS__))
#define AG_APPLY_(F, a, b, ...) __VA_OPT__(F(a, b, __VA_ARGS__))
#define AG_DEFER_BATCH_(arguments, ...) __VA_OPT__(AG_NEXT_BATCH_ AG_PARENTHESES_ arguments)
#define AG_NEXT_BATCH_() AG_APPLY_BATCH_
#define AG_PARENTHESES_ ()
#define AG_RESCAN_(...) __VA_ARGS__

#define AG_FIRST_ARGUMENT_(first, ...) first
#define AG_SECOND_ARGUMENT_(first, second, ...) second
#define AG_REMOVE_PARENTHESES_(...) __VA_ARGS__

/* Calls `macro` after expanding the arguments, so that commas in their expansions separate them. */
#define AG_EXPAND_AND_CALL_(macro, ...) macro(__VA_ARGS__)

/* The number of arguments, as a constant expression. */
#define AG_ARGUMENT_COUNT_(...) (0 AG_FOR_EACH_ARGUMENT_(AG_PLUS_ONE_, , , __VA_ARGS__))
#define AG_PLUS_ONE_(a, b, argument) + 1

/* Expands to `then` if `argument` starts with a parenthesis, and to `otherwise` if not. */
#define AG_IF_PARENTHESIZED_(argument, then, otherwise)                                            \
    AG_EXPAND_AND_CALL_(AG_SECOND_ARGUMENT_, AG_INSERT_COMMA_ argument then, otherwise)
#define AG_INSERT_COMMA_(...) ,
// clang-format on
