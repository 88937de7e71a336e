/* Reads described records from Jansson values. */
#include "base/ascii.h"
#include "io/json.h"

#include <string.h>

const char *ag_json_scalar(const json_t *json, char buffer[AG_VALUE_TEXT]) {
    if (json_is_boolean(json)) return json_is_true(json) ? "true" : "false";
    if (json_is_integer(json))
        return ag_value_format(ag_of_int64.fields, &(int64_t){json_integer_value(json)}, buffer);
    if (json_is_real(json))
        return ag_value_format(ag_of_double.fields, &(double){json_real_value(json)}, buffer);
    return json_string_value(json);
}

static ag_status read_list(const json_t *json, const ag_record *record, ag_list *list,
                           ag_error *error) {
    if (!json_is_array(json)) return ag_error_set(error, AG_BAD_INPUT, "expected an array");
    for (size_t i = 0; i < json_array_size(json); i++) {
        void *item = ag_list_append(list, record->size);
        if (!item) return ag_set_out_of_memory(error);
        const json_t *element = json_array_get(json, i);
        AG_TRY_AT(ag_json_to_record(element, record, item, error), error, "item %zu", i + 1);
    }
    return AG_OK;
}

static ag_status read_map(const json_t *json, const ag_record *record, ag_map *map,
                          ag_error *error) {
    if (!json_is_object(json))
        return ag_error_set(error, AG_BAD_INPUT, "expected an object keyed by id");
    AG_JSON_FOR_EACH_KEY(key, json) {
        ag_id id;
        AG_TRY(ag_value_parse(ag_of_int64.fields, key, &id, error));
        void *item = ag_map_put(map, record->size, id);
        if (!item) return ag_set_out_of_memory(error);
        const json_t *member = json_object_get(json, key);
        AG_TRY_AT(ag_json_to_record(member, record, item, error), error, "key %s", key);
    }
    return AG_OK;
}

static ag_status read_element(const json_t *json, const ag_field *field, void *value,
                              ag_error *error) {
    if (field->type == AG_RECORD) return ag_json_to_record(json, field->of, value, error);
    if (field->type == AG_LIST) return read_list(json, field->of, value, error);
    if (field->type == AG_MAP) return read_map(json, field->of, value, error);
    char buffer[AG_VALUE_TEXT];
    const char *text = ag_json_scalar(json, buffer);
    if (text) return ag_value_parse(field, text, value, error);
    const char *expected = field->type == AG_BOOL ? "boolean" : "number";
    if (field->type == AG_TEXT || field->choices) expected = "string";
    return ag_error_set(error, AG_BAD_INPUT, "expected a %s", expected);
}

ag_status ag_json_to_field(const json_t *json, const ag_field *field, void *record_value,
                           ag_error *error) {
    if (field->type == AG_LIST || field->type == AG_MAP)
        ag_record_release(&(ag_record){field->offset + field->size, field, 1}, record_value);
    char *value = (char *)record_value + field->offset;
    if (!ag_field_is_array(field)) return read_element(json, field, value, error);
    size_t length = ag_field_length(field);
    if (json_array_size(json) != length)
        return ag_error_set(error, AG_BAD_INPUT, "expected an array of %zu", length);
    for (size_t i = 0; i < length; i++, value += ag_field_stride(field))
        AG_TRY_AT(read_element(json_array_get(json, i), field, value, error), error, "item %zu",
                  i + 1);
    return AG_OK;
}

static bool has_member(const json_t *json, const char *name) {
    if (json_object_get(json, name)) return true;
    AG_JSON_FOR_EACH_KEY(key, json)
        if (ag_ascii_strings_match(key, name)) return true;
    return false;
}

ag_status ag_json_to_record(const json_t *json, const ag_record *record, void *value,
                            ag_error *error) {
    if (!record) {
        bool is_empty = json_is_null(json) || (json_is_object(json) && !json_object_size(json));
        return is_empty ? AG_OK : ag_error_set(error, AG_BAD_INPUT, "expected null");
    }
    if (ag_record_is_bare(record)) return ag_json_to_field(json, record->fields, value, error);
    if (!json_is_object(json)) return ag_error_set(error, AG_BAD_INPUT, "expected an object");
    AG_JSON_FOR_EACH_KEY(key, json) {
        int index = ag_name_find(AG_NAMES(record->fields, record->count), key, "field", error);
        if (index < 0) return AG_BAD_INPUT;
        const json_t *member = json_object_get(json, key);
        AG_TRY_AT(ag_json_to_field(member, &record->fields[index], value, error), error, "%s", key);
    }
    for (const ag_field *field = record->fields; field < record->fields + record->count; field++)
        if (!field->optional && !has_member(json, field->name))
            return ag_error_set(error, AG_BAD_INPUT, "the field %s is missing", field->name);
    return AG_OK;
}
