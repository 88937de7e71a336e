/* The run specification and its runner, in the library `agency_run`.
 *
 * A specification holds everything that determines a run's result. Every host builds one in the
 * same way, so that one request has one result:
 *
 *     ag_run_spec *spec = ag_run_spec_create(host, &error);
 *     ag_run_spec_read_config(spec, "run.json", &error);          // Optional, and first.
 *     ag_run_spec_load_model(spec, "boids", &error);
 *     ag_run_spec_set_parameter(spec, "cohesion", "3", &error);   // And the other setters.
 *     ag_run_spec_resolve(spec, &error);
 *     ag_runner *runner = ag_runner_create(spec, &error);
 *     ag_runner_start(runner, &error);
 *     ag_runner_run(runner, NULL, NULL, &error);
 *
 * An explicit setting overrides the config, which overrides a checkpoint. Only explicit settings
 * may name code to load or run. Returned JSON is a new reference, or null if allocation fails. */
#pragma once

#include <agency/entrant.h>
#include <agency/identity.h>
#include <agency/io.h>
#include <agency/loader.h>

/* What the host provides for loading code and for set-up. Every member may be null. */
typedef struct {
    ag_loader loader;
    ag_host_answer *answer; /* Plays the strategies named "host:NAME". */

    /* Called for each user's file that has been loaded. A failure rejects the file. */
    ag_status (*on_load)(void *context, const char *path, ag_plugin plugin, ag_error *error);
    void *context; /* For all callbacks. */

    /* Replaces ag_facilitator_create and the admission of strategies. The runner assigns the
     * parameters and the execution of the result. On failure it sets `error`. */
    ag_facilitator *(*create)(void *context, ag_error *error);

    /* Called before each set-up. With either this or `create`, the runner reads neither "edges" nor
     * "agents-in". */
    ag_status (*supply)(void *context, ag_facilitator *facilitator, ag_error *error);
} ag_run_host;

/* Hosts read these members, and change them through the functions below. It owns all its arrays and
 * strings. Once resolved, several threads may read it. */
typedef struct {
    const ag_model *model;
    uint64_t code_hash; /* Of the model and of every loaded strategy. */
    ag_guests *strategies;

    int64_t seed;  /* Random, unless `has_seed`. */
    int64_t steps; /* The step limit, from step 0, or -1. The model's, unless `has_steps`. */
    ag_time until; /* The time limit, or zero. */
    bool has_seed, has_steps;
    bool is_free; /* A free run: see ag_run. */

    ag_settings parameters;    /* One for each name, as the model spells it. */
    ag_settings changes;       /* Of the config and the schedule, in order of step. */
    ag_settings input_options; /* Such as "edge-columns". */
    union {
        struct {
            ag_input *items;
            uint32_t count, capacity;
        };
        ag_list list;
    } inputs;

    /* These do not change the result. The host may assign them until it creates a runner. */
    ag_execution execution;
    double speed; /* As in ag_run. */

    struct ag_run_spec_details *details; /* Private. */
} ag_run_spec;

/* Null on failure. Destroy its runners first. */
AG_API ag_run_spec *ag_run_spec_create(ag_run_host host, ag_error *error);
AG_API void ag_run_spec_destroy(ag_run_spec *spec); /* Accepts null. */

/* Reads a config, or the report of a run. A relative input path is resolved against the file's
 * directory or, if no such file exists, against the working directory. */
AG_API ag_status ag_run_spec_read_config(ag_run_spec *spec, const char *path, ag_error *error);

/* `name` is as for ag_loader_load_model, or the path of a strategy, which selects its model and
 * joins the lineup. Null selects the built-in model that the config names. */
AG_API ag_status ag_run_spec_load_model(ag_run_spec *spec, const char *name, ag_error *error);

/* Instead, for a model that the host has built. `code_hash` must change whenever its code does. */
AG_API ag_status ag_run_spec_set_model(ag_run_spec *spec, const ag_model *model, uint64_t code_hash,
                                       ag_error *error);

/* The setters are called once the specification has a model. */
AG_API ag_status ag_run_spec_set_parameter(ag_run_spec *spec, const char *name, const char *value,
                                           ag_error *error);

/* `name` is "agents-in", "edges", "schedule" or "resume", with a path; or "edge-columns" or
 * "ignore-columns", with a comma-separated list. */
AG_API ag_status ag_run_spec_set_input(ag_run_spec *spec, const char *name, const char *value,
                                       ag_error *error);

AG_API ag_status ag_run_spec_set_seed(ag_run_spec *spec, int64_t seed, ag_error *error);

/* `steps` -1 and `until` 0 keep the config's limits, except that `until` alone removes its step
 * limit. `is_free` false keeps the config's mode. */
AG_API ag_status ag_run_spec_set_limits(ag_run_spec *spec, int64_t steps, ag_time until,
                                        bool is_free, ag_error *error);

/* Loads the external strategies in `list`, instead of those in the lineup parameter. */
AG_API ag_status ag_run_spec_load_strategies(ag_run_spec *spec, const char *list, ag_error *error);

/* Validates the whole, hashes the inputs, reads the schedule, loads the strategies and fills in the
 * defaults. Call it once, after the setters. */
AG_API ag_status ag_run_spec_resolve(ag_run_spec *spec, ag_error *error);

/* The input file called `name`, or null. */
AG_API const ag_input *ag_run_spec_find_input(const ag_run_spec *spec, const char *name);

/* The setting of parameter `name`, or null if it has its default. */
AG_API const ag_setting *ag_run_spec_find_parameter(const ag_run_spec *spec, const char *name);

/* Fails if an input replaces parameter `name`, so that its value would not be used. */
AG_API ag_status ag_run_spec_require_used(const ag_run_spec *spec, const char *name,
                                          ag_error *error);

/* Fails if `value` names a command that neither an explicit setting nor the default of parameter
 * `name` does. Call it for a value from a file or a request. */
AG_API ag_status ag_run_spec_require_trusted(const ag_run_spec *spec, const char *name,
                                             const char *value, ag_error *error);

/* Fails if an input, such as a pipe, can be read only once. */
AG_API ag_status ag_run_spec_require_rereadable(const ag_run_spec *spec, ag_error *error);

/* The config that ag_run_spec_read_config reads, with every parameter's value. */
AG_API json_t *ag_run_spec_make_config(const ag_run_spec *spec);

/* The fingerprint: an object of strings that covers all that determines a result, except the seed.
 * Its keys, such as "parameter cohesion" and "hash of edges", are stored in experiment databases.
 */
AG_API json_t *ag_run_spec_make_fingerprint(const ag_run_spec *spec);

/* A runner executes a resolved specification, any number of times. It owns a facilitator, applies
 * the scheduled changes and collects the warnings. One thread at a time may use it. */
typedef struct ag_runner ag_runner;

/* The facilitator has the specified parameters, execution and strategies. Null on failure. */
AG_API ag_runner *ag_runner_create(const ag_run_spec *spec, ag_error *error);
AG_API void ag_runner_destroy(ag_runner *runner); /* Accepts null. */

AG_API const ag_run_spec *ag_runner_get_spec(const ag_runner *runner);

/* For reading the state. Set parameters and sinks, and step, through the runner. */
AG_API ag_facilitator *ag_runner_get_facilitator(const ag_runner *runner);

/* `warn` receives the model's warnings and the runner's own. */
AG_API void ag_runner_set_sinks(ag_runner *runner, ag_sinks sinks);

/* Returns to before the start, with the specification's parameters and seed and no warnings. */
AG_API void ag_runner_reset(ag_runner *runner);

/* Before the start: overrides the specification's seed. */
AG_API void ag_runner_set_seed(ag_runner *runner, int64_t seed);
AG_API int64_t ag_runner_get_seed(const ag_runner *runner);

/* Before the start, overrides the specification. After it, changes a live parameter, and records
 * the change for configs and checkpoints. */
AG_API ag_status ag_runner_set_parameter(ag_runner *runner, const char *name, const char *value,
                                         ag_error *error);

/* The first part of ag_runner_start, for validating the input files without running the model. */
AG_API ag_status ag_runner_read_inputs(ag_runner *runner, ag_error *error);

/* Reads the inputs and sets up, or restores the checkpoint of the input "resume" and merges it with
 * the specification. After a failure, reset the runner before starting it again. */
AG_API ag_status ag_runner_start(ag_runner *runner, ag_error *error);

/* Whether ag_runner_start has succeeded since the last reset. */
AG_API bool ag_runner_is_started(const ag_runner *runner);

/* After the start: what was read from the input "edges" or "agents-in", or null if it was not. */
AG_API const ag_input_summary *ag_runner_get_input_summary(const ag_runner *runner,
                                                           const char *name);

/* After the start: the part of its wall time that was spent reading those inputs. */
AG_API double ag_runner_get_input_seconds(const ag_runner *runner);

/* After the start: the run's identity, which the runner owns. The runner warns of
 * irreproducibility, and rejects a file that differs from the one in its config or checkpoint. */
AG_API ag_identity *ag_runner_get_identity(const ag_runner *runner);

/* After the start: the limits, which a checkpoint may have supplied, as in ag_run_spec. */
AG_API int64_t ag_runner_get_step_limit(const ag_runner *runner);
AG_API ag_time ag_runner_get_time_limit(const ag_runner *runner);

/* Whether the run has reached a limit, ended or failed. */
AG_API bool ag_runner_is_finished(const ag_runner *runner);

/* Runs to the limits. `watch` may be null. It is called at the current step and then as in ag_run,
 * before the changes that are due at that step. */
AG_API ag_status ag_runner_run(ag_runner *runner, bool (*watch)(void *context, ag_facilitator *),
                               void *context, ag_error *error);

/* ag_facilitator_run with the scheduled changes, and with only the limits in `run`. */
AG_API ag_status ag_runner_advance(ag_runner *runner, ag_run run, ag_error *error);

/* The step of the next scheduled change, or INT64_MAX. */
AG_API int64_t ag_runner_get_next_change_step(const ag_runner *runner);

/* Applies the changes that are due at the current step, as the next step would. */
AG_API ag_status ag_runner_apply_changes(ag_runner *runner, ag_error *error);

/* After the start: whether the model has a defect that leaves it runnable, such as an update that
 * no phase runs. The start has warned of it. `description` receives the text. */
AG_API bool ag_runner_find_defect(const ag_runner *runner, ag_error *description);

/* Whether the specification reproduces the run so far. */
AG_API bool ag_runner_is_reproducible(const ag_runner *runner);

/* Adds a warning of the host's own. */
AG_API void ag_runner_warn(ag_runner *runner, const char *format, ...) AG_PRINTF(2, 3);

/* The number of warnings since the last reset, and an array of their texts. The array has the first
 * AG_MAX_LISTED_WARNINGS distinct texts, and then one that counts any others. */
enum { AG_MAX_LISTED_WARNINGS = 100 };
AG_API int64_t ag_runner_count_warnings(const ag_runner *runner);
AG_API json_t *ag_runner_list_warnings(const ag_runner *runner);

/* After the start: the config that repeats this run, with the changes that the host has made. */
AG_API json_t *ag_runner_make_config(const ag_runner *runner);

/* The config with the result so far, as `agency run --json` prints it. */
AG_API json_t *ag_runner_make_report(const ag_runner *runner);

/* Fails for a free run, an external player, or as ag_checkpoint_possible does. */
AG_API ag_status ag_runner_require_checkpointable(const ag_runner *runner, ag_error *error);

/* The note for a checkpoint of the current step. The caller may add members, such as "outputs". */
AG_API json_t *ag_runner_make_note(const ag_runner *runner);

/* The note of the checkpoint that the run resumed from, or null. The runner owns it. */
AG_API const json_t *ag_runner_get_resumed_note(const ag_runner *runner);

/* Calls ag_checkpoint_save with the runner's note. */
AG_API ag_status ag_runner_save(const ag_runner *runner, const char *path, ag_error *error);
