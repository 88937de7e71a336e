/* Creating, configuring and destroying a simulation. */
#include "base/ascii.h"
#include "fiber/stack_pool.h"
#include "sim/model/parameters.h"
#include "sim/step/simulation.h"

#include <agency/host.h>
#include <stdlib.h>

const char *const ag_engine_names[AG_ENGINE_COUNT] = {"default", "sequential", "threads", "tasks",
                                                      "fibers"};

static ag_status create_modules(ag_facilitator *simulation, const ag_model *model,
                                ag_error *error) {
    ag_run_state *run = &simulation->run;
    ag_worker_set *workers = &simulation->workers;
    AG_TRY(ag_sim_config_init(&simulation->config, model, error));
    *workers = (ag_worker_set){.simulation = simulation,
                               .config = &simulation->config,
                               .run = run,
                               .agents = &simulation->agents,
                               .router = &simulation->router};
    size_t phase_count = model->phases.count ?: 1;
    run->tallies = calloc(simulation->config.tally_count + 1, sizeof *run->tallies);
    simulation->phase_statistics = calloc(phase_count, sizeof *simulation->phase_statistics);
    simulation->metric_costs = calloc(model->metrics.count + 1, sizeof *simulation->metric_costs);
    if (!run->tallies || !simulation->phase_statistics || !simulation->metric_costs ||
        !ag_array_reserve(&run->phases, phase_count) ||
        !ag_store_init(&simulation->agents, model, run))
        return ag_set_out_of_memory(error);
    run->phases.count = (uint32_t)phase_count;
    memset(run->phases.items, 0, phase_count * sizeof *run->phases.items);
    simulation->environment = workers->environment = ag_environment_create(workers);
    if (!simulation->environment) return ag_set_out_of_memory(error);
    if (simulation->config.has_scripts) {
        workers->script_stacks = ag_stack_pool_create(error);
        if (!workers->script_stacks) return AG_NO_MEMORY;
    }
    return ag_facilitator_set_execution(simulation, (ag_execution){}, error);
}

ag_facilitator *ag_facilitator_create(const ag_model *model, ag_error *error) {
    ag_facilitator *simulation = calloc(1, sizeof *simulation);
    if (simulation && create_modules(simulation, model, error) == AG_OK) return simulation;
    if (!simulation) ag_set_out_of_memory(error);
    ag_facilitator_destroy(simulation);
    return nullptr;
}

void ag_facilitator_destroy(ag_facilitator *facilitator) {
    if (!facilitator) return;
    ag_worker_set *workers = &facilitator->workers;
    if (facilitator->background_run) {
        ag_facilitator_stop(facilitator);
        ag_facilitator_join(facilitator, nullptr);
    }
    if (workers->engine) ag_facilitator_reset(facilitator); /* The engine is created last. */
    ag_engine_destroy(workers->engine);
    if (workers->script_stacks) ag_stack_pool_destroy(workers->script_stacks);
    if (facilitator->environment) ag_environment_destroy(facilitator->environment);
    ag_worker_set_truncate(workers, 0);
    ag_store_free(&facilitator->agents);
    ag_sim_config_free(&facilitator->config);
    ag_array_free(&facilitator->run.phases);
    free(facilitator->run.tallies);
    free(facilitator->phase_statistics);
    free(facilitator->metric_costs);
    free(facilitator);
}

static ag_isa find_best_isa(void) {
    ag_isa isa = AG_ISA_COUNT - 1;
    while (!ag_isa_is_supported(isa)) isa--;
    return isa;
}

ag_status ag_facilitator_set_execution(ag_facilitator *facilitator, ag_execution execution,
                                       ag_error *error) {
    ag_worker_set *workers = &facilitator->workers;
    if (execution.isa >= AG_ISA_COUNT)
        return ag_error_set(error, AG_BAD_INPUT, "invalid execution.isa %d", execution.isa);
    if (!ag_isa_is_supported(execution.isa))
        return ag_error_set(error, AG_BAD_INPUT,
                            "this processor does not support %s; the best that it supports is %s",
                            ag_isa_names[execution.isa], ag_isa_names[find_best_isa()]);
    if (workers->async_run)
        return ag_error_set(error, AG_BAD_INPUT, "the engine cannot change during a free run");
    if (execution.isa == AG_ISA_AUTO) execution.isa = find_best_isa();
    ag_error cause;
    ag_engine *engine = ag_engine_create(&execution.engine, &execution.threads, &cause);
    if (!engine) return ag_error_set(error, cause.status, "%s", cause.message);
    if (!ag_worker_set_reserve(workers, (size_t)ag_engine_get_worker_count(engine))) {
        ag_engine_destroy(engine);
        return ag_set_out_of_memory(error);
    }
    /* Each phase visits every context, so unused ones would slow short steps. After set-up they may
     * hold messages, and are kept. */
    if (!facilitator->run.is_set_up)
        ag_worker_set_truncate(workers, (size_t)ag_engine_get_worker_count(engine));
    ag_engine_destroy(workers->engine);
    workers->engine = engine;
    workers->has_thread_per_key = ag_engine_has_key_threads(engine);
    facilitator->config.execution = execution;
    return AG_OK;
}

ag_execution ag_facilitator_execution(const ag_facilitator *facilitator) {
    return facilitator->config.execution;
}

void ag_facilitator_set_sinks(ag_facilitator *facilitator, ag_sinks sinks) {
    if (facilitator->config.trace_context) sinks.trace = facilitator->config.sinks.trace;
    facilitator->config.sinks = sinks;
}

void ag_facilitator_set_trace(ag_facilitator *facilitator, ag_trace_sink *trace, void *context) {
    facilitator->config.sinks.trace = trace;
    facilitator->config.trace_context = context;
}

void ag_facilitator_check_kills(ag_facilitator *facilitator, bool is_enabled) {
    facilitator->config.checks_kills = is_enabled;
}

const ag_model *ag_facilitator_model(const ag_facilitator *facilitator) {
    return facilitator->config.model;
}

const ag_behaviour *ag_behaviour_at(const ag_facilitator *facilitator, int behaviour) {
    return ag_sim_config_get_behaviour(&facilitator->config, behaviour);
}

ag_status ag_behaviour_register(ag_facilitator *facilitator, const ag_behaviour *behaviour,
                                ag_error *error) {
    if (facilitator->run.is_set_up)
        return ag_error_set(error, AG_BAD_INPUT, "behaviours must be registered before set-up");
    return ag_sim_config_add_behaviour(&facilitator->config, behaviour, error);
}

const void *ag_facilitator_parameters(const ag_facilitator *facilitator) {
    return facilitator->config.settings;
}

ag_status ag_facilitator_set(ag_facilitator *facilitator, const char *name, const char *value,
                             ag_error *error) {
    const ag_parameter *parameter = ag_parameter_find(facilitator->config.model, name, error);
    if (!parameter) return AG_BAD_INPUT;
    if (facilitator->run.is_set_up && !parameter->live)
        return ag_error_set(error, AG_BAD_INPUT, "%s cannot change once the run has started",
                            parameter->field.name);
    ag_status status = ag_assign_parameter(parameter, value, facilitator->config.settings, error);
    return AG_WITH_CONTEXT(status, error, "%s", parameter->field.name);
}

double ag_parameter_get_number(const ag_facilitator *facilitator, const char *name) {
    const ag_parameter *parameter = ag_parameter_find(facilitator->config.model, name, nullptr);
    const char *settings = facilitator->config.settings;
    return parameter ? ag_value_number(&parameter->field, settings + parameter->field.offset) : NAN;
}

ag_status ag_parameters_copy(ag_facilitator *target, const ag_facilitator *source,
                             ag_error *error) {
    AG_FOR_EACH(parameter, source->config.model->parameters) {
        const ag_field *field = &parameter->field;
        const char *value = (const char *)source->config.settings + field->offset;
        char buffer[AG_VALUE_TEXT];
        if (memcmp(value, (char *)target->config.settings + field->offset, field->size) != 0)
            AG_TRY(ag_facilitator_set(target, field->name, ag_value_format(field, value, buffer),
                                      error));
    }
    return AG_OK;
}
