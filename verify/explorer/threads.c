/* The platform layer for one schedule: threads are fibers, and the search chooses which one runs.
 */
#include "explorer.h"
#include "fiber/fiber.h"

#include <stdio.h>
#include <string.h>

constexpr int SIMULATED_CPU_COUNT = 3;

typedef struct {
    thread_view view;
    enum { READY, BLOCKED, SPINNING, JOINING, FINISHED } status;
    bool was_just_scheduled; /* No observable operation since, so a switch now is redundant. */
    ag_time deadline;
    int joined_thread;
    const void *wait_site;
    ag_fiber *fiber;
    void *(*entry)(void *);
    void *argument;
} green_thread;

thread_view *running;
int started_thread_count;

static struct {
    const scenario *target;
    green_thread threads[MAX_THREADS];
    int finished_count;
    int next; /* -1 when the schedule has ended. */
    uint64_t outcome;
} scheduler;

static green_thread *get_current(void) { return &scheduler.threads[running->index]; }

static uint64_t hash_state(void) {
    uint64_t sum = 0;
    for (int i = 0; i < started_thread_count; i++) sum += scheduler.threads[i].view.history;
    return sum;
}

static bool is_runnable(const green_thread *thread) {
    const thread_view *view = &thread->view;
    switch (thread->status) {
    case READY: return true;
    case SPINNING: return memcmp(view->last_address, &view->last_value, view->last_size) != 0;
    case JOINING: return scheduler.threads[thread->joined_thread].status == FINISHED;
    default: return false;
    }
}

[[noreturn]] static void report_deadlock(void) {
    static const char *const verbs[] = {
        [BLOCKED] = "blocks", [SPINNING] = "spins", [JOINING] = "joins"};
    char text[MAX_THREADS * 2 * sizeof(source_location)];
    size_t length = 0;
    for (int i = 0; i < started_thread_count; i++) {
        const green_thread *thread = &scheduler.threads[i];
        if (thread->status == FINISHED) continue;
        length +=
            (size_t)snprintf(text + length, sizeof text - length, "\n  thread %d %s at %s", i,
                             verbs[thread->status], get_source_location(thread->wait_site).text);
    }
    explorer_fail("deadlock", "no thread can run%s", text);
}

/* Time advances only when no thread is runnable, and then to the earliest deadline. */
static int find_earliest_deadline(void) {
    int first = -1;
    for (int i = 0; i < started_thread_count; i++) {
        const green_thread *thread = &scheduler.threads[i];
        if (thread->status != BLOCKED || thread->deadline == AG_FOREVER) continue;
        if (first < 0 || thread->deadline < scheduler.threads[first].deadline) first = i;
    }
    if (first < 0) report_deadlock();
    return first;
}

static void unblock_thread(green_thread *thread, bool is_spurious) {
    thread->status = READY;
    thread->view.history = extend_history(thread->view.history, is_spurious);
    if (thread->deadline != AG_FOREVER && thread->deadline > thread->view.now)
        thread->view.now = thread->deadline;
}

static void switch_to(int next) {
    scheduler.next = next;
    if (next != running->index) ag_fiber_yield(get_current()->fiber);
}

static void schedule_next(void) {
    schedule_option options[MAX_THREADS];
    int count = 0, timed_out = -1;
    bool preempts = is_runnable(get_current());
    running->history = extend_history(running->history, get_current()->status);
    if (preempts) options[count++] = (schedule_option){running->index};
    for (int i = 0; i < started_thread_count; i++)
        if (i != running->index && is_runnable(&scheduler.threads[i]))
            options[count++] = (schedule_option){i, preempts};
    if (count == 0) options[count++] = (schedule_option){timed_out = find_earliest_deadline()};
    for (int i = 0; i < started_thread_count; i++)
        if (i != timed_out && scheduler.threads[i].status == BLOCKED)
            options[count++] = (schedule_option){i, preempts, .is_spurious = true};

    int next = choose_thread(options, count, hash_state(), running->index);
    if (next >= 0 && scheduler.threads[next].status == BLOCKED)
        unblock_thread(&scheduler.threads[next], next != timed_out);
    switch_to(next);
}

void offer_switch(void) {
    bool is_redundant =
        get_current()->was_just_scheduled || started_thread_count - scheduler.finished_count == 1;
    get_current()->was_just_scheduled = false;
    if (!is_redundant) schedule_next();
}

static void block_thread(int status, const void *caller) {
    get_current()->status = status;
    get_current()->wait_site = caller;
    schedule_next();
    get_current()->status = READY;
    get_current()->was_just_scheduled = true;
}

void ag_futex_wait(_Atomic uint32_t *word, uint32_t expected, ag_time deadline) {
    if (__tsan_atomic32_load(word, memory_order_relaxed) != expected) return;
    if (is_tracing) trace_event("blocks");
    get_current()->deadline = deadline;
    block_thread(BLOCKED, CALLER);
}

void ag_futex_wake(_Atomic uint32_t *word) {
    offer_switch();
    schedule_option waiters[MAX_THREADS];
    int count = 0;
    for (int i = 0; i < started_thread_count; i++)
        if (scheduler.threads[i].status == BLOCKED &&
            scheduler.threads[i].view.last_address == word)
            waiters[count++] = (schedule_option){i};
    running->history = extend_history(running->history, (uint64_t)count);
    if (count == 0) {
        if (is_tracing) trace_event("wakes no thread");
        return;
    }
    int chosen = choose_thread(waiters, count, hash_state(), running->index);
    if (chosen < 0) switch_to(chosen);
    if (is_tracing) trace_event("wakes thread %d", chosen);
    green_thread *woken = &scheduler.threads[chosen];
    woken->status = READY;
    woken->view.history = extend_history(woken->view.history, running->history);
}

/* A spinning thread is not runnable until the atomic object that it last read has changed. */
void ag_back_off(unsigned attempt) {
    if (is_tracing) trace_event("spins");
    block_thread(SPINNING, CALLER);
}

/* One iteration covers both exits from a spin loop: success and timeout. */
bool ag_spin_once(ag_spin *spin) { return spin->timeout > 0 && spin->iteration++ == 0; }

/* Each thread has a clock, which advances to the time of any write that it reads. */
ag_time ag_get_monotonic_time(void) {
    static ag_time preparation_time;
    return running ? (running->now += scheduler.target->tick)
                   : (preparation_time += AG_MILLISECOND);
}

int ag_get_cpu_count(void) { return SIMULATED_CPU_COUNT; }

/* Loads always return the latest value here, so fences are unnecessary. */
bool ag_can_fence_all_threads(void) { return true; }
void ag_fence_all_threads(void) {}

/* Every atomic operation is already a scheduling point. */
void ag_thread_yield(void) {}

static void run_thread(void *argument) {
    green_thread *thread = argument;
    thread->entry(thread->argument);
    if (is_tracing) trace_event("exits");
    scheduler.finished_count++;
    if (running->index != 0) block_thread(FINISHED, nullptr);
    EXPECT(scheduler.finished_count == started_thread_count);
    scheduler.threads[0].status = FINISHED;
    scheduler.next = -1;
}

static green_thread *add_thread(thread_view view, void *(*entry)(void *), void *argument) {
    if (started_thread_count == MAX_THREADS) explorer_fail("limit", "over %d threads", MAX_THREADS);
    view.index = started_thread_count++;
    view.history = extend_history(view.history, (uint64_t)view.index + MAX_THREADS);
    view.clock.epochs[view.index] = 1;
    green_thread *thread = &scheduler.threads[view.index];
    *thread =
        (green_thread){view, .was_just_scheduled = true, .entry = entry, .argument = argument};
    thread->fiber = ag_fiber_create(nullptr, 0, run_thread, thread, nullptr);
    return thread;
}

ag_status ag_thread_start(ag_thread *thread, void *(*entry)(void *), void *argument,
                          ag_error *error) {
    if (!running) explorer_fail("limit", "a thread was started outside a schedule");
    *thread = (ag_thread)add_thread(*running, entry, argument)->view.index;
    running->clock.epochs[running->index]++;
    if (is_tracing) trace_event("starts thread %d", (int)*thread);
    get_current()->was_just_scheduled = false;
    return AG_OK;
}

void ag_thread_join(ag_thread thread) {
    const green_thread *other = &scheduler.threads[thread];
    get_current()->joined_thread = (int)thread;
    if (is_tracing) trace_event("joins thread %d", (int)thread);
    if (other->status != FINISHED) block_thread(JOINING, CALLER);
    running->history = extend_history(running->history, other->view.history);
    merge_clocks(&running->clock, &other->view.clock);
    if (other->view.now > running->now) running->now = other->view.now;
}

static void *run_scenario(void *prepared) {
    scheduler.outcome = scheduler.target->run(scheduler.target, prepared);
    return nullptr;
}

bool run_schedule(const scenario *target, void *prepared, uint64_t *outcome) {
    restore_heap();
    reset_accesses();
    reset_atomics();
    scheduler.target = target;
    started_thread_count = scheduler.finished_count = 0;
    add_thread((thread_view){.now = AG_SECOND}, run_scenario, prepared);
    for (scheduler.next = 0; scheduler.next >= 0;) {
        running = &scheduler.threads[scheduler.next].view;
        ag_fiber_resume(get_current()->fiber);
    }
    running = nullptr;
    *outcome = scheduler.outcome;
    return scheduler.threads[0].status == FINISHED;
}
