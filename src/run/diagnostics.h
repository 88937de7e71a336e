/* Checks of a run against its model, its config and its checkpoint. */
#pragma once

#include "run/runner.h"

/* Call it once the parameters have their starting values. */
ag_status ag_runner_create_identity(ag_runner *runner, ag_error *error);

/* The hash, or null, of each file that the model and its strategies have read, by path. */
json_t *ag_runner_list_files(const ag_runner *runner);

/* Fails if one of those files differs from the record in the config or the checkpoint. */
ag_status ag_runner_check_files(const ag_runner *runner, ag_error *error);

/* The ids of the first agents of a stalled run. Null if it has not stalled. */
json_t *ag_runner_list_waiting_agents(const ag_runner *runner);

/* Calls ag_runner_check_files, and warns once each of irreproducibility, a deadlock, and a replay
 * whose hash differs from its config's. */
ag_status ag_runner_verify(ag_runner *runner, ag_error *error);

/* The same, but only when the run finishes or its step count has doubled. */
ag_status ag_runner_verify_if_due(ag_runner *runner, ag_error *error);
