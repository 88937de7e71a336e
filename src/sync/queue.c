/* The queue monitor. */
#include "sync/queue.h"

void ag_queue_push(ag_queue *queue, ag_queue_node *node) {
    node->next = nullptr;
    AG_LOCK_GUARD(&queue->lock);
    *(queue->first ? &queue->last->next : &queue->first) = node;
    queue->last = node;
    ag_condition_signal(&queue->not_empty);
}

ag_queue_node *ag_queue_pop(ag_queue *queue, ag_waiter *waiter) {
    AG_LOCK_GUARD(&queue->lock);
    while (!queue->first && !queue->is_closed)
        ag_condition_wait(&queue->not_empty, &queue->lock, waiter, AG_FOREVER);
    ag_queue_node *node = queue->first;
    if (node) queue->first = node->next;
    return node;
}

void ag_queue_close(ag_queue *queue) {
    AG_LOCK_GUARD(&queue->lock);
    queue->is_closed = true;
    ag_condition_broadcast(&queue->not_empty);
}
