/* Intervals, against their definitions. */
#include "support/testing.h"

#include <agency/maths.h>
#include <agency/statistics.h>

/* The probability that Student's t is within `bound` of zero, by Simpson's rule on its density. */
static double integrate_student_density(double bound, double degrees) {
    enum { INTERVAL_COUNT = 2000 };
    double scale = exp(lgamma((degrees + 1) / 2) - lgamma(degrees / 2)) / sqrt(degrees * AG_PI),
           sum = 0;
    for (int i = 0; i <= INTERVAL_COUNT; i++) {
        double t = bound * i / INTERVAL_COUNT,
               weight = i == 0 || i == INTERVAL_COUNT ? 1 : 2 + 2 * (i % 2);
        sum += weight * pow(1 + t * t / degrees, -(degrees + 1) / 2);
    }
    return 2 * scale * sum * bound / INTERVAL_COUNT / 3;
}

static void a_mean_has_students_interval(void **state) {
    ag_sample sample = {0};
    ag_sample_add(&sample, 1e9);
    for (int count = 2; count <= 60; count++) {
        ag_sample_add(&sample,
                      1e9 + count - 1); /* The offset would make a naive sum of squares cancel. */
        ag_sample_add(&sample, NAN);
        double deviation = sqrt(count * (count + 1) / 12.0);
        ag_estimate mean = ag_estimate_mean(&sample);
        assert_true(mean.value == 1e9 + (count - 1) / 2.0);
        assert_true(fabs(ag_sample_deviation(&sample) - deviation) < 1e-9);
        double quantile = (mean.high - mean.low) / 2 / (deviation / sqrt(count));
        assert_true(fabs(integrate_student_density(quantile, count - 1) - 0.95) < 1e-6);
    }
    assert_true(sample.least == 1e9 && sample.most == 1e9 + 59);
}

static void too_few_values_give_no_interval(void **state) {
    ag_sample sample = {0};
    assert_true(isnan(ag_estimate_mean(&sample).value) && isnan(ag_estimate_share(0, 0).value));
    ag_sample_add(&sample, -4);
    assert_true(ag_estimate_mean(&sample).value == -4 && isnan(ag_estimate_mean(&sample).low));
}

/* Wilson's bounds are the probabilities from which the proportion lies 1.96 standard errors away.
 */
static void a_proportion_has_wilsons_interval(void **state) {
    for (int successes = 0; successes <= 30; successes++) {
        ag_estimate proportion = ag_estimate_share(successes, 30);
        assert_true(fabs(proportion.value - proportion.low -
                         1.959964 * sqrt(proportion.low * (1 - proportion.low) / 30)) < 1e-6);
        assert_true(fabs(proportion.high - proportion.value -
                         1.959964 * sqrt(proportion.high * (1 - proportion.high) / 30)) < 1e-6);
        assert_true(proportion.low < proportion.high);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_mean_has_students_interval),
        cmocka_unit_test(too_few_values_give_no_interval),
        cmocka_unit_test(a_proportion_has_wilsons_interval),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
