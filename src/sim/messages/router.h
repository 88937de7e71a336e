/* The message router, which carries messages from one phase to the next.
 *
 * Each worker has a port. A send appends the message to one of its port's outboxes, chosen by the
 * receiver's id, so it needs no lock. When the next phase begins, outboxes and inboxes swap. Each
 * bucket is then sorted (batch.h) and delivered by one worker, within its cache. A delivered
 * message that no handler takes waits in its agent's mailbox (mailbox.h). A free run uses only the
 * outboxes, and gives each actor an inbox of its own (sim/async/inbox.h). */
#pragma once

#include "base/sort.h"
#include "sim/agents/store.h"
#include "sim/messages/message.h"

/* Bucket 0 is the facilitator's. The others cover equal ranges of ids, and the last also takes any
 * id outside them. */
constexpr size_t AG_FACILITATOR_BUCKET = 0;
constexpr size_t AG_MAX_BUCKET_COUNT = 513;
typedef struct {
    ag_id first_id;
    int shift; /* Log2 of the ids in a bucket. */
    size_t last_bucket;
    size_t expected_size; /* Of one port's outbox. */
} ag_message_partition;

typedef struct {
    ag_message_partition partition; /* Of the outboxes. Every port has the same. */
    ag_message_array *outboxes, *inboxes;
    size_t bucket_capacity;
    size_t queued_count;            /* The messages in the outboxes. */
    size_t next_unallocated_bucket; /* Used by ag_router_reuse_inboxes. */
    bool is_out_of_memory;          /* Retrying a failed allocation for each send takes minutes. */
    ag_list sort_entries;           /* Scratch for the batch that the worker is delivering. */
    ag_payload_pool payloads;
} ag_port;

typedef struct {
    AG_ARRAY(ag_port *) ports; /* Indexed by worker. The workers own them. */
    size_t inbox_bucket_count; /* This phase's buckets, or 0 if it has no messages. */

    /* The next sequence number of the facilitator, and of messages that the library requeues. */
    uint32_t facilitator_sequence;
    uint16_t bucket_readers[AG_MAX_BUCKET_COUNT]; /* The worker that last delivered each bucket. */
} ag_router;

/* `port` must be zeroed. False if allocation fails. */
bool ag_router_add_port(ag_router *router, ag_port *port);

/* Frees the buckets of the last port, which must be empty, and removes it. */
void ag_router_remove_last_port(ag_router *router);

/* Discards all messages. */
void ag_router_clear(ag_router *router);

AG_INLINE ag_message_array *ag_port_get_outbox(const ag_port *port, ag_id receiver) {
    const ag_message_partition *partition = &port->partition;
    if (AG_UNLIKELY(receiver == AG_FACILITATOR)) return &port->outboxes[AG_FACILITATOR_BUCKET];
    if (partition->last_bucket == 1) return &port->outboxes[1];
    uint64_t range = ((uint64_t)receiver - (uint64_t)partition->first_id) >> partition->shift;
    return &port->outboxes[range < partition->last_bucket ? range + 1 : partition->last_bucket];
}

/* The outbox must have capacity. There are too many outboxes for the hardware prefetcher. */
AG_INLINE ag_message *ag_port_extend_outbox(ag_port *port, ag_message_array *outbox) {
    ag_message *message = &outbox->items[outbox->count++];
    __builtin_prefetch((const char *)message + 3 * sizeof *message, 1);
    port->queued_count++;
    return message;
}

/* An uninitialised message for `receiver` in the next phase, or null if allocation fails. */
AG_INLINE ag_message *ag_port_push(ag_port *port, ag_id receiver) {
    ag_message_array *outbox = ag_port_get_outbox(port, receiver);
    if (outbox->count == outbox->capacity) {
        size_t capacity = (outbox->count ?: port->partition.expected_size) + 1;
        port->is_out_of_memory = port->is_out_of_memory || !ag_array_reserve(outbox, capacity);
        if (port->is_out_of_memory) return nullptr;
    }
    return ag_port_extend_outbox(port, outbox);
}

/* Queues AG_START_SIGNAL or AG_WAKE_SIGNAL. False if allocation fails. */
bool ag_port_send_signal(ag_port *port, ag_id receiver, uint8_t signal);

/* The rest is for the stepping thread. */

/* Takes ownership of a message that was sent earlier, and queues it after those requeued before it.
 * False if allocation fails. */
bool ag_router_requeue(ag_router *router, const ag_message *message);

AG_INLINE size_t ag_router_count_queued(const ag_router *router) {
    size_t count = 0;
    AG_FOR_EACH(port, router->ports) count += (*port)->queued_count;
    return count;
}

AG_INLINE size_t ag_router_count_inbox_messages(const ag_router *router, size_t first_bucket,
                                                size_t end_bucket) {
    size_t count = 0;
    AG_FOR_EACH(port, router->ports)
        for (size_t bucket = first_bucket; bucket < end_bucket; bucket++)
            count += (*port)->inboxes[bucket].count;
    return count;
}

/* The user messages in all outboxes and inboxes. */
int64_t ag_router_count_user_messages(const ag_router *router);

/* Turns the outboxes into inboxes, and partitions the new outboxes for `expected_count` messages.
 */
void ag_router_swap_buffers(ag_router *router, const ag_agent_store *agents, size_t expected_count);

/* Reuses the memory of delivered inboxes as outboxes, which halves the router's memory. */
void ag_router_reuse_inboxes(ag_router *router);

/* All queued messages, by sender and sequence, in the first port's `sort_entries`. A signal comes
 * after the other messages of its agent. Null if allocation fails. */
ag_sort_entry *ag_router_sort_queued(ag_router *router);

void ag_write_router(ag_writer *writer, const ag_model *model, ag_router *router);
void ag_read_router(ag_reader *reader, const ag_model *model, ag_router *router);
