/* Allocating, sharing and pooling payloads. */
#include "sim/messages/payload.h"

#include "base/memory.h"
#include "reflect/record.h"
#include "sync/platform.h"

#include <stdlib.h>

constexpr size_t CLASS_STEP_BYTES = 32;
constexpr size_t PREFETCH_DISTANCE = 8;
constexpr size_t MAX_POOL_BYTES = 64 << 20;

/* The header. The content follows it. */
typedef struct ag_payload {
    _Atomic uint32_t reference_count;
    uint16_t size_class; /* AG_PAYLOAD_CLASS_COUNT if it is too large to pool. */
    bool holds_message;
    const ag_record *record; /* Set only if the content has lists or maps to free. */
} ag_payload;

static ag_payload *get_header(void *content) { return (ag_payload *)content - 1; }

AG_INLINE ag_payload *allocate_payload(ag_payload_pool *pool, size_t size) {
    size_t size_class = (size + CLASS_STEP_BYTES - 1) / CLASS_STEP_BYTES;
    ag_payload *payload;
    if (pool && size_class < AG_PAYLOAD_CLASS_COUNT && pool->free_lists[size_class].count) {
        auto free_list = &pool->free_lists[size_class];
        payload = free_list->items[--free_list->count];
        pool->byte_count -= size_class * CLASS_STEP_BYTES;
        if (free_list->count >= PREFETCH_DISTANCE) {
            const char *later =
                (const char *)free_list->items[free_list->count - PREFETCH_DISTANCE];
            for (size_t offset = 0; offset < sizeof *payload + size; offset += AG_CACHE_LINE)
                __builtin_prefetch(later + offset, 1);
            __builtin_prefetch(later + sizeof *payload + size - 1, 1);
        }
    } else {
        payload = malloc(sizeof *payload + size_class * CLASS_STEP_BYTES);
        if (!payload) return nullptr;
    }
    *payload = (ag_payload){1, (uint16_t)AG_MIN(size_class, AG_PAYLOAD_CLASS_COUNT)};
    return payload;
}

void *ag_payload_copy(ag_payload_pool *pool, const ag_record *record, const void *content) {
    ag_payload *payload = allocate_payload(pool, record->size);
    if (!payload) return nullptr;
    if (ag_record_owns_memory(record)) payload->record = record;
    if (!payload->record || !content) {
        ag_copy_or_zero(payload + 1, content, record->size);
    } else if (!ag_record_copy(record, payload + 1, content)) {
        free(payload);
        return nullptr;
    }
    return payload + 1;
}

void *ag_payload_wrap(ag_payload_pool *pool, const ag_message *inner) {
    ag_payload *payload = allocate_payload(pool, sizeof *inner);
    if (!payload) {
        if (inner->flags_ & AG_HEAP_CONTENT_) ag_payload_release(nullptr, inner->content_.pointer);
        return nullptr;
    }
    payload->holds_message = true;
    return memcpy(payload + 1, inner, sizeof *inner);
}

void ag_payload_retain(void *content) {
    ag_atomic_fetch_add(&get_header(content)->reference_count, 1, relaxed);
}

/* The recursion is one level deep: a wrapped message never wraps another. */
void ag_payload_release(ag_payload_pool *pool, void *content) {
    ag_payload *payload = get_header(content);
    /* The sole owner needs no atomic decrement, since no other thread can add a reference. */
    if (ag_atomic_load(&payload->reference_count, acquire) > 1 &&
        ag_atomic_fetch_add(&payload->reference_count, UINT32_MAX, acq_rel) > 1)
        return;
    const ag_message *inner = content;
    if (payload->holds_message && inner->flags_ & AG_HEAP_CONTENT_)
        ag_payload_release(pool, inner->content_.pointer);
    if (payload->record) ag_record_release(payload->record, content);
    if (pool && payload->size_class < AG_PAYLOAD_CLASS_COUNT && pool->byte_count < MAX_POOL_BYTES &&
        ag_array_append(&pool->free_lists[payload->size_class], payload))
        pool->byte_count += payload->size_class * CLASS_STEP_BYTES;
    else
        free(payload);
}

void ag_payload_pool_clear(ag_payload_pool *pool) {
    for (size_t i = 0; i < AG_PAYLOAD_CLASS_COUNT; i++) {
        if (!pool->free_lists[i].items) continue;
        AG_FOR_EACH(payload, pool->free_lists[i]) free(*payload);
        ag_array_free(&pool->free_lists[i]);
    }
    pool->byte_count = 0;
}
