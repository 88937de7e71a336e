/* The event queue: agents' wake-up times, and messages delayed by latency.
 *
 * It is not thread-safe. A free run guards it with a lock of its own. */
#pragma once

#include "sim/commands/worker.h"

/* Zero-initialised is empty. */
typedef struct {
    /* A deadline heap of agent ids. An entry is stale unless it equals its agent's `wakeup_time`.
     */
    ag_list wakeups;
    size_t max_wakeup_count; /* Stale entries are removed when the heap reaches this size. */

    AG_ARRAY(ag_delayed_message) messages; /* In deadline order, from `first_message`. */
    size_t first_message;
} ag_event_queue;

void ag_event_queue_clear(ag_event_queue *queue);

/* Both return false if allocation fails. The first takes the worker's wake-up commands. The second
 * takes ownership of the message, whose deadline must not precede that of any queued one. */
bool ag_event_queue_add_wakeups(ag_event_queue *queue, ag_worker *worker);
bool ag_event_queue_add_message(ag_event_queue *queue, ag_time deadline, const ag_message *message);

/* The earliest deadline, which may be that of a stale wake-up, or AG_FOREVER. */
ag_time ag_event_queue_peek_deadline(const ag_event_queue *queue);

/* The next message due by `now`, or null. The caller owns it; it is valid until the next call. */
const ag_message *ag_event_queue_pop_message(ag_event_queue *queue, ag_time now);

/* The next three read agents' components, so no turn may be running. */

/* The time of the next event, or AG_FOREVER. A cancelled timer is not an event. */
ag_time ag_event_queue_get_next_time(ag_event_queue *queue, const ag_worker_set *workers);
void ag_event_queue_remove_stale(ag_event_queue *queue, const ag_worker_set *workers);

/* Moves all that is due into the router's outboxes. */
void ag_event_queue_dispatch_due(ag_event_queue *queue, ag_worker_set *workers);

/* Only messages are stored. Reading the agents' timers recreates the wake-ups. */
void ag_write_event_queue(ag_writer *writer, const ag_model *model, const ag_event_queue *queue);
void ag_read_event_queue(ag_reader *reader, const ag_model *model, ag_event_queue *queue);
