/* Applying a worker's commands in a free run, which happens as each turn ends. */
#pragma once

#include "sim/async/inbox.h"

void ag_async_apply_commands(ag_async_worker *worker);

/* Applies the worker's commands and sends its messages, including any that doing so produces. */
AG_INLINE void ag_async_flush(ag_async_worker *worker) {
    const ag_worker *context = worker->context;
    do {
        if (context->needs_merge) ag_async_apply_commands(worker);
        if (context->port.queued_count) ag_async_flush_outboxes(worker);
    } while (context->needs_merge || context->port.queued_count);
}

/* Moves the wake-ups and delayed sends that `source` has buffered to the event queue. */
void ag_async_queue_events(ag_async_worker *worker, ag_worker *source);

/* Schedules the agents, and enqueues the delayed messages, that are due by `now`. */
void ag_async_dispatch_events(ag_async_worker *worker, ag_time now);

/* Answers the pair requests that have been collected. */
void ag_async_pair_agents(ag_async_worker *worker);

/* Returns whether the agent is alive and this changed its flag. */
bool ag_async_set_pair_request(ag_async_worker *worker, ag_id id, bool has_request);
