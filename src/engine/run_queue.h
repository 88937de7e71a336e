/* One worker's ready tasks, and the order in which they run.
 *
 * Woken tasks are FIFO. Spawned tasks are LIFO, so that a tree is traversed depth first and only
 * one path of it is live at a time. The two lists alternate in bursts, and the oldest spawned task
 * is promoted periodically, so no task starves. The caller holds `lock`, except where noted. */
#pragma once

#include "engine/task.h"
#include "sync/lock.h"

typedef struct {
    ag_spin_lock lock;
    _Atomic size_t length;
    ag_task_list ready, spawned;
    size_t pop_count, pops_since_promotion;
} ag_run_queue;

/* Needs no lock. */
AG_INLINE size_t ag_run_queue_get_length(ag_run_queue *queue) {
    return ag_atomic_load(&queue->length, relaxed);
}

AG_INLINE void ag_run_queue_update_length(ag_run_queue *queue) {
    ag_atomic_store(&queue->length, queue->ready.count + queue->spawned.count, relaxed);
}

/* Moves all the tasks in `output` to the queue. */
AG_INLINE void ag_run_queue_push(ag_run_queue *queue, ag_task_output *output) {
    ag_task_list_splice(&queue->ready, &output->ready);
    if (output->spawned.count == 1) {
        ag_task_list_splice(&queue->ready, &output->spawned); /* A single child does not branch. */
    } else if (output->spawned.count) {
        ag_task_list_splice(&output->spawned, &queue->spawned);
        ag_task_list_splice(&queue->spawned, &output->spawned);
    }
    ag_run_queue_update_length(queue);
}

AG_INLINE void ag_run_queue_promote_oldest(ag_run_queue *queue) {
    ag_task *oldest = queue->spawned.last;
    ag_task *previous = queue->spawned.first;
    for (size_t i = 2; i < queue->spawned.count; i++) previous = previous->next;
    queue->spawned.last = previous;
    queue->spawned.count--;
    ag_task_list_append(&queue->ready, oldest);
}

/* Returns null if the queue is empty. */
AG_INLINE ag_task *ag_run_queue_pop(ag_run_queue *queue) {
    constexpr size_t BURST_LENGTH = 16;
    constexpr size_t POPS_PER_PROMOTION = 4096;
    ag_task_list *source = &queue->ready;
    if (queue->spawned.count) {
        if (++queue->pops_since_promotion > POPS_PER_PROMOTION + queue->spawned.count) {
            queue->pops_since_promotion = 0;
            ag_run_queue_promote_oldest(queue);
        } else if (!queue->ready.count || queue->pop_count++ / BURST_LENGTH % 2 == 0) {
            source = &queue->spawned;
        }
    }
    ag_task *task = source->count ? ag_task_list_pop(source) : nullptr;
    ag_run_queue_update_length(queue);
    return task;
}

AG_INLINE size_t ag_task_list_move(ag_task_list *source, size_t max_count, ag_task_list *target) {
    size_t count = source->count < max_count ? source->count : max_count;
    if (count == source->count)
        ag_task_list_splice(target, source);
    else
        for (size_t i = 0; i < count; i++) ag_task_list_append(target, ag_task_list_pop(source));
    return count;
}

/* Moves up to `max_count` tasks to `output`, preferring woken tasks to spawned ones. */
AG_INLINE void ag_run_queue_steal(ag_run_queue *queue, size_t max_count, ag_task_output *output) {
    max_count -= ag_task_list_move(&queue->ready, max_count, &output->ready);
    ag_task_list_move(&queue->spawned, max_count, &output->spawned);
    ag_run_queue_update_length(queue);
}
