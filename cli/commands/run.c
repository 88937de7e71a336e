/* `agency run`: one simulation, and its report. */
#include "report.h"
#include "run_options.h"
#include "session.h"
#include "signals.h"
#include "terminal.h"

#include <inttypes.h>
#include <stdlib.h>

/* Whether a stalled run has a blocked script, as opposed to only idle message handlers. */
static bool is_blocked(ag_facilitator *facilitator) {
    const ag_model *model = ag_facilitator_model(facilitator);
    for (size_t kind = 0; kind < model->kinds.count; kind++)
        if (model->kinds.items[kind].script && ag_facilitator_agents(facilitator, (int)kind).count)
            return true;
    return false;
}

static const char *describe_outcome(const ag_runner *runner, ag_outcome outcome) {
    switch (outcome) {
    case AG_ENDED: return "ended";
    case AG_EXTINCT: return "had no agents left";
    case AG_STALLED:
        return is_blocked(ag_runner_get_facilitator(runner)) ? "stalled" : "had nothing left to do";
    default: return ag_runner_is_finished(runner) ? "finished" : "was interrupted";
    }
}

/* The last line of the story of a run that ran out of events. */
static void print_idle_agents(ag_facilitator *facilitator) {
    constexpr size_t MAX_LISTED_AGENTS = 10;
    ag_progress progress = ag_facilitator_progress(facilitator);
    if (progress.outcome != AG_STALLED || is_blocked(facilitator)) return;
    const ag_model *model = ag_facilitator_model(facilitator);
    size_t listed_count = 0;
    fputs("The run is complete. Idle agents:", stdout);
    for (size_t kind = 0; kind < model->kinds.count; kind++) {
        ag_agents agents = ag_facilitator_agents(facilitator, (int)kind);
        for (size_t i = 0; i < agents.count && listed_count < MAX_LISTED_AGENTS; i++)
            printf("%s %s %" PRId64, listed_count++ ? "," : "", model->kinds.items[kind].name,
                   agents.ids[i]);
    }
    if (progress.agents > listed_count) printf(" and %zu more", progress.agents - listed_count);
    putchar('\n');
}

static void print_input_summaries(FILE *stream, const ag_runner *runner) {
    const ag_run_spec *spec = ag_runner_get_spec(runner);
    for (size_t i = 0; i < spec->inputs.count; i++) {
        const char *name = spec->inputs.items[i].name;
        const ag_input_summary *summary = ag_runner_get_input_summary(runner, name);
        char *text = summary ? ag_input_summary_format(summary) : nullptr;
        if (!text) continue;
        fprintf(stream, "  %-10s", name);
        cli_print_sanitized_line(stream, text);
        free(text);
    }
}

static void print_result(FILE *stream, const cli_session *session, const double *metrics) {
    const ag_runner *runner = session->runner;
    const ag_run_spec *spec = ag_runner_get_spec(runner);
    ag_facilitator *facilitator = ag_runner_get_facilitator(runner);
    ag_progress progress = ag_facilitator_progress(facilitator);
    char text[4][AG_VALUE_TEXT];
    fprintf(stream, "%s %s ", spec->model->name, describe_outcome(runner, progress.outcome));
    if (!spec->is_free)
        fprintf(stream, "after %s step%s, ", cli_format_count(progress.steps, text[0]),
                progress.steps == 1 ? "" : "s");
    fprintf(stream, "in %s\n\n", cli_format_duration(session->seconds, text[0]));

    print_input_summaries(stream, runner);
    cli_print_report_line(stream, "agents", "%s",
                          cli_format_count((int64_t)progress.agents, text[0]));
    if (progress.time / AG_SECOND != progress.steps || ag_runner_get_time_limit(runner))
        cli_print_report_line(stream, "clock", "%.10g s", (double)progress.time / AG_SECOND);
    ag_mail_counts messages = ag_facilitator_mail(facilitator);
    if (messages.sent)
        cli_print_report_line(stream, "messages", "%s sent: %s read, %s unread, %s undeliverable",
                              cli_format_count(messages.sent, text[0]),
                              cli_format_count(messages.read, text[1]),
                              cli_format_count(messages.unread, text[2]),
                              cli_format_count(messages.undeliverable, text[3]));
    cli_print_throughput(stream, session->seconds, (double)progress.updates, (double)messages.sent);
    cli_print_execution(stream, facilitator);
    cli_print_report_line(
        stream, "seed", "%" PRId64 "%s", progress.seed,
        ag_runner_is_reproducible(runner) ? "" : " (which does not reproduce this run)");
    cli_print_report_line(stream, "hash", "%016" PRIx64, ag_facilitator_hash(facilitator));
    cli_print_metrics(stream, spec->model, metrics);
}

static ag_status report_result(const cli_session *session, ag_error *error) {
    if (cli_get_string(session->arguments, "json"))
        return cli_print_json(cli_report_merge(ag_runner_make_report(session->runner),
                                               json_pack("{sf}", "seconds", session->seconds)),
                              error);
    ag_facilitator *facilitator = ag_runner_get_facilitator(session->runner);
    double *metrics = calloc(ag_facilitator_model(facilitator)->metrics.count + 1, sizeof *metrics);
    if (!metrics) return ag_set_out_of_memory(error);
    ag_facilitator_metrics(facilitator, metrics);
    print_result(stdout, session, metrics);
    free(metrics);
    return AG_OK;
}

static ag_status execute_run(cli_session *session, ag_run_spec **spec, ag_error *error) {
    AG_TRY(cli_create_run_spec(session->arguments, spec, error));
    session->runner = ag_runner_create(*spec, error);
    if (!session->runner) return error->status;
    cli_install_interrupt_handler();
    ag_status status = cli_session_run(session, error);
    if (!session->has_result) return status;
    if (cli_get_string(session->arguments, "story"))
        print_idle_agents(ag_runner_get_facilitator(session->runner));
    AG_TRY(report_result(session, error));
    return status;
}

static ag_status run_command(const cli_arguments *arguments, ag_error *error) {
    cli_session session = {.arguments = arguments};
    ag_run_spec *spec = nullptr;
    ag_status status = execute_run(&session, &spec, error);
    ag_runner_destroy(session.runner);
    ag_run_spec_destroy(spec);
    return status;
}

CLI_COMMAND(run) = {
    .name = "run",
    .operand = "MODEL",
    .summary = "Runs one simulation",
    .examples = "agency run boids --set boids=100000 --steps 200\n"
                "agency run boids --seed 1 --metrics-out metrics.csv --agents-out flock.csv\n"
                "agency run boids --json > run.json && agency run --config run.json\n"
                "agency run ultradome --free --engine threads --threads per-agent\n"
                "agency run my.c --trace messages.jsonl\n",
    .option_groups = CLI_MODEL | CLI_UNTIL | CLI_FREE | CLI_RESUME | CLI_OUTPUTS | CLI_JSON,
    .run = run_command,
};
