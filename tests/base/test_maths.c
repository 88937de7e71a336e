/* Portable maths and the random distributions. */
#include "support/testing.h"

#include <agency/maths.h>
#include <agency/random.h>
#include <string.h>

static const struct {
    double (*actual)(double), (*expected)(double);
    double low, high;
} functions[] = {{ag_math_sin, sin, -50, 50}, {ag_math_cos, cos, -50, 50},
                 {ag_math_tan, tan, -50, 50}, {ag_math_asin, asin, -1, 1},
                 {ag_math_acos, acos, -1, 1}, {ag_math_tanh, tanh, -9, 9},
                 {ag_math_exp, exp, -99, 99}, {ag_math_log, log, 1e-9, 1e9}};

static uint64_t check_and_hash(uint64_t hash, double actual, double expected) {
    assert_true(fabs(actual - expected) <= 1e-15 * fabs(expected));
    uint64_t bits = 0;
    memcpy(&bits, &actual, sizeof bits);
    return ag_mix(hash ^ bits);
}

static void results_are_accurate_and_match_the_golden_hash(void **state) {
    ag_agent self = {.random = 1};
    uint64_t hash = 0;
    for (int i = 0; i < 2000; i++) {
        for (size_t f = 0; f < AG_COUNT(functions); f++) {
            double x = ag_random_between(&self, functions[f].low, functions[f].high);
            hash = check_and_hash(hash, functions[f].actual(x), functions[f].expected(x));
        }
        double x = ag_random_between(&self, 0.1, 9), y = ag_random_between(&self, -9, 9);
        hash = check_and_hash(hash, ag_math_pow(x, y), pow(x, y));
        hash = check_and_hash(hash, ag_math_atan2(y, x - 4), atan2(y, x - 4));
    }
    assert_int_equal(hash, 0xd58cd2a1a540dafd);
}

static void distributions_have_the_expected_means_and_variances(void **state) {
    enum { SAMPLE_COUNT = 100000 };
    const double means[] = {0.5, 3, 2, 4.5}, variances[] = {1.0 / 12, 4, 4, 8.25};
    double sums[4] = {}, squares[4] = {};
    for (uint64_t id = 0; id < SAMPLE_COUNT; id++) {
        ag_agent self = {.random = ag_stream_derive(5, id)};
        double samples[4];
        samples[0] = ag_random(&self);
        samples[1] = ag_random_normal(&self, 3, 2);
        samples[2] = ag_random_exponential(&self, 2);
        samples[3] = (double)ag_random_below(&self, 10);
        for (int i = 0; i < 4; i++) {
            sums[i] += samples[i];
            squares[i] += (samples[i] - means[i]) * (samples[i] - means[i]);
        }
    }
    for (int i = 0; i < 4; i++) {
        assert_true(fabs(sums[i] / SAMPLE_COUNT - means[i]) <
                    4 * sqrt(variances[i] / SAMPLE_COUNT));
        assert_true(fabs(squares[i] / SAMPLE_COUNT / variances[i] - 1) < 0.04);
    }
}

static void shuffle_moves_an_item_to_each_index_uniformly(void **state) {
    ag_agent self = {.random = 3};
    int frequencies[4] = {};
    for (int i = 0; i < 8000; i++) {
        int32_t items[4] = {1 << 20, 0, 0, 0};
        ag_shuffle(&self, items, 4, sizeof *items);
        for (int index = 0; index < 4; index++) frequencies[index] += items[index] >> 20;
    }
    for (int index = 0; index < 4; index++) assert_in_range(frequencies[index], 1850, 2150);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(results_are_accurate_and_match_the_golden_hash),
        cmocka_unit_test(distributions_have_the_expected_means_and_variances),
        cmocka_unit_test(shuffle_moves_an_item_to_each_index_uniformly),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
