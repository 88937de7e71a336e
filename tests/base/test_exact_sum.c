/* Exact sums, against single IEEE operations, which are correctly rounded, and against integers. */
#include "base/exact_sum.h"
#include "support/testing.h"

#include <agency/random.h>
#include <float.h>
#include <math.h>

static double sum_terms(const double *terms, size_t count, uint64_t divisor) {
    ag_exact_sum halves[2] = {};
    for (size_t i = 0; i < count; i++) ag_exact_sum_add(&halves[i % 2], terms[i]);
    ag_exact_sum_merge(&halves[0], &halves[1]);
    return ag_exact_sum_divide(&halves[0], divisor);
}

static double sample_double(uint64_t *stream, int exponent) {
    return ldexp(2 * ag_stream_uniform(stream) - 1, exponent);
}

static void sums_and_quotients_are_correctly_rounded(void **state) {
    uint64_t stream = 1;
    for (int i = 0; i < 100000; i++) {
        int exponent = (int)ag_stream_below(&stream, 2110) - 1086;
        double a = sample_double(&stream, exponent);
        double b = sample_double(&stream, exponent - (int)ag_stream_below(&stream, 60));
        double cancelled = sample_double(&stream, (int)ag_stream_below(&stream, 2040) - 1020);
        assert_true(sum_terms((double[]){cancelled, a, b, -cancelled}, 4, 1) == a + b);
        uint64_t divisor = 1 + (ag_stream_next(&stream) >> (12 + i % 52));
        assert_true(sum_terms(&a, 1, divisor) == a / (double)divisor);
    }
}

static void long_sums_match_integer_arithmetic(void **state) {
    uint64_t stream = 2;
    for (int trial = 0; trial < 200; trial++) {
        double terms[500];
        __int128 expected = 0;
        for (size_t i = 0; i < AG_COUNT(terms); i++) {
            terms[i] = trunc(sample_double(&stream, (int)ag_stream_below(&stream, 110)));
            expected += (__int128)terms[i];
        }
        assert_true(sum_terms(terms, AG_COUNT(terms), 1) == (double)expected);
    }
}

static void extreme_values_follow_ieee_rules(void **state) {
    assert_true(sum_terms(nullptr, 0, 1) == 0);
    assert_true(sum_terms((double[]){DBL_MAX, DBL_MAX}, 2, 1) == INFINITY);
    assert_true(sum_terms((double[]){DBL_MAX, DBL_MAX}, 2, 2) == DBL_MAX);
    assert_true(sum_terms((double[]){1, 0x1p-53, DBL_TRUE_MIN}, 3, 1) == 1 + DBL_EPSILON);
    assert_true(sum_terms((double[]){1, -INFINITY}, 2, 1) == -INFINITY);
    assert_true(isnan(sum_terms((double[]){INFINITY, -INFINITY}, 2, 1)));
    assert_true(isnan(sum_terms((double[]){1, NAN}, 2, 1)));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sums_and_quotients_are_correctly_rounded),
        cmocka_unit_test(long_sums_match_integer_arithmetic),
        cmocka_unit_test(extreme_values_follow_ieee_rules),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
