/* The population of prisoners, in stepped and asynchronous runs. */
#include "models/model_fixture.h"

#include <string.h>

extern const ag_model ag_model_prisoners;

static void defectors_beat_cooperators(void **state) {
    ag_facilitator *facilitator =
        model_fixture_create(&ag_model_prisoners, "strategies=cooperator,defector games=300");
    model_fixture_run(facilitator, 1, 0);
    assert_int_equal(ag_facilitator_progress(facilitator).outcome, AG_EXTINCT);
    assert_int_equal(model_fixture_get_metric(facilitator, "moves"), 60 * 300);
    assert_true(model_fixture_get_metric(facilitator, "cooperation") == 0.5);
    assert_true(fabs(model_fixture_get_metric(facilitator, "score_cooperator") - 3 * 29 / 59.0) <
                0.08);
    assert_true(fabs(model_fixture_get_metric(facilitator, "score_defector") -
                     (5 * 30 + 29) / 59.0) < 0.08);
    assert_true(isnan(model_fixture_get_metric(facilitator, "score_tit_for_tat")));
    ag_facilitator_destroy(facilitator);
}

/* Indexed by the ids of the player and the opponent. */
typedef struct {
    int moves[16][16], cooperations[16][16];
} MoveCounts;

static bool count_move(void *context, ag_time time, const ag_message *message, bool delivered) {
    MoveCounts *counts = context;
    if (strcmp(ag_model_prisoners.messages.items[message->type].name, "move") != 0) return true;
    counts->moves[message->from][message->to]++;
    counts->cooperations[message->from][message->to] += *(const uint8_t *)ag_content(message) == 0;
    return true;
}

/* Odd ids play tit for tat, and even ids defect. */
static void check_tit_for_tat(const MoveCounts *counts, int prisoners) {
    int exploited = 0;
    for (int me = 1; me <= prisoners; me += 2) {
        for (int other = 1; other <= prisoners; other++) {
            int moves = counts->moves[me][other];
            assert_int_equal(moves, counts->moves[other][me]);
            assert_int_equal(counts->cooperations[me][other], other % 2 ? moves : moves > 0);
            exploited += other % 2 == 0 && moves > 1;
        }
        assert_int_equal(counts->moves[me][me], 0);
    }
    assert_true(exploited > 0);
}

static void each_defector_exploits_tit_for_tat_once(void **state) {
    static const ag_execution executions[] = {{AG_ENGINE_SEQUENTIAL},
                                              {AG_ENGINE_THREADS, AG_THREAD_PER_AGENT},
                                              {AG_ENGINE_TASKS, 2},
                                              {AG_ENGINE_FIBERS, 2}};
    ag_facilitator *facilitator = model_fixture_create(
        &ag_model_prisoners, "strategies=tit_for_tat,defector prisoners=11 games=60");
    MoveCounts counts = {};
    ag_facilitator_set_sinks(facilitator, (ag_sinks){&counts, .trace = count_move});
    model_fixture_run(facilitator, 1, 0);
    check_tit_for_tat(&counts, 11);
    for (size_t mode = 0; mode < AG_COUNT(executions); mode++) {
        counts = (MoveCounts){};
        model_fixture_run_async(facilitator, executions[mode]);
        assert_int_equal(ag_facilitator_progress(facilitator).outcome, AG_EXTINCT);
        assert_in_range(model_fixture_get_metric(facilitator, "moves"), 10 * 60, 11 * 60);
        check_tit_for_tat(&counts, 11);
    }
    ag_facilitator_destroy(facilitator);
}

static void a_step_is_one_game_and_an_unpaired_prisoner_skips_it(void **state) {
    ag_facilitator *facilitator =
        model_fixture_create(&ag_model_prisoners, "strategies=cooperator prisoners=5 games=7");
    model_fixture_run(facilitator, 1, 7);
    double played = 0;
    for (size_t i = 0; i < 5; i++) {
        played += model_fixture_get_field(facilitator, i, "played");
        assert_true(model_fixture_get_field(facilitator, i, "score") ==
                    3 * model_fixture_get_field(facilitator, i, "played"));
    }
    assert_true(played == 4 * 7);
    ag_facilitator_destroy(facilitator);
}

static void prisoners_without_opponents_retire(void **state) {
    static const char *const settings[] = {"prisoners=0", "prisoners=1", "games=0"};
    for (size_t i = 0; i < AG_COUNT(settings); i++) {
        ag_facilitator *facilitator = model_fixture_create(&ag_model_prisoners, settings[i]);
        model_fixture_run(facilitator, 1, 3);
        assert_int_equal(ag_facilitator_progress(facilitator).outcome, AG_EXTINCT);
        assert_true(isnan(model_fixture_get_metric(facilitator, "cooperation")));
        ag_facilitator_destroy(facilitator);
    }
}

static void noise_lowers_the_score_as_in_a_match(void **state) {
    ag_facilitator *facilitator = model_fixture_create(
        &ag_model_prisoners, "strategies=win_stay_lose_shift prisoners=4 noise=0.05 games=15000");
    model_fixture_run(facilitator, 1, 0);
    assert_true(fabs(model_fixture_get_metric(facilitator, "score_win_stay_lose_shift") - 2.7765) <
                0.02);
    ag_facilitator_destroy(facilitator);
}

static void all_engines_agree(void **state) {
    ag_facilitator *small = model_fixture_create(
        &ag_model_prisoners, "strategies=all,memory_one:1:0.5:0:1 prisoners=37 noise=0.1");
    assert_int_not_equal(model_fixture_assert_engines_agree(small, 1, 20),
                         model_fixture_assert_engines_agree(small, 2, 20));
    ag_facilitator_destroy(small);
    ag_facilitator *large =
        model_fixture_create(&ag_model_prisoners, "strategies=all prisoners=4501 noise=0.1");
    model_fixture_assert_engines_agree(large, 1, 3);
    ag_facilitator_destroy(large);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(defectors_beat_cooperators),
        cmocka_unit_test(each_defector_exploits_tit_for_tat_once),
        cmocka_unit_test(a_step_is_one_game_and_an_unpaired_prisoner_skips_it),
        cmocka_unit_test(prisoners_without_opponents_retire),
        cmocka_unit_test(noise_lowers_the_score_as_in_a_match),
        cmocka_unit_test(all_engines_agree),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
