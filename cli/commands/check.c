/* `agency check`: tests a model for memory errors and nondeterminism. */
#include "check/check.h"
#include "run_options.h"
#include "terminal.h"

#include <agency/checkpoint.h>
#include <agency/host.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static constexpr int64_t DEFAULT_MAX_STEPS = 200;

typedef struct {
    const cli_arguments *arguments;
    ag_run_spec *spec;
    json_t *stages, *warnings;
} check_state;

static void record_stage(check_state *check, const char *stage, const char *result,
                         const char *detail) {
    bool is_skipped = strcmp(result, "skipped") == 0;
    printf("  %-8s%s%s%s\n", strcmp(result, "failed") ? result : "FAILED", stage,
           is_skipped ? ": " : "", is_skipped ? detail : "");
    fflush(stdout);
    json_array_append_new(check->stages,
                          json_pack("{ss ss so*}", "name", stage, "result", result, "detail",
                                    detail ? ag_json_of_text(detail) : nullptr));
}

static ag_status record_status(check_state *check, const char *stage, ag_status status,
                               const ag_error *error) {
    record_stage(check, stage, status == AG_OK ? "ok" : "failed",
                 status == AG_OK ? nullptr : error->message);
    return status;
}

static void add_warnings(check_state *check, json_t *warnings) {
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        fputs("  warning ", stdout);
        cli_print_sanitized_line(stdout, json_string_value(json_array_get(warnings, i)));
    }
    json_array_extend(check->warnings, warnings);
}

static ag_status check_sanitized(check_state *check, ag_error *error) {
    static const char stage[] = "memory, undefined behaviour and writes to other agents";
    cli_plugin_list plugins = cli_get_plugins();
    for (size_t i = 0; i < plugins.count; i++)
        if (plugins.items[i].origin == AG_PLUGIN_SOURCE)
            return record_status(check, stage, check_memory(check->arguments, check->spec, error),
                                 error);
    record_stage(check, stage, "skipped", "the sanitizers need a .c file");
    return AG_OK;
}

/* A model with no agents, or with an update that never runs, would pass every other stage. Also
 * collects the warnings of one whole run. */
static ag_status check_definition(check_state *check, ag_error *error) {
    check_run run;
    ag_status status = check_run_start(&run, check->spec, (ag_execution){0}, error);
    if (status == AG_OK && ag_runner_find_defect(run.runner, error))
        status = record_status(check, "the model's table", AG_FAILED, error);
    /* A later stage locates any failure of the run. */
    if (status == AG_OK && ag_runner_run(run.runner, nullptr, nullptr, nullptr) == AG_OK) {
        json_auto_t *warnings = ag_runner_list_warnings(run.runner);
        add_warnings(check, warnings);
    }
    check_run_destroy(&run);
    return status;
}

static ag_status check_execution_variants(check_state *check, ag_error *error) {
    ag_execution requested = check->spec->execution;
    const struct {
        const char *stage;
        ag_execution execution;
    } variants[] = {
        {"the same run twice", {AG_ENGINE_SEQUENTIAL}},
        {"the threads engine", {AG_ENGINE_THREADS, 3}},
        {"the tasks engine", {AG_ENGINE_TASKS, 2}},
        {"the fibers engine", {AG_ENGINE_FIBERS, 2}},
        {"scalar instructions", {AG_ENGINE_SEQUENTIAL, 0, AG_ISA_SCALAR}},
        {"the engine, threads and instructions of the options", requested},
    };
    size_t count = AG_COUNT(variants) - !(requested.engine || requested.threads || requested.isa);
    for (size_t i = 0; i < count; i++) {
        ag_status status = check_determinism(check->spec, variants[i].execution, false, error);
        AG_TRY(record_status(check, variants[i].stage, status, error));
    }
    return AG_OK;
}

/* It follows the stages that report any other failure of the run. */
static ag_status check_kills(check_state *check, ag_error *error) {
    check_run run;
    ag_status status = check_run_start(&run, check->spec, (ag_execution){0}, error);
    if (status == AG_OK) ag_facilitator_check_kills(run.facilitator, true);
    while (status == AG_OK && !check_run_is_over(&run)) status = check_run_step(&run, error);
    check_run_destroy(&run);
    return status ? record_status(check, "kills in lockstep", status, error) : AG_OK;
}

static ag_status check_checkpoints(check_state *check, ag_error *error) {
    static const char stage[] = "saving and resuming";
    const ag_run_spec *spec = check->spec;
    check_run run;
    ag_error reason;
    ag_status status = check_run_start(&run, spec, (ag_execution){0}, error);
    bool is_checkpointable = status == AG_OK && !ag_checkpoint_possible(run.facilitator, &reason);
    check_run_destroy(&run);
    AG_TRY(status);
    if (is_checkpointable)
        return record_status(check, stage, check_determinism(spec, (ag_execution){0}, true, error),
                             error);
    record_stage(check, stage, "skipped", reason.message);
    return AG_OK;
}

/* Reports invalid input before a stage can misreport it as a defect in the model. */
static ag_status validate_inputs(const ag_run_spec *spec, ag_error *error) {
    AG_TRY(ag_run_spec_require_rereadable(spec, error));
    ag_runner *runner = ag_runner_create(spec, error);
    ag_status status = runner ? ag_runner_read_inputs(runner, error) : error->status;
    ag_runner_destroy(runner);
    return status;
}

static ag_status create_spec(check_state *check, ag_error *error) {
    AG_TRY(cli_read_run_spec(check->arguments, &check->spec, error));
    ag_run_spec *spec = check->spec;
    if (!spec->has_seed) AG_TRY(ag_run_spec_set_seed(spec, 1, error));
    int64_t steps = spec->model->steps;
    if (!spec->has_steps)
        AG_TRY(ag_run_spec_set_limits(
            spec, steps > 0 && steps < DEFAULT_MAX_STEPS ? steps : DEFAULT_MAX_STEPS, 0, false,
            error));
    return ag_run_spec_resolve(spec, error);
}

static ag_status run_stages(check_state *check, ag_error *error) {
    const ag_run_spec *spec = check->spec;
    printf("Checking %s with seed %" PRId64 ", for up to %" PRId64 " steps\n\n", spec->model->name,
           spec->seed, spec->steps);
    json_auto_t *call_warnings = check_library_calls();
    add_warnings(check, call_warnings);
    AG_TRY(check_sanitized(check, error));
    AG_TRY(check_definition(check, error));

    /* A modified global is the likely cause of divergent runs, so both failures are reported. */
    ag_error globals_error;
    ag_status globals_status = record_status(check, "global and static variables",
                                             check_globals(spec, &globals_error), &globals_error);
    if (globals_status != AG_OK) fprintf(stderr, "agency: %s\n", globals_error.message);
    AG_TRY(check_execution_variants(check, error));
    AG_TRY(check_checkpoints(check, error));
    AG_TRY(check_kills(check, error));
    if (globals_status == AG_OK) puts("\nNo faults found.");
    return globals_status;
}

static ag_status execute_check(check_state *check, const cli_arguments *arguments,
                               ag_error *error) {
    bool is_sanitized = getenv(CHECK_SANITIZED_VARIABLE);
    if (is_sanitized) unsetenv("LD_PRELOAD"); /* The compiler must not inherit the sanitizer. */
    AG_TRY(create_spec(check, error));
    const ag_run_spec *spec = check->spec;
    if (is_sanitized) return check_illegal_writes(spec, error);
    AG_TRY(validate_inputs(spec, error));

    ag_status status = run_stages(check, error);
    if (cli_get_string(arguments, "json") && status != AG_BAD_INPUT)
        AG_TRY(cli_print_json(json_pack("{ss sI sI sb sO sO}", "model", spec->model->name, "seed",
                                        (json_int_t)spec->seed, "steps", (json_int_t)spec->steps,
                                        "ok", status == AG_OK, "warnings", check->warnings,
                                        "stages", check->stages),
                              error));
    return status;
}

static ag_status run_command(const cli_arguments *arguments, ag_error *error) {
    check_state check = {.arguments = arguments, .stages = json_array(), .warnings = json_array()};
    ag_status status = execute_check(&check, arguments, error);
    json_decref(check.stages);
    json_decref(check.warnings);
    ag_run_spec_destroy(check.spec);
    return status;
}

static const cli_option options[] = {
    {"seed", "N", "From 0 to 2^63 - 1 (default: 1)"},
    {"steps", "N", "Steps in each run (default: the model's, up to 200)"},
    {0},
};

CLI_COMMAND(check) = {
    .name = "check",
    .operand = "MODEL",
    .summary = "Tests a model for memory errors and irreproducibility",
    .examples = "agency check my.c\nagency check my.c --set people=50000 --steps 20 --seed 2\n",
    .options = options,
    .option_groups = CLI_MODEL | CLI_JSON,
    .run = run_command,
};
