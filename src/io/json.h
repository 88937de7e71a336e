/* JSON conversions and Jansson helpers that are internal to the library. */
#pragma once

#include <agency/io.h>
#include <agency/status.h>

// clang-format off
/* Declares `key`, and points it at each key of an object. Any other value has no keys. */
#define AG_JSON_FOR_EACH_KEY(key, object)                                                          \
    for (const char *(key) = json_object_iter_key(json_object_iter((json_t *)(object))); (key);      \
         (key) = json_object_iter_key(                                                             \
             json_object_iter_next((json_t *)(object), json_object_key_to_iter(key))))

/* AG_TRY that prefixes the error message with the location in the document. */
#define AG_TRY_AT(call, error, ...)                                                                \
    do { ag_status result_ = (call); AG_TRY(AG_WITH_CONTEXT(result_, error, __VA_ARGS__)); } while (0)
// clang-format on

/* Whether a record is a single unnamed number, like ag_of_int32. */
static inline bool ag_record_is_bare(const ag_record *record) {
    return record->count == 1 && (!record->fields[0].name || !record->fields[0].name[0]);
}

/* ag_json_to_record for one member of the struct at `record_value`. */
ag_status ag_json_to_field(const json_t *json, const ag_field *field, void *record_value,
                           ag_error *error);

/* These take ownership of both values, and return the container. They return null if either value
 * is null or allocation fails, so a chain of calls needs only one check. */
json_t *ag_json_set_member(json_t *object, const char *key, json_t *value);
json_t *ag_json_append_item(json_t *array, json_t *item);
