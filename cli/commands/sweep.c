/* `agency sweep`: converts the options to an ag_sweep, runs it, and reports the result. */
#include "report.h"
#include "run_options.h"
#include "run_summary.h"
#include "signals.h"
#include "terminal.h"

#include <inttypes.h>

typedef struct {
    ag_run_spec *spec;
    ag_list vary, ranges;
    cli_progress progress;
    bool has_progress;
} sweep_state;

static bool update_progress(void *context, ag_run_counts counts) {
    sweep_state *state = context;
    if (!state->has_progress)
        state->progress = cli_progress_start("runs", ag_runs_ended(counts), counts.planned);
    state->has_progress = true;
    cli_progress_update(&state->progress, ag_runs_ended(counts));
    return !ag_is_interrupted();
}

static ag_status read_assignments(const cli_arguments *arguments, const char *name, ag_list *list,
                                  ag_texts *texts, ag_error *error) {
    const char *text;
    for (size_t cursor = 0; (text = cli_get_next_value(arguments, name, &cursor));) {
        const char **item = ag_list_append(list, sizeof *item);
        if (!item) return ag_set_out_of_memory(error);
        *item = text;
    }
    *texts = (ag_texts){list->items, list->count};
    return AG_OK;
}

static ag_status read_sweep(sweep_state *state, const cli_arguments *arguments, ag_sweep *sweep,
                            ag_error *error) {
    AG_TRY(cli_create_run_spec(arguments, &state->spec, error));
    *sweep = (ag_sweep){.path = cli_get_string(arguments, "out"),
                        .spec = state->spec,
                        .design = cli_get_string(arguments, "design"),
                        .paired = cli_get_string(arguments, "paired"),
                        .retry = cli_get_string(arguments, "retry"),
                        .extend = cli_get_string(arguments, "extend"),
                        .context = state,
                        .watch = update_progress};
    if (!sweep->path || cli_has_stdout_output(arguments))
        return ag_error_set(error, AG_BAD_INPUT, "sweep needs --out FILE.db");
    int64_t jobs = 0;
    AG_TRY(cli_parse_integer(arguments, "jobs", 1, AG_MAX_JOBS, &jobs, error));
    sweep->jobs = (int)jobs;
    AG_TRY(cli_parse_integer(arguments, "samples", 1, AG_MAX_SAMPLES, &sweep->samples, error));
    AG_TRY(cli_parse_integer(arguments, "replicates", 1, AG_MAX_RUNS, &sweep->replicates, error));
    AG_TRY(cli_parse_period(arguments, "every", &sweep->every, &sweep->period, error));
    AG_TRY(cli_parse_number(arguments, "timeout", 0.001, 1e9, &sweep->timeout, error));
    AG_TRY(read_assignments(arguments, "vary", &state->vary, &sweep->vary, error));
    return read_assignments(arguments, "range", &state->ranges, &sweep->ranges, error);
}

static ag_status print_summary(ag_results *results, const char *path, ag_sweep_summary summary,
                               double seconds, ag_error *error) {
    char text[2][AG_VALUE_TEXT];
    int64_t new_run_count = ag_runs_ended(summary.counts) - summary.earlier;
    printf("%s, seed %" PRId64 ", ", ag_results_experiment(results)->model, summary.seed);
    AG_TRY(cli_print_run_summary(stdout, results, error));
    if (summary.earlier)
        printf("%s were already complete. ", cli_format_count(summary.earlier, text[0]));
    if (new_run_count)
        printf("%s run%s took %s on %d job%s. ", cli_format_count(new_run_count, text[0]),
               new_run_count == 1 ? "" : "s", cli_format_duration(seconds, text[1]), summary.jobs,
               summary.jobs == 1 ? "" : "s");
    if (ag_runs_ended(summary.counts) < summary.counts.planned)
        puts("The same command resumes.");
    else
        printf("Next: agency results %s, or agency analyze %s\n", path, path);
    return AG_OK;
}

static ag_status report_sweep(const cli_arguments *arguments, ag_sweep_summary summary,
                              double seconds, ag_error *error) {
    const char *path = cli_get_string(arguments, "out");
    ag_results *results = ag_results_open(path, error);
    if (!results) return AG_FAILED;
    ag_status status;
    if (cli_get_string(arguments, "json")) {
        json_t *json = cli_make_run_summary_json(results, error);
        json_t *additions = json_pack("{sI si sf}", "earlier", (json_int_t)summary.earlier, "jobs",
                                      summary.jobs, "seconds", seconds);
        status = cli_print_json(cli_report_merge(json, additions), error);
        if (status == AG_OK) status = cli_print_run_problems(results, error);
    } else {
        status = print_summary(results, path, summary, seconds, error);
    }
    ag_results_close(results);
    if (status == AG_OK && summary.counts.ended[AG_RUN_OK] == 0 && !ag_is_interrupted())
        return ag_error_set(error, AG_FAILED, "no run succeeded");
    return status;
}

static ag_status execute_sweep(sweep_state *state, const cli_arguments *arguments,
                               ag_error *error) {
    ag_sweep sweep;
    AG_TRY(read_sweep(state, arguments, &sweep, error));
    AG_TRY(ag_cluster_join(&sweep.cluster, error));
    cli_install_interrupt_handler();
    double start_seconds = cli_get_monotonic_seconds();
    ag_sweep_summary summary;
    ag_status status = ag_sweep_run(&sweep, &summary, error);
    cli_progress_clear(&state->progress);
    if (status == AG_OK && ag_cluster_rank(sweep.cluster) == 0)
        status =
            report_sweep(arguments, summary, cli_get_monotonic_seconds() - start_seconds, error);
    ag_cluster_leave(sweep.cluster);
    return status;
}

static ag_status run_command(const cli_arguments *arguments, ag_error *error) {
    sweep_state state = {0};
    ag_status status = execute_sweep(&state, arguments, error);
    ag_list_free(&state.vary);
    ag_list_free(&state.ranges);
    ag_run_spec_destroy(state.spec);
    return status;
}

static const cli_option options[] = {
    {"out", "FILE.db", "The SQLite file of results; the same command again resumes it", CLI_OUTPUT},
    {"vary", "NAME=VALUES", "A,B,C or FROM:TO:STEP; several make a full grid", CLI_REPEATED},
    {"range", "NAME=LOW:HIGH", "A parameter for --design lhs or sobol to sample", CLI_REPEATED},
    {"design", "lhs|sobol|FILE", "How to sample the ranges, or a CSV file with a row per point"},
    {"samples", "N", "Points of a Latin hypercube; sobol takes N x (ranges + 2)"},
    {"replicates", "N", "Runs at each point (default: 1)"},
    {"paired", nullptr, "Gives a replicate the same seed at every point"},
    {"every", "N|TIME", "Also keeps the metrics every N steps, or at a time such as 60s"},
    {"jobs", "N", "Worker processes (default: one per processor, or per MPI rank)"},
    {"timeout", "SECONDS", "Ends any run that takes longer"},
    {"retry", nullptr, "Repeats the runs that failed or timed out"},
    {"extend", nullptr, "Lets a resumed sweep have more replicates than it had"},
    {"threads", "N|per-agent", "How many threads each run has (default: 1)"},
    {0},
};

CLI_COMMAND(sweep) = {
    .name = "sweep",
    .operand = "MODEL",
    .summary = "Runs an experiment; the same command again resumes it",
    .examples = "agency sweep schelling --vary wanted=1:8:1 --replicates 100 --out wanted.db\n"
                "agency sweep epidemic --range transmission=0:0.5 --range recovery=0.1:1 \\\n"
                "    --design sobol --samples 1024 --replicates 2 --out spread.db\n"
                "agency sweep my.c --design points.csv --every 10 --timeout 60 --out my.db\n"
                "mpirun -n 64 agency sweep my.c --vary size=10,100 --replicates 5000 --out my.db\n",
    .options = options,
    .option_groups = CLI_MODEL | CLI_UNTIL | CLI_JSON,
    .run = run_command,
};
