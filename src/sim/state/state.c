/* Writing, hashing and restoring a simulation. */
#include "sim/state/state.h"

#include "sim/step/setup.h"
#include "sim/turn/dispatch.h"
#include "sim/turn/serialize.h"

ag_status ag_check_serializable(const ag_facilitator *simulation, ag_error *error) {
    if (simulation->config.has_scripts)
        return ag_error_set(error, AG_BAD_INPUT,
                            "%s has blocking scripts, whose stacks cannot be saved",
                            simulation->config.model->name);
    if (simulation->workers.async_run)
        return ag_error_set(error, AG_BAD_INPUT, "a free run cannot be saved");
    AG_FOR_EACH(population, simulation->agents.all)
        for (size_t slot = 0; population->has_components && slot < population->columns.count;
             slot++) {
            const ag_components *components = population->columns.components[slot];
            if (components && components->release_resource)
                return ag_error_set(error, AG_BAD_INPUT,
                                    "an outside player or resource cannot be saved");
        }
    return AG_OK;
}

void ag_write_simulation(ag_writer *writer, ag_facilitator *simulation) {
    const ag_sim_config *config = &simulation->config;
    const ag_run_state *run = &simulation->run;
    ag_agent_store *agents = &simulation->agents;
    if (!writer->is_hash) ag_write_run_counters(writer, &run->counters);
    ag_write_environment_definition(writer, simulation->environment);
    if (!writer->is_hash)
        AG_FOR_EACH(phase, run->phases) ag_write_int64(writer, phase->order);
    ag_write_records(writer, &ag_of_int64, run->tallies, config->tally_count);
    ag_write_records(writer, &config->model->facilitator.state, agents->facilitator->columns.states,
                     1);
    AG_FOR_EACH(population, agents->kinds) {
        ag_normalize_population(population);
        ag_write_population(writer, population);
    }
    AG_FOR_EACH(population, agents->all) ag_write_components(writer, config, population);
    ag_write_router(writer, config->model, &simulation->router);
    ag_write_event_queue(writer, config->model, &simulation->events);
    ag_write_layers(writer, simulation->environment);
}

uint64_t ag_facilitator_hash(ag_facilitator *facilitator) {
    ag_hasher hasher = {};
    ag_writer writer = {ag_hasher_update, &hasher, .is_hash = true};
    if (facilitator->run.is_set_up) ag_write_simulation(&writer, facilitator);
    if (writer.error.status) ag_run_fail_with(&facilitator->run, &writer.error);
    return ag_hasher_get_digest(&hasher);
}

/* A `create` that read supplied agents may require some, even of a kind that has no `.count`. */
static void allocate_placeholder_agents(ag_facilitator *simulation) {
    ag_run_state *run = &simulation->run;
    AG_FOR_EACH(population, simulation->agents.kinds) {
        ag_allocate_initial_agents(simulation, population);
        if (simulation->environment->was_supplied && !population->kind->count &&
            ag_population_append(population, ++run->counters.last_id, nullptr, nullptr))
            ag_run_fail_out_of_memory(run);
    }
}

/* The manual promises that the facilitator's `create` runs again, since it may load data that is
 * not simulation state. What it defines is checked against the checkpoint, and what it adds is
 * discarded. */
static void repeat_world_creation(ag_facilitator *simulation, int64_t seed) {
    ag_sinks sinks = simulation->config.sinks;
    simulation->config.sinks = (ag_sinks){};
    if (simulation->config.model->facilitator.create) allocate_placeholder_agents(simulation);
    simulation->run.is_restoring = true;
    ag_create_world(simulation, seed);
    simulation->run.is_restoring = false;
    simulation->config.sinks = sinks;
    if (simulation->run.failure.status) return;
    ag_router_clear(&simulation->router);
    ag_event_queue_clear(&simulation->events);
    AG_FOR_EACH(population, simulation->agents.all) {
        for (size_t slot = 0; population->space && slot < population->columns.count; slot++)
            if (population->columns.ids[slot] >= 0) ag_space_remove_agent(population, slot);
        ag_discard_population(ag_get_main_worker(&simulation->workers), population);
    }
}

static void check_phase_orders(ag_reader *reader, const ag_run_state *run) {
    static const char *const names[] = {"AG_LOCKSTEP", "AG_IN_TURN", "AG_SHUFFLED"};
    for (size_t i = 0; i < run->phases.count; i++) {
        uint64_t order = (uint64_t)ag_read_int64(reader);
        if (!ag_reader_check(reader, order <= AG_SHUFFLED, "invalid order of phase %zu", i)) return;
        if (order != run->phases.items[i].order)
            ag_error_set(&reader->error, AG_BAD_INPUT,
                         "phase %zu was saved with the order %s, but the model now has %s", i,
                         names[order], names[run->phases.items[i].order]);
    }
}

static void read_modules(ag_reader *reader, ag_facilitator *simulation) {
    const ag_sim_config *config = &simulation->config;
    ag_agent_store *agents = &simulation->agents;
    ag_finish_environment_definition(reader, simulation->environment);
    check_phase_orders(reader, &simulation->run);
    ag_read_records(reader, &ag_of_int64, simulation->run.tallies, config->tally_count);
    if (!ag_reader_check_allocation(
            reader, !ag_population_append(agents->facilitator, AG_FACILITATOR, nullptr, nullptr)))
        return;
    ag_read_records(reader, &config->model->facilitator.state, agents->facilitator->columns.states,
                    1);
    AG_FOR_EACH(population, agents->kinds) {
        /* Sorting by id would be wasted on a kind that its space keeps in cell order. */
        ag_read_population(reader, agents, population, ag_space_keeps_cell_order(population));
        ag_space_invalidate(population);
    }
    AG_FOR_EACH(population, agents->all)
        if (!reader->error.status)
            ag_read_components(reader, ag_get_main_worker(&simulation->workers), population);
    ag_read_router(reader, config->model, &simulation->router);
    ag_read_event_queue(reader, config->model, &simulation->events);
    if (!reader->error.status) ag_read_layers(reader, simulation->environment);
}

ag_status ag_read_simulation(ag_reader *reader, ag_facilitator *simulation) {
    ag_run_state *run = &simulation->run;
    ag_run_counters counters;
    ag_facilitator_reset(simulation);
    ag_read_run_counters(reader, &counters);
    ag_read_environment_definition(reader, simulation->environment);
    if (!reader->error.status) repeat_world_creation(simulation, counters.initial_seed);
    if (!reader->error.status && !run->failure.status) {
        run->counters = counters;
        ag_run_derive_step_key(run);
        read_modules(reader, simulation);
    }
    if (reader->error.status) ag_run_fail_with(run, &reader->error);
    return ag_finish_setup(simulation, &reader->error);
}
