/* Scheduling tasks as they become ready, on each engine. */
#include "engine/engine.h"
#include "support/testing.h"
#include "sync/schedule_state.h"

#include <agency/random.h>
#include <unistd.h>

enum { NODE_COUNT = 24 };

static const ag_execution executions[] = {
    {AG_ENGINE_SEQUENTIAL}, {AG_ENGINE_THREADS, 2}, {AG_ENGINE_THREADS, 8},
    {AG_ENGINE_TASKS, 3},   {AG_ENGINE_FIBERS, 3},  {AG_ENGINE_THREADS, AG_THREAD_PER_AGENT},
};

typedef struct {
    ag_task task;
    ag_schedule_state schedule_state;
    int tokens, run_count, budget;
    uint64_t random;
} test_task;

typedef struct {
    ag_scheduler_callbacks callbacks;
    test_task nodes[NODE_COUNT];
    _Atomic int pass_count, arrived_count;
    int halt_period;
} scheduler_fixture;

static void poll_nothing(void *context, ag_time now, ag_task_output *output) {}

static int64_t get_key(void *context, ag_task *task, bool *has_own_stack) {
    *has_own_stack = false;
    return (int64_t)((uintptr_t)task / sizeof(test_task));
}

static void send_token(test_task *receiver, ag_task_list *list) {
    ag_spin_lock_acquire(&receiver->schedule_state.lock);
    receiver->tokens++;
    bool became_ready = ag_schedule_state_notify(&receiver->schedule_state);
    ag_spin_lock_release(&receiver->schedule_state.lock);
    if (became_ready) ag_task_list_append(list, &receiver->task);
}

/* Forwards each token to a random node until this node's budget is used up, and then keeps it. */
static void pass_tokens(void *context, ag_task *task, ag_task_output *output) {
    scheduler_fixture *fixture = context;
    test_task *self = (test_task *)task;
    ag_spin_lock_acquire(&self->schedule_state.lock);
    int token_count = self->tokens < self->budget ? self->tokens : self->budget;
    self->tokens -= token_count;
    ag_schedule_state_begin_turn(&self->schedule_state);
    ag_spin_lock_release(&self->schedule_state.lock);

    if (++self->run_count % 64 == 0) usleep(100);
    for (self->budget -= token_count; token_count > 0; token_count--) {
        test_task *receiver = &fixture->nodes[ag_stream_below(&self->random, NODE_COUNT)];
        send_token(receiver, token_count % 2 ? &output->ready : &output->spawned);
        if (ag_atomic_fetch_add(&fixture->pass_count, 1, relaxed) % fixture->halt_period == 0)
            fixture->callbacks.halt_requested = true;
    }
    output->communication_cost += self->run_count % 128 < 64 ? 100000 : 0;

    ag_spin_lock_acquire(&self->schedule_state.lock);
    bool is_ready = ag_schedule_state_end_turn(&self->schedule_state, false);
    ag_spin_lock_release(&self->schedule_state.lock);
    if (is_ready) ag_task_list_append(&output->ready, task);
}

static int schedule_until_done(ag_execution execution, scheduler_fixture *fixture,
                               ag_task_list *ready) {
    ag_engine *engine = ag_engine_create(&execution.engine, &execution.threads, nullptr);
    fixture->callbacks.poll = poll_nothing;
    fixture->callbacks.get_key = get_key;
    fixture->callbacks.context = fixture;
    int call_count = 0;
    for (; ready->count; call_count++) {
        fixture->callbacks.halt_requested = false;
        assert_int_equal(ag_engine_schedule(engine, &fixture->callbacks, ready, nullptr), AG_OK);
    }
    ag_engine_destroy(engine);
    return call_count;
}

static void no_wakeup_is_lost_across_halts(void **state) {
    enum { BUDGET = 200, TOKENS = 60 };
    for (size_t i = 0; i < AG_COUNT(executions); i++) {
        scheduler_fixture fixture = {{.run_task = pass_tokens}, .halt_period = 701};
        ag_task_list ready = {};
        for (int n = 0; n < NODE_COUNT; n++)
            fixture.nodes[n] = (test_task){.budget = BUDGET, .random = n};
        for (int n = 0; n < TOKENS; n++) send_token(&fixture.nodes[n % NODE_COUNT], &ready);
        assert_true(schedule_until_done(executions[i], &fixture, &ready) > 3);

        int tokens = 0, used_budget = 0;
        for (const test_task *node = fixture.nodes; node < fixture.nodes + NODE_COUNT; node++) {
            assert_true(node->tokens == 0 || node->budget == 0);
            assert_false(node->schedule_state.is_scheduled);
            tokens += node->tokens;
            used_budget += BUDGET - node->budget;
        }
        assert_int_equal(tokens, TOKENS);
        assert_int_equal(used_budget, fixture.pass_count);
    }
}

/* Neither task can return until both have started. */
static void wait_for_both_tasks(void *context, ag_task *task, ag_task_output *output) {
    scheduler_fixture *fixture = context;
    for (fixture->arrived_count++; fixture->arrived_count < 2;) usleep(50);
    output->is_finished = true;
}

static void a_stalled_queue_is_stolen_from(void **state) {
    for (size_t i = 1; i < AG_COUNT(executions); i++) {
        scheduler_fixture fixture = {{.run_task = wait_for_both_tasks}};
        ag_task_list ready = {};
        ag_task_list_append(&ready, &fixture.nodes[0].task);
        ag_task_list_append(&ready, &fixture.nodes[1].task);
        schedule_until_done(executions[i], &fixture, &ready);
        assert_int_equal(fixture.arrived_count, 2);
    }
}

/* Node 0 is communication-bound until it has the lock bias. Then it wakes node 1, and waits for it.
 */
static void acquire_bias_then_wait(void *context, ag_task *task, ag_task_output *output) {
    scheduler_fixture *fixture = context;
    if (task != &fixture->nodes[0].task || fixture->nodes[0].budget) {
        wait_for_both_tasks(context, task, output);
        return;
    }
    output->communication_cost += AG_SECOND;
    ag_task_list_append(&output->ready, task);
    if (!ag_atomic_load(&output->bias.is_biased, relaxed)) return;
    fixture->nodes[0].budget = 1;
    ag_task_list_append(&output->ready, &fixture->nodes[1].task);
}

static void a_stalled_queue_is_stolen_from_despite_the_lock_bias(void **state) {
    if (!ag_can_fence_all_threads()) skip();
    for (size_t i = 1; executions[i].threads != AG_THREAD_PER_AGENT; i++) {
        scheduler_fixture fixture = {{.run_task = acquire_bias_then_wait}};
        ag_task_list ready = {};
        ag_task_list_append(&ready, &fixture.nodes[0].task);
        schedule_until_done(executions[i], &fixture, &ready);
        assert_int_equal(fixture.arrived_count, 2);
    }
}

/* Nodes 0 and 1 are respawned until all the others, which are deeper in the LIFO list, have run. */
static void respawn_tasks(void *context, ag_task *task, ag_task_output *output) {
    scheduler_fixture *fixture = context;
    test_task *self = (test_task *)task;
    if (self != fixture->nodes) {
        fixture->arrived_count += self != fixture->nodes + 1;
        return;
    }
    if (fixture->arrived_count == NODE_COUNT - 2) return;
    ag_task_list_append(&output->spawned, &fixture->nodes[1].task);
    ag_task_list_append(&output->spawned, task);
    if (self->run_count++ == 0)
        for (int n = 2; n < NODE_COUNT; n++)
            ag_task_list_append(&output->spawned, &fixture->nodes[n].task);
}

static void endless_spawning_starves_no_task(void **state) {
    scheduler_fixture fixture = {{.run_task = respawn_tasks}};
    ag_task_list ready = {};
    ag_task_list_append(&ready, &fixture.nodes[0].task);
    schedule_until_done(executions[0], &fixture, &ready);
    assert_int_equal(fixture.arrived_count, NODE_COUNT - 2);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_wakeup_is_lost_across_halts),
        cmocka_unit_test(a_stalled_queue_is_stolen_from),
        cmocka_unit_test(a_stalled_queue_is_stolen_from_despite_the_lock_bias),
        cmocka_unit_test(endless_spawning_starves_no_task),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
