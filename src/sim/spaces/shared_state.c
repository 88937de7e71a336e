/* Helpers for the implementations of the spaces. */
#include "sim/spaces/shared_state.h"

#include <inttypes.h>
#include <stdlib.h>

ag_space_binding *ag_bind_kind(ag_environment *environment, ag_population *population,
                               ag_space_binding binding) {
    binding.environment = environment;
    binding.population = population;
    binding.space = population->kind->space;
    binding.tracks_turns = binding.is_exclusive;
    binding.uninitialized_count = environment->agents->is_supplied ? 0 : population->columns.count;
    population->space = calloc(1, binding.ops->size);
    if (population->space) *population->space = binding;
    return population->space;
}

void ag_environment_fail(ag_environment *environment, const ag_error *error) {
    ag_run_state *run = environment->run;
    if (ag_get_main_worker(environment->workers)->failure.status) return;
    if (run->is_set_up)
        ag_run_fail(run, error->status, "step %" PRId64 ": %s", run->counters.step_count,
                    error->message);
    else
        ag_run_fail(run, error->status == AG_FAILED ? AG_BAD_INPUT : error->status, "%s",
                    error->message);
}

bool ag_fail_invalid_position(const ag_space_binding *binding, const void *state, ag_id id) {
    ag_error error;
    binding->ops->validate(binding, state, &error);
    ag_error_prefix(&error, "%s %" PRId64, binding->population->kind->name, id);
    error.status = AG_FAILED;
    ag_environment_fail(binding->environment, &error);
    return false;
}

bool ag_is_slot_initialized(const ag_space_binding *binding, size_t slot, const ag_agent *querier) {
    const ag_population *population = binding->population;
    if (population->columns.ids[slot] < 0) return false;
    if (slot >= binding->uninitialized_count) return true;
    const ag_population *creating = binding->environment->creating_population;
    return creating && (population == creating ? slot < querier->slot : population < creating);
}

/* Agents may have swapped cells, so all release theirs before any is updated. */
void ag_sync_modified_agents(ag_environment *environment, size_t retained_count) {
    auto modified = &environment->modified_agents;
    AG_FOR_EACH(agent, *modified) {
        ag_space_binding *binding = agent->population->space;
        if (binding->is_exclusive) binding->ops->release_cell(binding, agent->slot);
    }
    AG_FOR_EACH(agent, *modified) {
        ag_space_binding *binding = agent->population->space;
        if (binding->tracks_turns && agent->population->columns.ids[agent->slot] >= 0)
            binding->ops->update_agent(binding, agent->slot);
    }
    if (modified->count <= retained_count) return;
    memmove(modified->items, modified->items + modified->count - retained_count,
            retained_count * sizeof *modified->items);
    modified->count = (uint32_t)retained_count;
}

ag_query_buffers *ag_create_query_buffers(ag_agent *self) {
    constexpr size_t PADDED_SIZE = 512; /* Against false sharing. */
    static_assert(sizeof(ag_query_buffers) <= PADDED_SIZE);
    ag_query_buffers *buffers = aligned_alloc(PADDED_SIZE, PADDED_SIZE);
    if (buffers)
        *buffers = (ag_query_buffers){};
    else
        ag_fail_out_of_memory(self);
    return self->worker->queries = buffers;
}

void ag_destroy_query_buffers(ag_query_buffers *buffers) {
    if (!buffers) return;
    ag_array_free(&buffers->neighbours);
    ag_array_free(&buffers->cells);
    ag_array_free(&buffers->cells_3d);
    ag_array_free(&buffers->move_targets);
    ag_array_free(&buffers->candidates);
    ag_array_free(&buffers->spans);
    ag_bfs_state_free(&buffers->bfs);
    free(buffers);
}
