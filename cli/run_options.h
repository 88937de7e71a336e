/* Translates the shared options to a run specification. */
#pragma once

#include "command.h"

#include <agency/run.h>

/* Creates `*spec` from the operand and the options, and resolves it. The caller destroys it, even
 * on failure. `arguments` must outlive it. */
ag_status cli_create_run_spec(const cli_arguments *arguments, ag_run_spec **spec, ag_error *error);

/* The same without ag_run_spec_resolve, for a command that has more to set. */
ag_status cli_read_run_spec(const cli_arguments *arguments, ag_run_spec **spec, ag_error *error);
