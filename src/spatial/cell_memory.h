/* Allocates arrays that have one element for each cell. */
#pragma once

#include "base/memory.h"

#include <stdlib.h>

/* calloc. Random access is faster on the huge pages that ag_reallocate_array requests, but a very
 * large grid is mostly untouched, and uses little memory only on small pages. */
AG_INLINE void *ag_allocate_cell_array(size_t count, size_t size) {
    constexpr size_t MAX_HUGE_PAGE_BYTES = 64 << 20;
    void *cells = calloc(count, size);
    if (!cells || count * size >= MAX_HUGE_PAGE_BYTES) return cells;
    void *resized = ag_reallocate_array(cells, count, size);
    return resized ? resized : cells;
}
