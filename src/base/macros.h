/* Small generic macros. Each evaluates its arguments once. */
#pragma once

#define AG_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define AG_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

// clang-format off
#define AG_MIN(a, b) ({ auto min_a_ = (a); auto min_b_ = (b); min_a_ < min_b_ ? min_a_ : min_b_; })
#define AG_MAX(a, b) ({ auto max_a_ = (a); auto max_b_ = (b); max_a_ > max_b_ ? max_a_ : max_b_; })
#define AG_SWAP(a, b)                                                                              \
    ({ auto swap_a_ = &(a); auto swap_b_ = &(b); auto swapped_ = *swap_a_;                         \
       *swap_a_ = *swap_b_; *swap_b_ = swapped_; })
// clang-format on
