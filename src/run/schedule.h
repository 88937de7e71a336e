/* Schedules: tables of parameter changes, with the columns `step`, `name` and `value`. */
#pragma once

#include <agency/run.h>

/* Validates the table at `path`, and appends its rows to `spec->changes`. */
ag_status ag_read_schedule(ag_run_spec *spec, const char *path, ag_error *error);
