/* The state of a runner, which its source files share. */
#pragma once

#include "base/string_list.h"

#include <agency/run.h>

struct ag_runner {
    const ag_run_spec *spec;
    ag_facilitator *facilitator;
    void *start_settings; /* The model's settings struct, with the values at the start. */
    size_t settings_size;
    bool has_read_inputs, is_started;
    bool expects_hash; /* The run is an unmodified replay, and its hash is yet to be compared. */

    int64_t seed, step_limit;
    ag_time time_limit;
    bool has_seed;
    ag_settings overrides; /* Parameters that the host set before the start. */

    ag_settings history;       /* The changes that have been applied, from step 0. */
    const ag_settings *future; /* The specification's changes, or `saved_changes`. */
    size_t next_change_index;  /* In `future`. */
    ag_settings saved_changes; /* Those of the checkpoint. */
    json_t *resumed_note;

    ag_input_summary edges_summary, agents_summary;
    ag_time input_time; /* Wall time. */
    ag_identity *identity;
    int64_t verified_step;
    bool is_irreproducible, is_finish_verified;

    ag_sinks sinks;         /* The host's. */
    ag_sinks created_sinks; /* From `create`. `sinks` overrides `log` and `trace`. */
    ag_string_list warnings;
    int64_t warning_count, unlisted_warning_count;
};
