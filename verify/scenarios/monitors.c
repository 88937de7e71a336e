/* Each monitor in isolation, with three threads.
 *
 * The data that a monitor should guard is not atomic, so the race detector checks the guarding. */
#include "explorer/scenario.h"
#include "sync/barrier.h"
#include "sync/biased_lock.h"
#include "sync/latch.h"
#include "sync/queue.h"
#include "sync/run_control.h"
#include "sync/schedule_state.h"

#include <stdlib.h>

enum { WORKER_COUNT = 2, ITERATION_COUNT = 2 };

/* A thread other than thread 0, and a digest of its observations. */
typedef struct {
    void *shared;
    int index;
    uint64_t observed;
    ag_thread thread;
} participant;

static void start_participants(participant *participants, void *(*entry)(void *), void *shared) {
    for (int i = 0; i < WORKER_COUNT; i++) {
        participants[i] = (participant){shared, i};
        participants[i].thread = start_thread(entry, &participants[i]);
    }
}

static uint64_t join_participants(participant *participants) {
    uint64_t digest = 0;
    for (int i = 0; i < WORKER_COUNT; i++) {
        ag_thread_join(participants[i].thread);
        digest = digest << 16 | participants[i].observed;
    }
    return digest;
}

/* The mutex: each thread increments a count twice. */

typedef struct {
    ag_mutex lock;
    int count;
} mutex_state;

static void *increment_count(void *argument) {
    participant *self = argument;
    mutex_state *shared = self->shared;
    for (int i = 0; i < ITERATION_COUNT; i++) {
        ag_mutex_lock(&shared->lock);
        self->observed |= 1U << shared->count++;
        ag_mutex_unlock(&shared->lock);
    }
    return nullptr;
}

static uint64_t run_mutex(const scenario *self, void *unused) {
    mutex_state shared = {};
    participant participants[WORKER_COUNT];
    start_participants(participants, increment_count, &shared);
    increment_count(&(participant){&shared});
    uint64_t digest = join_participants(participants);
    EXPECT(shared.count == (WORKER_COUNT + 1) * ITERATION_COUNT);
    return digest;
}

/* The biased lock: one thread locks with plain stores, until the others revoke its bias. */

typedef struct {
    ag_lock_bias bias;
    ag_spin_lock lock;
    int count;
} biased_lock_state;

static void *revoke_and_increment(void *argument) {
    participant *self = argument;
    biased_lock_state *shared = self->shared;
    ag_lock_bias_revoke(&shared->bias);
    ag_spin_lock_acquire(&shared->lock);
    self->observed = (uint64_t)shared->count++;
    ag_spin_lock_release(&shared->lock);
    return nullptr;
}

static uint64_t run_biased_lock(const scenario *self, void *unused) {
    biased_lock_state shared = {};
    participant participants[WORKER_COUNT];
    ag_lock_bias_grant(&shared.bias);
    start_participants(participants, revoke_and_increment, &shared);
    for (int i = 0; i < ITERATION_COUNT; i++) {
        ag_biased_lock_acquire(&shared.bias, &shared.lock);
        shared.count++;
        ag_spin_lock_release(&shared.lock);
    }
    uint64_t digest = join_participants(participants);
    EXPECT(shared.count == WORKER_COUNT + ITERATION_COUNT);
    return digest;
}

/* The barrier: workers read the generation, and write data that the leader reads after closing. */

typedef struct {
    ag_barrier barrier;
    int generation, last_entered[WORKER_COUNT];
    ag_latch *all_entered; /* If set, the leader waits on it until every worker has entered. */
} barrier_state;

static void *run_barrier_worker(void *argument) {
    participant *self = argument;
    barrier_state *shared = self->shared;
    for (ag_barrier_participant worker = {}; ag_barrier_enter(&shared->barrier, &worker);) {
        EXPECT(shared->last_entered[self->index] < shared->generation);
        shared->last_entered[self->index] = shared->generation;
        self->observed |= 1U << shared->generation;
        if (shared->all_entered) ag_latch_count_down(shared->all_entered);
        ag_barrier_leave(&shared->barrier);
    }
    return nullptr;
}

static uint64_t run_barrier_leader(bool waits_for_all) {
    barrier_state shared = {{.worker_count = WORKER_COUNT, .max_spinning_workers = WORKER_COUNT}};
    participant participants[WORKER_COUNT];
    start_participants(participants, run_barrier_worker, &shared);
    for (shared.generation = 1; shared.generation <= ITERATION_COUNT; shared.generation++) {
        ag_latch all_entered = {.count = WORKER_COUNT};
        shared.all_entered = waits_for_all ? &all_entered : nullptr;
        ag_barrier_open(&shared.barrier);
        ag_barrier_wake_workers(&shared.barrier, WORKER_COUNT);
        if (waits_for_all) ag_latch_wait(&all_entered, nullptr);
        ag_barrier_close(&shared.barrier);
        for (int i = 0; i < WORKER_COUNT; i++) EXPECT(shared.last_entered[i] <= shared.generation);
    }
    ag_barrier_shut_down(&shared.barrier);
    return join_participants(participants);
}

static uint64_t run_barrier(const scenario *self, void *unused) {
    return run_barrier_leader(false);
}

/* Closing does not wait for a blocked worker, so only this scenario detects a lost wake-up. */
static uint64_t run_barrier_wake_all(const scenario *self, void *unused) {
    return run_barrier_leader(true);
}

/* The latch: three threads count down `ready`, and two wait on it. `done` is freed once it opens.
 */

typedef struct {
    ag_latch ready, *step;
    int has_arrived[WORKER_COUNT + 1];
} latch_state;

static void arrive_at_latch(latch_state *shared, int index) {
    shared->has_arrived[index] = 1;
    ag_latch_count_down(&shared->ready);
}

static void *run_latch_worker(void *argument) {
    participant *self = argument;
    latch_state *shared = self->shared;
    arrive_at_latch(shared, self->index);
    self->observed = ag_latch_is_open(&shared->ready);
    ag_latch_wait(&shared->ready, nullptr);
    for (int i = 0; i <= WORKER_COUNT; i++) EXPECT(shared->has_arrived[i]);
    ag_latch_count_down(shared->step);
    return nullptr;
}

static uint64_t run_latch(const scenario *self, void *unused) {
    latch_state shared = {{.count = WORKER_COUNT + 1}, malloc(sizeof(ag_latch))};
    *shared.step = (ag_latch){.count = WORKER_COUNT};
    participant participants[WORKER_COUNT];
    start_participants(participants, run_latch_worker, &shared);
    arrive_at_latch(&shared, WORKER_COUNT);
    ag_latch_wait(shared.step, nullptr);
    free(shared.step);
    return join_participants(participants);
}

/* The queue: two consumers pop each element once and in order, and both observe the close. */

typedef struct {
    ag_queue_node node;
    int number, pop_count;
} queue_element;

typedef struct {
    ag_queue queue;
    ag_latch emptied;
    bool is_closed;
} queue_state;

static void *pop_until_closed(void *argument) {
    participant *self = argument;
    queue_state *shared = self->shared;
    for (queue_element *element;
         (element = (queue_element *)ag_queue_pop(&shared->queue, nullptr));) {
        EXPECT(self->observed >> element->number == 0);
        self->observed |= 1U << element->number;
        element->pop_count++;
        ag_latch_count_down(&shared->emptied);
    }
    EXPECT(shared->is_closed);
    return nullptr;
}

static uint64_t run_queue(const scenario *self, void *unused) {
    queue_state shared = {.emptied = {.count = ITERATION_COUNT}};
    queue_element elements[ITERATION_COUNT];
    participant participants[WORKER_COUNT];
    start_participants(participants, pop_until_closed, &shared);
    for (int i = 0; i < ITERATION_COUNT; i++) {
        elements[i] = (queue_element){.number = i};
        ag_queue_push(&shared.queue, &elements[i].node);
    }
    ag_latch_wait(&shared.emptied, nullptr);
    shared.is_closed = true;
    ag_queue_close(&shared.queue);
    for (int i = 0; i < ITERATION_COUNT; i++) EXPECT(elements[i].pop_count == 1);
    return join_participants(participants);
}

/* The schedule state: each thread sends twice to a mailbox, and runs the turns that it schedules.
 */

typedef struct {
    ag_schedule_state state;
    int unread_count;
    int read_count; /* Accessed only in turns, so overlapping turns would race. */
} mailbox;

static bool run_turn(mailbox *box, participant *self) {
    ag_spin_lock_acquire(&box->state.lock);
    int message_count = box->unread_count;
    box->unread_count = 0;
    ag_schedule_state_begin_turn(&box->state);
    ag_spin_lock_release(&box->state.lock);

    box->read_count += message_count;
    self->observed |= 1U << box->read_count;

    ag_spin_lock_acquire(&box->state.lock);
    bool is_scheduled = ag_schedule_state_end_turn(&box->state, false);
    ag_spin_lock_release(&box->state.lock);
    return is_scheduled;
}

static void *send_messages(void *argument) {
    participant *self = argument;
    mailbox *box = self->shared;
    for (int i = 0; i < ITERATION_COUNT; i++) {
        ag_spin_lock_acquire(&box->state.lock);
        box->unread_count++;
        bool is_scheduled = ag_schedule_state_notify(&box->state);
        ag_spin_lock_release(&box->state.lock);
        while (is_scheduled) is_scheduled = run_turn(box, self);
    }
    return nullptr;
}

static uint64_t run_mailbox(const scenario *self, void *unused) {
    mailbox box = {};
    participant participants[WORKER_COUNT];
    start_participants(participants, send_messages, &box);
    send_messages(&(participant){&box});
    uint64_t digest = join_participants(participants);
    EXPECT(box.read_count == (WORKER_COUNT + 1) * ITERATION_COUNT);
    return digest;
}

/* Run control: two threads suspend a run of two steps, and read it concurrently. One then stops it.
 */

typedef struct {
    ag_run_control control;
    ag_latch all_suspended;
    int steps;
} control_state;

static void *suspend_and_read(void *argument) {
    participant *self = argument;
    control_state *run = self->shared;
    ag_run_control_suspend(&run->control);
    self->observed = (uint64_t)run->steps;
    ag_latch_count_down(&run->all_suspended);
    if (self->index == 0) {
        ag_latch_wait(&run->all_suspended, nullptr);
        ag_run_control_stop(&run->control);
    }
    EXPECT(self->observed == (uint64_t)run->steps);
    ag_run_control_resume(&run->control);
    return nullptr;
}

static uint64_t run_control(const scenario *self, void *unused) {
    control_state run = {.all_suspended = {.count = WORKER_COUNT}};
    participant participants[WORKER_COUNT];
    start_participants(participants, suspend_and_read, &run);
    EXPECT(ag_run_control_begin(&run.control));
    for (int step = 0; step < ITERATION_COUNT; step++) {
        if ((!step || ag_run_control_is_safepoint_requested(&run.control)) &&
            !ag_run_control_enter_safepoint(&run.control))
            break;
        run.steps++;
    }
    ag_run_control_end(&run.control);
    return join_participants(participants) << 8 | (uint64_t)run.steps;
}

static const scenario scenarios[] = {
    {"mutex", run_mutex},
    {"barrier", run_barrier},
    {"barrier/wake-all", run_barrier_wake_all},
    {"latch", run_latch},
    {"queue", run_queue},
    {"mailbox", run_mailbox},
    {"run-control", run_control},
    {"biased-lock", run_biased_lock},
};
SCENARIOS(monitors);
