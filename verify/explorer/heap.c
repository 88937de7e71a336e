/* A bump allocator for the code under test. Memory is never reused within a schedule, so each
 * address identifies one object, and every use after free is detected. */
#include "explorer.h"
#include "fiber/stack_pool.h"
#include "interceptors.h"

#include <stddef.h>

alignas(4096) char heap[HEAP_SIZE];

static size_t used_size, saved_size;
static char saved_heap[HEAP_SIZE];

void save_heap(void) { memcpy(saved_heap, heap, saved_size = used_size); }
void restore_heap(void) { memcpy(heap, saved_heap, used_size = saved_size); }

/* A block's size is stored directly before it. */
static char *allocate_block(size_t alignment, size_t size) {
    if (alignment < alignof(max_align_t)) alignment = alignof(max_align_t);
    size_t start = (used_size + sizeof size + alignment - 1) / alignment * alignment;
    if (size > HEAP_SIZE || start + size > HEAP_SIZE)
        explorer_fail("limit", "over %d bytes of memory", HEAP_SIZE);
    used_size = start + size;
    memcpy(heap + start - sizeof size, &size, sizeof size);
    return heap + start;
}

static size_t get_block_size(const void *block) { return ((const size_t *)block)[-1]; }

void *explorer_allocate(size_t alignment, size_t size, int fill_byte) {
    return memset(allocate_block(alignment, size), fill_byte, size);
}

void *explorer_resize(void *block, size_t size) {
    void *resized = explorer_allocate(0, size, EXPLORER_POISON);
    if (!block) return resized;
    check_access(block, get_block_size(block), WRITES | FREES, CALLER);
    return memcpy(resized, block, size < get_block_size(block) ? size : get_block_size(block));
}

void explorer_free(void *block) {
    if ((uintptr_t)block - (uintptr_t)heap < HEAP_SIZE)
        check_access(block, get_block_size(block), WRITES | FREES, CALLER);
    else
        free(block); /* Allocated inside the C library, as by strdup. */
}

ag_stack_pool *ag_stack_pool_create(ag_error *error) {
    return (ag_stack_pool *)allocate_block(0, 1);
}
void ag_stack_pool_destroy(ag_stack_pool *pool) {}

ag_stack ag_stack_allocate(ag_stack_pool *pool, int worker, ag_error *error) {
    char *bottom = allocate_block(AG_CACHE_LINE, AG_STACK_SIZE);
    return (ag_stack){bottom, bottom + AG_STACK_SIZE};
}

void ag_stack_release(ag_stack_pool *pool, int worker, ag_stack stack) {}
