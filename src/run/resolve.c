/* Resolving a run specification: validating it as a whole, and filling in its defaults. */
#include "base/memory.h"
#include "io/config.h"
#include "io/json.h"
#include "io/settings.h"
#include "run/schedule.h"
#include "run/spec.h"
#include "sim/model/parameters.h"

#include <agency/parameters.h>
#include <agency/tournament.h>
#include <inttypes.h>
#include <sys/random.h>

/* The lineup parameter's explicit value, or else its default. A config never selects code. */
static const char *get_trusted_lineup(const ag_run_spec *spec, const ag_parameter *lineup) {
    const ag_setting *setting = ag_settings_find(&spec->parameters, lineup->field.name);
    return setting && setting->origin == AG_FROM_HOST ? setting->value : lineup->initial ?: "";
}

static ag_status resolve_strategies(ag_run_spec *spec, ag_error *error) {
    const ag_tournament *tournament = spec->model->tournament;
    if (!tournament || !tournament->lineup) return AG_OK;
    const ag_parameter *lineup = ag_parameter_find(spec->model, tournament->lineup, error);
    if (!lineup) return AG_BAD_INPUT;
    if (spec->details->leading_strategy) {
        AG_AUTO_FREE char *list = nullptr;
        if (asprintf(&list, "%s,%s", spec->details->leading_strategy,
                     get_trusted_lineup(spec, lineup)) < 0)
            return ag_set_out_of_memory(error);
        AG_TRY(ag_run_spec_set_parameter(spec, lineup->field.name, list, error));
    }
    if (spec->strategies) return AG_OK;
    return ag_run_spec_load_strategies(spec, get_trusted_lineup(spec, lineup), error);
}

static ag_status resolve_inputs(ag_run_spec *spec, ag_error *error) {
    for (const ag_input_type *type = ag_input_types; type < ag_input_types + AG_INPUT_TYPE_COUNT;
         type++)
        if (type->file_name && ag_settings_find(&spec->input_options, type->name) &&
            !ag_run_spec_find_input(spec, type->file_name))
            return ag_error_set(error, AG_BAD_INPUT, "--%s needs --%s", type->name,
                                type->file_name);
    return ag_inputs_hash(spec->inputs.list, error);
}

/* Rejects a setting that an input would override in silence. A report lists every parameter, and an
 * explicit input takes precedence over a config, so those settings are dropped instead. */
static ag_status resolve_parameter(ag_run_spec *spec, const ag_parameter *parameter,
                                   ag_error *error) {
    ag_setting *setting = ag_settings_find(&spec->parameters, parameter->field.name);
    if (!setting) return AG_OK;
    AG_TRY_AT(ag_run_spec_require_trusted(spec, setting->name, setting->value, error), error, "%s",
              spec->details->config_path);
    const ag_input *input = ag_run_spec_find_replacing_input(spec, parameter);
    if (!input) return AG_OK;
    const char *initial = parameter->initial ?: "";
    if (setting->origin == AG_FROM_CONFIG &&
        (input->origin == AG_FROM_HOST || spec->details->is_report ||
         ag_parameter_values_equal(parameter, setting->value, initial))) {
        ag_settings_remove(&spec->parameters, setting);
        return ag_assign_parameter(parameter, initial, spec->details->settings, error);
    }
    /* The runner compares a count with the number of agents in the file. */
    if (ag_parameter_is_count(spec->model, parameter)) return AG_OK;
    return ag_run_spec_require_used(spec, setting->name, error);
}

static ag_status resolve_changes(ag_run_spec *spec, ag_error *error) {
    AG_FOR_EACH(change, spec->changes) {
        const ag_parameter *parameter;
        AG_TRY_AT(ag_run_spec_check_change(spec, change->name, change->value, &parameter, error),
                  error, "%s: the change at step %" PRId64, spec->details->config_path,
                  change->step);
        memcpy(change->name, parameter->field.name, strlen(change->name)); /* The letter case. */
    }
    const ag_input *schedule = ag_run_spec_find_input(spec, "schedule");
    if (schedule) AG_TRY(ag_read_schedule(spec, schedule->path, error));
    return ag_settings_sort(&spec->changes, error);
}

static ag_status resolve_limits(ag_run_spec *spec, ag_error *error) {
    if (spec->is_free && spec->changes.count)
        return ag_error_set(error, AG_BAD_INPUT,
                            "scheduled changes cannot be combined with --free: a free run has no "
                            "steps");
    if (!spec->has_steps && !spec->is_free && !spec->until && spec->model->steps > 0)
        spec->steps = AG_MAX(spec->model->steps, spec->details->min_steps);
    return AG_OK;
}

static ag_status resolve_seed(ag_run_spec *spec, ag_error *error) {
    if (spec->has_seed) return AG_OK;
    uint64_t bits;
    if (getentropy(&bits, sizeof bits) != 0)
        return ag_error_set(error, AG_FAILED, "getentropy failed; pass --seed");
    spec->seed = (int64_t)(bits >> 11); /* Exact in any JSON reader or spreadsheet. */
    return AG_OK;
}

ag_status ag_run_spec_resolve(ag_run_spec *spec, ag_error *error) {
    if (!spec->model) return ag_error_set(error, AG_BAD_INPUT, "the specification has no model");
    AG_TRY(resolve_strategies(spec, error));
    AG_TRY(resolve_inputs(spec, error));
    AG_FOR_EACH(parameter, spec->model->parameters)
        AG_TRY(resolve_parameter(spec, parameter, error));
    AG_TRY(resolve_changes(spec, error));
    AG_TRY(resolve_limits(spec, error));
    return resolve_seed(spec, error);
}
