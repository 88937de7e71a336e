/* Starts and advances a run according to its specification. */
#include "run/runner.h"

#include "io/settings.h"
#include "loader/imports.h"
#include "run/changes.h"
#include "run/diagnostics.h"
#include "run/resume.h"
#include "run/spec.h"
#include "sim/step/simulation.h"
#include "sync/platform.h"

#include <agency/host.h>
#include <agency/network.h>
#include <agency/parameters.h>
#include <agency/status.h>

static void free_run_data(ag_runner *runner) {
    ag_settings_free(&runner->overrides);
    ag_settings_free(&runner->history);
    ag_settings_free(&runner->saved_changes);
    ag_string_list_free(&runner->warnings);
    json_decref(runner->resumed_note);
    ag_input_summary_free(&runner->edges_summary);
    ag_input_summary_free(&runner->agents_summary);
    ag_identity_destroy(runner->identity);
}

void ag_runner_reset(ag_runner *runner) {
    const ag_run_spec *spec = runner->spec;
    if (ag_facilitator_needs_reset(runner->facilitator)) ag_facilitator_reset(runner->facilitator);
    memcpy(runner->facilitator->config.settings, spec->details->settings, runner->settings_size);
    free_run_data(runner);
    *runner = (ag_runner){
        .spec = spec,
        .facilitator = runner->facilitator,
        .start_settings = runner->start_settings,
        .settings_size = runner->settings_size,
        .expects_hash = spec->details->expected.has_hash && !spec->is_free,
        .seed = spec->seed,
        .has_seed = spec->has_seed,
        .step_limit = spec->steps,
        .time_limit = spec->until,
        .future = &spec->changes,
        .sinks = runner->sinks,
        .created_sinks = runner->created_sinks,
    };
}

/* Copying a growing list in every lockstep phase takes quadratic time, so it is skipped if no code
 * can read the copy. */
static void skip_unread_snapshots(ag_facilitator *simulation, const ag_run_spec *spec) {
    AG_FOR_EACH(population, simulation->agents.kinds)
        if (population->is_readable && population->has_deep_snapshot && !spec->strategies)
            population->has_deep_snapshot = ag_model_may_read_states(spec->model);
}

static ag_status init_runner(ag_runner *runner, ag_error *error) {
    const ag_run_spec *spec = runner->spec;
    AG_FOR_EACH(parameter, spec->model->parameters)
        runner->settings_size =
            AG_MAX(runner->settings_size, parameter->field.offset + parameter->field.size);
    runner->start_settings = calloc(1, runner->settings_size + 1);
    if (!runner->start_settings) return ag_set_out_of_memory(error);
    const ag_run_host *host = &spec->details->host;
    runner->facilitator = host->create ? host->create(host->context, error)
                                       : ag_facilitator_create(spec->model, error);
    if (!runner->facilitator) return AG_FAILED;
    if (ag_facilitator_model(runner->facilitator) != spec->model)
        return ag_error_set(error, AG_BAD_INPUT,
                            "`create` returned a facilitator of another model");
    runner->created_sinks = runner->facilitator->config.sinks;
    if (!host->create) skip_unread_snapshots(runner->facilitator, spec);
    ag_runner_reset(runner);
    ag_runner_set_sinks(runner, (ag_sinks){});
    AG_TRY(ag_facilitator_set_execution(runner->facilitator, spec->execution, error));
    if (host->create || !spec->strategies) return AG_OK;
    return ag_guests_admit(spec->strategies, runner->facilitator, error);
}

ag_runner *ag_runner_create(const ag_run_spec *spec, ag_error *error) {
    ag_runner *runner = calloc(1, sizeof *runner);
    if (!runner) {
        ag_set_out_of_memory(error);
        return nullptr;
    }
    runner->spec = spec;
    if (init_runner(runner, error) == AG_OK) return runner;
    ag_runner_destroy(runner);
    return nullptr;
}

void ag_runner_destroy(ag_runner *runner) {
    if (!runner) return;
    ag_facilitator_destroy(runner->facilitator);
    free_run_data(runner);
    free(runner->start_settings);
    free(runner);
}

const ag_run_spec *ag_runner_get_spec(const ag_runner *runner) { return runner->spec; }
ag_facilitator *ag_runner_get_facilitator(const ag_runner *runner) { return runner->facilitator; }
bool ag_runner_is_started(const ag_runner *runner) { return runner->is_started; }
ag_identity *ag_runner_get_identity(const ag_runner *runner) { return runner->identity; }
int64_t ag_runner_get_seed(const ag_runner *runner) { return runner->seed; }
double ag_runner_get_input_seconds(const ag_runner *runner) {
    return (double)runner->input_time / AG_SECOND;
}
int64_t ag_runner_get_step_limit(const ag_runner *runner) { return runner->step_limit; }
ag_time ag_runner_get_time_limit(const ag_runner *runner) { return runner->time_limit; }

void ag_runner_set_seed(ag_runner *runner, int64_t seed) {
    runner->expects_hash &= seed == runner->seed;
    runner->seed = seed;
    runner->has_seed = true;
}

ag_status ag_runner_set_parameter(ag_runner *runner, const char *name, const char *value,
                                  ag_error *error) {
    const ag_parameter *parameter = ag_parameter_find(runner->spec->model, name, error);
    if (!parameter) return AG_BAD_INPUT;
    ag_setting setting = {0, (char *)parameter->field.name, (char *)value, AG_FROM_HOST};
    AG_TRY(ag_run_spec_require_used(runner->spec, name, error));
    if (runner->is_started) {
        AG_TRY(ag_runner_apply_changes(runner, error));
        AG_TRY(ag_runner_apply_change(runner, setting, error));
    } else {
        AG_TRY(ag_facilitator_set(runner->facilitator, name, value, error));
        AG_TRY(ag_settings_replace(&runner->overrides, setting, error));
    }
    runner->expects_hash = false;
    return AG_OK;
}

static const char *get_input_option(const ag_runner *runner, const char *name) {
    const ag_setting *option = ag_settings_find(&runner->spec->input_options, name);
    return option ? option->value : nullptr;
}

static ag_status supply_edges(ag_runner *runner, const char *path, ag_error *error) {
    ag_edges_options options = {.edge_columns = get_input_option(runner, "edge-columns")};
    ag_error cause;
    ag_edges *edges = ag_edges_read_with(path, options, &runner->edges_summary, &cause);
    if (!edges) return ag_error_set(error, cause.status, "%s", cause.message);
    ag_status status = ag_facilitator_supply_edges(runner->facilitator, edges, error);
    return AG_WITH_CONTEXT(status, error, "--edges");
}

/* A table is untrusted data, and a model may pass a text field to ag_exec_ask. */
static ag_status check_agent_commands(const ag_runner *runner, const ag_population *population,
                                      ag_error *error) {
    const ag_record *record = &population->kind->state;
    for (const ag_field *field = record->fields; field != record->fields + record->count; field++)
        for (size_t i = 0; field->type == AG_TEXT && i < population->columns.count; i++) {
            const char *state = ag_population_get_state(population, i);
            AG_TRY(ag_run_spec_require_trusted(runner->spec, field->name, state + field->offset,
                                               error));
        }
    return AG_OK;
}

static ag_status supply_agents(ag_runner *runner, const char *path, ag_error *error) {
    ag_agents_options options = {.ignore_columns = get_input_option(runner, "ignore-columns")};
    AG_TRY(ag_agents_read_with(runner->facilitator, path, options, &runner->agents_summary, error));
    AG_FOR_EACH(population, runner->facilitator->agents.kinds)
        if (check_agent_commands(runner, population, error) != AG_OK)
            return ag_error_prefix(error, "%s", path);
    return AG_OK;
}

/* Set-up stores the number of supplied agents in each kind's count parameter. */
static ag_status check_counts(const ag_runner *runner, const char *path, ag_error *error) {
    AG_FOR_EACH(setting, runner->spec->parameters) {
        const ag_parameter *parameter =
            ag_parameter_find(runner->spec->model, setting->name, error);
        char buffer[AG_VALUE_TEXT];
        const char *count =
            ag_format_parameter(parameter, ag_facilitator_parameters(runner->facilitator), buffer);
        if (ag_parameter_is_count(runner->spec->model, parameter) &&
            !ag_parameter_values_equal(parameter, setting->value, count))
            return ag_error_set(error, AG_BAD_INPUT,
                                "%s=%.80s would not be used, because --agents-in %s has %s; omit "
                                "one of them",
                                setting->name, setting->value, path, count);
    }
    return AG_OK;
}

ag_status ag_runner_read_inputs(ag_runner *runner, ag_error *error) {
    const ag_input *edges = ag_run_spec_find_input(runner->spec, "edges");
    const ag_input *agents = ag_run_spec_find_input(runner->spec, "agents-in");
    const ag_run_host *host = &runner->spec->details->host;
    if (runner->has_read_inputs) return AG_OK;
    runner->has_read_inputs = true;
    if (host->supply) return host->supply(host->context, runner->facilitator, error);
    if (host->create || (!edges && !agents)) return AG_OK;
    ag_time start_time = ag_get_monotonic_time();
    if (edges) AG_TRY(supply_edges(runner, edges->path, error)); /* Agents may refer to nodes. */
    if (agents) AG_TRY(supply_agents(runner, agents->path, error));
    runner->input_time = ag_get_monotonic_time() - start_time;
    return AG_OK;
}

static ag_status set_up_run(ag_runner *runner, ag_error *error) {
    ag_facilitator *facilitator = runner->facilitator;
    const ag_input *agents = ag_run_spec_find_input(runner->spec, "agents-in");
    AG_TRY(ag_runner_read_inputs(runner, error));
    AG_TRY(ag_runner_create_identity(runner, error));
    ag_status status = ag_facilitator_set_up(facilitator, runner->seed, error);
    if (status != AG_OK && agents) ag_agents_blame(facilitator, agents->path, error);
    AG_TRY(status);
    runner->edges_summary.merged_count = ag_facilitator_network(facilitator).merged_links;
    return agents ? check_counts(runner, agents->path, error) : AG_OK;
}

ag_status ag_runner_start(ag_runner *runner, ag_error *error) {
    if (runner->is_started)
        return ag_error_set(error, AG_BAD_INPUT, "the run has already started; reset it first");
    const ag_input *checkpoint = ag_run_spec_find_input(runner->spec, "resume");
    ag_status status =
        checkpoint ? ag_runner_resume(runner, checkpoint->path, error) : set_up_run(runner, error);
    if (status == AG_OK) status = ag_runner_check_files(runner, error);
    runner->is_started = status == AG_OK;
    AG_TRY(status);
    ag_identity_finish_set_up(runner->identity);
    memcpy(runner->start_settings, ag_facilitator_parameters(runner->facilitator),
           runner->settings_size);
    int64_t interrupted_step = runner->spec->details->expected.interrupted_step;
    if (runner->expects_hash && interrupted_step >= 0) runner->step_limit = interrupted_step;
    ag_error defect;
    if (ag_runner_find_defect(runner, &defect)) ag_runner_warn(runner, "%s", defect.message);
    return AG_OK;
}

typedef struct {
    ag_runner *runner;
    ag_run host_run;
    ag_status status;
    ag_error *error;
} ScheduleWatch;

static bool watch_schedule(void *context, ag_facilitator *facilitator) {
    ScheduleWatch *watch = context;
    const ag_run *run = &watch->host_run;
    if (run->watch && !run->watch(run->context, facilitator)) return false;
    watch->status = ag_runner_apply_changes(watch->runner, watch->error);
    return watch->status == AG_OK;
}

ag_status ag_runner_advance(ag_runner *runner, ag_run run, ag_error *error) {
    AG_TRY(ag_runner_apply_changes(runner, error));
    ScheduleWatch watch = {.runner = runner, .host_run = run, .error = error};
    if (ag_runner_has_pending_changes(runner)) {
        run.watch = watch_schedule;
        run.context = &watch;
    }
    AG_TRY(ag_facilitator_run(runner->facilitator, run, error));
    AG_TRY(watch.status);
    return ag_runner_verify_if_due(runner, error);
}

ag_status ag_runner_run(ag_runner *runner, bool (*watch)(void *context, ag_facilitator *),
                        void *context, ag_error *error) {
    AG_TRY(ag_facilitator_check_ready(runner->facilitator, error));
    if (watch && !watch(context, runner->facilitator)) return ag_runner_verify(runner, error);
    const ag_run_spec *spec = runner->spec;
    ag_run run = {.until = runner->time_limit,
                  .free = spec->is_free,
                  .speed = spec->speed,
                  .watch = watch,
                  .context = context};
    if (runner->step_limit >= 0)
        run.steps = runner->step_limit - ag_facilitator_progress(runner->facilitator).steps;
    bool has_steps_left = runner->step_limit < 0 || run.steps > 0;
    AG_TRY(has_steps_left ? ag_runner_advance(runner, run, error)
                          : ag_runner_apply_changes(runner, error));
    return ag_runner_verify(runner, error);
}
