/* Controlling a run from other threads, and adding agents and messages to an asynchronous one. */
#include "sim/async/engines.h"
#include "sim/models/models.h"
#include "sync/platform.h"

#include <unistd.h>

static ag_facilitator *start_all_features_model(ag_execution execution) {
    ag_facilitator *facilitator = ag_facilitator_create(&ag_model_all_features, nullptr);
    assert_int_equal(ag_facilitator_set(facilitator, "handlers", "20", nullptr), AG_OK);
    assert_int_equal(ag_facilitator_set_execution(facilitator, execution, nullptr), AG_OK);
    assert_int_equal(ag_facilitator_set_up(facilitator, 5, nullptr), AG_OK);
    return facilitator;
}

static void suspending_does_not_change_a_stepped_run(void **state) {
    ag_facilitator *reference = start_all_features_model(SEQUENTIAL);
    ag_facilitator *controlled = start_all_features_model(engines[1]);
    fixture_step(reference, 60);
    assert_int_equal(ag_facilitator_start(controlled, (ag_run){.steps = 60}, nullptr), AG_OK);
    for (int64_t steps = 0; steps < ag_facilitator_progress(reference).steps; usleep(20)) {
        ag_facilitator_suspend(controlled);
        steps = ag_facilitator_progress(controlled).steps;
        fixture_get_message_counts(controlled);
        ag_facilitator_resume(controlled);
    }
    assert_int_equal(ag_facilitator_join(controlled, nullptr), AG_OK);
    assert_int_equal(ag_facilitator_hash(controlled), ag_facilitator_hash(reference));
    ag_facilitator_destroy(reference);
    ag_facilitator_destroy(controlled);
}

static void increment_both_counters(ag_agent *self) {
    TestAgent *agent = ag_state(self);
    agent->count++;
    send_number(self, ag_random_partner(self), PING, 1);
    agent->value++;
}

static void ignore_message(ag_agent *self, const ag_message *message) {}

DEFINE_TEST_MODEL(busy_model, AG_LOCKSTEP, .update = increment_both_counters,
                  .on_message = ignore_message);

static bool stop_at_step_3(void *context, ag_facilitator *facilitator) {
    return ag_facilitator_progress(facilitator).steps < 3;
}

static void stepped_run_stops_at_its_limits(void **state) {
    ag_facilitator *facilitator = fixture_start(&busy_model, 2, 1, SEQUENTIAL);
    const ag_run runs[] = {{.watch = stop_at_step_3}, {.steps = 2}, {.until = ag_seconds(7.5)}};
    for (size_t i = 0; i < AG_COUNT(runs); i++) {
        ag_facilitator_stop(facilitator);
        assert_int_equal(ag_facilitator_run(facilitator, runs[i], nullptr), AG_OK);
        assert_int_equal(ag_facilitator_progress(facilitator).steps, 3 + 2 * i);
    }
    ag_facilitator_destroy(facilitator);
}

static void rapid_start_suspend_resume_and_stop_keep_state_consistent(void **state) {
    FOR_EACH_ENGINE(engine) {
        ag_facilitator *facilitator = fixture_start(&busy_model, 4, 1, *engine);
        for (int iteration = 0; iteration < 40; iteration++) {
            assert_int_equal(
                ag_facilitator_start(facilitator, (ag_run){.free = iteration % 2}, nullptr), AG_OK);
            for (int suspension = 0; suspension < 3; suspension++) {
                if (suspension) ag_facilitator_resume(facilitator);
                if (iteration % 4 < 2) usleep(100);
                ag_facilitator_suspend(facilitator);
                const TestAgent *first = fixture_get_agent(facilitator, 1);
                assert_int_equal(first->count, first->value);
                fixture_get_message_counts(facilitator);
            }
            if (iteration % 3) ag_facilitator_resume(facilitator);
            ag_facilitator_stop(facilitator);
            assert_int_equal(ag_facilitator_join(facilitator, nullptr), AG_OK);
            ag_facilitator_resume(facilitator);
        }
        assert_int_equal(ag_facilitator_start(facilitator, (ag_run){.free = true}, nullptr), AG_OK);
        ag_facilitator_destroy(facilitator);
    }
}

static void async_clock_stops_while_suspended(void **state) {
    ag_facilitator *facilitator = fixture_start(&busy_model, 2, 1, SEQUENTIAL);
    ag_time start_time = ag_get_monotonic_time();
    ag_facilitator_suspend(facilitator);
    assert_int_equal(ag_facilitator_start(facilitator, (ag_run){.free = true}, nullptr), AG_OK);
    usleep(60000);
    ag_facilitator_resume(facilitator);
    usleep(1000);
    ag_facilitator_stop(facilitator);
    assert_int_equal(ag_facilitator_join(facilitator, nullptr), AG_OK);
    ag_time running_time = ag_get_monotonic_time() - start_time - 60 * AG_MILLISECOND;
    assert_true(ag_facilitator_progress(facilitator).time <= running_time + 30 * AG_MILLISECOND);
    ag_facilitator_destroy(facilitator);
}

enum { PRODUCER_COUNT = 3, AGENTS_PER_PRODUCER = 4, MESSAGES_PER_AGENT = 1500 };

static void check_sequence(ag_agent *self, const ag_message *message) {
    TestAgent *agent = ag_state(self);
    if (get_int64_content(message) != agent->value + ++agent->count)
        ag_fail(self, "messages are out of order");
}

DEFINE_TEST_MODEL(sequence_model, AG_LOCKSTEP, .on_message = check_sequence);

static void *run_producer(void *facilitator) {
    for (int64_t agent_index = 0; agent_index < AGENTS_PER_PRODUCER; agent_index++) {
        ag_id id = AG_NOBODY;
        ag_facilitator_add(facilitator, 0, &(TestAgent){.value = agent_index}, &id, nullptr);
        for (int64_t i = 1; i <= MESSAGES_PER_AGENT; i++)
            ag_facilitator_send(facilitator, id, PING, &(int64_t){agent_index + i}, nullptr);
    }
    return nullptr;
}

/* The producers may still be sending when the run stops. A step then delivers what remains. */
static void host_threads_add_agents_and_send_messages(void **state) {
    FOR_EACH_ENGINE(engine) {
        ag_facilitator *facilitator = fixture_start(&sequence_model, 0, 1, *engine);
        assert_int_equal(
            ag_facilitator_start(facilitator, (ag_run){.free = true, .open = true}, nullptr),
            AG_OK);
        ag_thread producers[PRODUCER_COUNT];
        for (int i = 0; i < PRODUCER_COUNT; i++)
            assert_int_equal(ag_thread_start(&producers[i], run_producer, facilitator, nullptr),
                             AG_OK);
        for (int64_t read = 0; read < PRODUCER_COUNT * AGENTS_PER_PRODUCER * MESSAGES_PER_AGENT / 2;
             usleep(200)) {
            ag_facilitator_suspend(facilitator);
            read = fixture_get_message_counts(facilitator).read;
            assert_int_equal(ag_facilitator_progress(facilitator).outcome, AG_UNFINISHED);
            ag_facilitator_resume(facilitator);
        }
        ag_facilitator_stop(facilitator);
        for (int i = 0; i < PRODUCER_COUNT; i++) ag_thread_join(producers[i]);
        assert_int_equal(ag_facilitator_join(facilitator, nullptr), AG_OK);
        fixture_step(facilitator, 1);
        assert_int_equal(ag_facilitator_progress(facilitator).agents,
                         PRODUCER_COUNT * AGENTS_PER_PRODUCER);
        assert_int_equal(fixture_get_message_counts(facilitator).read,
                         PRODUCER_COUNT * AGENTS_PER_PRODUCER * MESSAGES_PER_AGENT);
        ag_facilitator_destroy(facilitator);
    }
}

static void expect_run_rejected(ag_facilitator *facilitator, ag_run run,
                                const char *expected_message) {
    ag_error error;
    assert_int_equal(ag_facilitator_run(facilitator, run, &error), AG_BAD_INPUT);
    fixture_expect_message(&error, expected_message);
}

DEFINE_TEST_MODEL(readable_model, AG_LOCKSTEP, .readable = true);

static ag_status conduct_nothing(ag_facilitator *facilitator, ag_error *error) { return AG_OK; }

static void invalid_runs_are_rejected(void **state) {
    ag_facilitator *facilitator = fixture_start(&busy_model, 2, 1, SEQUENTIAL);
    expect_run_rejected(facilitator, (ag_run){.steps = -1}, "negative");
    expect_run_rejected(facilitator, (ag_run){.free = true, .steps = 1}, "no steps");
    expect_run_rejected(facilitator, (ag_run){.free = true, .speed = -1}, "speed");
    assert_int_equal(ag_facilitator_join(facilitator, nullptr), AG_BAD_INPUT);
    assert_int_equal(ag_facilitator_start(facilitator, (ag_run){0}, nullptr), AG_OK);
    expect_run_rejected(facilitator, (ag_run){0}, "in progress");
    ag_facilitator_destroy(facilitator);

    ag_model conducted_model = busy_model;
    conducted_model.conduct = conduct_nothing;
    facilitator = fixture_start(&conducted_model, 1, 1, SEQUENTIAL);
    expect_run_rejected(facilitator, (ag_run){.free = true}, "conducts its own steps");
    ag_facilitator_destroy(facilitator);

    facilitator = fixture_start(&readable_model, 1, 1, SEQUENTIAL);
    expect_run_rejected(facilitator, (ag_run){.free = true}, "'subject' is readable");
    ag_facilitator_reset(facilitator);
    expect_run_rejected(facilitator, (ag_run){0}, "not been set up");
    ag_facilitator_destroy(facilitator);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(suspending_does_not_change_a_stepped_run),
        cmocka_unit_test(stepped_run_stops_at_its_limits),
        cmocka_unit_test(rapid_start_suspend_resume_and_stop_keep_state_consistent),
        cmocka_unit_test(async_clock_stops_while_suspended),
        cmocka_unit_test(host_threads_add_agents_and_send_messages),
        cmocka_unit_test(invalid_runs_are_rejected),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
