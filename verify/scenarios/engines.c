/* The engines' two operations, on three workers. */
#include "engine/engine.h"
#include "explorer/scenario.h"
#include "sync/schedule_state.h"

#include <string.h>

enum { ITEM_COUNT = 3, STEP_COUNT = 2 };

static ag_engine *create_engine(const scenario *self) {
    ag_execution execution = *(const ag_execution *)self->setting;
    ag_engine *engine = ag_engine_create(&execution.engine, &execution.threads, nullptr);
    EXPECT(engine);
    return engine;
}

/* Jobs: in each step, every item reads all of one buffer and writes its own index in the other. */

typedef struct {
    int cells[2][ITEM_COUNT];
    int step;
    int runs[ITEM_COUNT];
    uint64_t workers[ITEM_COUNT];
    int worker_contexts[UINT8_MAX]; /* Two threads with the same worker index would race here. */
} job_state;

static void update_cells(void *context, size_t begin, size_t end, int worker) {
    job_state *state = context;
    const int *before = state->cells[state->step % 2];
    int *after = state->cells[(state->step + 1) % 2];
    for (size_t i = begin; i < end; i++) {
        after[i] = before[0] + before[1] + before[2] + (int)i;
        state->runs[i]++;
        state->workers[i] = state->workers[i] << 8 | (uint64_t)worker;
        state->worker_contexts[worker]++;
    }
}

static uint64_t run_jobs(const scenario *self, void *unused) {
    static const int64_t keys[ITEM_COUNT] = {1, 2, 3};
    ag_engine *engine = create_engine(self);
    job_state state = {.cells = {{1, 2, 3}}}, expected = state;
    for (; state.step < STEP_COUNT; state.step++, expected.step++) {
        ag_job job = {update_cells, &state, ITEM_COUNT, 1, keys};
        EXPECT(ag_engine_run_job(engine, job, engine->thread_count, nullptr) == AG_OK);
        update_cells(&expected, 0, ITEM_COUNT, 0);
        EXPECT(memcmp(state.cells, expected.cells, sizeof state.cells) == 0);
        for (int i = 0; i < ITEM_COUNT; i++) EXPECT(state.runs[i] == state.step + 1);
    }
    ag_engine_destroy(engine);
    return state.workers[0] << 32 | state.workers[1] << 16 | state.workers[2];
}

/* Scheduling: two tasks each wake a third, which must get both tokens before the scheduler returns.
 */

typedef struct {
    ag_task task;
    ag_schedule_state schedule_state;
    int64_t key;
    int tokens, received_count;
    uint64_t workers;
} test_task;

typedef struct {
    test_task senders[2], receiver;
    ag_time communication_cost; /* Of each task. */
} scheduler_state;

static void send_token(test_task *target, ag_task_output *output) {
    ag_biased_lock_acquire(&output->bias, &target->schedule_state.lock);
    target->tokens++;
    bool became_ready = ag_schedule_state_notify(&target->schedule_state);
    ag_spin_lock_release(&target->schedule_state.lock);
    if (became_ready) ag_task_list_append(&output->ready, &target->task);
}

static void run_task(void *context, ag_task *task, ag_task_output *output) {
    test_task *self = (test_task *)task, *receiver = &((scheduler_state *)context)->receiver;
    self->workers = self->workers << 8 | (uint64_t)(output->worker + 1);
    output->communication_cost += ((scheduler_state *)context)->communication_cost;
    if (self != receiver) {
        self->received_count++;
        send_token(receiver, output);
        output->is_finished = true;
        return;
    }
    ag_spin_lock_acquire(&self->schedule_state.lock);
    self->received_count += self->tokens;
    self->tokens = 0;
    ag_schedule_state_begin_turn(&self->schedule_state);
    ag_spin_lock_release(&self->schedule_state.lock);

    ag_spin_lock_acquire(&self->schedule_state.lock);
    bool is_ready = ag_schedule_state_end_turn(&self->schedule_state, false);
    ag_spin_lock_release(&self->schedule_state.lock);
    if (is_ready) ag_task_list_append(&output->ready, task);
}

static void poll_nothing(void *context, ag_time now, ag_task_output *output) {}

static int64_t get_key(void *context, ag_task *task, bool *has_own_stack) {
    *has_own_stack = false;
    return ((const test_task *)task)->key;
}

/* With no tick, tasks seem so communication-bound that the first worker gets the lock bias. */
static uint64_t run_scheduler(const scenario *self, void *unused) {
    ag_engine *engine = create_engine(self);
    scheduler_state state = {{{.key = 1}, {.key = 2}}, {.key = 3}, self->tick ? 0 : AG_SECOND};
    ag_scheduler_callbacks callbacks = {
        .run_task = run_task, .poll = poll_nothing, .get_key = get_key, .context = &state};
    ag_task_list ready = {};
    for (int i = 0; i < 2; i++) ag_task_list_append(&ready, &state.senders[i].task);
    EXPECT(ag_engine_schedule(engine, &callbacks, &ready, nullptr) == AG_OK);
    EXPECT(ready.count == 0);
    EXPECT(state.senders[0].received_count == 1 && state.senders[1].received_count == 1 &&
           state.receiver.received_count == 2);
    ag_engine_destroy(engine);
    return state.senders[0].workers << 32 | state.senders[1].workers << 16 | state.receiver.workers;
}

static const ag_execution threads = {AG_ENGINE_THREADS, 3}, two_threads = {AG_ENGINE_THREADS, 2},
                          tasks = {AG_ENGINE_TASKS, 3}, fibers = {AG_ENGINE_FIBERS, 3},
                          per_agent = {AG_ENGINE_THREADS, AG_THREAD_PER_AGENT};

static const scenario scenarios[] = {
    {"jobs/threads", run_jobs, .setting = &threads},
    {"jobs/tasks", run_jobs, .setting = &tasks},
    {"jobs/fibers", run_jobs, .setting = &fibers},
    {"jobs/per-agent", run_jobs, .setting = &per_agent},
    {"scheduler/threads", run_scheduler, .setting = &threads, .tick = LONG_TURN_NS},
    {"scheduler/biased-lock", run_scheduler, .setting = &two_threads},
    {"scheduler/fibers", run_scheduler, .setting = &fibers, .tick = LONG_TURN_NS},
    {"scheduler/per-agent", run_scheduler, .setting = &per_agent},
};
SCENARIOS(engines);
