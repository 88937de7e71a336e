/* The JSON form of a config, for a specification and for a runner. */
#pragma once

#include <agency/run.h>

/* The part of a config in which a runner may differ from its specification. */
typedef struct {
    json_t *parameters, *changes;
    int64_t seed, steps;
    ag_time until;
    bool has_schedule_file; /* The config names the schedule, instead of listing its rows. */
} ag_config_values;

/* Takes ownership of the JSON in `values`. */
json_t *ag_make_config_json(const ag_run_spec *spec, ag_config_values values);

/* The values in a settings struct, except those that declare an input as their replacement.
 * `saved_inputs`, which may be null, has a key for each input of the run that a checkpoint saved.
 */
json_t *ag_make_parameters_json(const ag_run_spec *spec, const void *settings,
                                const json_t *saved_inputs);

/* Appends to a config's `changes`. Takes ownership of `array`, and returns it or null. */
json_t *ag_add_config_changes(json_t *array, const ag_settings *changes, size_t first_index,
                              bool has_schedule_file);
