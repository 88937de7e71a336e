/* Moving messages to actors' inboxes, and backpressure on senders that outpace a receiver. */
#pragma once

#include "sim/async/runtime.h"

#include <stdlib.h>

constexpr size_t AG_CONGESTED_LENGTH = 1024;

AG_INLINE size_t ag_inbox_get_length(const ag_inbox *inbox) {
    return inbox ? inbox->end - inbox->first : 0;
}

/* Only in the actor's own turn. */
AG_INLINE bool ag_actor_has_long_mailbox(const ag_actor *actor) {
    return actor->components && actor->components->mailbox.count >= AG_CONGESTED_LENGTH;
}

/* Requires the actor's lock. */
AG_INLINE bool ag_actor_is_congested(const ag_actor *actor) {
    return ag_inbox_get_length(actor->inbox) >= AG_CONGESTED_LENGTH || actor->has_backlog;
}

/* Like realloc, with capacity for `count` more messages. `inbox` may be null. */
ag_inbox *ag_inbox_reserve(ag_inbox *inbox, size_t count);

/* `*target` may be null. False if allocation fails. */
AG_INLINE bool ag_inbox_append(ag_async_worker *worker, ag_inbox **target,
                               const ag_message *messages, size_t count) {
    ag_inbox *inbox = *target;
    if (!inbox && worker->free_inboxes) {
        *target = inbox = worker->free_inboxes;
        worker->free_inboxes = inbox->next_free;
        worker->free_inbox_count--;
    }
    if (!inbox || inbox->capacity - inbox->end < count) {
        inbox = ag_inbox_reserve(inbox, count);
        if (!inbox) return false;
        *target = inbox;
    }
    if (count == 1)
        ag_message_copy(&inbox->messages[inbox->end], messages);
    else
        memcpy(&inbox->messages[inbox->end], messages, count * sizeof *messages);
    inbox->end += (uint32_t)count;
    return true;
}

/* Keeps a delivered inbox for reuse, unless most of its capacity was unused. */
AG_INLINE void ag_inbox_recycle(ag_async_worker *worker, ag_inbox *inbox) {
    constexpr size_t MAX_FREE_COUNT = 256;
    constexpr size_t SMALL_CAPACITY = 16;
    if (worker->free_inbox_count == MAX_FREE_COUNT ||
        (inbox->capacity > SMALL_CAPACITY && inbox->capacity / SMALL_CAPACITY > inbox->end)) {
        free(inbox);
        return;
    }
    inbox->first = inbox->end = 0;
    inbox->next_free = worker->free_inboxes;
    worker->free_inboxes = inbox;
    worker->free_inbox_count++;
}

/* Takes ownership of the messages, and schedules their receivers. */
void ag_async_enqueue(ag_async_worker *worker, const ag_message *messages, size_t count);
void ag_async_flush_outboxes(ag_async_worker *worker);

/* Blocks `sender`, whose turn has ended, while the worker's congested receiver stays congested.
 * False if that is no longer congested, or if blocking would create a wait cycle. */
bool ag_async_block_sender(ag_async_worker *worker, ag_actor *sender);

/* Schedules a `blocked_senders` list that has been detached from its actor. */
void ag_async_unblock_senders(ag_async_worker *worker, ag_actor *senders);
