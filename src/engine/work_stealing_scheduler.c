/* Runs tasks on the thread pool. A woken task stays on the worker that woke it, and is stolen only
 * when that is faster.
 *
 * Passing a message between CPUs costs more than most handlers do, so each worker compares its
 * tasks' run time with their communication cost. Others steal from a compute-bound worker, up to
 * the tuner's worker limit. Communication-bound workers merge their queues, and one that has all
 * the tasks gets the lock bias (sync/biased_lock.h). One idle worker polls for a queue that is
 * compute-bound or stalled behind a long task, and the other idle workers park. */
#include "engine/run_queue.h"
#include "engine/scheduler.h"
#include "engine/thread_pool.h"

#include <stdlib.h>
#include <string.h>

constexpr ag_time BASE_COMMUNICATION_COST_NS = 60; /* Added for every task. */
constexpr ag_time MAX_COMPUTE_EXCESS_NS = 50'000;  /* Bounds a worker's history, either way. */
constexpr ag_time REBALANCE_INTERVAL_NS = 20'000;
constexpr unsigned MAX_REBALANCE_PERIOD = 128;
constexpr ag_time TUNER_INTERVAL_NS = 250'000;
constexpr ag_time COST_PER_WORK_UNIT_NS = 50; /* Converts communication cost to the tuner's work. */
constexpr ag_time MIN_POLL_TIMEOUT_NS = 50'000;
constexpr ag_time MAX_POLL_TIMEOUT_NS = AG_MILLISECOND;
constexpr size_t MAX_STEAL_COUNT = 256;

typedef struct {
    alignas(AG_CACHE_LINE) ag_run_queue queue;
    alignas(AG_CACHE_LINE) _Atomic bool is_compute_bound;
    _Atomic bool is_busy; /* Written under the scheduler's mutex. */
    alignas(AG_CACHE_LINE) _Atomic unsigned task_count;
    _Atomic unsigned rebalance_count;
    _Atomic ag_time total_communication_cost;
    unsigned polled_task_count, polled_rebalance_count; /* Before the polling worker's last wait. */
} shared_worker_state;

typedef struct {
    ag_scheduler_callbacks *callbacks;
    ag_key_thread_table *key_threads;
    shared_worker_state *workers;
    int worker_count, cpu_count;
    bool can_bias;

    ag_mutex mutex; /* Held to write the members below, and to read those that are not atomic. */
    ag_condition poller_wakeup, parked_wakeup;
    ag_tuner *tuner;
    ag_time recorded_cost; /* The workers' total communication cost at `interval_start`. */
    _Atomic ag_time interval_start;
    _Atomic int worker_limit, busy_count;
    ag_lock_bias *granted_bias; /* The only busy worker's, or null. */
    bool has_poller;
    _Atomic bool is_poller_waiting, is_finished;
} scheduler_state;

typedef struct {
    ag_task_output output; /* First, so that get_next_task can cast it. */
    scheduler_state *scheduler;
    shared_worker_state *shared;
    _Atomic bool *halt_requested;
    ag_time rebalance_time;
    ag_time compute_excess; /* Recent run time minus communication cost. */
    unsigned rebalance_period, tasks_until_rebalance;
    int neighbour_index;
} local_worker_state;

static bool is_halted(const scheduler_state *scheduler) {
    return ag_atomic_load(&scheduler->callbacks->halt_requested, relaxed);
}

static bool is_finished(const scheduler_state *scheduler) {
    return ag_atomic_load(&scheduler->is_finished, relaxed);
}

static int get_busy_count(const scheduler_state *scheduler) {
    return ag_atomic_load(&scheduler->busy_count, relaxed);
}

/* Workers beyond the limit, which is at most the CPU count, only take over stalled queues. */
static bool can_add_worker(const scheduler_state *scheduler) {
    return get_busy_count(scheduler) < ag_atomic_load(&scheduler->worker_limit, relaxed);
}

/* Tasks are pushed only to a busy worker: by itself, or by another that holds the scheduler's
 * mutex. So an idle worker's queue is empty. */
static void push_tasks(shared_worker_state *target, ag_task_output *output) {
    ag_spin_lock_acquire(&target->queue.lock);
    ag_run_queue_push(&target->queue, output);
    ag_spin_lock_release(&target->queue.lock);
}

static bool steal_tasks(shared_worker_state *victim, size_t max_count, ag_task_output *output) {
    ag_spin_lock_acquire(&victim->queue.lock);
    ag_run_queue_steal(&victim->queue, max_count, output);
    ag_spin_lock_release(&victim->queue.lock);
    return output->ready.count || output->spawned.count;
}

AG_INLINE ag_task *pop_task(local_worker_state *self) {
    ag_run_queue *queue = &self->shared->queue;
    ag_task_output *output = &self->output;
    if (output->ready.count == 1 && !output->spawned.count && !ag_run_queue_get_length(queue))
        return ag_task_list_pop(&output->ready);
    ag_biased_lock_acquire(&output->bias, &queue->lock);
    ag_run_queue_push(queue, output);
    ag_task *task = ag_run_queue_pop(queue);
    ag_spin_lock_release(&queue->lock);
    return task;
}

static void run_pending_task(void *context, ag_key_thread *thread, int) {
    local_worker_state *self = context;
    ag_scheduler_callbacks *callbacks = self->scheduler->callbacks;
    callbacks->run_task(callbacks->context, thread->pending.task, &self->output);
}

/* Returns false, without running it, for a task that has its own stack. */
static bool try_run_on_fiber(local_worker_state *self, ag_task *task) {
    ag_key_thread_table *table = self->scheduler->key_threads;
    const ag_scheduler_callbacks *callbacks = self->scheduler->callbacks;
    bool has_own_stack;
    int64_t key = callbacks->get_key(callbacks->context, task, &has_own_stack);
    if (has_own_stack) return false;

    ag_carrier carrier = {.worker = self->output.worker};
    ag_key_thread *thread = ag_ensure_key_thread(table, key, carrier.worker);
    self->output.is_finished = false;
    if (thread) {
        /* Another worker can wake the task after it returns but before its fiber parks. */
        ag_spin_lock_acquire(&thread->carrier_lock);
        ag_key_thread_submit(thread, (ag_thread_task){run_pending_task, self, .task = task},
                             &carrier);
        ag_carrier_run(&carrier);
        ag_spin_lock_release(&thread->carrier_lock);
    }
    if (self->output.is_finished) {
        ag_concurrent_map_remove(&table->map, &thread->entry);
        ag_key_thread_destroy(thread, carrier.worker);
    }
    if (ag_first_error_is_set(&table->first_error))
        ag_atomic_store(self->halt_requested, true, relaxed);
    return true;
}

static void transfer_all_tasks(local_worker_state *self, shared_worker_state *target) {
    AG_LOCK_GUARD(&self->scheduler->mutex);
    if (!ag_atomic_load(&target->is_busy, relaxed)) return;
    ag_task_output queued = {};
    steal_tasks(self->shared, SIZE_MAX, &queued);
    push_tasks(target, &queued);
    push_tasks(target, &self->output);
}

/* Compares with a different worker on each call. Equalises the queue of a compute-bound one, and
 * merges into a lower-numbered one if both are communication-bound or the limit is exceeded. */
static void balance_with_neighbour(local_worker_state *self, int limit) {
    scheduler_state *scheduler = self->scheduler;
    self->neighbour_index = (self->neighbour_index + 1) % scheduler->worker_count;
    shared_worker_state *other = &scheduler->workers[self->neighbour_index];
    if (other == self->shared || !ag_atomic_load(&other->is_busy, relaxed)) return;
    bool is_over_limit = limit < scheduler->cpu_count && get_busy_count(scheduler) > limit;
    if (!is_over_limit && ag_atomic_load(&other->is_compute_bound, relaxed)) {
        size_t own_length = ag_run_queue_get_length(&self->shared->queue);
        size_t other_length = ag_run_queue_get_length(&other->queue);
        if (other_length <= own_length + own_length / 4 + 1) return;
        size_t count = (other_length - own_length) / 2;
        steal_tasks(other, count < MAX_STEAL_COUNT ? count : MAX_STEAL_COUNT, &self->output);
    } else if (other < self->shared &&
               (is_over_limit || self->compute_excess == -MAX_COMPUTE_EXCESS_NS)) {
        transfer_all_tasks(self, other);
    }
}

static bool has_bias(local_worker_state *self) {
    return ag_atomic_load(&self->output.bias.is_biased, relaxed);
}

/* Needs the scheduler's mutex, which an idle worker also holds whenever it polls or steals. */
static void set_bias(local_worker_state *self, bool is_biased) {
    if (is_biased) {
        ag_lock_bias_grant(&self->output.bias);
        self->scheduler->granted_bias = &self->output.bias;
    } else if (has_bias(self)) {
        ag_lock_bias_release(&self->output.bias);
        self->scheduler->granted_bias = nullptr;
    }
}

static void update_bias(local_worker_state *self) {
    scheduler_state *scheduler = self->scheduler;
    ag_time max_excess = has_bias(self) ? 0 : -MAX_COMPUTE_EXCESS_NS; /* Hysteresis. */
    bool should_bias = scheduler->worker_count == 1 || self->compute_excess <= max_excess;
    if (should_bias == has_bias(self) || !scheduler->can_bias || get_busy_count(scheduler) > 1)
        return;
    AG_LOCK_GUARD(&scheduler->mutex);
    set_bias(self, should_bias && get_busy_count(scheduler) == 1);
}

/* At the end of each interval, one worker reports the throughput of all to the tuner. */
static void update_worker_limit(scheduler_state *scheduler, ag_time now) {
    ag_time start = ag_atomic_load(&scheduler->interval_start, relaxed);
    if (now - start < TUNER_INTERVAL_NS || scheduler->cpu_count == 1) return;
    AG_LOCK_GUARD(&scheduler->mutex);
    if (start != ag_atomic_load(&scheduler->interval_start, relaxed)) return;
    ag_time cost = 0;
    for (int i = 0; i < scheduler->worker_count; i++)
        cost += ag_atomic_load(&scheduler->workers[i].total_communication_cost, relaxed);
    int64_t work_count = (cost - scheduler->recorded_cost) / COST_PER_WORK_UNIT_NS;
    ag_tuner_record(scheduler->tuner, now - start, work_count);
    scheduler->recorded_cost = cost;
    ag_atomic_store(&scheduler->interval_start, now, relaxed);
    ag_atomic_store(&scheduler->worker_limit, scheduler->tuner->worker_limit, relaxed);
}

/* Accounts for the tasks since the last rebalance, and chooses how many run before the next. */
static void measure_tasks(local_worker_state *self, ag_time now) {
    ag_time elapsed = now - self->rebalance_time;
    ag_time cost =
        self->output.communication_cost + self->rebalance_period * BASE_COMMUNICATION_COST_NS;
    self->rebalance_time = now;
    self->output.communication_cost = 0;
    _Atomic ag_time *total_cost = &self->shared->total_communication_cost;
    ag_atomic_store(total_cost, ag_atomic_load(total_cost, relaxed) + cost, relaxed);

    self->compute_excess += elapsed - cost;
    if (self->compute_excess > MAX_COMPUTE_EXCESS_NS) self->compute_excess = MAX_COMPUTE_EXCESS_NS;
    if (self->compute_excess < -MAX_COMPUTE_EXCESS_NS)
        self->compute_excess = -MAX_COMPUTE_EXCESS_NS;
    if (elapsed > REBALANCE_INTERVAL_NS)
        self->rebalance_period =
            (unsigned)(self->rebalance_period * REBALANCE_INTERVAL_NS / elapsed) + 1;
    else if (self->rebalance_period < MAX_REBALANCE_PERIOD)
        self->rebalance_period *= 2;
    self->tasks_until_rebalance = self->rebalance_period;
}

[[gnu::noinline]] static void rebalance_worker(local_worker_state *self) {
    scheduler_state *scheduler = self->scheduler;
    shared_worker_state *shared = self->shared;
    ag_time now = ag_get_monotonic_time();
    ag_atomic_store(&shared->rebalance_count, ag_atomic_load(&shared->rebalance_count, relaxed) + 1,
                    relaxed);
    scheduler->callbacks->poll(scheduler->callbacks->context, now, &self->output);
    measure_tasks(self, now);
    update_worker_limit(scheduler, now);

    /* Cache misses and a contended receiver look like computation, but do not parallelise. */
    int limit = ag_atomic_load(&scheduler->worker_limit, relaxed);
    if (limit == 1 && scheduler->cpu_count > 1) self->compute_excess = -MAX_COMPUTE_EXCESS_NS;
    bool is_compute_bound = self->compute_excess > 0;
    self->output.is_communication_bound = !is_compute_bound;
    if (is_compute_bound != ag_atomic_load(&shared->is_compute_bound, relaxed))
        ag_atomic_store(&shared->is_compute_bound, is_compute_bound, relaxed);
    balance_with_neighbour(self, limit);
    update_bias(self);

    bool has_backlog = ag_run_queue_get_length(&shared->queue) + self->output.ready.count > 1;
    if (is_compute_bound && has_backlog && can_add_worker(scheduler) &&
        ag_atomic_load(&scheduler->is_poller_waiting, relaxed)) {
        AG_LOCK_GUARD(&scheduler->mutex);
        ag_condition_signal(&scheduler->poller_wakeup);
    }
}

/* Counts the task that has just run, and returns the next, or null. */
static ag_task *get_next_task(ag_task_output *output) {
    local_worker_state *self = (local_worker_state *)output;
    _Atomic unsigned *task_count = &self->shared->task_count;
    ag_atomic_store(task_count, ag_atomic_load(task_count, relaxed) + 1, relaxed);
    if (--self->tasks_until_rebalance == 0) rebalance_worker(self);
    return ag_atomic_load(self->halt_requested, relaxed) ? nullptr : pop_task(self);
}

static void drain_run_queue(local_worker_state *self) {
    ag_scheduler_callbacks *callbacks = self->scheduler->callbacks;
    bool uses_fibers = self->scheduler->key_threads;
    self->rebalance_time = ag_get_monotonic_time();
    self->output.communication_cost = 0;
    self->output.get_next_task = uses_fibers ? nullptr : get_next_task;
    self->tasks_until_rebalance = self->rebalance_period;
    for (ag_task *task = is_halted(self->scheduler) ? nullptr : pop_task(self); task;
         task = get_next_task(&self->output))
        if (!uses_fibers || !try_run_on_fiber(self, task))
            callbacks->run_task(callbacks->context, task, &self->output);
    push_tasks(self->shared, &self->output);
}

/* Needs the scheduler's mutex. */
static void set_busy(local_worker_state *self, bool is_busy) {
    ag_atomic_store(&self->shared->is_busy, is_busy, relaxed);
    ag_atomic_fetch_add(&self->scheduler->busy_count, is_busy ? 1 : -1, relaxed);
    set_bias(self, false);
}

/* Returns a worker with queued tasks that is compute-bound or, after a timeout, stalled. */
static shared_worker_state *find_victim(const local_worker_state *self, bool timed_out) {
    const scheduler_state *scheduler = self->scheduler;
    for (int i = 1; i < scheduler->worker_count; i++) {
        auto other = &scheduler->workers[(self->output.worker + i) % scheduler->worker_count];
        bool is_stalled =
            timed_out && ag_atomic_load(&other->task_count, relaxed) == other->polled_task_count;
        bool needs_help =
            ag_atomic_load(&other->is_compute_bound, relaxed) && can_add_worker(scheduler);
        if ((is_stalled || needs_help) && ag_run_queue_get_length(&other->queue)) return other;
    }
    return nullptr;
}

/* Needs the scheduler's mutex, so that the workers cannot all be idle while tasks are in transit.
 */
static bool steal_half(local_worker_state *self, shared_worker_state *victim) {
    if (!victim) return false;
    size_t half = (ag_run_queue_get_length(&victim->queue) + 1) / 2;
    return steal_tasks(victim, half < MAX_STEAL_COUNT ? half : MAX_STEAL_COUNT, &self->output);
}

static bool is_steal_likely(const scheduler_state *scheduler) {
    for (int i = 0; i < scheduler->worker_count && can_add_worker(scheduler); i++)
        if (ag_atomic_load(&scheduler->workers[i].is_compute_bound, relaxed) &&
            ag_atomic_load(&scheduler->workers[i].is_busy, relaxed))
            return true;
    return false;
}

/* Needs the scheduler's mutex, and unlocks it while spinning. */
static bool spin_for_work(local_worker_state *self) {
    scheduler_state *scheduler = self->scheduler;
    shared_worker_state *victim = nullptr;
    ag_mutex_unlock(&scheduler->mutex);
    ag_spin spin = {.timeout = AG_SPIN_TIMEOUT_NS};
    while (!victim && is_steal_likely(scheduler) && ag_spin_once(&spin))
        victim = find_victim(self, false);
    ag_mutex_lock(&scheduler->mutex);
    return !is_finished(scheduler) && !scheduler->granted_bias && steal_half(self, victim);
}

/* Needs the scheduler's mutex. Returns whether no worker has the bias. An owner that is making
 * progress keeps it, and calls `poll` itself. */
static bool try_revoke_bias(scheduler_state *scheduler, bool timed_out) {
    if (!scheduler->granted_bias) return true;
    if (!timed_out) return false;
    for (int i = 0; i < scheduler->worker_count; i++) {
        shared_worker_state *worker = &scheduler->workers[i];
        if (ag_atomic_load(&worker->rebalance_count, relaxed) != worker->polled_rebalance_count)
            return false;
    }
    ag_lock_bias_revoke(scheduler->granted_bias);
    scheduler->granted_bias = nullptr;
    return true;
}

/* Needs the scheduler's mutex. Returns when the worker's output has tasks, or all work is done. */
static void poll_for_work(local_worker_state *self) {
    scheduler_state *scheduler = self->scheduler;
    ag_time timeout = MIN_POLL_TIMEOUT_NS;
    while (!spin_for_work(self) && !is_finished(scheduler)) {
        for (int i = 0; i < scheduler->worker_count; i++) {
            shared_worker_state *worker = &scheduler->workers[i];
            worker->polled_task_count = ag_atomic_load(&worker->task_count, relaxed);
            worker->polled_rebalance_count = ag_atomic_load(&worker->rebalance_count, relaxed);
        }
        ag_time deadline = ag_get_monotonic_time() + timeout;
        ag_atomic_store(&scheduler->is_poller_waiting, true, relaxed);
        ag_condition_wait(&scheduler->poller_wakeup, &scheduler->mutex, nullptr, deadline);
        ag_atomic_store(&scheduler->is_poller_waiting, false, relaxed);
        if (is_finished(scheduler)) return;

        ag_time now = ag_get_monotonic_time();
        timeout = timeout * 2 < MAX_POLL_TIMEOUT_NS ? timeout * 2 : MAX_POLL_TIMEOUT_NS;
        if (!try_revoke_bias(scheduler, now >= deadline)) continue;
        scheduler->callbacks->poll(scheduler->callbacks->context, now, &self->output);
        if (self->output.ready.count || self->output.spawned.count) return;
        if (steal_half(self, find_victim(self, now >= deadline))) return;
    }
}

/* For a worker that has drained its queue or has just started. False once all work is done. */
static bool wait_for_work(local_worker_state *self, bool was_busy) {
    scheduler_state *scheduler = self->scheduler;
    AG_LOCK_GUARD(&scheduler->mutex);
    if (was_busy && ag_run_queue_get_length(&self->shared->queue) && !is_halted(scheduler))
        return true;
    if (was_busy) set_busy(self, false);
    if (get_busy_count(scheduler) == 0) {
        ag_atomic_store(&scheduler->is_finished, true, relaxed);
        ag_condition_broadcast(&scheduler->poller_wakeup);
        ag_condition_broadcast(&scheduler->parked_wakeup);
    }
    while ((scheduler->has_poller || is_halted(scheduler)) && !is_finished(scheduler))
        ag_condition_wait(&scheduler->parked_wakeup, &scheduler->mutex, nullptr, AG_FOREVER);
    if (is_finished(scheduler)) return false;
    scheduler->has_poller = true;
    poll_for_work(self);
    scheduler->has_poller = false;
    ag_condition_signal(&scheduler->parked_wakeup);
    if (is_finished(scheduler)) return false;
    set_busy(self, true);
    return true;
}

static void run_worker(void *context, int worker) {
    scheduler_state *scheduler = context;
    local_worker_state self = {.output = {.worker = worker},
                               .scheduler = scheduler,
                               .shared = &scheduler->workers[worker],
                               .halt_requested = &scheduler->callbacks->halt_requested,
                               .rebalance_period = 1};
    if (worker != 0 && !wait_for_work(&self, false)) return;
    do drain_run_queue(&self);
    while (wait_for_work(&self, true));
}

ag_status ag_schedule_work_stealing(ag_engine *engine, ag_scheduler_callbacks *callbacks,
                                    ag_task_list *ready, ag_error *error) {
    size_t size = (size_t)engine->thread_count * sizeof(shared_worker_state);
    shared_worker_state *workers = aligned_alloc(AG_CACHE_LINE, size);
    if (!workers) return ag_error_set(error, AG_NO_MEMORY, "out of memory for the engine");
    memset(workers, 0, size);
    ag_atomic_store(&workers[0].is_busy, true, relaxed);
    ag_run_queue *queue = &workers[0].queue;
    while (ready->count) {
        ag_task *task = ag_task_list_pop(ready);
        bool is_spawned = callbacks->is_spawned && callbacks->is_spawned(callbacks->context, task);
        ag_task_list_append(is_spawned ? &queue->spawned : &queue->ready, task);
    }
    ag_run_queue_update_length(queue);

    scheduler_state scheduler = {.callbacks = callbacks,
                                 .key_threads = engine->key_threads,
                                 .workers = workers,
                                 .worker_count = engine->thread_count,
                                 .cpu_count = engine->tuner.cpu_count,
                                 .can_bias =
                                     engine->thread_count == 1 || ag_can_fence_all_threads(),
                                 .tuner = &engine->tuner,
                                 .interval_start = ag_get_monotonic_time(),
                                 .worker_limit = engine->tuner.worker_limit,
                                 .busy_count = 1};
    ag_status status =
        ag_thread_pool_run(engine->pool, run_worker, &scheduler, engine->thread_count, error);
    for (int i = 0; i < engine->thread_count; i++) {
        ag_task_list_splice(ready, &workers[i].queue.ready);
        ag_task_list_splice(ready, &workers[i].queue.spawned);
    }
    free(workers);
    return status;
}
