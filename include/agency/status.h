/* Error propagation. */
#pragma once

#include <agency/base.h>

/* Returns the status of `call` from the enclosing function, unless it is AG_OK. */
#define AG_TRY(call)                                                                               \
    do {                                                                                           \
        ag_status status_ = (call);                                                                \
        if (status_ != AG_OK) return status_;                                                      \
    } while (0)

/* Evaluates to `status`, which must have no side effects. On failure, prepends context to `error`.
 */
#define AG_WITH_CONTEXT(status, error, ...)                                                        \
    ((status) == AG_OK ? AG_OK : (ag_error_prefix(error, __VA_ARGS__), (status)))

/* Sets `error` and returns AG_NO_MEMORY. */
static inline ag_status ag_set_out_of_memory(ag_error *error) {
    return ag_error_set(error, AG_NO_MEMORY, "out of memory");
}
