/* Schedules, rankings and forfeits, on a toy model whose results can be computed by hand. */
#include "models/model_fixture.h"

#include <agency/agency.h>
#include <agency/tournament.h>
#include <string.h>

typedef struct {
    int32_t seats;
    double bonus;
} Settings;

typedef struct {
    const char *name;
    double skill;
} Strategy;

static const Strategy strategies[] = {{"weak", 1},       {"strong", 3},       {"equal", 1},
                                      {"scaled:BY", 10}, {"quitter:FROM", 0}, {"broken:FROM", 0}};
enum { SCALED = 3, QUITTER, BROKEN };

/* A seat's noise and role come from the seed, and far exceed the differences in skill. */
static ag_status play_game(ag_game *game, ag_error *error) {
    const Settings *settings = ag_facilitator_parameters(game->facilitator);
    uint64_t random = (uint64_t)game->seed;
    for (size_t i = 0; i < game->seat_count; i++) {
        ag_seat *seat = &game->seats[i];
        const ag_entrant *entrant = seat->entrant;
        const Strategy *strategy = ag_contestant_at(game->facilitator, entrant->index).strategy;
        if (entrant->index == QUITTER && (double)game->number >= entrant->numbers[0])
            ag_game_forfeit(game, i, AG_CRASHED, "gave up");
        if (entrant->index == BROKEN && (double)game->number >= entrant->numbers[0])
            return ag_error_set(error, AG_FAILED, "game %d broke", (int)game->number);
        seat->role = (int)((i + (size_t)game->seed) % 2);
        seat->measures[0] = strategy->skill * (entrant->index == SCALED ? entrant->numbers[0] : 1) +
                            settings->bonus * seat->role + 1000 * ag_stream_uniform(&random);
        seat->measures[1] = seat->role ? NAN : 1;
    }
    game->turns = 2;
    return settings->bonus < 0 ? ag_facilitator_set_up(game->facilitator, game->seed, error)
                               : AG_OK;
}

static void warn_of_negative_bonus(ag_agent *self) {
    ag_warn(self, "negative bonus");
    ag_warn(self, "draw %d", (int)ag_random_below(self, 1000000));
}

static const char *const roles[] = {"buyer", "seller", nullptr};
static const ag_metric measures[] = {{"gain"}, {"buying"}};
static const ag_tournament tournament = {
    .strategies = {strategies, AG_COUNT(strategies), sizeof *strategies},
    .symbol = "toy",
    .schedule = AG_ROTATION,
    .seats = "seats",
    .replicates = 40,
    .roles = roles,
    .measures = AG_TABLE(measures),
    .play = play_game};
static const ag_parameter parameters[] = {AG_PARAMETER(Settings, seats, "5"),
                                          AG_PARAMETER(Settings, bonus, "0")};
static const ag_kind kinds[] = {{"player", AG_FIELDS(Settings, seats, bonus)}};
static const ag_model toy = {"toy", .parameters = AG_TABLE(parameters), .kinds = AG_TABLE(kinds),
                             .facilitator.create = warn_of_negative_bonus,
                             .tournament = &tournament};

static ag_status run_tournament(const char *settings, ag_tournament_plan plan, ag_ranking *ranking,
                                ag_error *error) {
    ag_facilitator *facilitator = model_fixture_create(&toy, settings);
    ag_status status = ag_tournament_play(facilitator, plan, ranking, error);
    ag_facilitator_destroy(facilitator);
    return status;
}

static const char *get_entrant_name(const ag_ranking *ranking, size_t index) {
    const ag_standing *standings = ranking->standings.items;
    return ((const ag_entrant *)ranking->entrants.items)[standings[index].entrant].name;
}

static void assert_same_standings(ag_ranking *left, ag_ranking *right) {
    assert_int_equal(left->standings.count, right->standings.count);
    const ag_standing *a = left->standings.items, *b = right->standings.items;
    for (size_t i = 0; i < left->standings.count; i++) {
        assert_string_equal(get_entrant_name(left, i), get_entrant_name(right, i));
        assert_memory_equal(a[i].measures, b[i].measures, sizeof a[i].measures);
    }
    ag_ranking_free(left);
    ag_ranking_free(right);
}

static void rotation_over_paired_seeds_cancels_noise(void **state) {
    static const char *const settings[] = {"seats=2 bonus=1e6", "seats=5 bonus=1e6",
                                           "seats=9 bonus=1e6"};
    for (size_t i = 0; i < AG_COUNT(settings); i++) {
        ag_ranking ranking;
        ASSERT_SUCCEEDS(run_tournament(settings[i], (ag_tournament_plan){"ALL, Scaled:0.2,"},
                                       &ranking, &error));
        assert_true(ranking.replicates == 40 && ranking.games == 160 && ranking.turns == 320);
        assert_int_equal(ranking.standings.count, 8);
        for (size_t role = 0; role < 2; role++) {
            const ag_standing *standings = (const ag_standing *)ranking.standings.items + 4 * role;
            assert_string_equal(get_entrant_name(&ranking, 4 * role), "strong");
            assert_string_equal(get_entrant_name(&ranking, 4 * role + 1), "scaled:0.2");
            assert_true(standings[1].rank == 2 && standings[2].rank == 3 && standings[3].rank == 3);
            assert_true(fabs(standings[0].measures[0].mean - standings[3].measures[0].mean - 2) <
                        1e-6);
            assert_int_equal(standings[0].measures[0].mean > 1e6, role);
            assert_int_equal(standings[0].measures[1].count, role ? 0 : 40);
        }
        ag_ranking_free(&ranking);
    }
}

static void results_are_independent_of_thread_count(void **state) {
    ag_ranking serial, parallel;
    ASSERT_SUCCEEDS(run_tournament("", (ag_tournament_plan){.replicates = 3000, .threads = 1},
                                   &serial, &error));
    ASSERT_SUCCEEDS(run_tournament("", (ag_tournament_plan){.replicates = 3000, .threads = 3},
                                   &parallel, &error));
    assert_same_standings(&serial, &parallel);
}

static void forfeiting_entrants_do_not_affect_the_results(void **state) {
    ag_ranking with_forfeits, without_forfeits;
    ASSERT_SUCCEEDS(
        run_tournament("", (ag_tournament_plan){"quitter:90,weak,quitter:30,strong", .threads = 3},
                       &with_forfeits, &error));
    const ag_forfeit *forfeits = with_forfeits.forfeits.items;
    assert_int_equal(with_forfeits.forfeits.count, 2);
    assert_string_equal(forfeits[0].name, "quitter:30");
    assert_string_equal(forfeits[1].reason, "gave up");
    ASSERT_SUCCEEDS(
        run_tournament("", (ag_tournament_plan){"weak,strong"}, &without_forfeits, &error));
    assert_same_standings(&with_forfeits, &without_forfeits);
}

static bool stop_after_fifty(void *context, int64_t played, int64_t games) { return played < 50; }

static void a_stop_keeps_the_finished_replicates(void **state) {
    ag_ranking stopped, complete;
    ASSERT_SUCCEEDS(run_tournament(
        "", (ag_tournament_plan){.replicates = 1000, .watch = stop_after_fifty}, &stopped, &error));
    assert_true(stopped.stopped && stopped.replicates > 10 && stopped.replicates < 1000);
    ASSERT_SUCCEEDS(run_tournament("", (ag_tournament_plan){.replicates = stopped.replicates},
                                   &complete, &error));
    assert_same_standings(&stopped, &complete);
}

static const void *load_strategy(void *context, const char *path, const char *symbol,
                                 ag_error *error) {
    static const Strategy champion = {"champion", 50};
    assert_string_equal(path, "a,b.c");
    assert_string_equal(symbol, "toy");
    return &champion;
}

static void an_external_strategy_is_ranked_like_a_bundled_one(void **state) {
    ag_facilitator *facilitator = model_fixture_create(&toy, "");
    ag_guests *external_strategies =
        ag_guests_create(facilitator, "all,a\\,b.c", (ag_strategy_loader){load_strategy}, nullptr);
    ag_ranking ranking;
    ASSERT_SUCCEEDS(ag_tournament_play(
        facilitator, (ag_tournament_plan){"all,a\\,b.c", external_strategies}, &ranking, &error));
    assert_string_equal(get_entrant_name(&ranking, 0), "a,b.c");
    ag_ranking_free(&ranking);
    ag_facilitator_destroy(facilitator);
    ag_guests_destroy(external_strategies);
}

static void invalid_plans_report_the_cause(void **state) {
    static const char *const cases[][3] = {{"", "weak,stronk", "strong"},
                                           {"", " , ", "at least one"},
                                           {"", "scaled", "form scaled:BY"},
                                           {"", "scaled:1:2", "form scaled:BY"},
                                           {"", "weak:1", "form weak"},
                                           {"", "scaled:x", "scaled:x"},
                                           {"", "exec:true", "command line"},
                                           {"seats=0", "all", "seats must be"},
                                           {"", "quitter:1", "every entrant has forfeited"},
                                           {"", "weak,broken:33", "game 33 broke"}};
    for (size_t i = 0; i < AG_COUNT(cases); i++) {
        ag_ranking ranking;
        ag_error error;
        assert_int_not_equal(run_tournament(cases[i][0],
                                            (ag_tournament_plan){cases[i][1], .threads = 3},
                                            &ranking, &error),
                             AG_OK);
        if (!strstr(error.message, cases[i][2]))
            fail_msg("%s gave: %s", cases[i][1], error.message);
    }
}

static void warnings_are_counted_once_whatever_the_threads(void **state) {
    ag_ranking rankings[2];
    for (int i = 0; i < 2; i++) {
        ag_tournament_plan plan = {"weak,strong,quitter:50", .replicates = 150,
                                   .threads = 1 + 2 * i};
        ASSERT_SUCCEEDS(run_tournament("bonus=-1", plan, &rankings[i], &error));
        assert_int_equal(rankings[i].warnings.count, AG_MAX_DISTINCT_WARNINGS + 1);
    }
    const ag_counted_warning *a = rankings[0].warnings.items, *b = rankings[1].warnings.items;
    int64_t total = 0;
    for (size_t i = 0; i <= AG_MAX_DISTINCT_WARNINGS; i++) {
        assert_string_equal(a[i].message, b[i].message);
        assert_int_equal(a[i].count, b[i].count);
        total += a[i].count;
    }
    assert_string_equal(a[0].message, "negative bonus");
    assert_true(a[0].count == 300 && total == 600);
    assert_same_standings(&rankings[0], &rankings[1]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(warnings_are_counted_once_whatever_the_threads),
        cmocka_unit_test(rotation_over_paired_seeds_cancels_noise),
        cmocka_unit_test(results_are_independent_of_thread_count),
        cmocka_unit_test(forfeiting_entrants_do_not_affect_the_results),
        cmocka_unit_test(a_stop_keeps_the_finished_replicates),
        cmocka_unit_test(an_external_strategy_is_ranked_like_a_bundled_one),
        cmocka_unit_test(invalid_plans_report_the_cause),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
