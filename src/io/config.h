/* The operations on a config's parts that a run specification shares. */
#pragma once

#include <agency/io.h>

/* Typed views of a config's lists, for AG_FOR_EACH. */
typedef struct {
    ag_input *items;
    size_t count;
} ag_input_span;

static inline ag_input_span ag_view_inputs(ag_list inputs) {
    return (ag_input_span){inputs.items, inputs.count};
}

static inline ag_settings ag_view_settings(ag_list settings) {
    return (ag_settings){.list = settings};
}

/* These take a list of ag_input. The first copies the strings of `input`, and replaces any input of
 * the same name. */
ag_status ag_inputs_put(ag_list *inputs, ag_input input, ag_error *error);
ag_input *ag_inputs_find(ag_list inputs, const char *name);
ag_status ag_inputs_hash(ag_list inputs, ag_error *error);
void ag_inputs_free(ag_list *inputs);

/* Validates a scheduled change, and points `parameter` at the live parameter that it sets. */
ag_status ag_check_change(const ag_model *model, const char *name, const char *value,
                          const ag_parameter **parameter, ag_error *error);

/* An item of a config's `changes`. A new reference, or null if allocation fails. */
json_t *ag_json_of_change(const ag_setting *change);
