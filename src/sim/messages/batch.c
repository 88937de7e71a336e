/* Sorting messages by receiver, sender rank and sequence. */
#include "sim/messages/batch.h"

/* A random rank for this receiver and phase, so that no sender is favoured. The mixer is a
 * bijection, so distinct senders never tie, and the order does not depend on the partition. */
AG_INLINE uint64_t get_sender_rank(const ag_message *message, uint64_t arrival_key) {
    return ag_stream_derive(ag_stream_derive(arrival_key, (uint64_t)message->to),
                            (uint64_t)message->from);
}

static bool is_one_sender_in_order(const ag_sort_entry *entries, size_t count) {
    bool is_in_order = true;
    for (size_t i = 1; i < count; i++) {
        const ag_message *previous = entries[i - 1].item, *message = entries[i].item;
        is_in_order &= previous->from == message->from && previous->sequence_ <= message->sequence_;
    }
    return is_in_order;
}

/* Equal keys are from one sender, or from senders whose ranks differ only in the omitted bits. */
static void sort_equal_keys(ag_sort_entry *entries, ag_sort_entry *scratch, size_t count,
                            uint64_t arrival_key) {
    if (is_one_sender_in_order(entries, count)) return;
    uint64_t key = entries->key;
    for (size_t i = 0; i < count; i++)
        entries[i].key = get_sender_rank(entries[i].item, arrival_key);
    ag_radix_sort(entries, scratch, count);
    ag_sort_ties(entries, scratch, count, AG_SORT_FIELD(ag_message, sequence_));
    for (size_t i = 0; i < count; i++) entries[i].key = key;
}

/* One sort orders both receivers and senders: a second sort of each receiver's one or two messages
 * would be dominated by mispredicted branches. On entry the keys are receivers, and the scratch
 * holds the senders' ranks. */
static void sort_batch(ag_message_batch *batch, uint64_t receiver_span, uint64_t arrival_key) {
    ag_sort_entry *entries = batch->entries;
    size_t count = batch->count;
    const uint64_t *ranks = &entries[count].key, min_receiver = batch->min_receiver;
    int shift = batch->shift = __builtin_clzll(receiver_span | 1);
    for (size_t i = 0; i < count; i++)
        entries[i].key = (entries[i].key - min_receiver) << shift | ranks[i] >> 1 >> (63 - shift);
    ag_radix_sort(entries, entries + count, count);
    for (size_t begin = 0, end = 1; end < count; begin = end++) {
        if (entries[end].key != entries[begin].key) continue;
        while (end < count && entries[end].key == entries[begin].key) end++;
        sort_equal_keys(entries + begin, entries + count, end - begin, arrival_key);
    }
}

bool ag_batch_open(ag_message_batch *batch, ag_router *router, ag_port *port, size_t first_bucket,
                   size_t end_bucket, uint64_t arrival_key) {
    constexpr size_t PREFETCH_BYTES = 2048;
    size_t count = ag_router_count_inbox_messages(router, first_bucket, end_bucket);
    ag_sort_entry *entries = count ? ag_reserve_sort_entries(&port->sort_entries, count) : nullptr;
    *batch = (ag_message_batch){router, first_bucket, end_bucket, entries, entries ? count : 0};
    if (!entries) return !count;
    ag_sort_entry *next_entry = entries;
    uint64_t *next_rank = &entries[count].key, min_receiver = UINT64_MAX, max_receiver = 0;
    unsigned flags = 0;
    for (size_t bucket = first_bucket; bucket < end_bucket; bucket++)
        AG_FOR_EACH(source, router->ports)
            AG_FOR_EACH(message, (*source)->inboxes[bucket]) {
                uint64_t receiver = (uint64_t)message->to;
                __builtin_prefetch((const char *)message + PREFETCH_BYTES);
                *next_entry++ = (ag_sort_entry){receiver, .item = message};
                if (count > 1) *next_rank++ = get_sender_rank(message, arrival_key);
                min_receiver = AG_MIN(receiver, min_receiver);
                max_receiver = AG_MAX(receiver, max_receiver);
                flags |= message->flags_;
            }
    batch->min_receiver = min_receiver;
    batch->flags = flags;
    if (count == 1)
        entries->key = 0;
    else
        sort_batch(batch, max_receiver - min_receiver, arrival_key);
    return true;
}

void ag_batch_close(const ag_message_batch *batch) {
    if (!batch->count) return;
    AG_FOR_EACH(port, batch->router->ports)
        for (size_t bucket = batch->first_bucket; bucket < batch->end_bucket; bucket++)
            ag_array_clear(&(*port)->inboxes[bucket]);
}
