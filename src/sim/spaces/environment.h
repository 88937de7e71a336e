/* The environment: the world, its layers and the network, and each kind's binding to a space.
 *
 * These are the calls that the rest of the simulation makes. Failures are recorded in the run. */
#pragma once

#include "sim/spaces/shared_state.h"

/* `workers` has its module pointers, but no contexts yet. Null if allocation fails. */
ag_environment *ag_environment_create(ag_worker_set *workers);

/* Frees the world, the network, the bindings and the workers' query buffers. */
void ag_environment_reset(ag_environment *environment);

/* It must have been reset since it was last used. */
void ag_environment_destroy(ag_environment *environment);

/* Whether a world or a network has been created since the last reset. */
AG_INLINE bool ag_environment_is_active(const ag_environment *environment) {
    return environment->has_world | environment->network.exists;
}

/* The kind's slots are zeroed, and its `create` is about to run on each, in turn. */
void ag_environment_begin_creation(ag_environment *environment, ag_population *population);

/* The starting agents exist, whether created, supplied or restored. */
void ag_environment_end_setup(ag_environment *environment);

/* The next four are called in this order in each phase, and only if the environment is active. */

/* The populations are normalised, and a lockstep snapshot has not yet been taken. */
void ag_environment_begin_phase(ag_environment *environment, ag_order order);

/* All turns have ended. In lockstep the snapshot is still valid, and the deferred layer writes,
 * link changes and moves on an exclusive grid are applied now. */
void ag_environment_end_moves(ag_environment *environment);

/* Of the spawns that claim one exclusive cell, complements the argument of all but one. */
void ag_environment_resolve_spawns(ag_environment *environment, ag_merged_commands spawns);

/* Spawns and deaths have been applied. */
void ag_environment_end_phase(ag_environment *environment);

/* These accept any population. */

/* Removes dead agents' slots, applies the boundary conditions, and restores the kind's canonical
 * storage order. It takes constant time if nothing has changed. */
void ag_normalize_population(ag_population *population);

/* The kind's positions or slots have changed outside a turn. */
AG_INLINE void ag_space_invalidate(ag_population *population) {
    if (population->space)
        population->space->positions_dirty = population->space->slots_dirty = true;
}

/* Whether the canonical order is by cell and then id. Otherwise it is by id. */
bool ag_space_keeps_cell_order(const ag_population *population);

/* Whether each sequential turn must be followed by ag_space_end_turn. */
AG_INLINE bool ag_space_tracks_turns(const ag_population *population) {
    return population->space && population->space->tracks_turns;
}

/* Whether an index depends on the state's field at `offset`. */
bool ag_space_is_position_field(const ag_population *population, size_t offset);

/* Rejects a state that the host wants to add. */
ag_status ag_space_validate_state(ag_population *population, const void *state, ag_error *error);

/* Prefetches what these agents' queries are likely to read. */
AG_INLINE void ag_space_prefetch(const ag_population *population, ag_slot_range range, int depth) {
    const ag_space_binding *binding = population->space;
    if (binding && binding->ops->prefetch) binding->ops->prefetch(binding, range, depth);
}

/* These require `population->space`. */

/* Applies the boundary conditions to the next agent's state. False if its position is invalid. */
AG_INLINE bool ag_space_validate_spawn(ag_population *population, void *state) {
    ag_space_binding *binding = population->space;
    return binding->ops->apply_boundary(binding, state, population->run->counters.last_id + 1);
}

AG_INLINE void ag_space_add_agent(ag_population *population, size_t slot) {
    ag_space_binding *binding = population->space;
    if (binding->tracks_turns) binding->ops->update_agent(binding, slot);
    if (!binding->is_exclusive) binding->slots_dirty = true;
}

AG_INLINE void ag_space_remove_agent(ag_population *population, size_t slot) {
    ag_space_binding *binding = population->space;
    if (binding->tracks_turns) binding->ops->remove_agent(binding, slot);
}

void ag_space_end_turn_slow(ag_space_binding *binding, size_t slot);

AG_INLINE void ag_space_end_turn(ag_population *population, size_t slot) {
    ag_space_binding *binding = population->space;
    if (AG_UNLIKELY(binding->environment->modified_agents.count))
        ag_space_end_turn_slow(binding, slot);
    else
        binding->ops->update_agent(binding, slot);
}

/* Another agent's sequential turn is about to write this agent's state. */
void ag_space_mark_modified(ag_population *population, size_t slot);

/* Serialisation. The definition is read before the facilitator's `create` runs again, and finished
 * after it, which rejects a world or network that differs. The layers follow the agents. */
void ag_write_environment_definition(ag_writer *writer, const ag_environment *environment);
void ag_read_environment_definition(ag_reader *reader, ag_environment *environment);
void ag_finish_environment_definition(ag_reader *reader, ag_environment *environment);
void ag_write_layers(ag_writer *writer, const ag_environment *environment);
void ag_read_layers(ag_reader *reader, ag_environment *environment);
