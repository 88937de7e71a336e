/* The binding of one kind to a space, and the operations that each type of space implements.
 *
 * The agents' fields are the only source of truth, and every index is derived from them. An index
 * is built by the first query that finds it stale. In a lockstep phase it is then read-only. In a
 * sequential phase it tracks each turn, spawn and death, and is discarded when the phase ends. No
 * history outlives a phase, so a restored run continues exactly as the saved one would have. */
#pragma once

#include "sim/commands/merge.h"
#include "spatial/graph.h"
#include "spatial/query_group.h"
#include "spatial/volume.h"

typedef struct ag_environment ag_environment;
typedef struct ag_space_binding ag_space_binding;

/* Up to this many agents stay in the cache, and need no prefetching. */
constexpr size_t AG_MAX_CACHED_AGENTS = 32768;
constexpr int AG_PREFETCH_DEPTH_COUNT = 3;

/* The slots `begin` to `end` or, if there is an `order`, the slots that it lists there. */
typedef struct {
    const uint32_t *order;
    size_t begin, end;
} ag_slot_range;

/* An operation records a failure in the run, unless its comment says otherwise. */
typedef struct {
    size_t size; /* Of the space's private state, whose first member is the binding. */
    void (*destroy)(ag_space_binding *binding);

    /* Rejects a state that the host supplies, through `error`. */
    ag_status (*validate)(const ag_space_binding *binding, const void *state, ag_error *error);

    /* Wraps or clamps the position of agent `id`. False if the position is invalid. */
    bool (*apply_boundary)(ag_space_binding *binding, void *state, ag_id id);

    /* Handles `positions_dirty` and `slots_dirty` for a kind with no dead agents. It may set
     * `is_indexed`. */
    void (*refresh)(ag_space_binding *binding);

    /* Indexes the `previous` states. `querier` is the agent whose sequential turn it is, or null in
     * lockstep. Returns false, without failing the run, if allocation fails. */
    bool (*build_index)(ag_space_binding *binding, const ag_agent *querier);
    bool builds_in_parallel; /* It uses the engine, so it cannot run inside a lockstep turn. */

    /* While `tracks_turns`: an agent was spawned or may have moved; or it has died. */
    void (*update_agent)(ag_space_binding *binding, size_t slot);
    void (*remove_agent)(ag_space_binding *binding, size_t slot);

    /* If `is_exclusive`: frees the agent's cell, until `update_agent`. */
    void (*release_cell)(ag_space_binding *binding, size_t slot);

    /* Appends to `query->results`. Returns false, without failing the run, if allocation fails. */
    bool (*search)(ag_agent *self, const ag_space_binding *binding, ag_spatial_query *query);

    /* The public functions of agency/space.h, for an agent in this space. */
    ag_id (*sample_neighbour)(ag_agent *self, int kind, double radius);
    bool (*move_to)(ag_agent *self, double x, double y);
    bool (*move_to_3d)(ag_agent *self, ag_point point); /* Only if `has_depth`. */
    bool (*move_anywhere)(ag_agent *self);
    bool (*move_nearby)(ag_agent *self, double radius);

    /* Optional. Each depth follows the pointers that the previous one fetched. */
    void (*prefetch)(const ag_space_binding *binding, ag_slot_range range, int depth);
} ag_space_ops;

struct ag_space_binding {
    const ag_space_ops *ops;
    ag_environment *environment;
    ag_population *population;

    /* In the state. Without depth, z has that of x. On a network, all are that of `node`. */
    size_t offsets[AG_DIMENSIONS];
    size_t mark_offset; /* SIZE_MAX if the kind has no mark. */
    ag_type coordinate_type;
    ag_space space;
    bool has_depth;
    bool is_exclusive; /* No two agents share a position, so moves are always tracked. */

    bool tracks_turns;    /* Each sequential turn ends with `update_agent`. */
    bool positions_dirty; /* Positions may have changed without `update_agent`. */
    bool slots_dirty;     /* Agents have been added, removed or moved to other slots. */
    bool has_updates;     /* Some agent had an update when the phase began. */
    atomic_bool is_indexed;

    size_t
        uninitialized_count; /* During set-up: the first slots, which the kind's `create` fills. */
};

/* A worker's memory for queries. */
typedef struct ag_query_buffers {
    ag_neighbour_array neighbours; /* These three are returned to the model. */
    ag_cell_array cells;
    ag_cell_3d_array cells_3d;
    ag_cell_3d_array move_targets;
    ag_uint32_array candidates;
    ag_span_array spans;
    ag_bfs_state bfs;
    float
        nearest_radii[AG_MAX_KINDS + 1]; /* By kind + 1: where ag_nearby_nearest starts, or zero. */
} ag_query_buffers;

AG_INLINE bool ag_is_indexed(const ag_space_binding *binding) {
    return atomic_load_explicit(&binding->is_indexed, memory_order_acquire);
}

AG_INLINE void ag_set_indexed(ag_space_binding *binding, bool is_indexed) {
    atomic_store_explicit(&binding->is_indexed, is_indexed, memory_order_release);
}

/* The positions in `states`, which is a column of the kind or a single state. One initialiser lets
 * the compiler build the result in place. A copy of a temporary would stall on store forwarding. */
AG_INLINE ag_position_view ag_get_positions(const ag_space_binding *binding, const void *states) {
    const ag_columns *columns = &binding->population->columns;
    const size_t *offsets = binding->offsets;
    return (ag_position_view){(char *)states,
                              columns->count,
                              columns->size,
                              {offsets[AG_X], offsets[AG_Y], offsets[AG_Z]},
                              binding->has_depth};
}

/* Iterates over the bindings of the kinds that have one. */
// NOLINTBEGIN(bugprone-macro-parentheses): `binding` is a declarator.
#define AG_FOR_EACH_BINDING(binding, environment)                                                  \
    AG_FOR_EACH(binding##_kind_, (environment)->agents->kinds)                                     \
        for (ag_space_binding *binding = binding##_kind_->space; binding; binding = nullptr)
// NOLINTEND(bugprone-macro-parentheses)
