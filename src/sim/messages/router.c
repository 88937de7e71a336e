/* Managing the ports' buckets between phases. */
#include "sim/messages/router.h"

#include <stdlib.h>

constexpr size_t MESSAGES_PER_BUCKET = 2048;
constexpr uint32_t SIGNAL_SEQUENCE = UINT32_MAX; /* After any message that the agent sent itself. */
static const ag_message_partition single_bucket = {.last_bucket = 1};

static bool resize_buckets(ag_message_array **buckets, size_t old_count, size_t new_count) {
    ag_message_array *resized = ag_allocate_unshared(new_count * sizeof *resized);
    if (!resized) return false;
    if (old_count) memcpy(resized, *buckets, old_count * sizeof *resized);
    free(*buckets);
    *buckets = resized;
    return true;
}

static bool reserve_buckets(ag_port *port, size_t count) {
    if (count <= port->bucket_capacity) return true;
    if (!resize_buckets(&port->outboxes, port->bucket_capacity, count) ||
        !resize_buckets(&port->inboxes, port->bucket_capacity, count))
        return false;
    port->bucket_capacity = count;
    return true;
}

bool ag_router_add_port(ag_router *router, ag_port *port) {
    const ag_port *first_port = router->ports.count ? router->ports.items[0] : nullptr;
    port->partition = first_port ? first_port->partition : single_bucket;
    if (reserve_buckets(port, first_port ? first_port->bucket_capacity : 2) &&
        ag_array_append(&router->ports, port))
        return true;
    free(port->outboxes);
    free(port->inboxes);
    return false;
}

void ag_router_clear(ag_router *router) {
    for (size_t i = 0; i < router->ports.count; i++) {
        ag_port *port = router->ports.items[i];
        for (size_t bucket = 0; bucket < port->bucket_capacity; bucket++) {
            ag_message_array_free(&port->outboxes[bucket]);
            ag_message_array_free(&port->inboxes[bucket]);
        }
        ag_list_free(&port->sort_entries);
        ag_payload_pool_clear(&port->payloads);
        port->partition = single_bucket;
        port->queued_count = 0;
        port->is_out_of_memory = false;
    }
    router->inbox_bucket_count = router->facilitator_sequence = 0;
}

void ag_router_remove_last_port(ag_router *router) {
    ag_port *port = router->ports.items[--router->ports.count];
    free(port->outboxes);
    free(port->inboxes);
    if (!router->ports.count) ag_array_free(&router->ports);
}

bool ag_port_send_signal(ag_port *port, ag_id receiver, uint8_t signal) {
    ag_message *message = ag_port_push(port, receiver);
    if (message)
        *message = (ag_message){receiver, receiver, .flags_ = signal, .sequence_ = SIGNAL_SEQUENCE};
    return message;
}

bool ag_router_requeue(ag_router *router, const ag_message *message) {
    ag_message *queued = ag_port_push(router->ports.items[0], message->to);
    if (!queued) {
        ag_message_release(nullptr, message);
        return false;
    }
    *queued = *message;
    queued->sequence_ = router->facilitator_sequence++;
    return true;
}

int64_t ag_router_count_user_messages(const ag_router *router) {
    int64_t count = 0;
    AG_FOR_EACH(port, router->ports)
        for (size_t bucket = 0; bucket < (*port)->bucket_capacity; bucket++) {
            AG_FOR_EACH(message, (*port)->outboxes[bucket]) count += ag_is_user_message(message);
            AG_FOR_EACH(message, (*port)->inboxes[bucket]) count += ag_is_user_message(message);
        }
    return count;
}

static ag_message_partition choose_partition(const ag_router *router, const ag_agent_store *agents,
                                             size_t expected_count) {
    ag_id last_id = agents->facilitator->run->counters.last_id;
    ag_message_partition partition = {.first_id = last_id};
    AG_FOR_EACH(population, agents->kinds) {
        if (!population->columns.count) continue;
        ag_id first_id = population->permuted_count ? 1 : population->columns.ids[0] & ~AG_DEAD_BIT;
        partition.first_id = AG_MIN(partition.first_id, first_id);
    }
    size_t max_bucket_count = AG_MIN(expected_count / MESSAGES_PER_BUCKET, AG_MAX_BUCKET_COUNT - 1);
    size_t id_span = (size_t)(last_id - partition.first_id);
    while (id_span >> partition.shift >= max_bucket_count) partition.shift++;
    partition.last_bucket = (id_span >> partition.shift) + 1;
    partition.expected_size = expected_count / partition.last_bucket / router->ports.count * 9 / 8;
    AG_FOR_EACH(port, router->ports)
        if (!reserve_buckets(*port, partition.last_bucket + 1)) return single_bucket;
    return partition;
}

void ag_router_swap_buffers(ag_router *router, const ag_agent_store *agents,
                            size_t expected_count) {
    ag_message_partition partition = expected_count < 4 * MESSAGES_PER_BUCKET
                                         ? single_bucket
                                         : choose_partition(router, agents, expected_count);
    router->inbox_bucket_count = router->facilitator_sequence = 0;
    for (size_t i = 0; i < router->ports.count; i++) {
        ag_port *port = router->ports.items[i];
        if (port->queued_count) {
            router->inbox_bucket_count = port->partition.last_bucket + 1;
            AG_SWAP(port->outboxes, port->inboxes);
            port->queued_count = 0;
        }
        /* An idle worker's port is left unwritten, so that it stays in that worker's cache. */
        if (partition.last_bucket > 1 || port->partition.last_bucket > 1)
            port->partition = partition;
    }
}

/* An inbox goes to the worker that delivered it and has it cached, unless it is so large that it
 * should stay with the same receivers. */
void ag_router_reuse_inboxes(ag_router *router) {
    constexpr size_t LARGE_CAPACITY = 16 * MESSAGES_PER_BUCKET;
    size_t end_bucket = router->ports.items[0]->partition.last_bucket + 1;
    AG_FOR_EACH(port, router->ports) (*port)->next_unallocated_bucket = 1;
    for (size_t bucket = 1; bucket < router->inbox_bucket_count; bucket++) {
        ag_port *reader = router->ports.items[router->bucket_readers[bucket]];
        size_t *next_bucket = &reader->next_unallocated_bucket;
        AG_FOR_EACH(writer, router->ports) {
            ag_message_array *inbox = &(*writer)->inboxes[bucket];
            if (!inbox->capacity) continue;
            while (*next_bucket < end_bucket && reader->outboxes[*next_bucket].capacity)
                ++*next_bucket;
            ag_message_array *outbox = inbox->capacity < LARGE_CAPACITY && *next_bucket < end_bucket
                                           ? &reader->outboxes[*next_bucket]
                                           : &(*writer)->outboxes[bucket];
            if (!inbox->count && !outbox->count && outbox->capacity < inbox->capacity)
                AG_SWAP(*inbox, *outbox);
        }
    }
}

ag_sort_entry *ag_router_sort_queued(ag_router *router) {
    size_t count = ag_router_count_queued(router);
    ag_sort_entry *entries = ag_reserve_sort_entries(&router->ports.items[0]->sort_entries, count);
    if (!entries) return nullptr;
    ag_sort_entry *next = entries;
    AG_FOR_EACH(port, router->ports)
        for (size_t bucket = 0; bucket <= (*port)->partition.last_bucket; bucket++)
            AG_FOR_EACH(message, (*port)->outboxes[bucket])
                *next++ = (ag_sort_entry){(uint64_t)message->from, .item = message};
    ag_radix_sort(entries, entries + count, count);
    ag_sort_ties(entries, entries + count, count, AG_SORT_FIELD(ag_message, sequence_));
    return entries;
}

void ag_write_router(ag_writer *writer, const ag_model *model, ag_router *router) {
    size_t count = ag_router_count_queued(router);
    const ag_sort_entry *entries = ag_router_sort_queued(router);
    if (!entries) ag_set_out_of_memory(&writer->error);
    ag_write_int64(writer, (int64_t)count);
    for (size_t i = 0; entries && i < count; i++)
        ag_write_message(writer, model, entries[i].item, 0);
}

void ag_read_router(ag_reader *reader, const ag_model *model, ag_router *router) {
    ag_delayed_message entry;
    for (size_t count = ag_read_count(reader); count > 0; count--) {
        if (!ag_read_message(reader, model, AG_SIGNAL_FLAGS | AG_WRAPPER_FLAGS, &entry)) return;
        ag_reader_check_allocation(reader, ag_router_requeue(router, &entry.message));
    }
}
