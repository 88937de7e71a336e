/* A small first-fit allocator embedded in a struct, which falls back to malloc. Its blocks lie next
 * to their owner, so reading them causes no further cache miss. */
#pragma once

#include <agency/record.h>

enum : size_t { AG_INLINE_UNIT_SIZE = 16, AG_INLINE_UNIT_COUNT = 18 };

/* Zero-initialised is empty. It must not move while it has allocated blocks. */
typedef struct {
    alignas(AG_INLINE_UNIT_SIZE) char bytes[AG_INLINE_UNIT_COUNT * AG_INLINE_UNIT_SIZE];
    uint32_t used_mask; /* One bit per unit. */
} ag_inline_allocator;

/* `size` must be positive, and the same in both calls. Null if allocation fails. */
void *ag_inline_allocator_allocate(ag_inline_allocator *self, size_t size);
void ag_inline_allocator_free(ag_inline_allocator *self, const void *block, size_t size);

/* A copy of `list` with twice the capacity, or with null `items` if allocation fails. */
ag_list ag_inline_allocator_grow_list(ag_inline_allocator *self, ag_list list, size_t stride);
