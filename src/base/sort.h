/* A stable radix sort, and random permutations. */
#pragma once

#include "base/memory.h"

typedef struct {
    uint64_t key;
    union {
        void *item;
        uint64_t index;
    };
} ag_sort_entry;

/* Sorts by key in near-linear time. `scratch` must also hold `count` entries. */
void ag_radix_sort(ag_sort_entry *entries, ag_sort_entry *scratch, size_t count);

/* An unsigned integer member, of 4 or 8 bytes, of the items that entries point at. */
typedef struct {
    size_t offset, size;
} ag_sort_field;
#define AG_SORT_FIELD(Type, member)                                                                \
    ((ag_sort_field){offsetof(Type, member), sizeof((Type){}.member)})

/* Stably sorts each run of equal keys by `field`. */
void ag_sort_ties(ag_sort_entry *entries, ag_sort_entry *scratch, size_t count,
                  ag_sort_field field);

/* Resizes `list` to `count` entries followed by as many of scratch. Null if allocation fails. */
AG_INLINE ag_sort_entry *ag_reserve_sort_entries(ag_list *list, size_t count) {
    if (count >= list->capacity && !ag_list_reserve(list, 2 * sizeof(ag_sort_entry), count + 1))
        return nullptr;
    list->count = (uint32_t)count;
    return list->items;
}

/* Fills `order` with a uniformly random permutation of 0 to count - 1. */
void ag_generate_permutation(uint32_t *order, size_t count, uint64_t stream);
