/* First-fit allocation over a bitmap of units. */
#include "base/inline_allocator.h"

#include <stdlib.h>
#include <string.h>

static uint32_t get_unit_mask(size_t offset, size_t size) {
    size_t unit_count = (size + AG_INLINE_UNIT_SIZE - 1) / AG_INLINE_UNIT_SIZE;
    return ((1U << unit_count) - 1) << offset / AG_INLINE_UNIT_SIZE;
}

void *ag_inline_allocator_allocate(ag_inline_allocator *self, size_t size) {
    for (size_t offset = 0; size <= sizeof self->bytes - offset; offset += AG_INLINE_UNIT_SIZE) {
        if (self->used_mask & get_unit_mask(offset, size)) continue;
        self->used_mask |= get_unit_mask(offset, size);
        return self->bytes + offset;
    }
    return malloc(size);
}

void ag_inline_allocator_free(ag_inline_allocator *self, const void *block, size_t size) {
    uintptr_t offset = (uintptr_t)block - (uintptr_t)self->bytes;
    if (offset < sizeof self->bytes)
        self->used_mask &= ~get_unit_mask(offset, size);
    else
        free((void *)block);
}

ag_list ag_inline_allocator_grow_list(ag_inline_allocator *self, ag_list list, size_t stride) {
    if (list.capacity > UINT32_MAX / 2) return (ag_list){};
    uint32_t capacity = list.capacity ? 2 * list.capacity : 2;
    void *items = ag_inline_allocator_allocate(self, capacity * stride);
    if (items && list.count) memcpy(items, list.items, list.count * stride);
    return items ? (ag_list){items, list.count, capacity} : (ag_list){};
}
