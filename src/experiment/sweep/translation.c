/* Translates a sweep's model, config and callbacks to a run specification. */
#include "experiment/sweep/translation.h"

#include "base/memory.h"
#include "io/settings.h"
#include "run/spec.h"

#include <agency/status.h>

static ag_facilitator *create_facilitator(void *context, ag_error *error) {
    ag_sweep_translation *translation = context;
    ag_facilitator *facilitator = translation->probe;
    translation->probe = nullptr;
    if (facilitator) return facilitator;
    ag_error cause = {};
    facilitator = translation->sweep.create(translation->sweep.context, &cause);
    if (facilitator) return facilitator;
    if (cause.status == AG_OK) ag_error_set(&cause, AG_FAILED, "`create` returned NULL");
    ag_error_set(error, cause.status, "%s", cause.message);
    return nullptr;
}

static ag_status supply_inputs(void *context, ag_facilitator *facilitator, ag_error *error) {
    const ag_sweep *sweep = &((ag_sweep_translation *)context)->sweep;
    return sweep->supply(sweep->context, facilitator, error);
}

/* Appends each parameter of `facilitator` that differs from its default. */
static ag_status collect_parameters(const ag_facilitator *facilitator, ag_list *settings,
                                    ag_error *error) {
    AG_FOR_EACH(parameter, ag_facilitator_model(facilitator)->parameters) {
        char buffer[AG_VALUE_TEXT];
        const char *value =
            ag_format_parameter(parameter, ag_facilitator_parameters(facilitator), buffer);
        if (!ag_parameter_values_equal(parameter, value, parameter->initial ?: ""))
            AG_TRY(ag_settings_add(settings, 0, parameter->field.name, value, error));
    }
    return AG_OK;
}

/* `create` replaces ag_config_apply, so its parameters replace the config's. */
static ag_status import_config(ag_sweep_translation *translation, ag_error *error) {
    ag_config config = *translation->sweep.config;
    [[gnu::cleanup(ag_settings_free)]] ag_settings parameters = {};
    if (translation->sweep.create) {
        translation->probe = create_facilitator(translation, error);
        if (!translation->probe) return error->status;
        AG_TRY(collect_parameters(translation->probe, &parameters.list, error));
        config.parameters = parameters.list;
    }
    return ag_run_spec_import_config(translation->spec, &config, error);
}

ag_status ag_sweep_translate(const ag_sweep *sweep, ag_sweep_translation *translation,
                             ag_error *error) {
    *translation = (ag_sweep_translation){.sweep = *sweep};
    const ag_execution *execution = &sweep->execution;
    if (sweep->spec && (sweep->model || sweep->model_hash || sweep->config || sweep->create ||
                        sweep->supply || execution->engine || execution->threads || execution->isa))
        return ag_error_set(error, AG_BAD_INPUT,
                            "a sweep with `spec` cannot also have `model`, `model_hash`, `config`, "
                            "`execution`, `create` or `supply`");
    if (sweep->spec) return AG_OK;
    if (!sweep->model || !sweep->config)
        return ag_error_set(error, AG_BAD_INPUT,
                            "a sweep needs a path, a model and a config, or a path and `spec`");
    ag_run_host host = {.context = translation,
                        .create = sweep->create ? create_facilitator : nullptr,
                        .supply = sweep->supply ? supply_inputs : nullptr};
    ag_run_spec *spec = ag_run_spec_create(host, error);
    if (!spec) return error->status;
    translation->sweep.spec = translation->spec = spec;
    spec->execution = *execution;
    AG_TRY(import_config(translation, error));
    AG_TRY(ag_run_spec_set_model(spec, sweep->model, sweep->model_hash, error));
    return ag_run_spec_resolve(spec, error);
}

void ag_sweep_translation_free(ag_sweep_translation *translation) {
    ag_facilitator_destroy(translation->probe);
    ag_run_spec_destroy(translation->spec);
}
