/* A uniform-grid index of one kind's agents in continuous space, for exact radius queries.
 *
 * Agents that act sequentially move between queries. Instead of sorting again, queries widen by
 * the largest displacement since the sort (a Verlet skin). An agent that is spawned, or moves more
 * than half the layout's radius, goes in its cell's overflow list instead of the sorted table. */
#pragma once

#include "spatial/cell_sort.h"
#include "spatial/spatial_hash.h"

#include <stdatomic.h>

typedef AG_ARRAY(ag_neighbour) ag_neighbour_array;

/* Spatial hashes for different radii, which queries build on demand, on any thread. */
typedef struct {
    ag_spatial_hash items[8];
    atomic_size_t count;
    atomic_size_t
        unhashed_work; /* Candidates visited for lack of a hash, since the last was built. */
    atomic_bool is_building;
} ag_spatial_hash_cache;

/* A query with no more candidates than this has no use for a spatial hash. */
constexpr size_t AG_MAX_UNHASHED_CANDIDATES = 256;

/* Zero-initialised is empty. Functions that return bool return false if allocation fails. */
typedef struct {
    ag_cell_table table;
    bool are_slots_sorted; /* Storage is in table order, so `table.order` is not used. */

    double max_displacement;
    uint32_t sorted_count; /* Zero until updates begin. */
    AG_ARRAY(double)
    sorted_coordinates; /* Two or three for each slot. NaN once it leaves the table. */
    ag_cell_lists overflow;

    double max_hashed_radius; /* A larger query covers much of a cell anyway. */
    ag_spatial_hash_cache hashes;
    AG_ARRAY(uint64_t) list_ranks; /* By slot: orders the members of an overflow list. */
    uint64_t insertion_count;
} ag_spatial_index;

typedef struct {
    ag_position_view positions; /* Of the indexed agents. */
    const ag_id *ids;
    int kind;
    uint32_t excluded_slot; /* Or AG_NO_SLOT. */
    ag_point centre;
    double radius;
    ag_neighbour_array *results; /* The query appends to it. */
} ag_spatial_query;

ag_status ag_spatial_index_build(ag_spatial_index *index, const ag_cell_sort *sort,
                                 ag_error *error);
void ag_spatial_index_free(ag_spatial_index *index);

/* Enables the next two functions until the next build. No agent may have moved since the last. */
bool ag_spatial_index_begin_updates(ag_spatial_index *index, const ag_position_view *positions);
bool ag_spatial_index_update(ag_spatial_index *index, uint32_t slot, double x, double y, double z);
void ag_spatial_index_remove(ag_spatial_index *index, uint32_t slot);

/* In a periodic world the centre must be inside. Each result has its slot as `id`, no `kind` and,
 * in a world without depth, no `dz`. */
bool ag_spatial_index_search(ag_spatial_index *index, const ag_spatial_query *query,
                             ag_uint32_array *scratch);

/* A spatial hash that suits `radius`, or null. It is thread-safe. */
const ag_spatial_hash *ag_spatial_index_find_hash(const ag_spatial_index *index, double radius);

/* Records that a query of `radius` had no hash, and builds one once such queries have cost as much
 * as that does. It is thread-safe. */
void ag_spatial_index_record_unhashed_query(ag_spatial_index *index,
                                            const ag_position_view *positions, double radius,
                                            size_t candidate_count);

/* Prefetches for a query around `slot`: at depth 0 the cell starts, at depth 1 the cell entries,
 * and at depth 2 the first agents. It does nothing in a three-dimensional world. */
void ag_spatial_index_prefetch(const ag_spatial_index *index, const ag_position_view *positions,
                               uint32_t slot, int depth);
