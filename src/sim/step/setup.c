/* Step 0: the world, and the starting agents of the model or the host. And resetting to before it.
 */
#include "sim/step/setup.h"

#include "sim/model/parameters.h"
#include "sim/step/apply.h"
#include "sim/turn/dispatch.h"

#include <inttypes.h>
#include <stdio.h>

void ag_facilitator_reset(ag_facilitator *facilitator) {
    ag_worker_set *workers = &facilitator->workers;
    ag_run_state *run = &facilitator->run;
    ag_engine_release_all_keys(workers->engine);
    ag_environment_reset(facilitator->environment);
    AG_FOR_EACH(population, facilitator->agents.all)
        ag_discard_population(ag_get_main_worker(workers), population);
    AG_FOR_EACH(index, facilitator->agents.groupings) ag_group_index_clear(index);
    ag_worker_set_clear(workers);
    ag_router_clear(&facilitator->router);
    ag_event_queue_clear(&facilitator->events);
    ag_array_free(&facilitator->scratch_indexes);
    ag_array_free(&facilitator->scratch_ids);
    facilitator->agents.is_supplied = run->is_set_up = false;
    run->mode = AG_IMMEDIATE_MODE;
    run->counters = (ag_run_counters){};
    run->phase_index = 0;
    run->failure.status = AG_OK;
}

ag_status ag_facilitator_supply(ag_facilitator *facilitator, int kind, ag_id id, const void *state,
                                ag_error *error) {
    if (facilitator->run.is_set_up)
        return ag_error_set(error, AG_BAD_INPUT, "starting agents must be supplied before set-up");
    if ((size_t)kind >= facilitator->agents.kinds.count)
        return ag_error_set(error, AG_BAD_INPUT, "there is no kind %d", kind);
    if (id < 1 || id > AG_MAX_ID)
        return ag_error_set(error, AG_BAD_INPUT, "id %" PRId64 " is outside 1 to %" PRId64, id,
                            AG_MAX_ID);
    ag_population *population = &facilitator->agents.kinds.items[kind];
    AG_TRY(ag_population_append(population, id, population->owns_memory ? nullptr : state, error));
    void *copy = ag_population_get_state(population, population->columns.count - 1);
    if (population->owns_memory && state &&
        !ag_record_copy(&population->kind->state, copy, state)) {
        population->columns.count--;
        return ag_set_out_of_memory(error);
    }
    facilitator->agents.is_supplied = true;
    facilitator->run.counters.last_id = AG_MAX(facilitator->run.counters.last_id, id);
    return AG_OK;
}

void ag_facilitator_supply_none(ag_facilitator *facilitator) {
    facilitator->agents.is_supplied = true;
}

/* Sorts the host's agents, and sets the kind's count parameter to their number. */
static void accept_supplied_agents(ag_facilitator *simulation, ag_population *population) {
    ag_run_state *run = &simulation->run;
    if (!ag_population_sort(population)) ag_run_fail_out_of_memory(run);
    if (run->failure.status) return;
    ag_id duplicate_id = ag_store_find_duplicate_id(&simulation->agents, population);
    if (duplicate_id != AG_NOBODY)
        ag_run_fail(run, AG_BAD_INPUT, "two agents have id %" PRId64, duplicate_id);
    const char *name = population->kind->count;
    char count[AG_VALUE_TEXT];
    (void)snprintf(count, sizeof count, "%zu", population->columns.count);
    ag_error error;
    if (name && ag_assign_parameter(ag_parameter_find(simulation->config.model, name, nullptr),
                                    count, simulation->config.settings, &error))
        ag_run_fail(run, error.status, "the number of starting agents: %s: %s", name,
                    error.message);
}

/* All starting agents exist before the first is created, so that `create` can count and pick them.
 */
void ag_allocate_initial_agents(ag_facilitator *simulation, ag_population *population) {
    ag_run_state *run = &simulation->run;
    ag_columns *columns = &population->columns;
    const char *name = population->kind->count;
    if (!name || run->failure.status) return;
    const ag_field *field = &ag_parameter_find(simulation->config.model, name, nullptr)->field;
    double count = ag_value_number(field, (char *)simulation->config.settings + field->offset);
    ag_error error;
    if (count < 0 || count > AG_MAX_AGENTS) {
        ag_run_fail(run, AG_BAD_INPUT, "%s must be from 0 to %d", name, AG_MAX_AGENTS);
    } else if (ag_population_reserve(population, (size_t)count, &error)) {
        ag_run_fail_with(run, &error);
    } else if (count > 0) {
        columns->count = (size_t)count;
        memset(columns->states, 0, columns->count * columns->size);
        ag_id first_id = run->counters.last_id + 1;
        for (size_t slot = 0; slot < (size_t)count; slot++)
            columns->ids[slot] = first_id + (ag_id)slot;
        run->counters.last_id += (ag_id)columns->count;
    }
}

static void send_start_signals(ag_facilitator *simulation, const ag_population *population) {
    ag_port *port = &ag_get_main_worker(&simulation->workers)->port;
    if (!ag_kind_needs_start(population->kind)) return;
    for (size_t slot = 0; slot < population->columns.count; slot++)
        if (!ag_port_send_signal(port, population->columns.ids[slot], AG_START_SIGNAL))
            ag_run_fail_out_of_memory(&simulation->run);
}

static void create_agents(ag_facilitator *simulation, ag_population *population, size_t count) {
    ag_environment_begin_creation(simulation->environment, population);
    if (!population->kind->create || simulation->run.failure.status) return;
    ag_range range = {
        .agent = ag_make_turn_context(ag_get_main_worker(&simulation->workers), population),
        .columns = &population->columns,
        .end = count,
        .key = ag_run_get_stream_key(&simulation->run, AG_STREAM_CREATION)};
    range.agent.needs_flush = ag_space_tracks_turns(population);
    ag_range_run(&range, population->kind->create);
}

static void admit_agents(ag_facilitator *simulation, ag_population *population) {
    ag_worker *worker = ag_get_main_worker(&simulation->workers);
    ag_agent self = ag_make_turn_context(worker, population);
    for (size_t slot = 0; slot < population->columns.count && !worker->failure.status; slot++) {
        ag_select_agent(&self, slot, ag_run_get_stream_key(&simulation->run, AG_STREAM_CREATION));
        population->kind->admit(&self);
        if (worker->failure.status)
            ag_error_prefix(&worker->failure, "%s %" PRId64, population->kind->name, self.id);
    }
}

void ag_create_world(ag_facilitator *simulation, int64_t seed) {
    const ag_sim_config *config = &simulation->config;
    const ag_model *model = config->model;
    ag_run_state *run = &simulation->run;
    run->counters.seed = run->counters.initial_seed = seed;
    ag_run_derive_step_key(run);
    memset(run->tallies, 0, config->tally_count * sizeof *run->tallies);
    for (size_t i = 0; i < run->phases.count; i++)
        run->phases.items[i] = model->phases.count ? model->phases.items[i] : (ag_phase){};
    if (ag_population_append(simulation->agents.facilitator, AG_FACILITATOR, nullptr, nullptr))
        ag_run_fail_out_of_memory(run);
    if (run->failure.status) return;

    send_start_signals(simulation, simulation->agents.facilitator);
    ag_agent self = ag_begin_facilitator_turn(simulation, AG_STREAM_CREATION);
    if (model->facilitator.create) model->facilitator.create(&self);
    /* The host's agents also replace those that the facilitator spawns. */
    if (simulation->agents.is_supplied)
        ag_discard_spawn_commands(config, &self.worker->commands.spawns);
    ag_end_facilitator_turn(simulation, &self);
    ag_apply_commands(simulation);
    AG_FOR_EACH(parameter, model->parameters)
        memcpy((char *)config->initial_settings + parameter->field.offset,
               (char *)config->settings + parameter->field.offset, parameter->field.size);
}

ag_status ag_finish_setup(ag_facilitator *simulation, ag_error *error) {
    ag_apply_commands(simulation);
    if (!simulation->run.failure.status) ag_environment_end_setup(simulation->environment);
    simulation->run.is_set_up = true;
    ag_status status = ag_run_get_status(&simulation->run, error);
    if (status) ag_facilitator_reset(simulation);
    return status;
}

ag_status ag_facilitator_set_up(ag_facilitator *facilitator, int64_t seed, ag_error *error) {
    ag_agent_store *agents = &facilitator->agents;
    if (facilitator->run.is_set_up)
        return ag_error_set(error, AG_BAD_INPUT, "the run is already set up; reset it first");
    if (seed < 0) return ag_error_set(error, AG_BAD_INPUT, "a seed must be from 0 to 2^63 - 1");
    size_t initial_counts[AG_MAX_KINDS] = {}; /* Agents spawned during set-up get no `create`. */
    AG_FOR_EACH(population, agents->kinds) {
        (agents->is_supplied ? accept_supplied_agents : ag_allocate_initial_agents)(facilitator,
                                                                                    population);
        initial_counts[population->index] = population->columns.count;
        send_start_signals(facilitator, population);
    }
    ag_create_world(facilitator, seed);
    AG_FOR_EACH(population, agents->kinds) {
        size_t count = initial_counts[population->index];
        if (facilitator->run.failure.status) break;
        if (!agents->is_supplied && count) create_agents(facilitator, population, count);
        if (agents->is_supplied && population->kind->admit) admit_agents(facilitator, population);
    }
    AG_TRY(ag_finish_setup(facilitator, error));
    if (agents->is_supplied || !facilitator->config.model->conduct) return AG_OK;
    ag_status status = facilitator->config.model->conduct(facilitator, error);
    if (status) ag_facilitator_reset(facilitator);
    return status;
}
