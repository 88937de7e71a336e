/* Building a run specification: its model, its explicit settings, and their validation. */
#include "run/spec.h"

#include "base/ascii.h"
#include "base/memory.h"
#include "io/config.h"
#include "io/settings.h"
#include "sim/model/parameters.h"

#include <agency/parameters.h>
#include <agency/random.h>
#include <agency/status.h>
#include <agency/tournament.h>

const ag_input_type ag_input_types[] = {
    {"agents-in"}, {"ignore-columns", "agents-in"},
    {"edges"},     {"edge-columns", "edges"},
    {"schedule"},  {"resume"},
};

ag_run_spec *ag_run_spec_create(ag_run_host host, ag_error *error) {
    ag_run_spec *spec = malloc(sizeof *spec);
    struct ag_run_spec_details *details = malloc(sizeof *details);
    if (!spec || !details) {
        free(spec);
        free(details);
        ag_set_out_of_memory(error);
        return nullptr;
    }
    *details = (struct ag_run_spec_details){.host = host, .expected.interrupted_step = -1};
    *spec = (ag_run_spec){.steps = -1, .details = details};
    return spec;
}

void ag_run_spec_destroy(ag_run_spec *spec) {
    if (!spec) return;
    ag_guests_destroy(spec->strategies);
    ag_settings_free(&spec->parameters);
    ag_settings_free(&spec->changes);
    ag_settings_free(&spec->input_options);
    ag_inputs_free(&spec->inputs.list);
    ag_string_list_free(&spec->details->trusted_values);
    json_decref(spec->details->file_hashes);
    free(spec->details->config_path);
    free(spec->details->config_model);
    free(spec->details->leading_strategy);
    free(spec->details->settings);
    free(spec->details);
    free(spec);
}

/* Validates a setting, and stores it under the model's spelling of its name. */
static ag_status put_parameter(ag_run_spec *spec, ag_setting setting, ag_error *error) {
    const ag_parameter *parameter = ag_parameter_find(spec->model, setting.name, error);
    if (!parameter) return AG_BAD_INPUT;
    setting.name = (char *)parameter->field.name;
    ag_status status =
        ag_assign_parameter(parameter, setting.value, spec->details->settings, error);
    AG_TRY(AG_WITH_CONTEXT(status, error, "%s", setting.name));
    return ag_settings_replace(&spec->parameters, setting, error);
}

static ag_status bind_config_parameters(ag_run_spec *spec, ag_error *error) {
    [[gnu::cleanup(ag_settings_free)]] ag_settings unbound = spec->parameters;
    spec->parameters = (ag_settings){};
    AG_FOR_EACH(setting, unbound) AG_TRY(put_parameter(spec, *setting, error));
    return AG_OK;
}

ag_status ag_run_spec_set_model(ag_run_spec *spec, const ag_model *model, uint64_t code_hash,
                                ag_error *error) {
    struct ag_run_spec_details *details = spec->details;
    if (spec->model) return ag_error_set(error, AG_BAD_INPUT, "the model is already set");
    AG_TRY(ag_model_check(model, error));
    if (details->config_model && !ag_ascii_strings_match(details->config_model, model->name))
        return ag_error_set(error, AG_BAD_INPUT, "%s is a config for %s, not for %s",
                            details->config_path, details->config_model, model->name);
    AG_TRY(ag_create_settings(model, &details->settings, error));
    spec->model = model;
    spec->code_hash = code_hash;
    ag_status status = bind_config_parameters(spec, error);
    return AG_WITH_CONTEXT(status, error, "%s", details->config_path);
}

static ag_status record_plugin(ag_run_spec *spec, const char *path, ag_plugin plugin,
                               ag_error *error) {
    if (plugin.origin == AG_PLUGIN_BUILTIN) return AG_OK;
    const ag_run_host *host = &spec->details->host;
    spec->code_hash = ag_mix(spec->code_hash) ^ plugin.hash;
    return host->on_load ? host->on_load(host->context, path, plugin, error) : AG_OK;
}

ag_status ag_run_spec_load_model(ag_run_spec *spec, const char *name, ag_error *error) {
    struct ag_run_spec_details *details = spec->details;
    const ag_loader *loader = &details->host.loader;
    /* A config is untrusted data: it may select a built-in model, but never code to load. */
    if (!name && (!details->config_model || strpbrk(details->config_model, "./")))
        return ag_error_set(error, AG_BAD_INPUT,
                            "the config names no bundled model; pass a MODEL argument");
    const ag_model *strategy_model = nullptr;
    if (name) AG_TRY(ag_loader_find_strategy_model(loader, name, &strategy_model, error));
    if (strategy_model) {
        details->leading_strategy = strdup(name);
        if (!details->leading_strategy) return ag_set_out_of_memory(error);
        name = strategy_model->name;
    }
    ag_plugin plugin;
    AG_TRY(ag_loader_load_model(loader, name ?: details->config_model, &plugin, error));
    AG_TRY(ag_run_spec_set_model(spec, plugin.symbol, plugin.hash, error));
    return record_plugin(spec, name, plugin, error);
}

ag_status ag_run_spec_trust_value(ag_run_spec *spec, const char *value, ag_error *error) {
    bool is_added = ag_string_list_append(&spec->details->trusted_values, value);
    return is_added ? AG_OK : ag_set_out_of_memory(error);
}

ag_status ag_run_spec_set_parameter(ag_run_spec *spec, const char *name, const char *value,
                                    ag_error *error) {
    const ag_parameter *parameter = ag_parameter_find(spec->model, name, error);
    if (!parameter) return AG_BAD_INPUT;
    char buffer[AG_VALUE_TEXT];
    const char *previous = ag_format_parameter(parameter, spec->details->settings, buffer);
    bool is_unchanged = ag_parameter_values_equal(parameter, previous, value);
    AG_TRY(put_parameter(spec, (ag_setting){0, (char *)name, (char *)value, AG_FROM_HOST}, error));
    spec->details->expected.has_hash &= is_unchanged;
    return ag_run_spec_trust_value(spec, value, error);
}

const ag_setting *ag_run_spec_find_parameter(const ag_run_spec *spec, const char *name) {
    const ag_parameter *parameter = ag_parameter_find(spec->model, name, nullptr);
    return parameter ? ag_settings_find(&spec->parameters, parameter->field.name) : nullptr;
}

const ag_input *ag_run_spec_find_input(const ag_run_spec *spec, const char *name) {
    return ag_inputs_find(spec->inputs.list, name);
}

ag_status ag_run_spec_put_input(ag_run_spec *spec, const char *name, const char *value,
                                ag_setting_origin origin, ag_error *error) {
    int index = ag_name_find(AG_NAMES(ag_input_types, AG_INPUT_TYPE_COUNT), name, "input", error);
    if (index < 0) return AG_BAD_INPUT;
    const ag_input_type *type = &ag_input_types[index];
    if (!type->file_name)
        return ag_inputs_put(&spec->inputs.list,
                             (ag_input){(char *)type->name, (char *)value, .origin = origin},
                             error);
    ag_setting option = {0, (char *)type->name, (char *)value, origin};
    return ag_settings_replace(&spec->input_options, option, error);
}

ag_status ag_run_spec_set_input(ag_run_spec *spec, const char *name, const char *value,
                                ag_error *error) {
    AG_TRY(ag_run_spec_put_input(spec, name, value, AG_FROM_HOST, error));
    spec->details->expected.has_hash = false;
    return AG_OK;
}

ag_status ag_run_spec_set_seed(ag_run_spec *spec, int64_t seed, ag_error *error) {
    if (seed < 0) return ag_error_set(error, AG_BAD_INPUT, "a seed must be from 0 to 2^63 - 1");
    spec->details->expected.has_hash &= !spec->has_seed || seed == spec->seed;
    spec->seed = seed;
    spec->has_seed = true;
    return AG_OK;
}

ag_status ag_run_spec_set_limits(ag_run_spec *spec, int64_t steps, ag_time until, bool is_free,
                                 ag_error *error) {
    if (steps < -1 || until < 0)
        return ag_error_set(error, AG_BAD_INPUT, "a step limit or time limit cannot be negative");
    if ((is_free || spec->is_free) && steps >= 0)
        return ag_error_set(error, AG_BAD_INPUT,
                            "--steps cannot be combined with --free: a free run has no steps");
    spec->is_free |= is_free;
    if (steps < 0 && !until && !is_free) return AG_OK;
    ag_expected_result *expected = &spec->details->expected;
    expected->has_hash &=
        steps == spec->steps && (!until || until == spec->until) && expected->interrupted_step < 0;
    spec->steps = steps;
    spec->has_steps = steps >= 0;
    spec->until = until ?: spec->until;
    return AG_OK;
}

static const void *load_strategy(void *context, const char *path, const char *symbol,
                                 ag_error *error) {
    ag_run_spec *spec = context;
    ag_plugin plugin;
    if (ag_loader_load_plugin(&spec->details->host.loader, path, symbol, "strategy for this model",
                              &plugin, error) != AG_OK)
        return nullptr;
    return record_plugin(spec, path, plugin, error) == AG_OK ? plugin.symbol : nullptr;
}

static const char *forward_request(void *context, const char *name, const char *request) {
    const ag_run_host *host = &((ag_run_spec *)context)->details->host;
    return host->answer(host->context, name, request);
}

ag_status ag_run_spec_load_strategies(ag_run_spec *spec, const char *list, ag_error *error) {
    if (spec->strategies)
        return ag_error_set(error, AG_BAD_INPUT, "the strategies are already loaded");
    AG_TRY(ag_run_spec_trust_value(spec, list, error));
    ag_error cause;
    ag_facilitator *facilitator = ag_facilitator_create(spec->model, &cause);
    ag_strategy_loader loader = {load_strategy, spec,
                                 spec->details->host.answer ? forward_request : nullptr};
    if (facilitator) spec->strategies = ag_guests_create(facilitator, list, loader, &cause);
    ag_facilitator_destroy(facilitator);
    return spec->strategies ? AG_OK : ag_error_set(error, cause.status, "%s", cause.message);
}

bool ag_parameter_is_count(const ag_model *model, const ag_parameter *parameter) {
    AG_FOR_EACH(kind, model->kinds)
        if (kind->count && ag_ascii_strings_match(kind->count, parameter->field.name)) return true;
    return false;
}

const ag_input *ag_run_spec_find_replacing_input(const ag_run_spec *spec,
                                                 const ag_parameter *parameter) {
    const char *name = parameter->replaced_by;
    if (ag_parameter_is_count(spec->model, parameter)) name = "agents-in";
    return name ? ag_run_spec_find_input(spec, name) : nullptr;
}

ag_status ag_run_spec_require_used(const ag_run_spec *spec, const char *name, ag_error *error) {
    const ag_parameter *parameter = ag_parameter_find(spec->model, name, error);
    if (!parameter) return AG_BAD_INPUT;
    const ag_input *input = ag_run_spec_find_replacing_input(spec, parameter);
    if (!input) return AG_OK;
    return ag_error_set(error, AG_BAD_INPUT,
                        "%s would not be used, because --%s replaces it; omit one of them",
                        parameter->field.name, input->name);
}

ag_status ag_run_spec_require_trusted(const ag_run_spec *spec, const char *name, const char *value,
                                      ag_error *error) {
    if (!strcasestr(value, "exec:")) return AG_OK;
    const ag_parameter *parameter = ag_parameter_find(spec->model, name, nullptr);
    if (parameter && parameter->initial && strcmp(parameter->initial, value) == 0) return AG_OK;
    AG_FOR_EACH(trusted, spec->details->trusted_values)
        if (strcmp(*trusted, value) == 0) return AG_OK;
    return ag_error_set(error, AG_BAD_INPUT,
                        "%s: '%.200s' is code to run, so it must be named on the command line",
                        name, value);
}

ag_status ag_run_spec_require_rereadable(const ag_run_spec *spec, ag_error *error) {
    AG_FOR_EACH(input, spec->inputs)
        if (!input->hashed)
            return ag_error_set(error, AG_BAD_INPUT,
                                "--%s: every run reads %s, so it must be a regular file",
                                input->name, input->path);
    return AG_OK;
}

ag_status ag_run_spec_check_change(const ag_run_spec *spec, const char *name, const char *value,
                                   const ag_parameter **parameter, ag_error *error) {
    AG_TRY(ag_check_change(spec->model, name, value, parameter, error));
    name = (*parameter)->field.name;
    AG_TRY(ag_run_spec_require_used(spec, name, error));
    return ag_run_spec_require_trusted(spec, name, value, error);
}
