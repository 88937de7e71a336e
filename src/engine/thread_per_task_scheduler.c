/* An OS thread for each task. It blocks on its own queue, and the thread that makes the task ready
 * wakes it. The calling thread only polls, and joins the threads of finished tasks. */
#include "engine/scheduler.h"

typedef struct {
    ag_key_thread_table *table;
    ag_scheduler_callbacks *callbacks;

    ag_mutex mutex; /* Guards the members below. */
    ag_condition became_idle;
    size_t active_count;    /* Tasks that have been submitted and have not returned. */
    ag_task_list *deferred; /* Tasks that were ready after the halt. */
    ag_key_thread *finished_threads;
} scheduler_state;

static bool is_halted(const scheduler_state *scheduler) {
    return ag_atomic_load(&scheduler->callbacks->halt_requested, relaxed);
}

static void defer_task(scheduler_state *scheduler, ag_task *task) {
    AG_LOCK_GUARD(&scheduler->mutex);
    ag_task_list_append(scheduler->deferred, task);
}

static void add_to_active_count(scheduler_state *scheduler, int delta) {
    AG_LOCK_GUARD(&scheduler->mutex);
    scheduler->active_count += (size_t)delta;
    if (scheduler->active_count == 0) ag_condition_signal(&scheduler->became_idle);
}

static void run_task(void *context, ag_key_thread *thread, int worker);

static void dispatch_tasks(scheduler_state *scheduler, ag_task_output *output) {
    ag_scheduler_callbacks *callbacks = scheduler->callbacks;
    ag_task_list_splice(&output->ready, &output->spawned);
    while (output->ready.count) {
        ag_task *task = ag_task_list_pop(&output->ready);
        bool has_own_stack;
        ag_key_thread *thread = nullptr;
        if (!is_halted(scheduler))
            thread = ag_ensure_key_thread(
                scheduler->table, callbacks->get_key(callbacks->context, task, &has_own_stack), 0);
        if (thread) {
            add_to_active_count(scheduler, 1);
            ag_key_thread_submit(thread, (ag_thread_task){run_task, scheduler, .task = task},
                                 nullptr);
        } else {
            ag_atomic_store(&callbacks->halt_requested, true, relaxed);
            defer_task(scheduler, task);
        }
    }
}

static void run_task(void *context, ag_key_thread *thread, int worker) {
    scheduler_state *scheduler = context;
    ag_task_output output = {.worker = worker, .is_communication_bound = true};
    ag_task *task = thread->pending.task;
    if (is_halted(scheduler))
        defer_task(scheduler, task);
    else
        scheduler->callbacks->run_task(scheduler->callbacks->context, task, &output);
    /* A task that is always ready would otherwise run thousands of times in one time slice. */
    if (output.ready.count && output.ready.last == task) ag_thread_yield();
    dispatch_tasks(scheduler, &output);
    if (output.is_finished) {
        ag_concurrent_map_remove(&scheduler->table->map, &thread->entry);
        AG_LOCK_GUARD(&scheduler->mutex);
        thread->next = scheduler->finished_threads;
        scheduler->finished_threads = thread;
    }
    add_to_active_count(scheduler, -1);
}

/* Waits for up to a millisecond, and joins finished threads. Returns whether a task is active. */
static bool wait_for_progress(scheduler_state *scheduler) {
    ag_mutex_lock(&scheduler->mutex);
    if (scheduler->active_count)
        ag_condition_wait(&scheduler->became_idle, &scheduler->mutex, nullptr,
                          ag_get_monotonic_time() + AG_MILLISECOND);
    bool is_active = scheduler->active_count;
    ag_key_thread *finished = scheduler->finished_threads;
    scheduler->finished_threads = nullptr;
    ag_mutex_unlock(&scheduler->mutex);
    while (finished) {
        ag_key_thread *next = finished->next;
        ag_key_thread_destroy(finished, 0);
        finished = next;
    }
    return is_active;
}

void ag_schedule_thread_per_task(ag_key_thread_table *table, ag_scheduler_callbacks *callbacks,
                                 ag_task_list *ready) {
    scheduler_state scheduler = {.table = table, .callbacks = callbacks, .deferred = ready};
    ag_task_output output = {.worker = AG_WORKER_SLOT_COUNT};
    ag_task_list_splice(&output.ready, ready);
    dispatch_tasks(&scheduler, &output);
    while (wait_for_progress(&scheduler)) {
        callbacks->poll(callbacks->context, ag_get_monotonic_time(), &output);
        dispatch_tasks(&scheduler, &output);
    }
}
