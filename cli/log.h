/* Prints a run's log and warnings. */
#pragma once

#include "command.h"

#include <agency/run.h>

typedef struct {
    ag_runner *runner;
    FILE *stream; /* Null when the log is disabled. */
    bool is_requested, is_terminal, is_attached;
    int line_count;
} cli_log;

/* Sets the runner's sinks. Warnings go to standard error. The log goes to standard output with
 * --story or, if `is_default`, for a small population. `log` must not move while it is attached. */
void cli_log_attach(cli_log *log, ag_runner *runner, const cli_arguments *arguments,
                    bool is_default);

/* At a safepoint: disables a default log whose population has turned out to be large. */
void cli_log_update(cli_log *log);

/* Ends the printed log with an empty line. */
void cli_log_finish(const cli_log *log);
