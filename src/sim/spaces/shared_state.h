/* The state that all spaces share, and the helpers that they are implemented with. */
#pragma once

#include "sim/spaces/binding.h"
#include "spatial/edges.h"
#include "spatial/layer.h"
#include "spatial/occupancy.h"

#include <math.h>

typedef struct {
    bool exists;
    ag_graph graph;
    ag_edges *edges; /* From the host, or null. Only the names remain once the graph is built. */
} ag_network_state;

struct ag_environment {
    /* These three survive a reset. */
    ag_worker_set *workers;
    ag_run_state *run;
    ag_agent_store *agents;

    AG_ARRAY(ag_agent_location) modified_agents; /* Returned by ag_write in the current turn. */
    ag_population *creating_population;          /* The kind whose `create` is running. */
    pthread_mutex_t index_lock;                  /* Held by a lockstep turn that builds an index. */

    bool has_world;
    ag_world world;
    ag_lattice lattice; /* Of the layers. Zero unless the world has cells. */
    ag_volume volume;   /* Of the kinds on the grid. */

    ag_occupancy occupancy;        /* Zero unless the grid is exclusive. */
    ag_uint32_array claimed_cells; /* Where this lockstep phase's moves on that grid ended. */
    bool has_discarded_spawn;

    size_t layer_count;
    ag_layer_data layers[AG_MAX_LAYERS];
    ag_layer layer_definitions[AG_MAX_LAYERS]; /* `world.layers` points here. */

    ag_network_state network;

    /* From the checkpoint that is being restored. */
    ag_network_state saved_network;
    ag_world saved_world; /* Owns its strings. Zero if there is none. */
    bool has_saved_world;
    bool was_supplied; /* The run began with the host's agents. This outlasts the restore. */
};

/* Binds a kind to a space, copying `binding` into zeroed private state. Null if allocation fails.
 */
ag_space_binding *ag_bind_kind(ag_environment *environment, ag_population *population,
                               ag_space_binding binding);

/* Fails the run with `error`, unless a turn has already failed with a more specific cause. */
void ag_environment_fail(ag_environment *environment, const ag_error *error);

/* Fails the run because `validate` rejects the state of agent `id`. Returns false. */
bool ag_fail_invalid_position(const ag_space_binding *binding, const void *state, ag_id id);

/* Whether the slot's agent is alive and, during set-up, has been through `create`. */
bool ag_is_slot_initialized(const ag_space_binding *binding, size_t slot, const ag_agent *querier);

/* Updates the indexes for `modified_agents`, and keeps the last `retained_count` in that list. */
void ag_sync_modified_agents(ag_environment *environment, size_t retained_count);

/* Makes what this turn has written through ag_write visible to its next query or move. The model
 * may write again through its most recent pointers, so those agents stay in the list. */
AG_INLINE void ag_sync_writes(ag_environment *environment) {
    constexpr size_t MAX_LIVE_WRITE_POINTERS = 16;
    if (AG_UNLIKELY(environment->modified_agents.count))
        ag_sync_modified_agents(environment, MAX_LIVE_WRITE_POINTERS);
}

/* The start of every move. False, having failed the run, if an argument is not finite. */
AG_INLINE bool ag_begin_move(ag_agent *self, double x, double y) {
    if (AG_UNLIKELY(!isfinite(x) || !isfinite(y))) {
        ag_fail(self, "the arguments of a move are not finite: (%g, %g)", x, y);
        return false;
    }
    ag_sync_writes(self->worker->environment);
    return true;
}

/* False, having failed the run, unless the world has a depth exactly if `needs_depth`. */
AG_INLINE bool ag_require_depth(ag_agent *self, const char *function, bool needs_depth) {
    if (AG_LIKELY((self->worker->environment->world.depth > 0) == needs_depth)) return true;
    if (needs_depth)
        ag_fail(self, "%s needs a world with a depth", function);
    else
        ag_fail(self, "the world has a depth, so call %s_3d instead of %s", function, function);
    return false;
}

/* Whether no other turn can run concurrently. The facilitator's turn follows all the others. */
AG_INLINE bool ag_has_exclusive_access(const ag_agent *self) {
    return ag_is_immediate(self) || (self->id == AG_FACILITATOR && !ag_is_async(self));
}

ag_query_buffers *ag_create_query_buffers(ag_agent *self);
void ag_destroy_query_buffers(ag_query_buffers *buffers);

/* Null, having failed the run, if allocation fails. */
AG_INLINE ag_query_buffers *ag_get_query_buffers(ag_agent *self) {
    return self->worker->queries ?: ag_create_query_buffers(self);
}
