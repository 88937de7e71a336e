/* The Moran process, against the closed form for two strategies. */
#include "models/model_fixture.h"

#include <agency/moran.h>

/* The standard formula for a birth-death chain. `game` is the payoff matrix in row-major order. */
static double compute_fixation_probability(const double game[4], int population, int start,
                                           double selection) {
    double product = 1, partial_sum = 0, total_sum = 0;
    for (int i = 1; i <= population; i++) {
        total_sum += product;
        if (i <= start) partial_sum += product;
        double first = (game[0] * (i - 1) + game[1] * (population - i)) / (population - 1);
        double second = (game[2] * i + game[3] * (population - i - 1)) / (population - 1);
        product *= (1 - selection + selection * second) / (1 - selection + selection * first);
    }
    return partial_sum / total_sum;
}

static ag_status run_two_strategies(const double game[4], ag_moran_plan plan,
                                    ag_moran_result *result) {
    double pairs[4][2] = {
        {game[0], game[0]}, {game[1], game[2]}, {game[2], game[1]}, {game[3], game[3]}};
    return ag_moran_run(&(ag_ranking){.entrants.count = 2, .pairs = pairs}, plan, result, nullptr);
}

static void fixation_probability_matches_closed_form(void **state) {
    static const struct {
        double game[4], selection;
        int64_t counts[2];
    } cases[] = {{{600, 199, 204, 200}, 1, {1, 9}},
                 {{3, 0, 5, 1}, 0.8, {9, 1}},
                 {{3, 0, 5, 1}, 0.1, {4, 4}},
                 {{3, 0, 5, 1}, 0, {3, 7}},
                 {{1, 4, 2, 3}, 1, {1, 1}}};
    for (size_t i = 0; i < AG_COUNT(cases); i++) {
        const int64_t *counts = cases[i].counts;
        ag_moran_result result;
        ag_moran_plan plan = {
            .counts = counts, .selection = cases[i].selection, .trials = 8000, .seed = 1};
        assert_int_equal(run_two_strategies(cases[i].game, plan, &result), AG_OK);
        double expected = compute_fixation_probability(cases[i].game, (int)(counts[0] + counts[1]),
                                                       (int)counts[0], plan.selection);
        assert_int_equal(result.fixations[0] + result.fixations[1], 8000);
        assert_true(fabs((double)result.fixations[0] / 8000 - expected) <
                    4 * sqrt(expected * (1 - expected) / 8000));
    }
}

static void uneven_population_split_is_unbiased(void **state) {
    double zero_payoffs[9][2] = {{0}};
    ag_ranking ranking = {.entrants.count = 3, .pairs = zero_payoffs};
    ag_moran_plan plan = {.population = 4, .selection = 1, .trials = 9000, .threads = 1};
    ag_moran_result serial, parallel;
    ASSERT_SUCCEEDS(ag_moran_run(&ranking, plan, &serial, &error));
    for (int i = 0; i < 3; i++) assert_in_range(serial.fixations[i], 2820, 3180);
    plan.threads = 3;
    ASSERT_SUCCEEDS(ag_moran_run(&ranking, plan, &parallel, &error));
    assert_memory_equal(&serial, &parallel, sizeof serial);
}

static void strategies_that_coexist_are_undecided(void **state) {
    ag_moran_result result;
    ag_moran_plan plan = {.population = 60, .selection = 1, .trials = 3};
    assert_int_equal(run_two_strategies((double[]){0, 1, 1, 0}, plan, &result), AG_OK);
    assert_int_equal(result.undecided, 3);
}

static void negative_fitness_is_rejected(void **state) {
    ag_moran_result result;
    ag_moran_plan plan = {.population = 10, .selection = 1, .trials = 3};
    assert_int_equal(run_two_strategies((double[]){3, -1, 5, 1}, plan, &result), AG_BAD_INPUT);
    plan.selection = 0.5;
    assert_int_equal(run_two_strategies((double[]){3, -1, 5, 1}, plan, &result), AG_OK);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fixation_probability_matches_closed_form),
        cmocka_unit_test(uneven_population_split_is_unbiased),
        cmocka_unit_test(strategies_that_coexist_are_undecided),
        cmocka_unit_test(negative_fitness_is_rejected),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
