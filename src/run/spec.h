/* The private part of a run specification. */
#pragma once

#include "base/string_list.h"

#include <agency/run.h>

/* The result that a config records, which an unmodified replay must reproduce. */
typedef struct {
    bool has_hash; /* Cleared by an explicit setting that may change the result. */
    uint64_t hash;
    int64_t interrupted_step; /* The step at which the recorded run was interrupted, or -1. */
} ag_expected_result;

struct ag_run_spec_details {
    ag_run_host host;
    char *config_path, *config_model;
    bool is_report;                /* The config is the complete report of a run. */
    int64_t min_steps;             /* A lower bound on the default step limit. */
    char *leading_strategy;        /* A strategy that was given as the model. */
    void *settings;                /* The model's settings struct, with the specified values. */
    ag_string_list trusted_values; /* The host's explicit texts, which may name commands. */
    ag_expected_result expected;
    json_t *file_hashes; /* The config's `files`, or null. */
};

/* An input file or, if it has a `file_name`, an option for reading that input. */
typedef struct {
    const char *name, *file_name;
} ag_input_type;

enum { AG_INPUT_TYPE_COUNT = 6 };
extern const ag_input_type ag_input_types[AG_INPUT_TYPE_COUNT];

/* Before the model is set: copies the settings and limits of `config`, which the host has built or
 * read. Its inputs may have any name, and its recorded result is not expected to repeat. */
ag_status ag_run_spec_import_config(ag_run_spec *spec, const ag_config *config, ag_error *error);

/* Allows `value` to name a command. */
ag_status ag_run_spec_trust_value(ag_run_spec *spec, const char *value, ag_error *error);

/* Sets the input file or input option called `name`. */
ag_status ag_run_spec_put_input(ag_run_spec *spec, const char *name, const char *value,
                                ag_setting_origin origin, ag_error *error);

/* The input that replaces `parameter`, or null. */
const ag_input *ag_run_spec_find_replacing_input(const ag_run_spec *spec,
                                                 const ag_parameter *parameter);

/* Whether `parameter` is the `count` of a kind. */
bool ag_parameter_is_count(const ag_model *model, const ag_parameter *parameter);

/* Validates a scheduled change, and points `parameter` at the live parameter that it sets. */
ag_status ag_run_spec_check_change(const ag_run_spec *spec, const char *name, const char *value,
                                   const ag_parameter **parameter, ag_error *error);
