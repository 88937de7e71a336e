/* Complete games: the checker accepts them, they are deterministic, and they are fair. */
#include "support/testing.h"
#include "transcript.h"

#include "models/market/player.h"

#include <agency/io.h>
#include <agency/tournament.h>
#include <math.h>
#include <string.h>

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) || !defined(__OPTIMIZE__)
enum { SANITIZED = 1 };
#else
enum { SANITIZED = 0 };
#endif

static void set_number(ag_facilitator *game, const char *name, double value) {
    char text[32];
    snprintf(text, sizeof text, "%g", value);
    ag_facilitator_reset(game);
    assert_int_equal(ag_facilitator_set(game, name, text, nullptr), AG_OK);
}

static const Player *get_player(ag_facilitator *game, ag_id id) {
    return ag_facilitator_find(game, id, nullptr);
}

static void the_checker_accepts_ten_thousand_games(void **state) {
    ag_facilitator *game = market_game_create(nullptr);
    Transcript transcript = {};
    for (int seed = 0; seed < (SANITIZED ? 18 : 10000); seed++) {
        int players = 3 + seed % 9;
        set_number(game, "players", players);
        market_game_play(game, seed, &transcript);
        market_game_assert_valid(game, &transcript);

        ag_cents cash = 0;
        for (ag_id id = 1; id <= players; id++) cash += get_player(game, id)->balance;
        assert_int_equal(cash, llround(100 * market_game_get_metric(game, "players_cash")));
        assert_int_equal(market_game_get_metric(game, "illegal_answers") +
                             market_game_get_metric(game, "false_reports"),
                         0);
    }
    transcript_free(&transcript);
    ag_facilitator_destroy(game);
}

/* Long latencies make messages cross, and low balances cause forced sales and prorated debts. */
static void the_checker_accepts_games_with_other_parameters(void **state) {
    static const struct {
        const char *name;
        double choices[3];
    } parameters[] = {{"players", {3, 6, 11}},         {"latency", {1e-9, 0.375, 1.4}},
                      {"negotiation", {1, 24, 120}},   {"starting_balance", {0, 20.01, 120}},
                      {"companies", {1, 2, 5}},        {"max_offers", {1, 2, 50}},
                      {"fee", {0, 10, 33.33}},         {"resale", {0, 5, 40}},
                      {"min_offer", {0.01, 1, 12}},    {"offer_step", {0.01, 1, 7}},
                      {"min_bid", {0.01, 5, 30}},      {"bid_step", {0.01, 1, 9}},
                      {"lots_per_manager", {1, 2, 3}}, {"rounds", {1, 3, 7}},
                      {"min_value", {0.01, 15, 45}},   {"max_fluctuation", {0.1, 0.69, 1}}};
    ag_facilitator *game = market_game_create(nullptr);
    Transcript transcript = {};
    uint64_t stream = 1;
    for (int seed = 0; seed < (SANITIZED ? 20 : 1000); seed++) {
        for (size_t i = 0; i < AG_COUNT(parameters); i++)
            set_number(game, parameters[i].name,
                       parameters[i].choices[ag_stream_below(&stream, 3)]);
        market_game_play(game, seed, &transcript);
        market_game_assert_valid(game, &transcript);
        assert_int_equal(market_game_get_metric(game, "illegal_answers"), 0);
    }
    transcript_free(&transcript);
    ag_facilitator_destroy(game);
}

static void the_first_twenty_games_use_every_message(void **state) {
    ag_facilitator *game = market_game_create(nullptr);
    Transcript transcript = {};
    uint32_t type_mask = 0;
    bool bold_went_bankrupt = false;
    for (int seed = 1; seed <= 20; seed++) {
        market_game_play(game, seed, &transcript);
        for (const TraceEntry *entry = transcript.entries;
             entry < transcript.entries + transcript.count; entry++) {
            type_mask |= 1U << entry->type;
            if (entry->type == KICK_PLAYER)
                bold_went_bankrupt |= strcmp(get_player(game, entry->to)->strategy, "bold") == 0;
        }
    }
    assert_int_equal(type_mask, (1U << 24) - 1);
    assert_true(bold_went_bankrupt);
    transcript_free(&transcript);
    ag_facilitator_destroy(game);
}

/* A uniform number from 0 to 1 has mean 1/2 and deviation 0.289. */
static void assert_uniform(const ag_sample *sample) {
    assert_true(sample->count > 2000 && sample->least < 0.01 && sample->most > 0.99);
    assert_true(fabs(sample->mean - 0.5) < 0.02);
    assert_true(fabs(ag_sample_deviation(sample) - sqrt(1.0 / 12)) < 0.01);
}

/* The checker verifies only that each sample is within its bounds. */
static void companies_are_sampled_and_revalued_uniformly(void **state) {
    ag_facilitator *game = market_game_create(
        (const char *[]){"players", "3", "rounds", "1", "companies", "100", nullptr});
    Transcript transcript = {};
    ag_sample values = {}, fluctuations = {}, changes = {}, doubles = {};
    for (int seed = 0; seed < 30; seed++) {
        market_game_play(game, seed, &transcript);
        const ag_company *before = nullptr, *after = nullptr;
        for (const TraceEntry *entry = transcript.entries; !after; entry++) {
            if (entry->type == UPDATE_MANAGER_COMPANIES) before = entry->player.companies.items;
            if (entry->type == UPDATE_BALANCE && before && entry->to == before->manager)
                after = entry->player.companies.items;
        }
        for (int i = 0; i < 100; i++) {
            double change = (double)after[i].value / (double)before[i].value - 1;
            ag_sample_add(&values, (double)(before[i].value - 1500) / 3000);
            ag_sample_add(&fluctuations, (before[i].fluctuation - 0.1) / 0.59);
            ag_sample_add(&changes, (change / before[i].fluctuation + 1) / 2);
            ag_sample_add(&doubles, before[i].isDoubleRevenue);
        }
    }
    assert_uniform(&values);
    assert_uniform(&fluctuations);
    assert_uniform(&changes);
    assert_true(fabs(doubles.mean - 0.25) < 0.03);
    transcript_free(&transcript);
    ag_facilitator_destroy(game);
}

static bool write_trace_entry(void *file, ag_time time, const ag_message *message, bool delivered) {
    ag_trace_write(file, &ag_model_market, time, message, delivered);
    return true;
}

static void the_checker_accepts_trace_files(void **state) {
    ag_facilitator *game = market_game_create(nullptr);
    Transcript transcript = {};
    for (int seed = 0; seed < (SANITIZED ? 1 : 18); seed++) {
        FILE *file = tmpfile();
        set_number(game, "players", 3 + seed % 9);
        market_game_set_up(game, seed, nullptr);
        ag_facilitator_set_sinks(game, (ag_sinks){file, .trace = write_trace_entry});
        market_game_finish(game);
        assert_int_equal(fseek(file, 0, SEEK_SET), 0);
        transcript_read(&transcript, file);
        market_game_assert_valid(game, &transcript);
        fclose(file);
    }
    transcript_free(&transcript);
    ag_facilitator_destroy(game);
}

static void modifying_a_role_or_state_from_the_host_does_not_crash(void **state) {
    ag_facilitator *game = market_game_create((const char *[]){"rounds", "1", nullptr});
    int failures = 0;
    for (int trial = 0; trial < 6 * (FINISHED + 1) * 3; trial++) {
        ag_error error;
        ag_facilitator_reset(game);
        assert_int_equal(ag_facilitator_set_up(game, trial, nullptr), AG_OK);
        assert_int_equal(ag_facilitator_step(game, trial % 6, nullptr), AG_OK);
        Player *player = ag_facilitator_edit(game, 1);
        player->state = (uint8_t)(trial / 6 % (FINISHED + 1));
        player->role = (uint8_t)(trial / 6 / (FINISHED + 1));
        if (ag_facilitator_step(game, 100, &error) == AG_OK) continue;
        assert_non_null(strstr(error.message, "player 1: "));
        failures++;
    }
    assert_true(failures > 0);
    ag_facilitator_destroy(game);
}

static void all_engines_give_the_same_hash(void **state) {
    ag_facilitator *game =
        market_game_create((const char *[]){"players", "9", "rounds", "2", nullptr});
    market_game_play(game, 5, nullptr);
    uint64_t hash = ag_facilitator_hash(game);
    static const ag_execution executions[] = {{AG_ENGINE_THREADS, 3},
                                              {AG_ENGINE_THREADS, AG_THREAD_PER_AGENT},
                                              {AG_ENGINE_TASKS, 2},
                                              {AG_ENGINE_FIBERS, 2}};
    Transcript transcript = {};
    for (size_t i = 0; i < AG_COUNT(executions); i++) {
        assert_int_equal(ag_facilitator_set_execution(game, executions[i], nullptr), AG_OK);
        market_game_play(game, 5, &transcript);
        market_game_assert_valid(game, &transcript);
        assert_int_equal(ag_facilitator_hash(game), hash);
    }
    market_game_play(game, 6, nullptr);
    assert_int_not_equal(ag_facilitator_hash(game), hash);
    transcript_free(&transcript);
    ag_facilitator_destroy(game);
}

/* Under fairness, chi-squared with six degrees of freedom exceeds 22.46 with probability 0.001. */
static void assert_equal_frequencies(const double counts[7]) {
    double total = 0, chi_squared = 0;
    for (int seat = 0; seat < 7; seat++) total += counts[seat];
    for (int seat = 0; seat < 7; seat++)
        chi_squared += (counts[seat] - total / 7) * (counts[seat] - total / 7) / (total / 7);
    assert_true(total > 0 && chi_squared < 22.46);
}

static void no_seat_wins_more_often_than_chance(void **state) {
    if (SANITIZED) skip();
    static const char *const strategies[] = {"cautious", "bold", "adaptive", "random"};
    for (size_t i = 0; i < AG_COUNT(strategies); i++) {
        ag_facilitator *game = market_game_create(
            (const char *[]){"strategies", strategies[i], "rounds", "2", nullptr});
        double wins[3][7] = {{}};
        for (int seed = 0; seed < 2000; seed++) {
            market_game_play(game, seed, nullptr);
            for (ag_id id = 1; id <= 7; id++)
                wins[get_player(game, id)->role][id - 1] += get_player(game, id)->won;
        }
        assert_equal_frequencies(wins[AG_MANAGER]);
        assert_equal_frequencies(wins[AG_INVESTOR]);
        ag_facilitator_destroy(game);
    }
}

static void every_strategy_beats_random_in_both_roles(void **state) {
    if (SANITIZED) skip();
    ag_facilitator *settings = market_game_create(nullptr);
    ag_ranking ranking;
    assert_int_equal(ag_tournament_play(settings,
                                        (ag_tournament_plan){.replicates = 200, .seed = 1},
                                        &ranking, nullptr),
                     AG_OK);
    const ag_standing *standings = ranking.standings.items;
    assert_int_equal(ranking.standings.count, 8);
    for (const ag_standing *last = standings + 3; last < standings + 8; last += 4) {
        assert_string_equal(((ag_entrant *)ranking.entrants.items)[last->entrant].name, "random");
        for (const ag_standing *other = last - 3; other < last; other++)
            assert_true(ag_estimate_mean(other->measures).low >
                        ag_estimate_mean(last->measures).high);
    }
    ag_ranking_free(&ranking);
    ag_facilitator_destroy(settings);
}

/* An external strategy that passes in round 1, and then fails to answer. */
static const char *answer_until_round_two(void *context, const char *name, const char *question) {
    return strstr(question, "\"round\":1,") ? "{\"action\": \"pass\"}" : nullptr;
}

static void a_player_who_forfeits_is_kicked_and_the_trace_stays_valid(void **state) {
    ag_facilitator *game = market_game_create((const char *[]){
        "strategies", "host:quitter,adaptive,bold,cautious", "rounds", "3", nullptr});
    assert_null(ag_guests_create(game, nullptr, (ag_strategy_loader){}, nullptr));
    ag_guests *loaded_strategies = ag_guests_create(
        game, nullptr, (ag_strategy_loader){.answer = answer_until_round_two}, nullptr);
    assert_int_equal(ag_guests_admit(loaded_strategies, game, nullptr), AG_OK);
    Transcript transcript = {};
    for (int seed = 0; seed < 6; seed++) {
        market_game_play(game, seed, &transcript);
        market_game_assert_valid(game, &transcript);
        assert_true(ag_facilitator_progress(game).reproducible);
        assert_int_equal(market_game_get_metric(game, "forfeits"), 2);
        assert_true(get_player(game, 1)->state == KICKED && get_player(game, 5)->state == KICKED);
    }
    transcript_free(&transcript);
    ag_facilitator_destroy(game);
    ag_guests_destroy(loaded_strategies);
}

static void assert_money_is_conserved(ag_facilitator *game, int players) {
    ag_cents cash = 0;
    for (ag_id id = 1; id <= players; id++) cash += get_player(game, id)->balance;
    double from_bank =
        market_game_get_metric(game, "bank_paid") - market_game_get_metric(game, "bank_received");
    assert_int_equal(cash, 12000 * players + llround(100 * from_bank));
    assert_true(market_game_get_metric(game, "deals") > 0);
    assert_int_equal(market_game_get_metric(game, "false_reports"), 0);
}

static void a_game_of_a_thousand_players_finishes(void **state) {
    int players = SANITIZED ? 30 : 1000;
    ag_facilitator *game = market_game_create((const char *[]){"rounds", "2", nullptr});
    set_number(game, "players", players);
    market_game_play(game, 1, nullptr);
    assert_money_is_conserved(game, players);
    ag_facilitator_destroy(game);
}

/* A lot never closes early, whatever the scheduling delays. */
static void an_asynchronous_run_follows_the_rules_in_real_time(void **state) {
    ag_facilitator *game =
        market_game_create((const char *[]){"rounds", "2", "negotiation", "40", nullptr});
    static const ag_execution executions[] = {{AG_ENGINE_SEQUENTIAL},
                                              {AG_ENGINE_THREADS, AG_THREAD_PER_AGENT},
                                              {AG_ENGINE_TASKS, 2},
                                              {AG_ENGINE_FIBERS, 2}};
    Transcript transcript = {};
    for (size_t i = 0; i < AG_COUNT(executions); i++) {
        ag_facilitator_set_execution(game, executions[i], nullptr);
        market_game_set_up(game, 1, &transcript);
        assert_int_equal(ag_facilitator_run(game, (ag_run){.free = true, .speed = 400}, nullptr),
                         AG_OK);
        assert_int_equal(ag_facilitator_progress(game).outcome, AG_ENDED);
        assert_money_is_conserved(game, 7);

        ag_time last_report_time = 0;
        int lots = 0;
        for (const TraceEntry *entry = transcript.entries;
             entry < transcript.entries + transcript.count; entry++) {
            if (entry->type == SEND_OFFERS) last_report_time = entry->time;
            if (entry->type == END_AUCTION)
                assert_true(entry->time >= last_report_time + 15 * AG_SECOND);
            lots += entry->type == END_COMPANY_AUCTION;
        }
        assert_int_equal(lots, 5 * 3);
    }
    transcript_free(&transcript);
    ag_facilitator_destroy(game);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_checker_accepts_ten_thousand_games),
        cmocka_unit_test(the_checker_accepts_games_with_other_parameters),
        cmocka_unit_test(the_first_twenty_games_use_every_message),
        cmocka_unit_test(companies_are_sampled_and_revalued_uniformly),
        cmocka_unit_test(the_checker_accepts_trace_files),
        cmocka_unit_test(modifying_a_role_or_state_from_the_host_does_not_crash),
        cmocka_unit_test(all_engines_give_the_same_hash),
        cmocka_unit_test(no_seat_wins_more_often_than_chance),
        cmocka_unit_test(every_strategy_beats_random_in_both_roles),
        cmocka_unit_test(a_player_who_forfeits_is_kicked_and_the_trace_stays_valid),
        cmocka_unit_test(a_game_of_a_thousand_players_finishes),
        cmocka_unit_test(an_asynchronous_run_follows_the_rules_in_real_time),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
