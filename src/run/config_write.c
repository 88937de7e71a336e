/* Serialises a run specification as a config and as a fingerprint. */
#include "run/config_write.h"

#include "io/config.h"
#include "io/json.h"
#include "io/settings.h"
#include "run/spec.h"

#include <inttypes.h>

json_t *ag_make_parameters_json(const ag_run_spec *spec, const void *settings,
                                const json_t *saved_inputs) {
    json_t *parameters = json_object();
    AG_FOR_EACH(parameter, spec->model->parameters) {
        const char *input = parameter->replaced_by;
        if (input && (ag_run_spec_find_input(spec, input) || json_object_get(saved_inputs, input)))
            continue;
        parameters = ag_json_set_member(parameters, parameter->field.name,
                                        ag_json_of_field(&parameter->field, settings));
    }
    return parameters;
}

json_t *ag_add_config_changes(json_t *array, const ag_settings *changes, size_t first_index,
                              bool has_schedule_file) {
    for (size_t i = first_index; i < changes->count; i++)
        if (changes->items[i].origin != AG_FROM_SCHEDULE || !has_schedule_file)
            array = ag_json_append_item(array, ag_json_of_change(&changes->items[i]));
    return array;
}

json_t *ag_make_config_json(const ag_run_spec *spec, ag_config_values values) {
    ag_config config = {.seed = values.seed,
                        .steps = values.steps,
                        .free = spec->is_free,
                        .inputs = spec->inputs.list,
                        .until = values.until,
                        .input_options = spec->input_options.list};
    json_t *json = ag_json_of_config(&config, spec->model, values.parameters);
    if (!values.has_schedule_file) json_object_del(json_object_get(json, "inputs"), "schedule");
    return ag_json_set_member(json, "changes", values.changes);
}

json_t *ag_run_spec_make_config(const ag_run_spec *spec) {
    const ag_input *schedule = ag_run_spec_find_input(spec, "schedule");
    bool has_schedule_file = schedule && schedule->hashed;
    json_t *parameters = ag_make_parameters_json(spec, spec->details->settings, nullptr);
    /* Only set-up counts the supplied agents. */
    AG_FOR_EACH(parameter, spec->model->parameters)
        if (ag_run_spec_find_replacing_input(spec, parameter))
            json_object_del(parameters, parameter->field.name);
    json_t *changes = ag_add_config_changes(json_array(), &spec->changes, 0, has_schedule_file);
    return ag_make_config_json(spec,
                               (ag_config_values){parameters, changes, spec->seed, spec->steps,
                                                  spec->until, has_schedule_file});
}

/* Takes ownership of `value`, as ag_json_set_member does. */
static json_t *add_entry(json_t *fingerprint, const char *prefix, const char *name, json_t *value) {
    json_auto_t *key = json_sprintf("%s%s", prefix, name);
    return ag_json_set_member(fingerprint, json_string_value(key), value);
}

json_t *ag_run_spec_make_fingerprint(const ag_run_spec *spec) {
    char text[AG_VALUE_TEXT];
    // clang-format off
    json_t *fingerprint = json_pack("{so ss so so}",
        "model", ag_json_of_text(spec->model->name),
        "version", AG_VERSION,
        "hash of the model", ag_json_of_hash(spec->code_hash),
        "steps", spec->steps < 0 ? json_string("unlimited") : json_sprintf("%" PRId64, spec->steps));
    // clang-format on
    AG_FOR_EACH(parameter, spec->model->parameters) {
        json_auto_t *value = ag_json_of_field(&parameter->field, spec->details->settings);
        fingerprint = add_entry(fingerprint, "parameter ", parameter->field.name,
                                json_string(ag_json_scalar(value, text)));
    }
    AG_FOR_EACH(input, spec->inputs)
        fingerprint = add_entry(fingerprint, "hash of ", input->name, ag_json_of_hash(input->hash));
    AG_FOR_EACH(option, spec->input_options)
        fingerprint = add_entry(fingerprint, "", option->name, ag_json_of_text(option->value));
    if (spec->until)
        fingerprint =
            add_entry(fingerprint, "", "until", json_string(ag_time_format(spec->until, text)));
    AG_FOR_EACH(change, spec->changes) {
        snprintf(text, sizeof text, "%td", change - spec->changes.items + 1);
        fingerprint = add_entry(
            fingerprint, "change ", text,
            json_sprintf("%s=%s at step %" PRId64, change->name, change->value, change->step));
    }
    return fingerprint;
}
