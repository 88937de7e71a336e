/* Files: outputs, JSON, CSV, traces and configs. They are in the library `agency_io`.
 *
 * Functions that write to a stream return no status: the stream keeps its first error, which
 * ag_output_check and ag_output_commit report. A facilitator that is passed in must be idle. */
#pragma once

#include <agency/facilitator.h>
#include <agency/network.h>
#include <jansson.h>
#include <stdio.h>

/* An atomic output file. It is written to a partial file in the same directory, and renamed to
 * `path` on commit. A pipe or a device is written directly. */
typedef struct ag_output ag_output;

/* Null, with AG_BAD_INPUT, if the path is not writable. */
AG_API ag_output *ag_output_open(const char *path, ag_error *error);
AG_API FILE *ag_output_stream(const ag_output *output);

/* The descriptor, for a subprocess to write to. The stream has no `fileno`. */
AG_API int ag_output_descriptor(const ag_output *output);

/* The partial file's path, or "" if `path` is written directly. */
AG_API const char *ag_output_partial_path(const ag_output *output);

/* Reports the first write that failed, if any. */
AG_API ag_status ag_output_check(ag_output *output, ag_error *error);

/* The size and hash of the output so far, for a resumed run. Taking a mark flushes the output. */
typedef struct {
    int64_t size;
    uint64_t hash;
} ag_output_mark;

AG_API ag_output_mark ag_output_take_mark(ag_output *output);

/* Copies the marked prefix into a new output, from the file that it will replace or from a partial
 * file of a failed run, which the commit then removes. False if no such file has that prefix. */
AG_API bool ag_output_go_on(ag_output *output, ag_output_mark mark);

/* Both free the output, and accept null. A failed commit leaves the existing file unchanged. */
AG_API ag_status ag_output_commit(ag_output *output, ag_error *error);
AG_API void ag_output_discard(ag_output *output);

/* For the handler of a crash: removes the partial files of all open outputs, except those that a
 * checkpoint needs. Async-signal-safe. */
AG_API void ag_output_remove_partial_files(void);

/* Whether two paths lead to one regular file or pipe, which need not exist yet. */
AG_API bool ag_is_same_file(const char *path_a, const char *path_b);

/* A hash of a file's bytes. */
AG_API ag_status ag_file_hash(const char *path, uint64_t *hash, ag_error *error);

/* In JSON a record is an object, or a bare number if that is all it holds. An enum is its name, a
 * list or an array is an array, and a map is an object keyed by id. NaN and the infinities are
 * null, and an integer above 2^63 - 1 is a string. A NULL record is null. */
AG_API void ag_json_write_record(FILE *stream, const ag_record *record, const void *value);
AG_API void ag_json_write_field(FILE *stream, const ag_field *field, const void *record_value);

/* A JSON string. Bytes that are not UTF-8 become U+FFFD. */
AG_API void ag_json_write_text(FILE *stream, const char *text);

/* Like json_dumpf on one line, but each number has the fewest digits that read back exactly. */
AG_API void ag_json_write(FILE *stream, const json_t *json);

/* The output of ag_json_write and of ag_json_write_field, as a string that the caller frees. Null
 * if allocation fails. */
AG_API char *ag_json_format(const json_t *json);
AG_API char *ag_json_format_field(const ag_field *field, const void *record_value);

/* These return a new reference, or null if allocation fails. */
AG_API json_t *ag_json_of_record(const ag_record *record, const void *value);
AG_API json_t *ag_json_of_field(const ag_field *field, const void *record_value);
AG_API json_t *ag_json_of_text(const char *text);
AG_API json_t *ag_json_of_number(double number);
AG_API json_t *ag_json_of_hash(uint64_t hash); /* Sixteen hexadecimal digits. */
AG_API json_t *ag_json_of_parameters(const ag_facilitator *facilitator);
AG_API json_t *ag_json_of_metrics(const ag_model *model, const double *values);

/* Such as "float", "int32[4]", "enum" or "list". */
AG_API const char *ag_field_type_name(const ag_field *field, char buffer[AG_VALUE_TEXT]);

/* The whole table, as `agency describe --json` prints it. */
AG_API json_t *ag_json_of_model(const ag_model *model);

/* Reads into a struct that is zeroed or valid. Omitted optional members keep their values; other
 * missing members and unknown members are errors. Release the struct even on failure. */
AG_API ag_status ag_json_to_record(const json_t *json, const ag_record *record, void *value,
                                   ag_error *error);

/* The text of a string, number or boolean, for ag_value_parse. Null for any other value. */
AG_API const char *ag_json_scalar(const json_t *json, char buffer[AG_VALUE_TEXT]);

/* One row of a table. Cells are unquoted and trimmed. */
typedef struct {
    const char *const *cells;
    const char *const *names; /* The header's cells. Every row has as many. */
    size_t count;
    size_t line;
    char separator;                      /* A space stands for any run of spaces and tabs. */
    struct ag_number_notation *notation; /* The reader's record of decimal marks, or null. */
} ag_csv_row;

typedef struct {
    void *context;
    bool (*knows)(void *context, const char *column); /* Distinguishes the header from a title. */
    ag_status (*header)(void *context, const ag_csv_row *row, ag_error *error);
    ag_status (*row)(void *context, const ag_csv_row *row, ag_error *error);
} ag_csv_reader;

enum { AG_CSV_MAX_COLUMNS = 4096, AG_CSV_MAX_ROW_BYTES = 64 << 20 };

/* Streams a UTF-8 table with a header, which may be compressed with gzip. Commas, semicolons, tabs,
 * vertical bars or spaces separate its cells. It skips empty rows and comments, blanks unnamed
 * first columns (row indexes), rejects a row of totals, and prefixes errors with the file and line.
 */
AG_API ag_status ag_csv_read(const char *path, ag_csv_reader reader, ag_error *error);

/* ag_value_parse on a cell, with the column in any error. Accepts a decimal comma, unless commas
 * separate the cells or it could be a thousands separator. A blank cell gives the field's `blank`.
 */
AG_API ag_status ag_csv_value(const ag_csv_row *row, size_t column, const ag_field *field,
                              void *value, ag_error *error);

/* Writes a string cell, quoted if necessary. It prefixes an apostrophe if a spreadsheet would
 * evaluate the cell as a formula, and ag_csv_value removes that apostrophe. */
AG_API void ag_csv_write_text(FILE *stream, const char *text);

/* What a reader took from a file. Zero-initialised is empty. It owns its strings. */
typedef struct {
    const char *format; /* Such as "table" or "GraphML". A string constant. */

    /* Of char *. A column without a name is its index, counted from 1. An edge list's used columns
     * are its source, its target and any weight, in that order. */
    ag_list used_columns, unused_columns;

    int64_t row_count;              /* Agents, or edges before any is merged or dropped. */
    int64_t node_count, link_count; /* Zero for agents. Repeated links count each time. */
    int64_t merged_count; /* Of those links. The host copies it from `merged_links` after set-up. */
} ag_input_summary;

/* Leaves the summary empty. */
AG_API void ag_input_summary_free(ag_input_summary *summary);

/* `format`, `columns`, `unused_columns`, `rows` and, for a network, `nodes`, `links` (without
 * repeats) and `merged_links`. A new reference, or null if allocation fails. */
AG_API json_t *ag_json_of_input_summary(const ag_input_summary *summary);

/* The same as one line of text without a line ending, which the caller frees. Null if allocation
 * fails. */
AG_API char *ag_input_summary_format(const ag_input_summary *summary);

typedef struct {
    /* "SOURCE,TARGET" or "SOURCE,TARGET,WEIGHT": header names, or indexes from 1. Or null. */
    const char *edge_columns;
} ag_edges_options;

/* ag_edges_read with options. On success it fills `summary`, which is empty or null. */
AG_API ag_edges *ag_edges_read_with(const char *path, ag_edges_options options,
                                    ag_input_summary *summary, ag_error *error);

typedef struct {
    /* The columns to skip, separated by commas: header names, or indexes from 1. Or null. */
    const char *ignore_columns;
} ag_agents_options;

/* Before set-up: supplies the initial agents from a table with one row for each. On success the
 * second form fills `summary`, which is empty or null. */
AG_API ag_status ag_agents_read(ag_facilitator *facilitator, const char *path, ag_error *error);
AG_API ag_status ag_agents_read_with(ag_facilitator *facilitator, const char *path,
                                     ag_agents_options options, ag_input_summary *summary,
                                     ag_error *error);

/* After set-up has rejected those agents: prefixes the error with the file and, if known, the line.
 */
AG_API void ag_agents_blame(ag_facilitator *facilitator, const char *path, ag_error *error);

/* Writes the live agents in id order: `id`, `kind`, then the fields of all kinds. */
AG_API ag_status ag_agents_write(FILE *stream, ag_facilitator *facilitator, ag_error *error);

/* The network as `source`, `target` and any `weight`, which ag_edges_read reads back. */
AG_API void ag_edges_write(FILE *stream, const ag_facilitator *facilitator);

/* A row for each cell of the world: `x`, `y`, then the layers. */
AG_API void ag_layers_write(FILE *stream, const ag_facilitator *facilitator);

/* Formats a time in seconds, exactly and without trailing zeros. Returns `buffer`. */
AG_API const char *ag_time_format(ag_time time, char buffer[AG_VALUE_TEXT]);

/* A table of metrics. `time` is in seconds. */
typedef enum {
    AG_BY_STEP,  /* `step`, then the metrics. */
    AG_BY_TIME,  /* `time`, then the metrics: for a free run. */
    AG_BY_CLOCK, /* `step`, the metrics, then `time`. */
} ag_metrics_form;

AG_API void ag_metrics_write_header(FILE *stream, const ag_model *model, ag_metrics_form form);
AG_API void ag_metrics_write_row(FILE *stream, const ag_model *model, ag_progress progress,
                                 ag_metrics_form form, const double *values);

/* One line of a trace, from the arguments of the `trace` sink. */
AG_API void ag_trace_write(FILE *stream, const ag_model *model, ag_time time,
                           const ag_message *message, bool delivered);

/* The source of a value, in increasing order of precedence. */
typedef enum {
    AG_FROM_CHECKPOINT,
    AG_FROM_CONFIG,
    AG_FROM_SCHEDULE,
    AG_FROM_HOST,
} ag_setting_origin;

/* A named value. A change of a parameter is applied between steps, after `step` steps. */
typedef struct {
    int64_t step;
    char *name, *value;
    ag_setting_origin origin;
} ag_setting;

typedef union {
    struct {
        ag_setting *items;
        uint32_t count, capacity;
    };
    ag_list list;
} ag_settings;

/* A file that a run reads, under the name of its option, such as "agents-in". */
typedef struct {
    char *name, *path;
    uint64_t hash;
    bool hashed; /* False for a pipe or a device, which can be read only once. */
    ag_setting_origin origin;
} ag_input;

/* What a config file records about an earlier run. */
typedef struct {
    bool is_report, is_interrupted, has_hash;
    bool has_step_limit; /* The config's `steps` counts the steps that ran, and is not the limit. */
    uint64_t hash;       /* Of the final state. */
    int64_t step_limit;  /* Or -1. */
    json_t *file_hashes; /* The key `files`, or null. */
} ag_recorded_run;

/* The contents of a config file, as plain data. Start from AG_CONFIG_EMPTY. It owns its strings,
 * lists and JSON. agency/run.h validates one against a model, and runs it. */
typedef struct {
    char *model;
    int64_t seed, steps; /* Or -1. */
    bool free;
    ag_list parameters, changes; /* Of ag_setting. Changes are in order of step. */
    ag_list inputs;              /* Of ag_input. */
    ag_time until;               /* The time limit, or zero. */
    ag_list input_options;       /* Of ag_setting, such as "edge-columns". */
    ag_recorded_run recorded;
} ag_config;

#define AG_CONFIG_EMPTY ((ag_config){.seed = -1, .steps = -1})

/* Leaves the config empty. */
AG_API void ag_config_free(ag_config *config);

/* Reads a config file, or the report of a run, into an empty config. Free the config even on
 * failure. A relative input path is resolved against the file's directory or, if no such file
 * exists, against the working directory. */
AG_API ag_status ag_config_read(ag_config *config, const char *path, ag_error *error);

/* Adds to `parameters` or `changes`, after any other settings of the same step. */
AG_API ag_status ag_settings_add(ag_list *settings, int64_t step, const char *name,
                                 const char *value, ag_error *error);

/* The first adds or replaces the input called `name`. The second returns it, or null. */
AG_API ag_status ag_config_set_input(ag_config *config, const char *name, const char *path,
                                     ag_error *error);
AG_API const ag_input *ag_config_input(const ag_config *config, const char *name);

/* Hashes each input that is a regular file, and rejects one that differs from its recorded hash. */
AG_API ag_status ag_config_hash_inputs(ag_config *config, ag_error *error);

/* Before set-up: sets the parameters, and validates every change. */
AG_API ag_status ag_config_apply(const ag_config *config, ag_facilitator *facilitator,
                                 ag_error *error);

/* Between steps: applies the changes that are due after `step` steps. `*next` is the index of the
 * next change, and starts at zero. */
AG_API ag_status ag_config_advance(const ag_config *config, ag_facilitator *facilitator,
                                   int64_t step, size_t *next, ag_error *error);

/* The JSON that ag_config_read reads. It takes ownership of `parameters`, which is the result of
 * ag_json_of_parameters at step 0, and writes that instead of the config's parameters. */
AG_API json_t *ag_json_of_config(const ag_config *config, const ag_model *model,
                                 json_t *parameters);
