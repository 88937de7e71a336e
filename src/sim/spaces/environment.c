/* The environment's life cycle, and its work at the boundaries of a phase. */
#include "sim/spaces/environment.h"

#include "sim/agents/update_plan.h"
#include "sim/spaces/continuous.h"
#include "sim/spaces/grid.h"
#include "sim/spaces/layers.h"
#include "sim/spaces/network.h"
#include "sim/spaces/world_serialize.h"

#include <stdlib.h>

static void init_environment(ag_environment *environment, ag_worker_set *workers) {
    *environment = (ag_environment){workers, workers->run, workers->agents,
                                    .index_lock = PTHREAD_MUTEX_INITIALIZER};
}

ag_environment *ag_environment_create(ag_worker_set *workers) {
    ag_environment *environment = malloc(sizeof *environment);
    if (environment) init_environment(environment, workers);
    AG_FOR_EACH(population, workers->agents->kinds)
        population->is_sequential = population->kind->space == AG_CONTINUOUS;
    return environment;
}

void ag_environment_reset(ag_environment *environment) {
    if (!environment) return;
    AG_FOR_EACH(worker, environment->workers->contexts) {
        ag_destroy_query_buffers((*worker)->queries);
        (*worker)->queries = nullptr;
    }
    AG_FOR_EACH_BINDING(binding, environment) {
        binding->population->space = nullptr;
        binding->ops->destroy(binding);
        free(binding);
    }
    for (size_t i = 0; i < environment->layer_count; i++) free(environment->layers[i].cells);
    ag_occupancy_free(&environment->occupancy);
    ag_array_free(&environment->modified_agents);
    ag_array_free(&environment->claimed_cells);
    ag_network_state_free(&environment->network);
    ag_network_state_free(&environment->saved_network);
    ag_free_saved_world(environment);
    init_environment(environment, environment->workers);
}

void ag_environment_destroy(ag_environment *environment) { free(environment); }

/* Fails the run if the kind has a `.space` that was not created. */
static void require_binding(ag_environment *environment, const ag_population *population) {
    const ag_kind *kind = population->kind;
    if (population->space || !kind->space) return;
    ag_error error;
    ag_error_set(&error, AG_FAILED,
                 "kind '%s' has a .space, so the facilitator's `create` must call %s", kind->name,
                 kind->space == AG_NETWORK ? "ag_network_create" : "ag_world_create");
    ag_environment_fail(environment, &error);
}

void ag_environment_begin_creation(ag_environment *environment, ag_population *population) {
    require_binding(environment, population);
    environment->creating_population = population;
}

/* An index that has tracked turns depends on their order, so it is discarded. */
static void stop_tracking(ag_space_binding *binding) {
    if (binding->tracks_turns) ag_set_indexed(binding, false);
    binding->tracks_turns = binding->is_exclusive;
}

void ag_environment_end_setup(ag_environment *environment) {
    AG_FOR_EACH(population, environment->agents->kinds) require_binding(environment, population);
    environment->modified_agents.count = 0;
    AG_FOR_EACH_BINDING(binding, environment) {
        binding->uninitialized_count = 0;
        stop_tracking(binding);
        ag_space_invalidate(binding->population);
    }
    ag_environment_end_phase(environment);
}

void ag_environment_begin_phase(ag_environment *environment, ag_order order) {
    if (environment->run->failure.status) return;
    AG_FOR_EACH_BINDING(binding, environment) {
        binding->has_updates =
            ag_has_update(binding->population, ag_run_get_phase(environment->run));
        if (order != AG_LOCKSTEP) {
            ag_set_indexed(binding, false);
            continue;
        }
        binding->tracks_turns = false;
        if (ag_is_indexed(binding) || !binding->ops->builds_in_parallel) continue;
        if (!binding->ops->build_index(binding, nullptr))
            ag_run_fail_out_of_memory(environment->run);
        ag_set_indexed(binding, true);
    }
}

static bool has_moved(const ag_space_binding *binding, size_t slot) {
    const ag_columns *columns = &binding->population->columns;
    size_t size = binding->coordinate_type == AG_DOUBLE ? sizeof(double) : sizeof(int32_t);
    AG_FOR_EACH_AXIS(axis) {
        size_t offset = slot * columns->size + binding->offsets[axis];
        if (memcmp(columns->states + offset, columns->previous + offset, size) != 0) return true;
    }
    return false;
}

/* After a sparse phase: checks only the agents that had a turn. Returns false if the whole kind
 * must be refreshed. */
static bool refresh_active_agents(ag_space_binding *binding, bool has_snapshot) {
    const ag_population *population = binding->population;
    bool keeps_cell_order = ag_space_keeps_cell_order(population);
    AG_FOR_EACH(slot, population->active_slots) {
        if (has_snapshot && !has_moved(binding, *slot)) continue;
        void *state = ag_population_get_state(population, *slot);
        ag_id id = population->columns.ids[*slot];
        /* An invalid position is an error only if the agent outlives the phase. */
        if (keeps_cell_order || binding->ops->validate(binding, state, nullptr)) return false;
        binding->ops->apply_boundary(binding, state, id);
        ag_set_indexed(binding, false);
    }
    return true;
}

void ag_environment_end_moves(ag_environment *environment) {
    const ag_phase *phase = ag_run_get_phase(environment->run);
    environment->modified_agents.count = 0;
    if (phase->order == AG_LOCKSTEP) {
        if (environment->layer_count) ag_apply_layer_writes(environment);
        if (environment->network.exists) ag_apply_link_changes(environment);
        if (environment->occupancy.tags) ag_resolve_move_claims(environment);
    }
    AG_FOR_EACH_BINDING(binding, environment) {
        stop_tracking(binding);
        bool had_turns = binding->has_updates || environment->workers->router->inbox_bucket_count;
        if (binding->is_exclusive || !had_turns) continue;
        if (!binding->population->is_sparse ||
            !refresh_active_agents(binding, phase->order == AG_LOCKSTEP))
            binding->positions_dirty = true;
    }
}

void ag_environment_resolve_spawns(ag_environment *environment, ag_merged_commands spawns) {
    if (spawns.count && environment->occupancy.tags && environment->run->is_set_up)
        ag_resolve_spawn_claims(environment, spawns);
}

void ag_environment_end_phase(ag_environment *environment) {
    environment->claimed_cells.count = 0;
    AG_FOR_EACH_BINDING(binding, environment)
        if (binding->positions_dirty) ag_normalize_population(binding->population);
}

void ag_normalize_population(ag_population *population) {
    bool is_compacted = ag_population_compact(population);
    ag_space_binding *binding = population->space;
    if (!binding) return;
    binding->slots_dirty |= is_compacted;
    if (!binding->positions_dirty && !binding->slots_dirty) return;
    population->is_sparse = false; /* `active_slots` may no longer apply. */
    ag_set_indexed(binding, false);
    if (!population->run->failure.status) binding->ops->refresh(binding);
    binding->positions_dirty = binding->slots_dirty = false;
}

bool ag_space_keeps_cell_order(const ag_population *population) {
    return population->kind->space == AG_CONTINUOUS && ag_has_lockstep_phase(population);
}

bool ag_space_is_position_field(const ag_population *population, size_t offset) {
    const ag_space_binding *binding = population->space;
    if (!binding) return false;
    AG_FOR_EACH_AXIS(axis)
        if (offset == binding->offsets[axis]) return true;
    return offset == binding->mark_offset;
}

ag_status ag_space_validate_state(ag_population *population, const void *state, ag_error *error) {
    const ag_space_binding *target = population->space;
    if (!target) return AG_OK;
    AG_FOR_EACH_BINDING(binding, target->environment)
        if (binding->is_exclusive && population->run->is_set_up)
            ag_normalize_population(binding->population);
    return target->ops->validate(target, state, error);
}

void ag_space_end_turn_slow(ag_space_binding *binding, size_t slot) {
    if (binding->is_exclusive) binding->ops->release_cell(binding, slot);
    ag_sync_modified_agents(binding->environment, 0);
    binding->ops->update_agent(binding, slot);
}

void ag_space_mark_modified(ag_population *population, size_t slot) {
    ag_space_binding *binding = population->space;
    if (!binding) return;
    binding->positions_dirty = true;
    /* An agent that awaits its `create` does not yet occupy a cell. */
    if (binding->is_exclusive && slot < binding->uninitialized_count &&
        !ag_get_occupied_cell(ag_as_grid(binding), slot))
        return;
    if (!ag_array_append(&binding->environment->modified_agents,
                         (ag_agent_location){population, slot}))
        ag_run_fail_out_of_memory(population->run);
}
