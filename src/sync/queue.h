/* A blocking FIFO queue. It is intrusive, so it is unbounded and never allocates. */
#pragma once

#include "sync/lock.h"

/* The first member of each queued struct. */
typedef struct ag_queue_node {
    struct ag_queue_node *next;
} ag_queue_node;

/* Zero-initialised is empty and open. */
typedef struct {
    ag_mutex lock;
    bool is_closed;
    ag_queue_node *first, *last;
    ag_condition not_empty;
} ag_queue;

void ag_queue_push(ag_queue *queue, ag_queue_node *node);

/* Blocks until there is a node. Null once the queue is both closed and empty. */
ag_queue_node *ag_queue_pop(ag_queue *queue, ag_waiter *waiter);
void ag_queue_close(ag_queue *queue);
