/* The functions that the Python package calls in addition to the public API: those that need C
 * struct layouts or C speed.
 *
 * Structured arguments and results are passed as JSON. A returned string is null on failure, and is
 * freed with native_free. */
#pragma once

#include <agency/entrant.h>
#include <agency/experiment.h>
#include <agency/viewer.h>

/* run.c */

/* Takes ownership of `json`, which is null after an allocation failure. */
char *native_format_json(json_t *json, ag_error *error);
AG_API void native_free(void *block);

/* A specification with the bundled models. `answer` plays the strategies that are functions. */
AG_API ag_run_spec *native_create_spec(ag_host_answer *answer, ag_error *error);
AG_API char *native_make_report(const ag_runner *runner, ag_error *error);

/* Each node's name or null, by index. Empty unless the network was read from a file. */
AG_API char *native_list_node_names(const ag_facilitator *facilitator, ag_error *error);

/* The model's table, with the layout of each kind's struct. */
AG_API char *native_describe_model(const ag_model *model, ag_error *error);
AG_API char *native_get_parameters(const ag_facilitator *facilitator, ag_error *error);

/* The name, ag_type, width and height of each layer. */
AG_API char *native_describe_layers(const ag_facilitator *facilitator, ag_error *error);

/* Runs up to `count` steps, but returns after about 40 ms so that Python can handle signals. The
 * result is the remaining count: 0 if the run has ended, or -1 if it has failed. `until` is as in
 * ag_run. */
AG_API int64_t native_run_steps(ag_runner *runner, int64_t count, ag_time until, ag_error *error);

AG_API void native_set_warning_sink(ag_runner *runner, typeof((ag_sinks){}.warn) warn);

AG_API ag_viewer *native_open_viewer(ag_runner *runner, int port, ag_error *error);

/* columns.c. Values are in id order, and `count` must equal the number of agents of `kind`. */

/* One state member of every agent. */
typedef struct {
    size_t offset, size;
    void *values;
} native_column;

/* A column whose `size` is zero selects the ids. */
AG_API ag_status native_read_column(ag_facilitator *facilitator, int kind, size_t count,
                                    native_column column, ag_error *error);

/* A field of any type, as a JSON array. */
AG_API char *native_read_json_column(ag_facilitator *facilitator, int kind, int field_index,
                                     ag_error *error);

/* Writes all the columns or, if the space rejects a position, none. On success the columns hold the
 * previous values. */
AG_API ag_status native_write_columns(ag_facilitator *facilitator, int kind, size_t count,
                                      const native_column *columns, size_t column_count,
                                      ag_error *error);

/* Returns the number of links and, unless the arrays are null, fills in a row for each. */
AG_API size_t native_read_edges(const ag_facilitator *facilitator, int32_t *sources,
                                int32_t *targets, double *weights);

/* python_model.c: a model of one kind, whose step and metrics are Python functions. */

/* population.py has the same list. */
typedef enum {
    NATIVE_RANDOM,
    NATIVE_RANDOM_NORMAL,
    NATIVE_RANDOM_PARTNER,
    NATIVE_MOVE_ANYWHERE,
    NATIVE_MOVE_NEARBY,
    NATIVE_NEARBY,
    NATIVE_DIE,
    NATIVE_SPAWN, /* This and the following opcodes run on the facilitator agent. */
    NATIVE_END,
} native_opcode;

/* A call that each agent makes, as it would in a C model. */
typedef struct {
    native_opcode opcode;
    const bool *mask; /* Null selects every agent. */
    double radius;
    void *values; /* One result for each agent or, for NATIVE_SPAWN, `count` input states. */
    size_t count;
} native_operation;

/* The result of NATIVE_NEARBY, with a row for each agent and neighbour. */
typedef struct {
    int64_t *indexes;     /* Of the neighbours. */
    double *dx, *dy, *dz; /* `dz` is null in a world without depth. */
    size_t count, capacity;
} native_pairs;

typedef struct {
    ag_model model; /* Must be first: a facilitator's model is cast to this struct. */
    json_t *description;
    ag_kind kind;
    ag_phase phase;
    ag_list allocations; /* Of void *, freed with the model. */

    native_operation operation; /* The one in progress. */
    native_pairs pairs;
} native_model;

/* Only one facilitator at a time may run the model. */
AG_API native_model *native_create_model(const char *description,
                                         ag_status (*conduct)(ag_facilitator *, ag_error *),
                                         void (*measure)(ag_facilitator *, double *),
                                         ag_error *error);
AG_API void native_destroy_model(native_model *adapter);

/* operations.c */

AG_API ag_status native_run_operation(ag_facilitator *facilitator,
                                      const native_operation *operation, ag_error *error);

/* Copies the result of the last NATIVE_NEARBY into arrays of sufficient length. */
AG_API void native_copy_pairs(const ag_facilitator *facilitator, int64_t *indexes, double *dx,
                              double *dy, double *dz);

/* experiments.c */

typedef struct {
    bool (*should_continue)(void);
    pid_t (*fork)(void *context);
    void (*prepare_run)(void *context, int64_t seed); /* May be null. */
} native_host;

/* `plan` has the members of ag_sweep that are not arguments. */
AG_API ag_status native_run_sweep(const ag_run_spec *spec, uint64_t host_code_hash,
                                  const char *plan, const native_host *host, ag_error *error);

/* Writes an experiment's runs, or its series, to a CSV file. Returns its failures and warnings. */
AG_API char *native_export_results(const char *path, bool is_series, const char *csv_path,
                                   ag_error *error);

/* Resolves `spec`. Returns the standings, one row each, the forfeits, the warnings and the seed. */
AG_API char *native_run_tournament(ag_run_spec *spec, const char *entrants, int64_t replicates,
                                   int threads, const native_host *host, ag_error *error);
