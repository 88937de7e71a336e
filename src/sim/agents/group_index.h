/* The index of one grouping: the slots of each group's members, in one contiguous range.
 *
 * The agents' fields are the only source of truth. The first query in a phase makes the index
 * canonical, with each group's slots ascending. In an in-turn phase it then tracks each change, in
 * constant time. No history outlives a phase, so checkpoints do not store it. */
#pragma once

#include "sim/agents/population.h"

/* A range of `members`. */
typedef struct {
    uint32_t begin, count, capacity;
} ag_group_range;

typedef struct {
    ag_population *population;
    const ag_field *field;
    uint64_t bit; /* In the population's `current_groupings`. */
    bool is_canonical;

    AG_ARRAY(int64_t) keys;       /* By slot: the agent's group, or AG_NO_GROUP. */
    AG_ARRAY(uint32_t) positions; /* By slot: the agent's index within its group. */
    AG_ARRAY(uint32_t) members;

    AG_ARRAY(ag_group_range) dense_groups; /* By key, for the low keys. */
    ag_map sparse_groups;                  /* Of ag_group_range, for the others. */
} ag_group_index;

AG_INLINE bool ag_group_index_is_current(const ag_group_index *index) {
    return atomic_load_explicit(&index->population->current_groupings, memory_order_acquire) &
           index->bit;
}

/* Null, or an empty group, if no agent has this key. */
AG_INLINE ag_group_range *ag_group_index_find(const ag_group_index *index, int64_t key) {
    if ((uint64_t)key < index->dense_groups.count) return &index->dense_groups.items[key];
    return key < 0 ? nullptr : ag_map_find(&index->sparse_groups, sizeof(ag_group_range), key);
}

/* Makes the index current, from the `previous` states. Thread-safe. False if allocation fails. */
bool ag_group_index_refresh(ag_group_index *index);

/* The agent in `slot` is new or dead, or may have changed group. False if allocation fails. */
bool ag_group_index_update(ag_group_index *index, size_t slot);

/* Frees the arrays. The index stays usable. */
void ag_group_index_clear(ag_group_index *index);
