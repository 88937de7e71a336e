/* Prints a run's log and warnings. */
#include "log.h"

#include "terminal.h"

#include <agency/parameters.h>
#include <unistd.h>

/* Without --story, the log is printed only for this many agents, and up to this many lines. */
static constexpr int MAX_DEFAULT_LOG_AGENTS = 100;
static constexpr int MAX_DEFAULT_LOG_LINES = 5000;

static bool write_log_line(void *context, ag_time time, ag_id agent, const char *line) {
    cli_log *log = context;
    if (!log->stream) return true;
    if (log->is_terminal) fputs("\033[K", log->stream); /* Erases the progress bar. */
    if (!log->is_requested && ++log->line_count > MAX_DEFAULT_LOG_LINES) {
        fputs("[Log truncated. --story prints all of it.]\n", log->stream);
        log->stream = nullptr;
        return true;
    }
    fprintf(log->stream, "%9.3f  ", (double)time / AG_SECOND);
    cli_print_sanitized_line(log->stream, line);
    if (ag_runner_get_spec(log->runner)->is_free) fflush(log->stream);
    return true;
}

static bool write_warning(void *context, ag_time time, ag_id agent, const char *line) {
    fflush(stdout); /* Keeps the order of log lines and warnings. */
    fputs(isatty(STDERR_FILENO) ? "\033[Kagency: " : "agency: ", stderr);
    cli_print_sanitized_line(stderr, line);
    return true;
}

static void set_sinks(cli_log *log) {
    log->is_attached = log->stream;
    ag_runner_set_sinks(log->runner, (ag_sinks){log, log->stream ? write_log_line : nullptr,
                                                .warn = write_warning});
}

/* Sums the parameters that give each kind's initial count. */
static double estimate_agent_count(const ag_facilitator *facilitator) {
    const ag_model *model = ag_facilitator_model(facilitator);
    double agent_count = 0;
    for (size_t kind = 0; kind < model->kinds.count; kind++) {
        const char *name = model->kinds.items[kind].count;
        if (name) agent_count += ag_parameter_get_number(facilitator, name);
    }
    return agent_count;
}

void cli_log_attach(cli_log *log, ag_runner *runner, const cli_arguments *arguments,
                    bool is_default) {
    *log = (cli_log){.runner = runner, .is_requested = cli_get_string(arguments, "story")};
    if (log->is_requested ||
        (is_default && !cli_get_string(arguments, "json") && !cli_has_stdout_output(arguments) &&
         !cli_get_string(arguments, "quiet") &&
         estimate_agent_count(ag_runner_get_facilitator(runner)) <= MAX_DEFAULT_LOG_AGENTS))
        log->stream = stdout;
    log->is_terminal = log->stream && isatty(fileno(log->stream));
    set_sinks(log);
}

void cli_log_update(cli_log *log) {
    if (log->stream && !log->is_requested && log->line_count == 0 &&
        ag_facilitator_progress(ag_runner_get_facilitator(log->runner)).agents >
            MAX_DEFAULT_LOG_AGENTS)
        log->stream = nullptr;
    if (log->is_attached && !log->stream && !ag_runner_get_spec(log->runner)->is_free)
        set_sinks(log);
}

void cli_log_finish(const cli_log *log) {
    if (log->stream && log->line_count) putchar('\n');
}
