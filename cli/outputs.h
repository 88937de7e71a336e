/* Translates the output options to the library's outputs. */
#pragma once

#include "command.h"

#include <agency/run_output.h>

enum { CLI_MAX_OUTPUTS = 16 };

typedef struct {
    ag_run_outputs *files;
    ag_output_request requests[CLI_MAX_OUTPUTS];
} cli_outputs;

extern const cli_option cli_output_options[];

/* Calls ag_run_outputs_open. The caller closes `outputs->files`, even on failure. */
ag_status cli_outputs_open(cli_outputs *outputs, const cli_arguments *arguments, ag_runner *runner,
                           ag_error *error);
