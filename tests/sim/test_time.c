/* The virtual clock, timers and blocking scripts. */
#include "sim/fixture.h"

#include <math.h>
#include <string.h>

static void record_content(ag_agent *self, const ag_message *message) {
    fixture_record(self, get_int64_content(message));
}

static ag_timer start_timer(ag_agent *self, double seconds, int64_t number) {
    return ag_timer_start(self, ag_seconds(seconds), PING, &number);
}

static void start_four_timers(ag_agent *self) {
    start_timer(self, 10.5, 4);
    for (int number = 1; number <= 3; number++) start_timer(self, 10, number);
}

DEFINE_TEST_MODEL(four_timer_model, AG_LOCKSTEP, .start = start_four_timers,
                  .on_message = record_content);

static void simultaneous_timers_fire_in_start_order(void **state) {
    ag_facilitator *run = fixture_start(&four_timer_model, 1, 1, SEQUENTIAL);
    assert_int_equal(ag_facilitator_run(run, (ag_run){.until = 10 * AG_SECOND}, nullptr), AG_OK);
    EXPECT_RECORDED(run, 1, 1, 2, 3);
    assert_int_equal(ag_facilitator_progress(run).time, 10 * AG_SECOND);
    assert_int_equal(ag_facilitator_progress(run).outcome, AG_UNFINISHED);
    fixture_step(run, 9);
    EXPECT_RECORDED(run, 1, 1, 2, 3, 4);
    assert_int_equal(ag_facilitator_progress(run).steps, 3);
    assert_int_equal(fixture_get_message_counts(run).sent, 0);
    ag_facilitator_destroy(run);
}

enum { TIMER_COUNT = 400 };
static int64_t get_deadline_seconds(int number) {
    return (int64_t)(ag_mix((uint64_t)number) % 90) + 1;
}

/* Every third timer is cancelled immediately, and each that fires cancels the next handle. */
static void start_many_timers(ag_agent *self) {
    for (int number = 1; number <= TIMER_COUNT; number++) {
        ag_timer timer = start_timer(self, (double)get_deadline_seconds(number), number);
        if (number % 3 == 0) assert_true(ag_timer_cancel(self, timer));
    }
    ag_timer_cancel(self, start_timer(self, 5000, 0));
}

static void cancel_next_timer(ag_agent *self, const ag_message *timer) {
    assert_true(ag_is_timer(timer));
    assert_int_equal(ag_now(self), get_deadline_seconds((int)get_int64_content(timer)) * AG_SECOND);
    assert_false(ag_timer_cancel(self, get_int64_content(timer)));
    ag_timer_cancel(self, get_int64_content(timer) + 1);
    record_content(self, timer);
}

DEFINE_TEST_MODEL(cancellation_model, AG_LOCKSTEP, .start = start_many_timers,
                  .on_message = cancel_next_timer);

static void cancelled_timers_neither_fire_nor_advance_the_clock(void **state) {
    int64_t expected[TIMER_COUNT], steps = 1;
    bool cancelled[TIMER_COUNT + 2] = {false};
    size_t count = 0;
    for (int second = 1; second <= 90; second++) {
        size_t previous_count = count;
        for (int number = 1; number <= TIMER_COUNT; number++) {
            if (get_deadline_seconds(number) != second || number % 3 == 0 || cancelled[number])
                continue;
            expected[count++] = number;
            cancelled[number + 1] = true;
        }
        steps += count > previous_count;
    }
    ag_facilitator *run = fixture_start(&cancellation_model, 1, 1, SEQUENTIAL);
    fixture_step(run, 1000);
    fixture_expect_recorded(run, 1, expected, count);
    assert_int_equal(ag_facilitator_progress(run).steps, steps);
    ag_facilitator_destroy(run);
}

static void start_zero_timer(ag_agent *self) { start_timer(self, 0, ag_step(self)); }
static void restart_zero_timer(ag_agent *self, const ag_message *timer) {
    record_content(self, timer);
    start_zero_timer(self);
}

DEFINE_TEST_MODEL(zero_delay_model, AG_LOCKSTEP, .start = start_zero_timer,
                  .on_message = restart_zero_timer);

static void zero_delay_timer_fires_in_the_next_phase(void **state) {
    ag_facilitator *run = fixture_start(&zero_delay_model, 1, 1, SEQUENTIAL);
    fixture_step(run, 4);
    EXPECT_RECORDED(run, 1, 1, 2, 3);
    assert_int_equal(ag_facilitator_progress(run).time, 0);
    ag_facilitator_destroy(run);
}

static void record_time(ag_agent *self) {
    fixture_record(self, ag_now(self) / AG_SECOND);
    if (ag_step(self) != 1) return;
    start_timer(self, 1.5, -1);
    ag_send(self, 1, PING, &(int64_t){-2});
    start_timer(self, 1, -3);
}

DEFINE_TEST_MODEL(ordering_lockstep, AG_LOCKSTEP, .update = record_time,
                  .on_message = record_content);
DEFINE_TEST_MODEL(ordering_in_turn, AG_IN_TURN, .update = record_time,
                  .on_message = record_content);

static void agent_runs_timers_then_messages_then_update(void **state) {
    const ag_model *models[] = {&ordering_lockstep, &ordering_in_turn};
    for (size_t i = 0; i < AG_COUNT(models); i++) {
        ag_facilitator *run = fixture_start(models[i], 1, 1, SEQUENTIAL);
        fixture_step(run, 3);
        EXPECT_RECORDED(run, 1, 1, -3, -2, 2, -1, 3);
        ag_facilitator_destroy(run);
    }
}

/* Agent 1 asks 2, which asks 3, which sleeps before replying. Agent 1's next request times out. */
static void run_request_chain(ag_agent *self) {
    TestAgent *agent = ag_state(self);
    if (ag_self(self) == 1) {
        record_content(self, ag_ask(self, 2, PING, &(int64_t){5}, 9 * AG_SECOND));
        fixture_record(self, ag_ask(self, 2, PING, nullptr, 2 * AG_SECOND) == nullptr);
        agent->value = ag_now(self);
        ag_await(self, ag_match_any(), AG_FOREVER);
    }
    const ag_message *request = ag_await(self, ag_match_type(PING), AG_FOREVER);
    int64_t response = get_int64_content(request) + 1;
    if (ag_self(self) == 2)
        response = 10 * get_int64_content(ag_ask(self, 3, PING, &response, AG_FOREVER));
    if (ag_self(self) == 3) ag_sleep(self, 3 * AG_SECOND);
    /* Enough spawns to reallocate the agent arrays while scripts are blocked. */
    for (int i = 0; i < 100; i++) ag_spawn(self, 1);
    ag_reply(self, request, PONG, &response);
}

static const ag_kind request_kinds[] = {
    {"requester", TEST_AGENT_FIELDS, .script = run_request_chain}, {"passive"}};
static const ag_model request_model = {"requests", .kinds = AG_TABLE(request_kinds),
                                       .messages = AG_TABLE(fixture_messages)};

static void scripts_ask_sleep_and_time_out_on_every_engine(void **state) {
    for (ag_engine_type engine = AG_ENGINE_SEQUENTIAL; engine < AG_ENGINE_COUNT; engine++) {
        ag_facilitator *run = fixture_start(&request_model, 3, 1, (ag_execution){engine, 2});
        fixture_step(run, 100);
        EXPECT_RECORDED(run, 1, 70, true);
        assert_int_equal(fixture_get_agent(run, 1)->value, 5 * AG_SECOND);
        assert_null(ag_facilitator_find(run, 2, nullptr));
        assert_int_equal(fixture_get_message_counts(run).undeliverable, 1);
        assert_int_equal(ag_facilitator_progress(run).outcome, AG_STALLED);
        ag_facilitator_destroy(run);
    }
}

static void wait_forever(ag_agent *self) { ag_await(self, ag_match_any(), AG_FOREVER); }
DEFINE_TEST_MODEL(blocked_script_model, AG_LOCKSTEP, .script = wait_forever);
DEFINE_TEST_MODEL(blocking_update_model, AG_LOCKSTEP, .update = wait_forever);

static void run_stalls_when_every_script_is_blocked(void **state) {
    ag_facilitator *run = fixture_start(&blocked_script_model, 5, 1, SEQUENTIAL);
    fixture_step(run, INT64_MAX);
    assert_int_equal(ag_facilitator_progress(run).outcome, AG_STALLED);
    assert_int_equal(ag_facilitator_agents(run, 0).count, 5);
    ag_facilitator_destroy(run);
    fixture_expect_failure(fixture_start(&blocking_update_model, 1, 1, SEQUENTIAL), 1,
                           "ag_await blocks");
}

static void send_continuously_or_reply(ag_agent *self) {
    if (ag_self(self) == 2) {
        ag_reply(self, ag_await(self, ag_match_any(), AG_FOREVER), PONG, nullptr);
        ag_sleep(self, AG_FOREVER);
    }
    while (!ag_receive(self, ag_match_any())) ag_send(self, 2, PING, nullptr);
}

DEFINE_TEST_MODEL(continuous_send_model, AG_LOCKSTEP, .script = send_continuously_or_reply);

static void continuous_sender_yields_and_still_receives(void **state) {
    ag_facilitator *run = fixture_start(&continuous_send_model, 2, 1, SEQUENTIAL);
    fixture_step(run, 100);
    assert_null(ag_facilitator_find(run, 1, nullptr));
    assert_int_equal(fixture_get_message_counts(run).sent, 2 * AG_SENDS_PER_TURN + 1);
    ag_facilitator_destroy(run);
}

static void do_nothing(ag_agent *self) {}

static void clock_overflow_fails_the_run(void **state) {
    const ag_kind kinds[] = {{"idle", .update = do_nothing}};
    ag_model model = {"long_steps", .step_length = 1000000000 * AG_SECOND,
                      .kinds = AG_TABLE(kinds)};
    fixture_expect_failure(fixture_start(&model, 1, 1, SEQUENTIAL), 20, "292 years");
}

static ag_time tested_delay;

static void start_distant_timer(ag_agent *self) {
    ag_timer_start(self, tested_delay, PING, &(int64_t){1});
}

static void sleep_twice(ag_agent *self) {
    ag_sleep(self, 5);
    ag_sleep(self, tested_delay);
}

static void send_with_long_latency(ag_agent *self) {
    ag_latency_set(self, tested_delay);
    ag_send(self, 1, PING, &(int64_t){1});
}

DEFINE_TEST_MODEL(distant_timer_model, AG_LOCKSTEP, .start = start_distant_timer,
                  .on_message = record_content);
DEFINE_TEST_MODEL(long_sleep_model, AG_LOCKSTEP, .script = sleep_twice);

static void only_an_infinite_delay_never_ends(void **state) {
    ag_model latency_model = distant_timer_model;
    latency_model.kinds.items =
        &(ag_kind){"subject", TEST_AGENT_FIELDS, .on_message = record_content};
    latency_model.facilitator.create = send_with_long_latency;
    const ag_model *models[] = {&distant_timer_model, &long_sleep_model, &latency_model};
    const ag_time delays[] = {AG_FOREVER - 1, ag_seconds(1e10), AG_FOREVER, ag_seconds(INFINITY)};
    for (size_t i = 0; i < AG_COUNT(delays) * AG_COUNT(models) * 2; i++) {
        size_t delay_index = i / 2 % AG_COUNT(delays);
        tested_delay = delays[delay_index];
        ag_facilitator *facilitator =
            fixture_start(models[i / 2 / AG_COUNT(delays)], 1, 1, (ag_execution){});
        ag_error error;
        ag_status status = ag_facilitator_run(facilitator, (ag_run){.free = i % 2}, &error);
        bool is_finite = delay_index < 2;
        assert_int_equal(status, is_finite ? AG_FAILED : AG_OK);
        assert_int_equal(ag_facilitator_progress(facilitator).outcome,
                         is_finite ? AG_BROKEN : AG_STALLED);
        if (is_finite) fixture_expect_message(&error, "292 years");
        ag_facilitator_destroy(facilitator);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(simultaneous_timers_fire_in_start_order),
        cmocka_unit_test(cancelled_timers_neither_fire_nor_advance_the_clock),
        cmocka_unit_test(zero_delay_timer_fires_in_the_next_phase),
        cmocka_unit_test(agent_runs_timers_then_messages_then_update),
        cmocka_unit_test(scripts_ask_sleep_and_time_out_on_every_engine),
        cmocka_unit_test(run_stalls_when_every_script_is_blocked),
        cmocka_unit_test(continuous_sender_yields_and_still_receives),
        cmocka_unit_test(clock_overflow_fails_the_run),
        cmocka_unit_test(only_an_infinite_delay_never_ends),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
