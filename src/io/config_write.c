/* Serialises a config as JSON. */
#include "base/memory.h"
#include "io/config.h"
#include "io/json.h"

#include <string.h>

/* Returns a string if a double cannot represent the time exactly. */
static json_t *convert_time(ag_time time) {
    char buffer[AG_VALUE_TEXT];
    const char *text = ag_time_format(time, buffer);
    return strlen(text) > 15 ? json_string(text) : json_loads(text, JSON_DECODE_ANY, nullptr);
}

json_t *ag_json_of_change(const ag_setting *change) {
    /* A value is written as a number only if that preserves its text. */
    char buffer[AG_VALUE_TEXT];
    json_t *value = json_loads(change->value, JSON_DECODE_ANY, nullptr);
    if (!json_is_number(value) || strcmp(ag_json_scalar(value, buffer), change->value) != 0) {
        json_decref(value);
        value = ag_json_of_text(change->value);
    }
    return json_pack("{sI so so}", "step", (json_int_t)change->step, "name",
                     ag_json_of_text(change->name), "value", value);
}

static json_t *convert_input(const ag_input *input) {
    return json_pack("{so so*}", "path", ag_json_of_text(input->path), "hash",
                     input->hashed ? ag_json_of_hash(input->hash) : nullptr);
}

json_t *ag_json_of_config(const ag_config *config, const ag_model *model, json_t *parameters) {
    ag_input_span inputs = ag_view_inputs(config->inputs);
    ag_settings changes = ag_view_settings(config->changes);
    ag_settings options = ag_view_settings(config->input_options);
    json_t *input_object = json_object(), *change_array = json_array();
    AG_FOR_EACH(input, inputs)
        input_object = ag_json_set_member(input_object, input->name, convert_input(input));
    AG_FOR_EACH(change, changes)
        change_array = ag_json_append_item(change_array, ag_json_of_change(change));
    // clang-format off
    json_t *json = json_pack("{so so so so so so so* so*}",
        "model", ag_json_of_text(model->name),
        "parameters", parameters,
        "seed", config->seed < 0 ? json_null() : json_integer(config->seed),
        "steps", config->steps < 0 ? json_null() : json_integer(config->steps),
        "inputs", input_object,
        "changes", change_array,
        "until", config->until ? convert_time(config->until) : nullptr,
        "free", config->free ? json_true() : nullptr);
    // clang-format on
    AG_FOR_EACH(option, options)
        json = ag_json_set_member(json, option->name, ag_json_of_text(option->value));
    return json;
}
