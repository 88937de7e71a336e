/* Copies a config into a run specification. */
#include "base/memory.h"
#include "io/config.h"
#include "io/json.h"
#include "io/settings.h"
#include "run/spec.h"

/* A value that the host added itself may name a command. One that was read from a file may not. */
static ag_status copy_settings(ag_run_spec *spec, ag_settings *target, ag_list source,
                               ag_error *error) {
    ag_settings settings = ag_view_settings(source);
    AG_FOR_EACH(setting, settings) {
        if (setting->origin != AG_FROM_CONFIG)
            AG_TRY(ag_run_spec_trust_value(spec, setting->value, error));
        ag_setting copy = {setting->step, setting->name, setting->value, AG_FROM_CONFIG};
        AG_TRY(ag_settings_append(target, copy, error));
    }
    return AG_OK;
}

ag_status ag_run_spec_import_config(ag_run_spec *spec, const ag_config *config, ag_error *error) {
    struct ag_run_spec_details *details = spec->details;
    if (!details->config_path) details->config_path = strdup("the config");
    if (!details->config_path) return ag_set_out_of_memory(error);
    details->is_report = config->recorded.is_report;
    details->file_hashes = json_incref(config->recorded.file_hashes);
    spec->has_seed = config->seed >= 0;
    spec->seed = AG_MAX(config->seed, 0);
    spec->has_steps = config->steps >= 0;
    spec->steps = AG_MAX(config->steps, -1);
    spec->until = config->until;
    spec->is_free = config->free;
    ag_input_span inputs = ag_view_inputs(config->inputs);
    AG_FOR_EACH(input, inputs) AG_TRY(ag_inputs_put(&spec->inputs.list, *input, error));
    AG_TRY(copy_settings(spec, &spec->parameters, config->parameters, error));
    AG_TRY(copy_settings(spec, &spec->changes, config->changes, error));
    return copy_settings(spec, &spec->input_options, config->input_options, error);
}

/* Rejects an input that no runner reads, and gives the others the spelling of their options. */
static ag_status normalise_input_names(ag_config *config, ag_error *error) {
    [[gnu::cleanup(ag_inputs_free)]] ag_list original = config->inputs;
    config->inputs = (ag_list){};
    ag_input_span inputs = ag_view_inputs(original);
    AG_FOR_EACH(input, inputs) {
        int index = ag_name_find(AG_NAMES(ag_input_types, AG_INPUT_TYPE_COUNT), input->name,
                                 "input", error);
        if (index < 0) return ag_error_prefix(error, "%s", input->name);
        if (ag_input_types[index].file_name)
            return ag_error_set(error, AG_BAD_INPUT,
                                "%s: it is not a file; make it a top-level key", input->name);
        ag_input renamed = *input;
        renamed.name = (char *)ag_input_types[index].name;
        AG_TRY(ag_inputs_put(&config->inputs, renamed, error));
    }
    return AG_OK;
}

static void expect_recorded_run(ag_run_spec *spec, const ag_config *config) {
    const ag_recorded_run *recorded = &config->recorded;
    spec->details->expected = (ag_expected_result){recorded->has_hash, recorded->hash,
                                                   recorded->is_interrupted ? config->steps : -1};
    if (!recorded->has_step_limit || config->free) return;
    spec->details->min_steps = config->steps;
    spec->steps = recorded->step_limit;
    spec->has_steps = spec->steps >= 0;
}

ag_status ag_run_spec_read_config(ag_run_spec *spec, const char *path, ag_error *error) {
    struct ag_run_spec_details *details = spec->details;
    if (spec->model || details->config_path)
        return ag_error_set(error, AG_BAD_INPUT, "a config is read once, before the model is set");
    details->config_path = strdup(path);
    if (!details->config_path) return ag_set_out_of_memory(error);
    [[gnu::cleanup(ag_config_free)]] ag_config config = AG_CONFIG_EMPTY;
    AG_TRY(ag_config_read(&config, path, error));
    AG_TRY_AT(normalise_input_names(&config, error), error, "%s: inputs", path);
    AG_TRY(ag_run_spec_import_config(spec, &config, error));
    expect_recorded_run(spec, &config);
    details->config_model = config.model;
    config.model = nullptr;
    return AG_OK;
}
