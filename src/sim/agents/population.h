/* The agents of one kind, stored as parallel arrays (columns) indexed by slot.
 *
 * Slots are in id order, except that the first `permuted_count` may be in any order. A dead agent
 * keeps its slot, with AG_DEAD_BIT set in its id, until the next compaction. So an id is found by
 * binary search, and memory is proportional to the live agents. The `gone` and `components` columns
 * are untouched zero pages until they are first used. */
#pragma once

#include "base/memory.h"
#include "sim/model/run_state.h"

#include <agency/range.h>
#include <agency/status.h>
#include <pthread.h>
#include <stdatomic.h>

constexpr ag_id AG_DEAD_BIT = INT64_MIN;

/* A list of slots that is built on first use, and invalidated when slots change. */
typedef struct {
    AG_ARRAY(uint32_t) slots;
    atomic_bool is_built;
} ag_slot_index;

typedef struct ag_population {
    ag_columns columns; /* `previous` is `back_buffer` during a snapshot, and otherwise `states`. */
    char *back_buffer;  /* A readable kind's second state column. */
    size_t capacity, dead_count, first_dead_slot, permuted_count;

    const ag_kind *kind;
    ag_run_state *run;
    struct ag_space_binding *space; /* Owned by sim/spaces, and opaque here. Null for no space. */
    int index;                      /* Of the kind, or AG_FACILITATOR_KIND. */
    bool is_readable;
    bool owns_memory;       /* The state has lists or maps. */
    bool has_deep_snapshot; /* A snapshot copies those lists and maps too. */
    bool is_sequential; /* The columns are rewritten end to end, and gain little from huge pages. */
    bool has_groupings;
    atomic_bool has_components;

    /* In a sparse phase, only the agents in `active_slots` (ascending) can have a turn. */
    bool is_sparse;
    AG_ARRAY(uint32_t) active_slots;

    ag_map overridden_ids;      /* Agents whose update is a behaviour. Keys only. */
    ag_slot_index by_id;        /* The first `permuted_count` slots, in id order. */
    ag_slot_index live;         /* The slots of the live agents. */
    pthread_mutex_t index_lock; /* Held by the worker that builds an index. */

    /* A bit for each of the model's groupings whose index this phase has refreshed. */
    _Atomic uint64_t current_groupings;
} ag_population;

typedef struct {
    ag_population *population; /* Null if there is no such live agent. */
    size_t slot;
} ag_agent_location;

AG_INLINE size_t ag_population_count_live(const ag_population *population) {
    return population->columns.count - population->dead_count;
}

AG_INLINE void *ag_population_get_state(const ag_population *population, size_t slot) {
    return population->columns.states + slot * population->columns.size;
}

AG_INLINE bool ag_population_has_components(const ag_population *population) {
    return atomic_load_explicit(&population->has_components, memory_order_relaxed);
}

AG_INLINE void ag_slot_index_invalidate(ag_slot_index *index) {
    atomic_store_explicit(&index->is_built, false, memory_order_relaxed);
}

AG_INLINE void ag_population_invalidate_groups(ag_population *population) {
    atomic_store_explicit(&population->current_groupings, 0, memory_order_relaxed);
}

/* Both may move the columns. The second raises the capacity geometrically. */
ag_status ag_population_reserve(ag_population *population, size_t capacity, ag_error *error);
ag_status ag_population_grow(ag_population *population, ag_error *error);

/* Adds an agent in the last slot, with a shallow copy of `state`, or zeros for null. */
AG_INLINE ag_status ag_population_append(ag_population *population, ag_id id, const void *state,
                                         ag_error *error) {
    ag_columns *columns = &population->columns;
    if (AG_UNLIKELY(columns->count == population->capacity))
        AG_TRY(ag_population_grow(population, error));
    size_t slot = columns->count++;
    columns->ids[slot] = id;
    ag_copy_or_zero(ag_population_get_state(population, slot), state, columns->size);
    ag_slot_index_invalidate(&population->live);
    return AG_OK;
}

/* The agent's lists, maps and components must have been freed. */
AG_INLINE void ag_population_mark_dead(ag_population *population, size_t slot) {
    size_t first_dead_slot = population->dead_count++ ? population->first_dead_slot : slot;
    population->first_dead_slot = AG_MIN(slot, first_dead_slot);
    population->columns.ids[slot] |= AG_DEAD_BIT;
    population->columns.gone[slot] = 1;
    ag_slot_index_invalidate(&population->live);
}

/* Removes dead agents' slots, keeping the order of the others. Returns whether there were any. */
bool ag_population_compact(ag_population *population);

/* Call it after permuting the slots. */
AG_INLINE void ag_population_mark_permuted(ag_population *population) {
    population->permuted_count = population->columns.count;
    ag_slot_index_invalidate(&population->by_id);
    ag_population_invalidate_groups(population);
}

/* Sorts the slots by id. There must be no dead agents or components. False if allocation fails. */
bool ag_population_sort(ag_population *population);

/* Frees the states and the columns. The components must have been freed. */
void ag_population_clear(ag_population *population);

/* The `by_id` and `live` indexes, built if necessary. Both are thread-safe, and fail the run and
 * return null if allocation fails. The first requires a nonzero `permuted_count`. */
const uint32_t *ag_population_get_slots_by_id(ag_population *population);
const uint32_t *ag_population_get_live_slots(ag_population *population);

/* The next four return a live agent's slot, or SIZE_MAX. */

/* Succeeds, in constant time, only if the ids up to this one are consecutive. */
AG_INLINE size_t ag_population_try_direct_lookup(const ag_population *population, ag_id id) {
    const ag_columns *columns = &population->columns;
    if (!columns->count || id < 0) return SIZE_MAX;
    size_t slot = (size_t)(id - (columns->ids[0] & ~AG_DEAD_BIT));
    return slot < columns->count && columns->ids[slot] == id ? slot : SIZE_MAX;
}

size_t ag_population_binary_search(ag_population *population, ag_id id);

AG_INLINE size_t ag_population_find(ag_population *population, ag_id id) {
    size_t slot = ag_population_try_direct_lookup(population, id);
    bool is_final = slot != SIZE_MAX || !population->columns.count || id < 0;
    return is_final ? slot : ag_population_binary_search(population, id);
}

/* Faster than ag_population_find if the agent is shortly after `hint_slot`, which is any number. */
size_t ag_population_find_after(ag_population *population, size_t hint_slot, ag_id id);

/* Whether each id is `ids[0] + slot`, so that reading it needs no memory access. */
AG_INLINE bool ag_population_has_contiguous_ids(const ag_population *population) {
    const ag_columns *columns = &population->columns;
    return columns->count && !population->dead_count && !population->permuted_count &&
           (size_t)(columns->ids[columns->count - 1] - columns->ids[0]) == columns->count - 1;
}
