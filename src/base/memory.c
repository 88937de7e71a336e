/* Allocation of large blocks, and the ag_list built on it. */
#include "base/memory.h"

#include "base/cgroup.h"

#include <stdckdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static void advise_pages(char *block, size_t size, int advice) {
    constexpr size_t MIN_SIZE = 4 << 20;
    if (!block || size < MIN_SIZE) return;
    size_t page_offset = (uintptr_t)block % (size_t)sysconf(_SC_PAGESIZE);
    (void)madvise(block - page_offset, size + page_offset, advice);
}

void *ag_reallocate_array(void *block, size_t count, size_t item_size) {
    size_t size;
    if (ckd_mul(&size, count, item_size)) return nullptr;
    char *resized = realloc(block, size ? size : 1);
    advise_pages(resized, size, MADV_HUGEPAGE);
    return resized;
}

void ag_disable_huge_pages(void *block, size_t size) { advise_pages(block, size, MADV_NOHUGEPAGE); }

void *ag_allocate_unshared(size_t size) {
    constexpr size_t ALIGNMENT = 128;
    void *block = aligned_alloc(ALIGNMENT, (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT);
    return block ? memset(block, 0, size) : nullptr;
}

double ag_get_physical_memory_bytes(void) {
    double installed = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    return AG_MIN(installed, ag_get_cgroup_limits().memory_bytes);
}

bool ag_list_reserve(ag_list *list, size_t item_size, size_t capacity) {
    if (capacity <= list->capacity) return true;
    if (capacity > UINT32_MAX) return false;
    size_t grown = (size_t)list->capacity + list->capacity / 2 + 2;
    if (grown > capacity && grown <= UINT32_MAX) capacity = grown;
    void *items = ag_reallocate_array(list->items, capacity, item_size);
    if (items) *list = (ag_list){items, list->count, (uint32_t)capacity};
    return items;
}

void *ag_list_append(ag_list *list, size_t size) {
    void *item = ag_list_push(list, size);
    return item ? memset(item, 0, size) : nullptr;
}

void ag_list_remove(ag_list *list, size_t size, size_t index) {
    if (index >= list->count) return;
    char *item = (char *)list->items + index * size;
    memmove(item, item + size, (--list->count - index) * size);
}

void ag_list_free(ag_list *list) {
    free(list->items);
    *list = (ag_list){};
}
