/* The asynchronous runtime's guarantees: fairness, backpressure, timers, pairing and phases. */
#include "sim/async/engines.h"

#include <time.h>

static void expect_failure(const ag_model *model, int count, ag_execution engine,
                           const char *expected_message) {
    ag_facilitator *facilitator = fixture_start(model, count, 1, engine);
    ag_error error;
    assert_int_equal(ag_facilitator_run(facilitator, (ag_run){.free = true}, &error), AG_FAILED);
    fixture_expect_message(&error, expected_message);
    ag_facilitator_destroy(facilitator);
}

static void count_message(ag_agent *self, const ag_message *message) {
    ((TestAgent *)ag_state(self))->count++;
}

enum { TOTAL_MESSAGE_COUNT = 12000, BURST_SIZE = 100 };

/* Agent 1 receives one message per turn, and checks each sender's order. Six others send bursts. */
static void send_burst_or_receive_one(ag_agent *self) {
    TestAgent *agent = ag_state(self);
    if (ag_self(self) != 1) {
        for (int i = 0; i < BURST_SIZE; i++) send_number(self, 1, PING, ++agent->count);
        if (agent->count == TOTAL_MESSAGE_COUNT / 6) ag_die(self);
        return;
    }
    while (agent->recorded.count < 8) fixture_record(self, 0);
    const ag_message *message = ag_receive(self, ag_match_any());
    if (!message) return;
    if (get_int64_content(message) != ++((int64_t *)agent->recorded.items)[message->from])
        ag_fail(self, "messages are out of order");
    if (++agent->count == TOTAL_MESSAGE_COUNT) ag_die(self);
}

static bool record_max_unread(void *maximum, ag_facilitator *facilitator) {
    int64_t unread = fixture_get_message_counts(facilitator).unread;
    if (unread > *(int64_t *)maximum) *(int64_t *)maximum = unread;
    return true;
}

DEFINE_TEST_MODEL(slow_receiver_model, AG_LOCKSTEP, .update = send_burst_or_receive_one);

static void slow_receiver_applies_backpressure(void **state) {
    FOR_EACH_ENGINE(engine) {
        ag_facilitator *facilitator = fixture_start(&slow_receiver_model, 7, 1, *engine);
        assert_int_equal(run_async(facilitator, (ag_run){0}), AG_EXTINCT);
        assert_int_equal(fixture_get_message_counts(facilitator).read, TOTAL_MESSAGE_COUNT);
        ag_facilitator_destroy(facilitator);
    }

    /* On a loaded machine a whole run can finish before the first sample, so it is repeated. */
    int64_t maximum = 0;
    for (int attempt = 0; attempt < 100 && maximum == 0; attempt++) {
        ag_facilitator *facilitator = fixture_start(&slow_receiver_model, 7, 1, SEQUENTIAL);
        run_async(facilitator,
                  (ag_run){.watch = record_max_unread, .context = &maximum, .interval = 100000});
        ag_facilitator_destroy(facilitator);
    }
    assert_in_range(maximum, 1, TOTAL_MESSAGE_COUNT / 4);
}

static void send_burst_to_next(ag_agent *self) {
    TestAgent *agent = ag_state(self);
    for (int i = 0; agent->value < 4 && i < 2000; i++)
        send_number(self, ag_self(self) % 3 + 1, PING, i);
    if (++agent->value >= 4 && agent->count == 8000) ag_die(self);
}

DEFINE_TEST_MODEL(sender_cycle_model, AG_LOCKSTEP, .update = send_burst_to_next,
                  .on_message = count_message);

static void backpressure_cycle_does_not_deadlock(void **state) {
    FOR_EACH_ENGINE(engine) {
        ag_facilitator *facilitator = fixture_start(&sender_cycle_model, 3, 1, *engine);
        assert_int_equal(run_async(facilitator, (ag_run){0}), AG_EXTINCT);
        assert_int_equal(fixture_get_message_counts(facilitator).read, 3 * 8000);
        ag_facilitator_destroy(facilitator);
    }
}

/* Agent 1 sends without blocking until agent 2, which must be scheduled, tells it to stop. */
static void send_until_stopped(ag_agent *self) {
    if (ag_self(self) == 1) {
        while (!ag_receive(self, ag_match_type(PONG))) send_number(self, 2, PING, 0);
        return;
    }
    for (int i = 0; i < 3000; i++) ag_await(self, ag_match_any(), AG_FOREVER);
    send_number(self, 1, PONG, 0);
}

DEFINE_TEST_MODEL(continuous_send_model, AG_LOCKSTEP, .script = send_until_stopped);

static void continuous_sender_still_receives(void **state) {
    FOR_EACH_ENGINE(engine) {
        ag_facilitator *facilitator = fixture_start(&continuous_send_model, 2, 1, *engine);
        assert_int_equal(run_async(facilitator, (ag_run){0}), AG_EXTINCT);
        assert_int_equal(fixture_get_message_counts(facilitator).read, 3001);
        ag_facilitator_destroy(facilitator);
    }
}

static void send_burst_to_agent_2(ag_agent *self) {
    for (int i = 0; ag_self(self) == 1 && i < 5000; i++) send_number(self, 2, PING, 0);
}

DEFINE_TEST_MODEL(unread_backlog_model, AG_LOCKSTEP, .update = send_burst_to_agent_2);

static void unread_message_limit_fails_the_run(void **state) {
    expect_failure(&unread_backlog_model, 2, engines[1], "subject 2: it has left");
}

static void wait_forever(ag_agent *self) { ag_await(self, ag_match_any(), AG_FOREVER); }

DEFINE_TEST_MODEL(blocked_script_model, AG_LOCKSTEP, .script = wait_forever);

static void run_stalls_when_every_script_is_blocked(void **state) {
    FOR_EACH_ENGINE(engine) {
        ag_facilitator *facilitator = fixture_start(&blocked_script_model, 5, 1, *engine);
        assert_int_equal(run_async(facilitator, (ag_run){0}), AG_STALLED);
        assert_int_equal(ag_facilitator_progress(facilitator).agents, 5);
        ag_facilitator_destroy(facilitator);
    }
}

static void record_content(ag_agent *self, const ag_message *message) {
    fixture_record(self, get_int64_content(message));
}

static void kill_then_send(ag_agent *self) {
    if (ag_self(self) != 1) return;
    ag_kill(self, 2);
    fixture_record(self, ag_is_alive(self, 2));
    send_number(self, 2, PING, 7);
}

DEFINE_TEST_MODEL(undeliverable_model, AG_LOCKSTEP, .start = kill_then_send,
                  .on_message = count_message, .on_undeliverable = record_content);

static void undeliverable_messages_are_returned(void **state) {
    FOR_EACH_ENGINE(engine) {
        ag_facilitator *facilitator = fixture_start(&undeliverable_model, 2, 1, *engine);
        run_async(facilitator, (ag_run){0});
        EXPECT_RECORDED(facilitator, 1, false, 7);
        assert_int_equal(fixture_get_message_counts(facilitator).undeliverable, 1);
        assert_null(ag_facilitator_find(facilitator, 2, nullptr));
        ag_facilitator_destroy(facilitator);
    }
}

static void start_timers(ag_agent *self) {
    ag_time delay = ag_seconds(10) - ag_now(self) - AG_MILLISECOND * 400;
    ag_timer_start(self, ag_seconds(10.5), PING, &(int64_t){4});
    for (int64_t i = 1; i <= 3; i++) ag_timer_start(self, delay, PING, &i);
    ag_timer_cancel(self, ag_timer_start(self, ag_seconds(1e9), PING, nullptr));
}

DEFINE_TEST_MODEL(timer_model, AG_LOCKSTEP, .start = start_timers, .on_message = record_content);

static void timers_fire_in_order_and_cancelled_ones_do_not_delay_the_end(void **state) {
    FOR_EACH_ENGINE(engine) {
        ag_facilitator *facilitator = fixture_start(&timer_model, 1, 1, *engine);
        fixture_step(facilitator, 1);
        assert_int_equal(run_async(facilitator, (ag_run){.speed = 1000, .until = 10 * AG_SECOND}),
                         AG_UNFINISHED);
        EXPECT_RECORDED(facilitator, 1, 1, 2, 3);
        assert_int_equal(run_async(facilitator, (ag_run){.speed = 1000}), AG_STALLED);
        EXPECT_RECORDED(facilitator, 1, 1, 2, 3, 4);
        assert_true(ag_facilitator_progress(facilitator).time >= ag_seconds(10.5));
        ag_facilitator_destroy(facilitator);
    }
}

static void sleep_briefly(ag_agent *self) { ag_sleep(self, 200 * AG_MILLISECOND); }

DEFINE_TEST_MODEL(sleep_model, AG_LOCKSTEP, .script = sleep_briefly);

static void idle_run_uses_no_cpu_time(void **state) {
    ag_facilitator *facilitator = fixture_start(&sleep_model, 2, 1, engines[1]);
    clock_t initial_cpu_time = clock();
    assert_int_equal(run_async(facilitator, (ag_run){0}), AG_EXTINCT);
    assert_true(ag_facilitator_progress(facilitator).time >= 200 * AG_MILLISECOND);
    assert_true(clock() - initial_cpu_time < CLOCKS_PER_SEC / 20);
    ag_facilitator_destroy(facilitator);
}

static void request_pair_twice(ag_agent *self) {
    ag_pair_request(self, 0);
    ag_pair_request(self, 0);
}

/* Agent 1 requests partners until no other agent is alive. The others die after 20 partners. */
static void record_partner(ag_agent *self, const ag_message *message) {
    TestAgent *agent = ag_state(self);
    fixture_record(self, get_int64_content(message));
    if (ag_self(self) != 1 && agent->recorded.count == 20)
        ag_die(self);
    else if (get_int64_content(message) != AG_NOBODY)
        request_pair_twice(self);
}

static const ag_kind pairing_kinds[] = {
    {"paired", TEST_AGENT_FIELDS, .start = request_pair_twice, .on_message = record_partner}};
static const ag_message_type pairing_messages[] = {{"partner", &ag_of_id}};
static const ag_model pairing_model = {"pairing", .kinds = AG_TABLE(pairing_kinds),
                                       .messages = AG_TABLE(pairing_messages)};

static void partners_vary_and_the_last_live_agent_gets_none(void **state) {
    FOR_EACH_ENGINE(engine) {
        ag_facilitator *facilitator = fixture_start(&pairing_model, 6, 1, *engine);
        assert_int_equal(run_async(facilitator, (ag_run){0}), AG_STALLED);
        const ag_list *recorded = &fixture_get_agent(facilitator, 1)->recorded;
        const ag_id *partners = recorded->items;
        unsigned partner_mask = 0;
        for (size_t i = 0; i + 1 < recorded->count; i++) partner_mask |= 1U << partners[i];
        assert_true(__builtin_popcount(partner_mask) >= 3 && !(partner_mask & 3));
        assert_int_equal(partners[recorded->count - 1], AG_NOBODY);
        ag_facilitator_destroy(facilitator);
    }
}

static void update_first_phase(ag_agent *self) {
    fixture_record(self, 1);
    send_number(self, ag_self(self), PING, 2);
}

static void update_last_phase(ag_agent *self) {
    fixture_record(self, 3);
    if (((TestAgent *)ag_state(self))->recorded.count == 6) ag_end(self);
}

AG_RULE(last_phase_rule, update_last_phase);

static const ag_kind phased_kinds[] = {
    {"subject", TEST_AGENT_FIELDS, .update = update_first_phase, .on_message = record_content}};
static const ag_phase phased_phases[] = {
    {"first"}, {"delivery", .mail_only = true}, {"last", .rule = &last_phase_rule}};
static const ag_model phased_model = {"phased", .kinds = AG_TABLE(phased_kinds),
                                      .phases = AG_TABLE(phased_phases),
                                      .messages = AG_TABLE(fixture_messages)};

static void agent_handles_messages_before_each_phase(void **state) {
    FOR_EACH_ENGINE(engine) {
        ag_facilitator *facilitator = fixture_start(&phased_model, 1, 1, *engine);
        assert_int_equal(run_async(facilitator, (ag_run){0}), AG_ENDED);
        EXPECT_RECORDED(facilitator, 1, 1, 2, 3, 1, 2, 3);
        assert_int_equal(ag_facilitator_progress(facilitator).updates, 4);
        ag_facilitator_destroy(facilitator);
    }
}

static void update_even_phase(ag_agent *self) {
    if (((TestAgent *)ag_state(self))->count++ % 2 != 0) ag_fail(self, "the even phase ran twice");
}

static void update_odd_phase(ag_agent *self) {
    if (((TestAgent *)ag_state(self))->count++ % 2 != 1) ag_fail(self, "the odd phase ran twice");
}

static bool count_down_watches(void *remaining_count, ag_facilitator *facilitator) {
    return --*(int *)remaining_count > 0;
}

static void safepoints_preserve_each_agents_phase(void **state) {
    const ag_kind kinds[] = {{"subject", TEST_AGENT_FIELDS}};
    static const ag_phase phases[] = {{.update = update_even_phase}, {.update = update_odd_phase}};
    const ag_model model = {"parity", .kinds = AG_TABLE(kinds), .phases = AG_TABLE(phases)};
    FOR_EACH_ENGINE(engine) {
        ag_facilitator *facilitator = fixture_start(&model, 7, 1, *engine);
        int watch_count = 12;
        ag_run run = {.watch = count_down_watches, .context = &watch_count, .interval = 1};
        assert_int_equal(run_async(facilitator, run), AG_UNFINISHED);
        assert_int_equal(watch_count, 0);
        ag_facilitator_destroy(facilitator);
    }
}

[[gnu::noinline]] static size_t recurse(size_t depth) {
    volatile size_t frame[64] = {depth};
    return depth ? recurse(depth - 1) + frame[0] : 0;
}

static void overflow_stack(ag_agent *self) { recurse(ag_self(self) == 2 ? 1000000 : 1); }

DEFINE_TEST_MODEL(script_overflow_model, AG_LOCKSTEP, .script = overflow_stack);
DEFINE_TEST_MODEL(update_overflow_model, AG_LOCKSTEP, .update = overflow_stack);

static void stack_overflow_fails_the_run_and_names_the_agent(void **state) {
    FOR_EACH_ENGINE(engine)
    expect_failure(&script_overflow_model, 3, *engine, "2: its script overflowed");
    expect_failure(&update_overflow_model, 3, (ag_execution){AG_ENGINE_FIBERS, 2},
                   "2 overflowed its stack");
}

static void spawn_children(ag_agent *self) {
    const TestAgent *agent = ag_state(self);
    for (int i = 0; agent->count < 6 && i < 6; i++)
        ((TestAgent *)ag_spawn(self, 0))->count = agent->count + 1;
    ag_die(self);
}

DEFINE_TEST_MODEL(spawn_tree_model, AG_LOCKSTEP, .start = spawn_children);

static bool record_max_alive(void *maximum, ag_facilitator *facilitator) {
    size_t alive = ag_facilitator_agents(facilitator, 0).count;
    if (alive > *(size_t *)maximum) *(size_t *)maximum = alive;
    return true;
}

static void spawn_tree_stays_depth_first_across_safepoints(void **state) {
    size_t maximum = 0;
    ag_facilitator *run = fixture_start(&spawn_tree_model, 1, 1, SEQUENTIAL);
    run_async(run, (ag_run){.watch = record_max_alive, .context = &maximum, .interval = 1});
    assert_int_equal(ag_facilitator_progress(run).outcome, AG_EXTINCT);
    assert_true(maximum < 1000);
    ag_facilitator_destroy(run);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slow_receiver_applies_backpressure),
        cmocka_unit_test(backpressure_cycle_does_not_deadlock),
        cmocka_unit_test(continuous_sender_still_receives),
        cmocka_unit_test(unread_message_limit_fails_the_run),
        cmocka_unit_test(run_stalls_when_every_script_is_blocked),
        cmocka_unit_test(undeliverable_messages_are_returned),
        cmocka_unit_test(timers_fire_in_order_and_cancelled_ones_do_not_delay_the_end),
        cmocka_unit_test(idle_run_uses_no_cpu_time),
        cmocka_unit_test(partners_vary_and_the_last_live_agent_gets_none),
        cmocka_unit_test(agent_handles_messages_before_each_phase),
        cmocka_unit_test(safepoints_preserve_each_agents_phase),
        cmocka_unit_test(spawn_tree_stays_depth_first_across_safepoints),
        cmocka_unit_test(stack_overflow_fails_the_run_and_names_the_agent),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
