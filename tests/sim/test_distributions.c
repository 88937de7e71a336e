/* The Poisson, binomial, gamma, log-normal and weighted distributions, against their definitions.
 * Every sample has a stream of its own, as the turns of a run do. */
#include "sim/fixture.h"

#include <float.h>

enum { SAMPLE_COUNT = 100000, MAX_WEIGHT_COUNT = 100 };
typedef enum { POISSON, BINOMIAL, GAMMA, LOG_NORMAL, WEIGHTED, TABLE, EMPTY_TABLE } Family;

typedef struct {
    Family family;
    double first, second; /* The parameters in the order of the call, or two weights. */
} Distribution;

static double draw_sample(ag_agent *self, Distribution distribution) {
    double first = distribution.first, second = distribution.second;
    ag_weight_table table = {};
    switch (distribution.family) {
    case POISSON: return (double)ag_random_poisson(self, first);
    case BINOMIAL: return (double)ag_random_binomial(self, (int64_t)first, second);
    case GAMMA: return ag_random_gamma(self, first, second);
    case LOG_NORMAL: return ag_random_log_normal(self, first, second);
    case WEIGHTED: return (double)ag_random_weighted(self, (double[]){first, second}, 2);
    case TABLE: ag_weight_table_set(self, &table, (double[]){first, second}, 2); break;
    case EMPTY_TABLE: break;
    }
    size_t index = ag_weight_table_sample(self, &table);
    ag_record_release(&ag_of_weight_table, &table);
    return (double)index;
}

static double draw_indexed_sample(Distribution distribution, uint64_t index) {
    return draw_sample(&(ag_agent){.random = ag_stream_derive(7, index)}, distribution);
}

/* Pearson's test, at five standard deviations. Adjacent bins are merged until they expect 50
 * samples. A bin with probability zero must be empty. */
static void check_histogram(const int *counts, const double *probabilities, int bin_count) {
    double statistic = 0, observed = 0, expected = 0, remaining = SAMPLE_COUNT;
    int merged_count = 0;
    for (int bin = 0; bin < bin_count; bin++) {
        if (probabilities[bin] == 0) assert_int_equal(counts[bin], 0);
        observed += counts[bin];
        expected += probabilities[bin] * SAMPLE_COUNT;
        if (bin < bin_count - 1 && (expected < 50 || remaining - expected < 50)) continue;
        statistic += (observed - expected) * (observed - expected) / expected;
        remaining -= expected;
        merged_count++;
        observed = expected = 0;
    }
    assert_true(fabs(remaining) < 0.01);
    if (!(statistic < merged_count + 5 * sqrt(2.0 * merged_count)))
        fail_msg("the chi-squared statistic of %d bins is %g", merged_count, statistic);
}

static double compute_mass(Distribution distribution, int k) {
    double n = distribution.first, p = distribution.second;
    if (distribution.family == POISSON) return exp(k * log(n) - n - lgamma(k + 1));
    if (k > n) return 0;
    double log_mass = k * log(p) + (n - k) * log1p(-p) - lgamma(k + 1);
    for (int i = 0; i < k; i++) log_mass += log(n - i);
    return exp(log_mass);
}

static void counts_follow_their_mass_functions(void **state) {
    const Distribution cases[] = {{POISSON, 0.01},        {POISSON, 1},
                                  {POISSON, 9.99},        {POISSON, 10},
                                  {POISSON, 17.5},        {POISSON, 1000.3},
                                  {BINOMIAL, 1, 0.3},     {BINOMIAL, 19, 0.5},
                                  {BINOMIAL, 20, 0.5},    {BINOMIAL, 25, 0.59},
                                  {BINOMIAL, 100, 0.97},  {BINOMIAL, 1000, 0.011},
                                  {BINOMIAL, 2000, 0.4},  {BINOMIAL, 1e15, 3e-15},
                                  {BINOMIAL, 1e15, 4e-14}};
    for (size_t i = 0; i < AG_COUNT(cases); i++) {
        enum { BIN_COUNT = 1300 };
        int counts[BIN_COUNT] = {};
        double probabilities[BIN_COUNT];
        for (int k = 0; k < BIN_COUNT; k++) probabilities[k] = compute_mass(cases[i], k);
        for (int index = 0; index < SAMPLE_COUNT; index++) {
            int64_t k = (int64_t)draw_indexed_sample(cases[i], index);
            assert_in_range(k, 0, BIN_COUNT - 1);
            counts[k]++;
        }
        check_histogram(counts, probabilities, BIN_COUNT);
    }
}

static double compute_normal_cdf(double z) { return erfc(-z / sqrt(2)) / 2; }

/* For huge parameters, the normal limit is exact to within 10^-6. */
static double compute_cdf(Distribution distribution, double x) {
    double a = distribution.first, b = distribution.second;
    if (distribution.family == POISSON) return compute_normal_cdf((x - a) / sqrt(a));
    if (distribution.family == BINOMIAL)
        return compute_normal_cdf((x - a * b) / sqrt(a * b * (1 - b)));
    if (distribution.family == LOG_NORMAL) return compute_normal_cdf((log(x) - a) / b);
    x /= b;
    if (a > 1e12) return compute_normal_cdf((x - a) / sqrt(a));
    double sum = 0, term = exp(a * log(x) - x - lgamma(a + 1));
    for (int n = 1; term > 1e-12 * sum; n++) {
        sum += term;
        term *= x / (a + n);
    }
    return sum;
}

static void continuous_and_huge_samples_follow_their_cdfs(void **state) {
    const Distribution cases[] = {{GAMMA, 0.05, 1},      {GAMMA, 0.999, 3},     {GAMMA, 1, 0.5},
                                  {GAMMA, 2.5, 2},       {GAMMA, 80, 1e-3},     {GAMMA, 1e18, 1},
                                  {LOG_NORMAL, 0, 1},    {LOG_NORMAL, -3, 0.2}, {POISSON, 1e15},
                                  {BINOMIAL, 1e15, 0.3}, {BINOMIAL, 1e15, 0.99}};
    for (size_t i = 0; i < AG_COUNT(cases); i++) {
        enum { BIN_COUNT = 200 };
        int counts[BIN_COUNT] = {};
        double probabilities[BIN_COUNT];
        for (int bin = 0; bin < BIN_COUNT; bin++) probabilities[bin] = 1.0 / BIN_COUNT;
        for (int index = 0; index < SAMPLE_COUNT; index++) {
            double quantile = compute_cdf(cases[i], draw_indexed_sample(cases[i], index));
            counts[(int)fmin(quantile * BIN_COUNT, BIN_COUNT - 1)]++;
        }
        check_histogram(counts, probabilities, BIN_COUNT);
    }
}

static void check_weighted_choices(ag_agent *self, ag_weight_table *table, const double *weights,
                                   int count) {
    double sum = 0, probabilities[MAX_WEIGHT_COUNT];
    for (int i = 0; i < count; i++) sum += weights[i];
    for (int i = 0; i < count; i++) probabilities[i] = weights[i] / sum;
    int table_counts[MAX_WEIGHT_COUNT] = {}, scan_counts[MAX_WEIGHT_COUNT] = {};
    ag_weight_table_set(self, table, weights, count);
    for (int i = 0; i < SAMPLE_COUNT; i++) {
        table_counts[ag_weight_table_sample(self, table)]++;
        scan_counts[ag_random_weighted(self, weights, count)]++;
    }
    check_histogram(table_counts, probabilities, count);
    check_histogram(scan_counts, probabilities, count);
}

static void choose_with_random_weights(ag_agent *self) {
    ag_weight_table table = {};
    for (int count = MAX_WEIGHT_COUNT; count > 0; count = count * 2 / 3) {
        double weights[MAX_WEIGHT_COUNT] = {};
        for (int i = 0; i < count; i++)
            weights[i] = ag_chance(self, 0.3) ? 0 : ag_random_gamma(self, 0.5, 1);
        weights[count / 2] += 1;
        check_weighted_choices(self, &table, weights, count);
    }
    check_weighted_choices(self, &table, (double[]){0.1, 0.1, 0.1}, 3);
    check_weighted_choices(self, &table, (double[]){DBL_MAX / 2, DBL_MAX / 4, 0}, 3);
    check_weighted_choices(self, &table, (double[]){0, DBL_TRUE_MIN, 2 * DBL_TRUE_MIN, 0}, 4);
    ag_record_release(&ag_of_weight_table, &table);
}

static void run_one_step(const ag_model *model) {
    ag_facilitator *facilitator = fixture_start(model, 1, 1, SEQUENTIAL);
    fixture_step(facilitator, 1);
    assert_int_equal(ag_facilitator_progress(facilitator).updates, 1);
    ag_facilitator_destroy(facilitator);
}

DEFINE_TEST_MODEL(choices, AG_LOCKSTEP, .update = choose_with_random_weights);

static void weighted_choices_are_proportional_to_the_weights(void **state) {
    run_one_step(&choices);
}

static void degenerate_parameters_give_the_only_possible_value(void **state) {
    for (int i = 0; i < 100; i++) {
        assert_true(draw_indexed_sample((Distribution){POISSON, 0}, i) == 0);
        assert_true(draw_indexed_sample((Distribution){BINOMIAL, 0, 0.5}, i) == 0);
        assert_true(draw_indexed_sample((Distribution){BINOMIAL, 1e15, 0}, i) == 0);
        assert_true(draw_indexed_sample((Distribution){BINOMIAL, 1e15, 1}, i) == 1e15);
        assert_true(draw_indexed_sample((Distribution){GAMMA, DBL_TRUE_MIN, 1}, i) == 0);
        assert_true(draw_indexed_sample((Distribution){GAMMA, DBL_MAX, 1}, i) == DBL_MAX);
        assert_true(draw_indexed_sample((Distribution){LOG_NORMAL, 0, 0}, i) == 1);
    }
}

static void record_samples(ag_agent *self) {
    const Distribution cases[] = {{POISSON, 3},       {POISSON, 40},        {POISSON, 1e12},
                                  {BINOMIAL, 9, 0.2}, {BINOMIAL, 500, 0.7}, {GAMMA, 0.4, 1},
                                  {GAMMA, 6, 2},      {LOG_NORMAL, 1, 2},   {WEIGHTED, 1, 2},
                                  {TABLE, 1, 2}};
    for (size_t i = 0; i < AG_COUNT(cases); i++) {
        union {
            double value;
            uint64_t bits;
        } sample = {draw_sample(self, cases[i])};
        ag_tally(self, 0, (int64_t)(ag_mix(sample.bits) >> 32));
    }
}

DEFINE_TEST_MODEL(samples, AG_LOCKSTEP, .update = record_samples);

static void every_engine_gives_the_golden_samples(void **state) {
    ag_model model = samples;
    model.tallies = 1;
    for (ag_engine_type engine = AG_ENGINE_SEQUENTIAL; engine < AG_ENGINE_COUNT; engine++) {
        ag_facilitator *facilitator = fixture_start(&model, 500, 1, (ag_execution){engine});
        fixture_step(facilitator, 4);
        assert_int_equal(ag_facilitator_tally(facilitator, 0), 0x1c402e0f2040);
        ag_facilitator_destroy(facilitator);
    }
}

static Distribution invalid_distribution;
static void draw_invalid_sample(ag_agent *self) {
    assert_true(draw_sample(self, invalid_distribution) == 0);
}

DEFINE_TEST_MODEL(invalid, AG_LOCKSTEP, .update = draw_invalid_sample);

static void invalid_parameters_fail_the_run_and_are_named(void **state) {
    const struct {
        Distribution distribution;
        const char *message;
    } cases[] = {
        {{POISSON, -1}, "ag_random_poisson: mean -1 is outside 0 to 1e+15"},
        {{POISSON, NAN}, "mean nan"},
        {{POISSON, 1e15 + 1}, "mean 1000000000000001"},
        {{BINOMIAL, -1, 0.5}, "ag_random_binomial: trial_count -1 is outside 0 to 1e+15"},
        {{BINOMIAL, 1e15 + 1, 0.5}, "trial_count 1000000000000001"},
        {{BINOMIAL, 5, 1.5}, "probability 1.5 is outside 0 to 1"},
        {{BINOMIAL, 5, NAN}, "probability nan"},
        {{GAMMA, 0, 1}, "ag_random_gamma: shape 0 and scale 1 must be positive and finite"},
        {{GAMMA, INFINITY, 1}, "shape inf"},
        {{GAMMA, 1, -2}, "scale -2"},
        {{LOG_NORMAL, NAN, 1}, "ag_random_log_normal: log_mean nan"},
        {{LOG_NORMAL, 0, -1}, "log_deviation -1"},
        {{WEIGHTED, 1, -1}, "ag_random_weighted: weights[1] is -1"},
        {{WEIGHTED, 0, 0}, "the sum of the 2 weights is 0"},
        {{TABLE, NAN, 1}, "ag_weight_table_set: weights[0] is nan"},
        {{TABLE, DBL_MAX, DBL_MAX}, "the sum of the 2 weights is inf"},
        {{EMPTY_TABLE}, "ag_weight_table_sample: the table is empty"},
    };
    for (size_t i = 0; i < AG_COUNT(cases); i++) {
        invalid_distribution = cases[i].distribution;
        fixture_expect_failure(fixture_start(&invalid, 1, 1, SEQUENTIAL), 1, cases[i].message);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_follow_their_mass_functions),
        cmocka_unit_test(continuous_and_huge_samples_follow_their_cdfs),
        cmocka_unit_test(weighted_choices_are_proportional_to_the_weights),
        cmocka_unit_test(degenerate_parameters_give_the_only_possible_value),
        cmocka_unit_test(every_engine_gives_the_golden_samples),
        cmocka_unit_test(invalid_parameters_fail_the_run_and_are_named),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
