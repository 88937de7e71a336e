/* Rounding an exact sum: carry propagation into one long integer, long division, then rounding. */
#include "base/exact_sum.h"

#include "base/macros.h"

#include <math.h>

typedef unsigned __int128 uint128;

/* The top bin's carries need four more digits. */
constexpr int DIGIT_COUNT = AG_EXACT_BIN_COUNT + 4;

void ag_exact_sum_merge(ag_exact_sum *target, const ag_exact_sum *source) {
    for (int i = 0; i < AG_EXACT_BIN_COUNT; i++) target->bins[i] += source->bins[i];
    target->non_finite_sum += source->non_finite_sum;
}

/* Writes the sum times `sign` in base 2^32, lowest digit first. False if that is negative. */
static bool convert_to_digits(const ag_exact_sum *sum, int sign, uint32_t digits[DIGIT_COUNT]) {
    __int128 carry = 0;
    for (int i = 0; i < DIGIT_COUNT; i++) {
        if (i < AG_EXACT_BIN_COUNT) carry += sign * sum->bins[i];
        digits[i] = (uint32_t)carry;
        carry >>= AG_EXACT_BIN_BITS;
    }
    return carry == 0;
}

/* Rounds `significand` times 2^(`biased_exponent` - 1075), with ties to even. `is_inexact` says
 * that the true value is higher, by less than one unit. */
static double round_to_double(uint128 significand, int biased_exponent, bool is_inexact) {
    int bit_count = 128 - __builtin_clzg(significand, 128);
    int shift =
        AG_MAX(bit_count - 53, 1); /* With the lowest exponent, bit 0 is half a subnormal. */
    uint128 half = (uint128)1 << (shift - 1), discarded = significand & (2 * half - 1);
    uint64_t kept = (uint64_t)(significand >> shift);
    kept += discarded > half || (discarded == half && (is_inexact || kept % 2));
    return ldexp((double)kept, biased_exponent + shift - AG_EXACT_EXPONENT_BIAS);
}

double ag_exact_sum_divide(const ag_exact_sum *sum, uint128 divisor) {
    if (sum->non_finite_sum != 0) return isnan(sum->non_finite_sum) ? NAN : sum->non_finite_sum;
    uint32_t digits[DIGIT_COUNT];
    bool is_negative = !convert_to_digits(sum, 1, digits);
    if (is_negative) convert_to_digits(sum, -1, digits);

    int index = DIGIT_COUNT;
    while (index > 0 && !digits[index - 1]) index--;
    uint128 quotient = 0, remainder = 0;
    while (index > 0 && quotient <= UINT64_MAX) {
        remainder = remainder << AG_EXACT_BIN_BITS | digits[--index];
        quotient = quotient << AG_EXACT_BIN_BITS | remainder / divisor;
        remainder %= divisor;
    }
    for (int i = 0; i < index; i++) remainder |= digits[i];
    double magnitude = round_to_double(quotient, index * AG_EXACT_BIN_BITS, remainder != 0);
    return is_negative ? -magnitude : magnitude;
}
