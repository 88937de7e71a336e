/* Reference-counted heap storage for message content that does not fit in the message. Copies of a
 * message share one payload, which is immutable. A payload is identified by its content pointer. */
#pragma once

#include "base/array.h"

#include <agency/message.h>

/* A worker's free payloads, by size class, so that steady traffic allocates nothing. Each function
 * also accepts a null pool, and a payload may be released to any pool. */
constexpr size_t AG_PAYLOAD_CLASS_COUNT = 136;
typedef struct {
    size_t byte_count;
    /* Arrays and not linked lists, so that several payloads can be prefetched at once. */
    AG_ARRAY(struct ag_payload *) free_lists[AG_PAYLOAD_CLASS_COUNT];
} ag_payload_pool;

void ag_payload_pool_clear(ag_payload_pool *pool);

/* Both return null if allocation fails. The first makes a deep copy of `content`, or zeros for
 * null. The second takes ownership of `inner`, even on failure. */
void *ag_payload_copy(ag_payload_pool *pool, const ag_record *record, const void *content);
void *ag_payload_wrap(ag_payload_pool *pool, const ag_message *inner);

void ag_payload_retain(void *content);
void ag_payload_release(ag_payload_pool *pool, void *content);
