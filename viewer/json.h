/* Values that the page receives as strings, because JavaScript numbers have only 53 bits. */
#pragma once

#include <agency/io.h>

#include <inttypes.h>

static inline json_t *ag_json_string_from_integer(int64_t value) {
    return json_sprintf("%" PRId64, value);
}

/* Formats a scalar field of the struct at `record_value` so that ag_value_parse accepts it. */
static inline json_t *ag_json_string_from_field(const ag_field *field, const void *record_value) {
    char buffer[AG_VALUE_TEXT];
    const void *value = (const char *)record_value + field->offset;
    return ag_json_of_text(ag_value_format(field, value, buffer));
}
