/* Applying parameter changes to a started run. */
#pragma once

#include "run/runner.h"

/* Sets a live parameter, and records the change at the current step. */
ag_status ag_runner_apply_change(ag_runner *runner, ag_setting change, ag_error *error);

static inline bool ag_runner_has_pending_changes(const ag_runner *runner) {
    return runner->next_change_index < runner->future->count;
}
