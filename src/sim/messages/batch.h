/* A batch: the messages of a range of inbox buckets, sorted into delivery order. */
#pragma once

#include "sim/messages/router.h"

typedef struct {
    ag_router *router;
    size_t first_bucket, end_bucket;

    /* Each entry's item is a message. Its key is `receiver - min_receiver`, followed by `shift`
     * bits of the sender's rank. */
    ag_sort_entry *entries;
    size_t count;
    uint64_t min_receiver;
    int shift;
    unsigned flags; /* The union of the messages' flags. */
} ag_message_batch;

/* Sorts the buckets of every port, in the scratch of `port`. Each receiver's senders are ordered by
 * `arrival_key`. The caller then owns the messages. If allocation fails, the batch is empty and the
 * result is false. */
bool ag_batch_open(ag_message_batch *batch, ag_router *router, ag_port *port, size_t first_bucket,
                   size_t end_bucket, uint64_t arrival_key);

/* Empties the buckets. */
void ag_batch_close(const ag_message_batch *batch);

AG_INLINE const ag_message *ag_batch_get_message(const ag_message_batch *batch, size_t index) {
    return batch->entries[index].item;
}

AG_INLINE ag_id ag_batch_get_receiver(const ag_message_batch *batch, size_t index) {
    return (ag_id)(batch->min_receiver + (batch->entries[index].key >> batch->shift));
}

/* `index` may be the batch's count. */
AG_INLINE bool ag_batch_has_receiver(const ag_message_batch *batch, size_t index, ag_id receiver) {
    return index < batch->count && ag_batch_get_receiver(batch, index) == receiver;
}
