/* A sum of doubles and integers with no rounding error, and so independent of their order. */
#pragma once

#include <agency/base.h>
#include <string.h>

/* Bin i counts units of 2^(32 i - 1075). A term adds less than 2^85 to one bin, so 2^42 terms fit.
 * Zero-initialised is zero. */
constexpr int AG_EXACT_BIN_COUNT = 64;
constexpr int AG_EXACT_BIN_BITS = 32;
constexpr int AG_EXACT_EXPONENT_BIAS = 1075;

typedef struct {
    __int128 bins[AG_EXACT_BIN_COUNT];
    double non_finite_sum; /* Of the infinities and NaNs. */
} ag_exact_sum;

/* Adds `significand` times 2^(`biased_exponent` - 1075). */
AG_INLINE void ag_exact_sum_add_scaled(ag_exact_sum *sum, __int128 significand,
                                       unsigned biased_exponent) {
    sum->bins[biased_exponent / AG_EXACT_BIN_BITS] +=
        significand * ((int64_t)1 << biased_exponent % AG_EXACT_BIN_BITS);
}

/* `integer` may itself be the sum of many 64-bit terms. */
AG_INLINE void ag_exact_sum_add_integer(ag_exact_sum *sum, __int128 integer) {
    ag_exact_sum_add_scaled(sum, integer, AG_EXACT_EXPONENT_BIAS);
}

AG_INLINE void ag_exact_sum_add(ag_exact_sum *sum, double term) {
    constexpr int64_t HIDDEN_BIT = (int64_t)1 << 52;
    int64_t bits;
    memcpy(&bits, &term, sizeof bits);
    unsigned exponent = bits >> 52 & 0x7ff;
    int64_t significand = (bits & (HIDDEN_BIT - 1)) | (exponent ? HIDDEN_BIT : 0);
    int64_t sign_mask = bits >> 63;
    if (exponent == 0x7ff)
        sum->non_finite_sum += term;
    else
        ag_exact_sum_add_scaled(sum, (significand ^ sign_mask) - sign_mask, exponent ?: 1);
}

void ag_exact_sum_merge(ag_exact_sum *target, const ag_exact_sum *source);

/* The sum over `divisor`, rounded once, to the nearest double. `divisor` is from 1 to 2^96. */
double ag_exact_sum_divide(const ag_exact_sum *sum, unsigned __int128 divisor);
