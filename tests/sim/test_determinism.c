/* A seed gives the same result on every engine and thread count, whether observed or not. */
#include "sim/fixture.h"
#include "sim/models/models.h"

#include <stdio.h>
#include <string.h>

typedef struct {
    const char *handler_count, *order, *latency;
    int steps;
} Scenario;

static const Scenario scenarios[] = {{"60", "lockstep", "0", 25},
                                     {"60", "lockstep", "1.5", 25},
                                     {"60", "shuffled", "0", 25},
                                     {"9000", "lockstep", "0", 3}};

typedef struct {
    uint64_t hash, log_digest;
    ag_mail_counts message_counts;
    int64_t updates;
} Result;

static bool digest_log_line(void *log_digest, ag_time time, ag_id agent, const char *line) {
    *(uint64_t *)log_digest =
        ag_mix(*(uint64_t *)log_digest ^ (uint64_t)(time + agent + ag_key_of(line).hash / 2));
    return true;
}

static bool digest_message(void *log_digest, ag_time time, const ag_message *message,
                           bool delivered) {
    char line[80];
    (void)snprintf(line, sizeof line, "%lld %d %d", (long long)message->from, message->type,
                   delivered);
    return digest_log_line(log_digest, time, message->to, line);
}

static void query_state(ag_facilitator *run) {
    double metrics[8];
    ag_facilitator_hash(run);
    ag_facilitator_metrics(run, metrics);
    for (size_t kind = 0; kind < ag_model_all_features.kinds.count; kind++)
        ag_facilitator_agents(run, (int)kind);
    fixture_get_message_counts(run);
}

static Result run_scenario(ag_facilitator *run, Scenario scenario, int64_t seed,
                           ag_execution execution, bool is_observed) {
    Result result = {0};
    ag_facilitator_reset(run);
    assert_int_equal(ag_facilitator_set(run, "handlers", scenario.handler_count, nullptr), AG_OK);
    assert_int_equal(ag_facilitator_set(run, "order", scenario.order, nullptr), AG_OK);
    assert_int_equal(ag_facilitator_set(run, "latency", scenario.latency, nullptr), AG_OK);
    assert_int_equal(ag_facilitator_set(run, "scripts", "5", nullptr), AG_OK);
    assert_int_equal(ag_facilitator_set_execution(run, execution, nullptr), AG_OK);
    ag_facilitator_set_sinks(
        run, is_observed ? (ag_sinks){&result.log_digest, digest_log_line, digest_message}
                         : (ag_sinks){0});
    assert_int_equal(ag_facilitator_set_up(run, seed, nullptr), AG_OK);
    for (int step = 0; step < scenario.steps; step++) {
        fixture_step(run, 1);
        if (is_observed) query_state(run);
    }
    result.hash = ag_facilitator_hash(run);
    result.message_counts = fixture_get_message_counts(run);
    result.updates = ag_facilitator_progress(run).updates;
    return result;
}

static void every_engine_gives_the_same_hash_log_and_trace(void **state) {
    ag_facilitator *run = ag_facilitator_create(&ag_model_all_features, nullptr);
    for (size_t i = 0; i < AG_COUNT(scenarios); i++) {
        bool is_large = scenarios[i].steps < 10;
        Result expected = run_scenario(run, scenarios[i], 11, SEQUENTIAL, true);
        assert_true(expected.message_counts.undeliverable > 0 && expected.message_counts.read > 0 &&
                    expected.log_digest);
        for (ag_engine_type engine = AG_ENGINE_THREADS; engine < AG_ENGINE_COUNT; engine++)
            for (int threads = is_large ? 3 : 1; threads <= 8; threads += is_large ? 8 : 1) {
#ifdef __SANITIZE_THREAD__
                /* ThreadSanitizer's state for each fiber is expensive. */
                if (engine == AG_ENGINE_FIBERS && (is_large || threads % 4 != 3)) continue;
#endif
                Result result =
                    run_scenario(run, scenarios[i], 11, (ag_execution){engine, threads}, true);
                assert_memory_equal(&result, &expected, sizeof result);
            }
        if (is_large) continue;
        Result result = run_scenario(run, scenarios[i], 11,
                                     (ag_execution){AG_ENGINE_THREADS, AG_THREAD_PER_AGENT}, true);
        assert_memory_equal(&result, &expected, sizeof result);
    }
    ag_facilitator_destroy(run);
}

static void hash_depends_on_the_seed_and_not_on_observation(void **state) {
    ag_facilitator *run = ag_facilitator_create(&ag_model_all_features, nullptr);
    for (size_t i = 0; i < AG_COUNT(scenarios); i++) {
        uint64_t hash = run_scenario(run, scenarios[i], 5, SEQUENTIAL, true).hash;
        assert_int_equal(run_scenario(run, scenarios[i], 5, (ag_execution){0}, false).hash, hash);
        assert_int_not_equal(run_scenario(run, scenarios[i], 6, SEQUENTIAL, false).hash, hash);
    }
    ag_facilitator_destroy(run);
}

static void engine_can_change_between_steps(void **state) {
    ag_facilitator *run = ag_facilitator_create(&ag_model_all_features, nullptr);
    Scenario scenario = scenarios[0];
    uint64_t hash = run_scenario(run, scenario, 3, SEQUENTIAL, false).hash;
    scenario.steps = 0;
    run_scenario(run, scenario, 3, SEQUENTIAL, false);
    for (int step = 0; step < scenarios[0].steps; step++) {
        ag_execution execution = {AG_ENGINE_THREADS + step % 3, 1 + step % 5};
        assert_int_equal(ag_facilitator_set_execution(run, execution, nullptr), AG_OK);
        fixture_step(run, 1);
    }
    assert_int_equal(ag_facilitator_hash(run), hash);
    ag_facilitator_destroy(run);
}

typedef struct {
    int8_t small;
    double large;
    char text[8];
} PaddedState;

static void create_pending_state(ag_agent *self) {
    const PaddedState *agent = ag_state(self);
    if (agent->large == 1) ag_timer_start(self, 5, PING, nullptr);
    if (agent->large == 2) ag_send(self, 1, PING, nullptr);
    if (agent->large == 3) ag_number_set(self, ag_key_of("key"), 0);
    ((PaddedState *)ag_state(self))->large = 0;
}

static const ag_kind padded_kinds[] = {
    {"padded", AG_FIELDS(PaddedState, small, large, text), .update = create_pending_state}};

static uint64_t compute_hash(int padding_byte, double large, const char *text) {
    ag_model model = {"padding", .kinds = AG_TABLE(padded_kinds),
                      .messages = AG_TABLE(fixture_messages)};
    ag_facilitator *run = fixture_start(&model, 1, 1, SEQUENTIAL);
    PaddedState *padded_state =
        memset(ag_facilitator_edit(run, 1), padding_byte, sizeof *padded_state);
    padded_state->small = 1;
    padded_state->large = large;
    memcpy(padded_state->text, text, strlen(text) + 1);
    fixture_step(run, 1);
    uint64_t hash = ag_facilitator_hash(run);
    ag_facilitator_destroy(run);
    return hash;
}

static void hash_covers_timers_messages_and_attributes_but_not_padding(void **state) {
    assert_int_equal(compute_hash(0, 0, "a"), compute_hash(9, 0, "a"));
    assert_int_not_equal(compute_hash(0, 0, "a"), compute_hash(0, 0, "b"));
    for (int large = 1; large <= 3; large++)
        assert_int_not_equal(compute_hash(0, large, "a"), compute_hash(0, 0, "a"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_engine_gives_the_same_hash_log_and_trace),
        cmocka_unit_test(hash_depends_on_the_seed_and_not_on_observation),
        cmocka_unit_test(engine_can_change_between_steps),
        cmocka_unit_test(hash_covers_timers_messages_and_attributes_but_not_padding),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
