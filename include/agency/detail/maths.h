/* The implementation of the single-precision functions of agency/maths.h. Not part of the API.
 *
 * It uses only operations that IEEE 754 defines exactly, and no calls, tables or loops. Every
 * condition is a selection between values that are already computed, so all of it vectorises.
 *
 * Each polynomial minimises the largest relative error on its interval. tools/fit-polynomials.py
 * derives them with the Remez exchange algorithm, and also splits 1 / pi and ln 2 into parts. */
#pragma once

#include <agency/base.h>

#define AG_INFINITY_ __builtin_inff()
/* The only NaN that is returned. A computed NaN has a sign and payload that vary by processor. */
#define AG_NAN_ __builtin_nanf("")

/* Adding one of these rounds a number to an integer, which is left in the low bits of the sum. */
#define AG_ROUND_FLOAT_ 0x1.8p23F
#define AG_ROUND_DOUBLE_ 0x1.8p52

// clang-format off
#define AG_BIT_CAST_(To, From, value) ((union { From from; To to; }){.from = (value)}.to)
// clang-format on

AG_INLINE uint32_t ag_float_to_bits_(float x) { return AG_BIT_CAST_(uint32_t, float, x); }
AG_INLINE float ag_bits_to_float_(uint32_t bits) { return AG_BIT_CAST_(float, uint32_t, bits); }
AG_INLINE uint64_t ag_double_to_bits_(double x) { return AG_BIT_CAST_(uint64_t, double, x); }
AG_INLINE double ag_bits_to_double_(uint64_t bits) { return AG_BIT_CAST_(double, uint64_t, bits); }

/* Negates `x` if the sign bit of `sign` is set. */
AG_INLINE float ag_multiply_sign_(float x, float sign) {
    return ag_bits_to_float_(ag_float_to_bits_(x) ^ (ag_float_to_bits_(sign) & 0x80000000U));
}

/* The sine or cosine of a finite x >= 0, with Payne and Hanek's reduction of x / pi modulo 2.
 *
 * 1 / pi is split into four parts. The first three have 29 bits, so their products with a float
 * are exact in double precision. From x = 2^76, the bits of 1 / pi down to 2^-52 contribute only
 * even integers, so the parts start below them. */
AG_INLINE float ag_evaluate_sine_(double x, bool is_cosine) {
    bool is_large = x >= 0x1p76;
    double part0 = x * (is_large ? 0x1.529fc27p-53 : 0x1.45f306ep-2);
    double part1 = x * (is_large ? 0x1.5f47d4dp-83 : -0x1.b1bbeadp-33);
    double part2 = x * (is_large ? 0x1.bb81b6cp-114 : -0x1.80f62a1p-63);
    double part3 = x * (is_large ? 0x1.4acc9e21c821p-144 : 0x1.1f534ddc0db63p-93);
    part0 -= (part0 + 0x1p53) - 0x1p53; /* Subtracts an even integer. */
    part0 = is_cosine ? part0 + 0.5 : part0;
    double half_turns = (part0 + (part1 + part2)) + AG_ROUND_DOUBLE_;
    double r = (((part0 - (half_turns - AG_ROUND_DOUBLE_)) + part1) + part2) + part3;

    /* sin(pi r) / r for |r| <= 0.52, with a relative error of 8.0e-9. */
    double z = r * r;
    double sum = 0.07718733910597249 * z - 0.5980666350005943;
    sum = sum * z + 2.550044171719606;
    sum = sum * z - 5.1677085066497375;
    sum = sum * z + 3.1415926284927003;
    uint64_t sign_bit = ag_double_to_bits_(half_turns) << 63;
    return (float)(sum * ag_bits_to_double_(ag_double_to_bits_(r) ^ sign_bit));
}

AG_INLINE float ag_compute_sinf_(float angle) {
    float magnitude = __builtin_fabsf(angle);
    float result = ag_multiply_sign_(ag_evaluate_sine_(magnitude, false), angle);
    return magnitude < AG_INFINITY_ ? result : AG_NAN_;
}

AG_INLINE float ag_compute_cosf_(float angle) {
    float magnitude = __builtin_fabsf(angle);
    float result = ag_evaluate_sine_(magnitude, true);
    return magnitude < AG_INFINITY_ ? result : AG_NAN_;
}

/* Here the reduction is exact in single precision. From 2^23, every float is an integer. */
AG_INLINE float ag_compute_sinpif_(float half_turns) {
    float magnitude = __builtin_fabsf(half_turns);
    float limited = magnitude < 0x1p23F ? magnitude : 0x1p23F;
    float rounded = limited + 0x1p23F;
    float r = limited - (rounded - 0x1p23F);

    /* The polynomial of ag_evaluate_sine_, less 2 r, which is added without a rounding error. */
    float z = r * r;
    float sum = (0.0771873391F * z - 0.598066635F) * (z * z) + 2.55004417F * z - 5.16770851F;
    sum = sum * z + 1.14159263F;
    r = ag_bits_to_float_(ag_float_to_bits_(r) ^ ag_float_to_bits_(rounded) << 31);
    float result = ag_multiply_sign_(((r + r) + 0.0F) + r * sum, half_turns);
    return magnitude < AG_INFINITY_ ? result : AG_NAN_;
}

/* The parts of ln 2. The first has 16 bits, so its product with an exponent is exact. */
#define AG_LN2_HIGH_ 0x1.62e4p-1F
#define AG_LN2_LOW_ 0x1.7f7d1cp-20F

/* exp(x) = 2^n exp(r), where x = n ln 2 + r. */
AG_INLINE float ag_compute_expf_(float x) {
    float rounded = x * 1.44269504F + AG_ROUND_FLOAT_;
    float n = rounded - AG_ROUND_FLOAT_;
    float r = (x - n * AG_LN2_HIGH_) - n * AG_LN2_LOW_;

    /* (exp(r) - 1 - r) / r^2 for |r| <= 0.347, with a relative error of 1.2e-7. */
    float sum = 0.00139013144F * r + 0.00836321374F;
    sum = sum * r + 0.0416668543F;
    sum = sum * r + 0.166665769F;
    sum = sum * r + 0.499999995F;
    float result = 1 + (r + r * r * sum);

    /* 2^n can be outside the range of a float, so it is applied as two factors. */
    uint32_t exponents = ag_float_to_bits_(rounded) - ag_float_to_bits_(AG_ROUND_FLOAT_) + 2 * 127;
    result *= ag_bits_to_float_(exponents / 2 << 23);
    result *= ag_bits_to_float_((exponents - exponents / 2) << 23);
    result = x < 89 ? result : AG_INFINITY_;
    result = x > -104 ? result : 0;
    return __builtin_isnan(x) ? AG_NAN_ : result;
}

typedef struct {
    float mantissa, exponent;
} ag_split_float_;

/* Splits a finite x > 0 into mantissa * 2^exponent, with sqrt(1/2) <= mantissa < sqrt(2). */
AG_INLINE ag_split_float_ ag_split_exponent_(float x) {
    const uint32_t lowest_mantissa = 0x3f3504f3;
    bool is_subnormal = x < 0x1p-126F;
    uint32_t bits = ag_float_to_bits_(x * (is_subnormal ? 0x1p23F : 1));
    bits += ag_float_to_bits_(1) - lowest_mantissa;
    return (ag_split_float_){.mantissa = ag_bits_to_float_((bits & 0x7fffff) + lowest_mantissa),
                             .exponent = (float)(int32_t)(bits >> 23) -
                                         (is_subnormal ? 127.0F + 23 : 127.0F)};
}

/* ln(1 + f) = 2 atanh(s), where s = f / (2 + f). Writing 2 s as f - s f keeps the leading term
 * exact. */
AG_INLINE float ag_compute_logf_(float x) {
    ag_split_float_ split = ag_split_exponent_(x);
    float f = split.mantissa - 1;
    float s = f / (2 + f);

    /* (2 atanh(s) - 2 s) / s^3 for s^2 <= 0.0295, with a relative error of 2.8e-7. */
    float z = s * s;
    float sum = (0.295827232F * z + 0.399887152F) * z + 0.666666852F;
    float correction = s * (f - z * sum) - split.exponent * AG_LN2_LOW_;
    float result = split.exponent * AG_LN2_HIGH_ + (f - correction);
    result = x < AG_INFINITY_ ? result : AG_INFINITY_;
    result = x == 0 ? -AG_INFINITY_ : result;
    return x >= 0 ? result : AG_NAN_;
}

/* 2^(y log2 x) for x >= 0. The product magnifies the logarithm's error, hence double precision. */
AG_INLINE float ag_evaluate_power_(float x, float y) {
    ag_split_float_ split = ag_split_exponent_(x);
    float exponent = x == 0 ? -AG_INFINITY_ : split.exponent;
    exponent = x < AG_INFINITY_ ? exponent : AG_INFINITY_;
    double s = ((double)split.mantissa - 1) / ((double)split.mantissa + 1);

    /* 2 atanh(s) / (s ln 2) for s^2 <= 0.0295, with a relative error of 4.3e-12. */
    double z = s * s;
    double sum = 0.34077274212009206 * z + 0.4116705193100579;
    sum = sum * z + 0.5770836197141072;
    sum = sum * z + 0.9617966731709354;
    sum = sum * z + 2.8853900817902125;
    double product = y * (exponent + s * sum);
    double rounded = product + AG_ROUND_DOUBLE_;
    double r = product - (rounded - AG_ROUND_DOUBLE_);

    /* 2^r for |r| <= 0.5, with a relative error of 1.9e-9. */
    sum = 0.0001534581226343398 * r + 0.0013399931053367754;
    sum = sum * r + 0.009618488955573297;
    sum = sum * r + 0.05550328777419174;
    sum = sum * r + 0.2402264689064789;
    sum = sum * r + 0.6931472057370683;
    sum = sum * r + 1.00000000055418;
    float result = (float)(sum * ag_bits_to_double_((ag_double_to_bits_(rounded) + 1023) << 52));
    result = (float)product < 200 ? result : AG_INFINITY_;
    return (float)product > -200 ? result : 0;
}

/* For x >= 0. True for infinity. */
AG_INLINE bool ag_is_integral_(float x) { return (x >= 0x1p23F) | ((x + 0x1p23F) - 0x1p23F == x); }

AG_INLINE float ag_compute_powf_(float x, float y) {
    float x_magnitude = __builtin_fabsf(x), y_magnitude = __builtin_fabsf(y);
    float result = ag_evaluate_power_(x_magnitude, y);
    result = x_magnitude == 1 ? 1 : result;
    bool is_integer = ag_is_integral_(y_magnitude);
    bool is_odd = is_integer & !ag_is_integral_(y_magnitude / 2);
    result = ag_multiply_sign_(result, is_odd ? x : 0);
    bool is_complex = (x < 0) & (x > -AG_INFINITY_) & !is_integer;
    result = (is_complex | (bool)__builtin_isunordered(x, y)) ? AG_NAN_ : result;
    return ((x == 1) | (y == 0)) ? 1 : result;
}

/* Reduces the angle to the first octant, where its tangent q is at most 1. */
AG_INLINE float ag_compute_atan2f_(float y, float x) {
    float x_magnitude = __builtin_fabsf(x), y_magnitude = __builtin_fabsf(y);
    bool is_steep = y_magnitude > x_magnitude;
    float quotient =
        (is_steep ? x_magnitude : y_magnitude) / (is_steep ? y_magnitude : x_magnitude);
    quotient = x_magnitude == y_magnitude ? 1 : quotient; /* Two infinities. */
    double q = y == 0 ? 0 : quotient;                     /* Two zeros. */

    /* atan(q) / q for q <= 1, with a relative error of 2.4e-9. */
    double z = q * q;
    double sum = -0.001753924521400516 * z + 0.010726917842469305;
    sum = sum * z - 0.030804546245575062;
    sum = sum * z + 0.0575520486457294;
    sum = sum * z - 0.0837731216506963;
    sum = sum * z + 0.10942029461119221;
    sum = sum * z - 0.14261932850245881;
    sum = sum * z + 0.19998266013051433;
    sum = sum * z - 0.33333283640379496;
    sum = sum * z + 0.9999999976304353;

    /* Up to its sign, the angle is the distance from atan(q) to a multiple of pi / 2. */
    float x_sign = __builtin_copysignf(1, x);
    float quarter_turns = is_steep ? x_sign : 1 - x_sign;
    float result = (float)(quarter_turns * 1.5707963267948966 - q * sum);
    return __builtin_isunordered(x, y) ? AG_NAN_ : __builtin_copysignf(result, y);
}
