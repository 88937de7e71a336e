/* Converts values, parameters and models to Jansson values. */
#include "base/array.h"
#include "io/file.h"
#include "io/json.h"

#include <inttypes.h>
#include <math.h>

/* The output of write(stream, ...) as an allocated string, or null. */
#define FORMAT(write, ...)                                                                         \
    ({                                                                                             \
        char *text_ = nullptr;                                                                     \
        size_t size_;                                                                              \
        FILE *stream_ = open_memstream(&text_, &size_);                                            \
        if (stream_) write(stream_, __VA_ARGS__);                                                  \
        ag_memory_stream_close(stream_, &text_);                                                   \
    })

char *ag_json_format(const json_t *json) { return FORMAT(ag_json_write, json); }

char *ag_json_format_field(const ag_field *field, const void *record_value) {
    return FORMAT(ag_json_write_field, field, record_value);
}

/* Values are parsed from the writer's output, so that the two representations always agree. */
static json_t *parse_and_free(char *text) {
    json_t *json = text ? json_loads(text, JSON_DECODE_ANY, nullptr) : nullptr;
    free(text);
    return json;
}

json_t *ag_json_of_record(const ag_record *record, const void *value) {
    return parse_and_free(FORMAT(ag_json_write_record, record, value));
}

json_t *ag_json_of_field(const ag_field *field, const void *record_value) {
    return parse_and_free(ag_json_format_field(field, record_value));
}

json_t *ag_json_of_text(const char *text) {
    return parse_and_free(FORMAT(ag_json_write_text, text ? text : ""));
}

json_t *ag_json_of_number(double number) {
    return isfinite(number) ? json_real(number) : json_null();
}

json_t *ag_json_of_hash(uint64_t hash) { return json_sprintf("%016" PRIx64, hash); }

json_t *ag_json_set_member(json_t *object, const char *key, json_t *value) {
    if (json_object_set_new(object, key, value) == 0) return object;
    json_decref(object);
    return nullptr;
}

json_t *ag_json_append_item(json_t *array, json_t *item) {
    if (json_array_append_new(array, item) == 0) return array;
    json_decref(array);
    return nullptr;
}

json_t *ag_json_of_parameters(const ag_facilitator *facilitator) {
    const ag_model *model = ag_facilitator_model(facilitator);
    const void *values = ag_facilitator_parameters(facilitator);
    json_t *json = json_object();
    AG_FOR_EACH(parameter, model->parameters) {
        const ag_field *field = &parameter->field;
        json = ag_json_set_member(json, field->name, ag_json_of_field(field, values));
    }
    return json;
}

json_t *ag_json_of_metrics(const ag_model *model, const double *values) {
    json_t *json = json_object();
    for (size_t i = 0; i < model->metrics.count; i++)
        json = ag_json_set_member(json, model->metrics.items[i].name, ag_json_of_number(values[i]));
    return json;
}

const char *ag_field_type_name(const ag_field *field, char buffer[AG_VALUE_TEXT]) {
    static const char *const names[] = {"bool",   "int8",   "int16",  "int32",  "int64",
                                        "uint8",  "uint16", "uint32", "uint64", "float",
                                        "double", "text",   "record", "list",   "map"};
    const char *name = field->choices ? "enum" : field->decimals ? "decimal" : names[field->type];
    if (!ag_field_is_array(field)) return name;
    snprintf(buffer, AG_VALUE_TEXT, "%s[%zu]", name, ag_field_length(field));
    return buffer;
}

static json_t *describe_fields(const ag_record *record);

static json_t *describe_field(const ag_field *field) {
    char buffer[AG_VALUE_TEXT];
    json_t *json = json_pack("{so ss}", "name", ag_json_of_text(field->name), "type",
                             ag_field_type_name(field, buffer));
    if (field->choices) {
        json_t *choices = json_array();
        for (const char *const *choice = field->choices; *choice; choice++)
            choices = ag_json_append_item(choices, ag_json_of_text(*choice));
        json = ag_json_set_member(json, "choices", choices);
    }
    if (field->decimals) json = ag_json_set_member(json, "decimals", json_integer(field->decimals));
    if (field->blank) json = ag_json_set_member(json, "blank", ag_json_of_text(field->blank));
    if (field->optional) json = ag_json_set_member(json, "optional", json_true());
    return field->of ? ag_json_set_member(json, "fields", describe_fields(field->of)) : json;
}

static json_t *describe_fields(const ag_record *record) {
    json_t *json = json_array();
    for (size_t i = 0; record && i < record->count; i++)
        json = ag_json_append_item(json, describe_field(&record->fields[i]));
    return json;
}

static json_t *describe_parameter(const ag_parameter *parameter) {
    ag_field field = parameter->field;
    field.offset = 0;
    AG_AUTO_FREE void *initial = calloc(1, field.size);
    if (initial && parameter->initial) ag_value_parse(&field, parameter->initial, initial, nullptr);
    json_t *json = ag_json_set_member(describe_field(&field), "default",
                                      initial ? ag_json_of_field(&field, initial) : nullptr);
    if (parameter->least != 0 || parameter->most != 0) {
        json = ag_json_set_member(json, "minimum", ag_json_of_number(parameter->least));
        json = ag_json_set_member(json, "maximum", ag_json_of_number(parameter->most));
    }
    json = ag_json_set_member(json, "live", json_boolean(parameter->live));
    return ag_json_set_member(json, "help", ag_json_of_text(parameter->help));
}

static json_t *describe_kind(const ag_kind *kind, const char *name) {
    static const char *const spaces[] = {"none", "continuous", "grid", "network"};
    return json_pack("{so ss so}", "name", ag_json_of_text(name), "space", spaces[kind->space],
                     "fields", describe_fields(&kind->state));
}

static json_t *describe_message(const ag_message_type *type) {
    ag_performative performative = type->performative ? type->performative : AG_INFORM;
    return json_pack("{so ss so}", "name", ag_json_of_text(type->name), "performative",
                     ag_performative_name(performative), "fields", describe_fields(type->content));
}

static json_t *describe_metric(const ag_metric *metric) {
    return json_pack("{so so}", "name", ag_json_of_text(metric->name), "help",
                     ag_json_of_text(metric->help));
}

json_t *ag_json_of_model(const ag_model *model) {
    json_t *parameters = json_array(), *kinds = json_array(), *messages = json_array(),
           *metrics = json_array();
    AG_FOR_EACH(parameter, model->parameters)
        parameters = ag_json_append_item(parameters, describe_parameter(parameter));
    AG_FOR_EACH(kind, model->kinds)
        kinds = ag_json_append_item(kinds, describe_kind(kind, kind->name));
    AG_FOR_EACH(type, model->messages)
        messages = ag_json_append_item(messages, describe_message(type));
    AG_FOR_EACH(metric, model->metrics)
        metrics = ag_json_append_item(metrics, describe_metric(metric));
    return json_pack("{so so sI so so so so so}", "name", ag_json_of_text(model->name), "help",
                     ag_json_of_text(model->help), "steps", (json_int_t)model->steps, "parameters",
                     parameters, "kinds", kinds, "facilitator",
                     describe_kind(&model->facilitator, "facilitator"), "messages", messages,
                     "metrics", metrics);
}
