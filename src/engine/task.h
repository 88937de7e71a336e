/* Tasks, which an engine runs whenever they become ready, and the callbacks that define them. */
#pragma once

#include "sync/biased_lock.h"

/* The first member of whatever is scheduled. A task is in at most one list, and in none while it
 * runs: sync/schedule_state.h maintains that invariant for the caller. */
typedef struct ag_task {
    struct ag_task *next;
} ag_task;

typedef struct {
    ag_task *first, *last;
    size_t count;
} ag_task_list;

AG_INLINE void ag_task_list_append(ag_task_list *list, ag_task *task) {
    *(list->count++ ? &list->last->next : &list->first) = task;
    list->last = task;
}

/* Removes the first task. `list` must not be empty. */
AG_INLINE ag_task *ag_task_list_pop(ag_task_list *list) {
    ag_task *task = list->first;
    if (--list->count) list->first = task->next;
    return task;
}

/* Moves all of `source` to the end of `list`. */
AG_INLINE void ag_task_list_splice(ag_task_list *list, ag_task_list *source) {
    if (!source->count) return;
    *(list->count ? &list->last->next : &list->first) = source->first;
    list->last = source->last;
    list->count += source->count;
    source->count = 0;
}

/* One worker's output from running a task or polling. The scheduler sets the first three members
 * and `get_next_task`; the callbacks write the others. */
typedef struct ag_task_output {
    int worker;
    bool is_communication_bound; /* Recent tasks took less time than their communication cost. */
    ag_lock_bias bias;           /* Granted while no callback can run on another thread. */
    ag_task_list ready;          /* Tasks to run, which may include the one that just ran. */
    ag_task_list spawned;        /* Likewise, but run first, so that trees grow depth first. */
    bool is_finished;            /* The task will never be ready again. */

    /* Add the nanoseconds that the task's accesses to other tasks would cost if those ran on
     * another CPU. Work that takes less time than this stays on one thread. */
    ag_time communication_cost;

    /* If not null, `run_task` may call this last and then run the task that it returns, if any.
     * That saves a return, which is mispredicted after a fiber switch. */
    ag_task *(*get_next_task)(struct ag_task_output *output);
} ag_task_output;

typedef struct {
    void (*run_task)(void *context, ag_task *task, ag_task_output *output);

    /* Called between tasks, on any worker, at least about once a millisecond, to check timers and
     * external input. */
    void (*poll)(void *context, ag_time now, ag_task_output *output);

    /* Returns the key of the task's fiber or thread, for an engine with key threads. */
    int64_t (*get_key)(void *context, ag_task *task, bool *has_own_stack);

    void *context;
    _Atomic bool halt_requested; /* Any thread may set it. No task starts afterwards. */

    /* Optional: whether a ready task was in a `spawned` list at the last halt. Without it, each
     * halt would expand one more level of a growing tree breadth first. */
    bool (*is_spawned)(void *context, ag_task *task);
} ag_scheduler_callbacks;
