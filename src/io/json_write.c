/* Writes described records and Jansson values as JSON text. */
#include "io/json.h"
#include "io/text.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

void ag_json_write_text(FILE *stream, const char *text) {
    putc('"', stream);
    for (const unsigned char *next = (const unsigned char *)text; *next;) {
        size_t length = ag_utf8_get_character_length(next);
        if (length == 0) {
            fputs("\\ufffd", stream);
            next++;
        } else if (*next < ' ') {
            fprintf(stream, "\\u%04x", *next++);
        } else {
            if (*next == '"' || *next == '\\') putc_unlocked('\\', stream);
            while (length--) putc_unlocked(*next++, stream);
        }
    }
    putc('"', stream);
}

static void write_scalar(FILE *stream, const ag_field *field, const void *value) {
    char buffer[AG_VALUE_TEXT];
    const char *text = ag_value_format(field, value, buffer);
    double number = ag_value_number(field, value);
    bool is_float = ag_field_is_floating_point(field);
    if (field->type == AG_BOOL)
        fputs(number != 0 ? "true" : "false", stream);
    else if (field->type == AG_TEXT || field->choices ||
             (field->type == AG_UINT64 && *(const uint64_t *)value > INT64_MAX))
        ag_json_write_text(stream, text);
    else if (!isfinite(number))
        fputs("null", stream);
    else if (is_float && number == 0 && signbit(number))
        fputs("-0.0", stream); /* Parsers read "-0" as an integer, which has no sign. */
    else if (is_float && fabs(number) >= 0x1p53 && !strpbrk(text, ".eE"))
        fprintf(stream, "%s.0", text); /* As an integer it could overflow. */
    else
        fputs(text, stream);
}

static void write_items(FILE *stream, const ag_record *record, const char *items, const ag_id *keys,
                        size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (i) putc(',', stream);
        if (keys) fprintf(stream, "\"%" PRId64 "\":", keys[i]);
        ag_json_write_record(stream, record, items + i * record->size);
    }
}

static void write_element(FILE *stream, const ag_field *field, const void *value) {
    if (field->type == AG_RECORD) {
        ag_json_write_record(stream, field->of, value);
    } else if (field->type == AG_LIST) {
        const ag_list *list = value;
        putc('[', stream);
        write_items(stream, field->of, list->items, nullptr, list->count);
        putc(']', stream);
    } else if (field->type == AG_MAP) {
        const ag_map *map = value;
        putc('{', stream);
        write_items(stream, field->of, map->items, map->keys, map->count);
        putc('}', stream);
    } else {
        write_scalar(stream, field, value);
    }
}

void ag_json_write_field(FILE *stream, const ag_field *field, const void *record_value) {
    const char *value = (const char *)record_value + field->offset;
    if (!ag_field_is_array(field)) {
        write_element(stream, field, value);
        return;
    }
    putc('[', stream);
    for (size_t i = 0; i < ag_field_length(field); i++) {
        if (i) putc(',', stream);
        write_element(stream, field, value + i * ag_field_stride(field));
    }
    putc(']', stream);
}

void ag_json_write_record(FILE *stream, const ag_record *record, const void *value) {
    if (!record) {
        fputs("null", stream);
    } else if (ag_record_is_bare(record)) {
        ag_json_write_field(stream, record->fields, value);
    } else {
        putc('{', stream);
        for (size_t i = 0; i < record->count; i++) {
            if (i) putc(',', stream);
            ag_json_write_text(stream, record->fields[i].name);
            putc(':', stream);
            ag_json_write_field(stream, &record->fields[i], value);
        }
        putc('}', stream);
    }
}

void ag_json_write(FILE *stream, const json_t *json) {
    if (json_is_object(json)) {
        const char *separator = "";
        putc('{', stream);
        AG_JSON_FOR_EACH_KEY(key, json) {
            fputs(separator, stream);
            ag_json_write_text(stream, key);
            fputs(": ", stream);
            ag_json_write(stream, json_object_get(json, key));
            separator = ", ";
        }
        putc('}', stream);
    } else if (json_is_array(json)) {
        putc('[', stream);
        for (size_t i = 0; i < json_array_size(json); i++) {
            if (i) fputs(", ", stream);
            ag_json_write(stream, json_array_get(json, i));
        }
        putc(']', stream);
    } else if (json_is_string(json)) {
        ag_json_write_text(stream, json_string_value(json));
    } else if (json_is_real(json)) {
        write_scalar(stream, ag_of_double.fields, &(double){json_real_value(json)});
    } else {
        char buffer[AG_VALUE_TEXT];
        const char *text = ag_json_scalar(json, buffer);
        fputs(text ? text : "null", stream);
    }
}
