/* Allocation of large blocks, and copying of small ones. */
#pragma once

#include "base/array.h"

#include <stdlib.h>
#include <string.h>

/* realloc for `count` items, on huge pages if large. On failure, null, and `block` stays valid. */
[[nodiscard]] void *ag_reallocate_array(void *block, size_t count, size_t item_size);

/* For a block that is only accessed sequentially. It gains little from huge pages, and under a
 * hypervisor that reclaims free memory their first access costs several times as much. */
void ag_disable_huge_pages(void *block, size_t size);

/* Zeroed memory that shares no cache line, or adjacent prefetched line, with any other block. */
[[nodiscard]] void *ag_allocate_unshared(size_t size);

/* Frees a local pointer at the end of its scope. */
#define AG_AUTO_FREE [[gnu::cleanup(ag_cleanup_memory)]]
static inline void ag_cleanup_memory(void *pointer) { free(*(void **)pointer); }

/* The installed memory, or the limit of this process's cgroup if that is lower. */
double ag_get_physical_memory_bytes(void);

/* memcpy, or zero-fill if `from` is null. Up to 32 bytes need no call: two moves overlap. */
AG_INLINE void ag_copy_or_zero(void *to, const void *from, size_t size) {
    static const char zeros[32];
    char *target = to;
    const char *source = from ? from : zeros;
    if (size > sizeof zeros) {
        from ? memcpy(to, from, size) : memset(to, 0, size);
    } else if (size >= 16) {
        memcpy(target, source, 16);
        memcpy(target + size - 16, source + size - 16, 16);
    } else if (size >= 8) {
        memcpy(target, source, 8);
        memcpy(target + size - 8, source + size - 8, 8);
    } else if (size >= 4) {
        memcpy(target, source, 4);
        memcpy(target + size - 4, source + size - 4, 4);
    } else if (size) {
        target[0] = source[0];
        target[size / 2] = source[size / 2];
        target[size - 1] = source[size - 1];
    }
}
