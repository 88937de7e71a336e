/* Resuming from a checkpoint. */
#pragma once

#include "run/runner.h"

/* Restores the checkpoint at `path`, and merges its note with the runner's specification. */
ag_status ag_runner_resume(ag_runner *runner, const char *path, ag_error *error);
