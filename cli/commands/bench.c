/* `agency bench`: times complete runs in one process. */
#include "report.h"
#include "run_options.h"
#include "session.h"
#include "signals.h"
#include "terminal.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static constexpr int MAX_REPEAT = 10000000;

typedef struct {
    ag_run_spec *spec;
    cli_session session;
    ag_facilitator *facilitator; /* The runner's. */
    json_t *report;              /* Of the first run. */
    int64_t repeat_count, completed_count;
    double *seconds;
    double updates, messages;              /* Summed over the runs. */
    double *values, *sums, *sample_counts; /* One entry per metric. */
} benchmark_state;

static void add_result(benchmark_state *bench, double seconds) {
    ag_facilitator_metrics(bench->facilitator, bench->values);
    for (size_t i = 0; i < bench->spec->model->metrics.count; i++) {
        if (isnan(bench->values[i])) continue;
        bench->sums[i] += bench->values[i];
        bench->sample_counts[i]++;
    }
    bench->updates += (double)ag_facilitator_progress(bench->facilitator).updates;
    bench->messages += (double)ag_facilitator_mail(bench->facilitator).sent;
    bench->seconds[bench->completed_count++] = seconds;
}

/* The first run's report, without the results that differ between runs. */
static json_t *make_settings_json(const ag_runner *runner) {
    static const char *const keys[] = {"version", "engine", "threads", "isa"};
    json_t *settings = ag_runner_make_config(runner);
    json_auto_t *report = ag_runner_make_report(runner);
    for (size_t i = 0; i < AG_COUNT(keys); i++)
        json_object_set(settings, keys[i], json_object_get(report, keys[i]));
    json_object_set_new(settings, "warnings", json_array());
    return settings;
}

static void add_distinct_warnings(json_t *listed, const ag_runner *runner) {
    json_auto_t *texts = ag_runner_list_warnings(runner);
    for (size_t i = 0; i < json_array_size(texts); i++) {
        size_t index = 0, count = json_array_size(listed);
        while (index < count &&
               !json_equal(json_array_get(listed, index), json_array_get(texts, i)))
            index++;
        if (index == count && count <= AG_MAX_LISTED_WARNINGS)
            json_array_append(listed, json_array_get(texts, i));
    }
}

static ag_status run_once(benchmark_state *bench, ag_error *error) {
    cli_session *session = &bench->session;
    double start = cli_get_monotonic_seconds();
    ag_runner_reset(session->runner);
    double reset_seconds = cli_get_monotonic_seconds() - start;
    ag_runner_set_seed(session->runner, bench->spec->seed + bench->completed_count);
    AG_TRY(cli_session_run(session, error));
    if (ag_is_interrupted()) return AG_OK;
    add_result(bench, reset_seconds + session->seconds);
    if (!bench->report && cli_get_string(session->arguments, "json"))
        bench->report = make_settings_json(session->runner);
    if (bench->report && ag_runner_count_warnings(session->runner))
        add_distinct_warnings(json_object_get(bench->report, "warnings"), session->runner);
    return AG_OK;
}

static int compare_doubles(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static ag_status report_results(benchmark_state *bench, ag_error *error) {
    const ag_model *model = bench->spec->model;
    size_t run_count = (size_t)bench->completed_count;
    qsort(bench->seconds, run_count, sizeof *bench->seconds, compare_doubles);
    double median = (bench->seconds[(run_count - 1) / 2] + bench->seconds[run_count / 2]) / 2;
    double fastest = bench->seconds[0], slowest = bench->seconds[run_count - 1];
    double updates = bench->updates / (double)run_count,
           messages = bench->messages / (double)run_count;
    for (size_t i = 0; i < model->metrics.count; i++)
        bench->values[i] = bench->sample_counts[i] ? bench->sums[i] / bench->sample_counts[i] : NAN;

    if (cli_get_string(bench->session.arguments, "json"))
        return cli_print_json(
            cli_report_merge(json_incref(bench->report),
                             json_pack("{sI sf sf sf sf so s{sf}}", "repeat", (json_int_t)run_count,
                                       "seconds", median, "fastest", fastest, "slowest", slowest,
                                       "updates", updates, "metrics",
                                       ag_json_of_metrics(model, bench->values), "messages", "sent",
                                       messages)),
            error);
    char text[3][AG_VALUE_TEXT];
    printf("%s: the median time and the mean metrics of %s run%s\n\n", model->name,
           cli_format_count(bench->completed_count, text[0]), run_count == 1 ? "" : "s");
    cli_print_report_line(
        stdout, "time", "%s (from %s to %s)", cli_format_duration(median, text[0]),
        cli_format_duration(fastest, text[1]), cli_format_duration(slowest, text[2]));
    cli_print_throughput(stdout, median, updates, messages);
    cli_print_execution(stdout, bench->facilitator);
    cli_print_report_line(stdout, "seeds", "%" PRId64 " to %" PRId64, bench->spec->seed,
                          bench->spec->seed + (bench->completed_count - 1));
    cli_print_metrics(stdout, model, bench->values);
    return AG_OK;
}

static ag_status execute_benchmark(benchmark_state *bench, const cli_arguments *arguments,
                                   ag_error *error) {
    AG_TRY(cli_create_run_spec(arguments, &bench->spec, error));
    AG_TRY(cli_parse_integer(arguments, "repeat", 1, MAX_REPEAT, &bench->repeat_count, error));
    if (bench->repeat_count > 1) AG_TRY(ag_run_spec_require_rereadable(bench->spec, error));
    if (bench->spec->seed > INT64_MAX - (bench->repeat_count - 1))
        return ag_error_set(error, AG_BAD_INPUT,
                            "--seed: the last run's seed would exceed 2^63 - 1");
    size_t metric_count = bench->spec->model->metrics.count;
    bench->seconds = calloc((size_t)bench->repeat_count + 3 * metric_count, sizeof(double));
    if (!bench->seconds) return ag_set_out_of_memory(error);
    bench->values = bench->seconds + bench->repeat_count;
    bench->sums = bench->values + metric_count;
    bench->sample_counts = bench->sums + metric_count;

    bench->session.runner = ag_runner_create(bench->spec, error);
    if (!bench->session.runner) return error->status;
    bench->facilitator = ag_runner_get_facilitator(bench->session.runner);
    cli_install_interrupt_handler();
    cli_progress progress = cli_progress_start("runs", 0, bench->repeat_count);
    ag_status status = AG_OK;
    while (status == AG_OK && bench->completed_count < bench->repeat_count &&
           !ag_is_interrupted()) {
        status = run_once(bench, error);
        cli_progress_update(&progress, bench->completed_count);
    }
    cli_progress_clear(&progress);
    return status == AG_OK && bench->completed_count ? report_results(bench, error) : status;
}

static ag_status run_command(const cli_arguments *arguments, ag_error *error) {
    benchmark_state bench = {.session = {.arguments = arguments, .is_benchmark = true},
                             .repeat_count = 5};
    ag_status status = execute_benchmark(&bench, arguments, error);
    ag_runner_destroy(bench.session.runner);
    json_decref(bench.report);
    free(bench.seconds);
    ag_run_spec_destroy(bench.spec);
    return status;
}

static const cli_option options[] = {
    {"repeat", "N", "How many runs, with seeds from --seed upward (default: 5)"},
    {0},
};

CLI_COMMAND(bench) = {
    .name = "bench",
    .operand = "MODEL",
    .summary = "Times several complete runs",
    .examples = "agency bench boids --set boids=100000 --steps 100 --threads 1\n"
                "agency bench schelling --repeat 100 --seed 1 --json\n",
    .options = options,
    .option_groups = CLI_MODEL | CLI_UNTIL | CLI_FREE | CLI_RESUME | CLI_OUTPUTS | CLI_JSON,
    .run = run_command,
};
