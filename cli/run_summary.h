/* The summary of an experiment's run statuses, for `sweep`, `results` and `analyze`. */
#pragma once

#include "command.h"
#include <agency/results.h>

/* Prints a line such as "1,000 runs: 990 ok, 4 failed, 6 yet to run", then the most frequent
 * failure causes. The most frequent warnings go to standard error. */
ag_status cli_print_run_summary(FILE *stream, ag_results *results, ag_error *error);

/* Prints the same to standard error, without the first line if every planned run succeeded. */
ag_status cli_print_run_problems(ag_results *results, ag_error *error);

/* Returns `model`, `design`, `seed`, `runs`, `ok`, `failed`, `timeout`, `causes`,
 * `warning_count`, `warned_runs` and `warnings`, or null on failure. */
json_t *cli_make_run_summary_json(ag_results *results, ag_error *error);
