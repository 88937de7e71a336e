/* Summarises an experiment's runs by status, failure cause and warning. */
#include "run_summary.h"
#include "terminal.h"

#include <string.h>

static constexpr int MAX_PRINTED_GROUPS = 5;
static constexpr int MAX_JSON_GROUPS = 100;

static void print_nonzero_count(FILE *stream, int64_t count, const char *description) {
    char text[AG_VALUE_TEXT];
    if (count) fprintf(stream, ", %s %s", cli_format_count(count, text), description);
}

/* Prints groups of runs from ag_results_causes or ag_results_get_warnings, and frees them. Returns
 * the sum of their run counts. */
static int64_t print_groups(FILE *stream, json_t *groups, const char *text_key) {
    int64_t total = 0;
    size_t i;
    json_t *group;
    json_array_foreach(groups, i, group) {
        char text[AG_VALUE_TEXT];
        const char *description = "";
        json_int_t run_count = 0, first_run = 0;
        json_unpack(group, "{sI sI ss}", "runs", &run_count, "first", &first_run, text_key,
                    &description);
        fprintf(stream, "  run %lld", first_run);
        if (run_count > 1) fprintf(stream, " and %s more", cli_format_count(run_count - 1, text));
        fputs(": ", stream);
        cli_print_sanitized(stream, description, 0);
        putc('\n', stream);
        total += run_count;
    }
    json_decref(groups);
    return total;
}

static ag_status print_status_counts(FILE *stream, ag_results *results, ag_error *error) {
    ag_run_counts counts = ag_results_experiment(results)->counts;
    char text[2][AG_VALUE_TEXT];
    fprintf(stream, "%s run%s: %s ok", cli_format_count(counts.planned, text[0]),
            counts.planned == 1 ? "" : "s", cli_format_count(counts.ended[AG_RUN_OK], text[1]));
    print_nonzero_count(stream, counts.ended[AG_RUN_FAILED], "failed");
    print_nonzero_count(stream, counts.ended[AG_RUN_TIMEOUT], "timed out");
    print_nonzero_count(stream, counts.planned - ag_runs_ended(counts), "yet to run");
    putc('\n', stream);
    int64_t unlisted_count = ag_runs_ended(counts) - counts.ended[AG_RUN_OK];
    if (unlisted_count == 0) return AG_OK;

    json_t *causes = ag_results_causes(results, MAX_PRINTED_GROUPS, error);
    if (!causes) return error->status;
    unlisted_count -= print_groups(stream, causes, "cause");
    if (unlisted_count > 0)
        fprintf(stream, "  %s with other causes\n", cli_format_count(unlisted_count, text[0]));
    return AG_OK;
}

/* Warnings go to standard error in every output format, as they do in a single run. */
static ag_status print_warnings(ag_results *results, ag_error *error) {
    const ag_experiment *experiment = ag_results_experiment(results);
    fflush(stdout);
    if (experiment->version_warning) {
        fputs("agency: warning: ", stderr);
        cli_print_sanitized(stderr, experiment->version_warning, 0);
        putc('\n', stderr);
    }
    if (experiment->warning_count == 0) return AG_OK;
    json_t *warnings = ag_results_get_warnings(results, MAX_PRINTED_GROUPS + 1, error);
    if (!warnings) return error->status;
    bool has_more = json_array_remove(warnings, MAX_PRINTED_GROUPS) == 0;
    char text[2][AG_VALUE_TEXT];
    fprintf(stderr, "agency: %s warning%s in %s run%s\n",
            cli_format_count(experiment->warning_count, text[0]),
            experiment->warning_count == 1 ? "" : "s",
            cli_format_count(experiment->warned_run_count, text[1]),
            experiment->warned_run_count == 1 ? "" : "s");
    print_groups(stderr, warnings, "message");
    if (has_more) fputs("  `agency results FILE.db --warnings` lists the others\n", stderr);
    return AG_OK;
}

ag_status cli_print_run_summary(FILE *stream, ag_results *results, ag_error *error) {
    AG_TRY(print_status_counts(stream, results, error));
    return print_warnings(results, error);
}

ag_status cli_print_run_problems(ag_results *results, ag_error *error) {
    ag_run_counts counts = ag_results_experiment(results)->counts;
    if (counts.ended[AG_RUN_OK] == counts.planned) return print_warnings(results, error);
    fflush(stdout);
    fputs("agency: ", stderr);
    return cli_print_run_summary(stderr, results, error);
}

/* An array of texts, like the `warnings` of a single run. Null on failure. */
static json_t *make_warnings_json(ag_results *results, ag_error *error) {
    json_auto_t *groups = ag_results_get_warnings(results, MAX_JSON_GROUPS, error);
    if (!groups) return nullptr;
    json_t *texts = json_array(), *group;
    const char *version_warning = ag_results_experiment(results)->version_warning;
    if (version_warning) json_array_append_new(texts, ag_json_of_text(version_warning));
    size_t i;
    json_array_foreach(groups, i, group)
        json_array_append(texts, json_object_get(group, "message"));
    if (!texts) ag_set_out_of_memory(error);
    return texts;
}

json_t *cli_make_run_summary_json(ag_results *results, ag_error *error) {
    const ag_experiment *experiment = ag_results_experiment(results);
    json_auto_t *causes = ag_results_causes(results, MAX_JSON_GROUPS, error);
    json_auto_t *warnings = causes ? make_warnings_json(results, error) : nullptr;
    if (!warnings) return nullptr;
    const int64_t *ended = experiment->counts.ended;
    json_t *json = json_pack(
        "{ss ss sI sI sI sI sI sO sI sI sO}", "model", experiment->model, "design",
        experiment->design, "seed", (json_int_t)experiment->seed, "runs",
        (json_int_t)experiment->counts.planned, "ok", (json_int_t)ended[AG_RUN_OK], "failed",
        (json_int_t)ended[AG_RUN_FAILED], "timeout", (json_int_t)ended[AG_RUN_TIMEOUT], "causes",
        causes, "warning_count", (json_int_t)experiment->warning_count, "warned_runs",
        (json_int_t)experiment->warned_run_count, "warnings", warnings);
    if (!json) ag_set_out_of_memory(error);
    return json;
}
