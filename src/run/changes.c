/* Applying parameter changes to a started run. */
#include "run/changes.h"

#include "io/settings.h"

#include <agency/status.h>

ag_status ag_runner_apply_change(ag_runner *runner, ag_setting change, ag_error *error) {
    AG_TRY(ag_facilitator_set(runner->facilitator, change.name, change.value, error));
    change.step = ag_facilitator_progress(runner->facilitator).steps;
    /* A slider makes many changes between two steps. A scheduled change stays in the history even
     * if it is overridden, so that a resumed run can recognise its schedule. */
    ag_setting *previous = ag_settings_find_at_end(&runner->history, change.name, change.step);
    if (previous && previous->origin == AG_FROM_HOST)
        ag_settings_remove(&runner->history, previous);
    return ag_settings_append(&runner->history, change, error);
}

int64_t ag_runner_get_next_change_step(const ag_runner *runner) {
    if (!ag_runner_has_pending_changes(runner)) return INT64_MAX;
    return runner->future->items[runner->next_change_index].step;
}

ag_status ag_runner_apply_changes(ag_runner *runner, ag_error *error) {
    if (!runner->is_started || !ag_runner_has_pending_changes(runner)) return AG_OK;
    int64_t step = ag_facilitator_progress(runner->facilitator).steps;
    for (; ag_runner_has_pending_changes(runner); runner->next_change_index++) {
        const ag_setting *change = &runner->future->items[runner->next_change_index];
        if (change->step > step) break;
        AG_TRY(ag_runner_apply_change(runner, *change, error));
    }
    return AG_OK;
}
