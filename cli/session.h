/* One complete run with its log, outputs and progress bar, for `run` and `bench`. */
#pragma once

#include "command.h"

#include <agency/run.h>

typedef struct {
    const cli_arguments *arguments;
    ag_runner *runner;
    bool is_benchmark; /* Disables the progress bar and the default log. */
    double seconds;    /* Set by the run: the wall time of its start and its steps. */
    bool has_result;   /* Set if the run finished or was interrupted, even if an output failed. */
} cli_session;

/* Starts a new or reset runner, runs it until a limit or an interrupt, and writes every output. */
ag_status cli_session_run(cli_session *session, ag_error *error);
