/* A simulation's configuration: the model, and what the host has set. It survives a reset, and is
 * read-only during a step. */
#pragma once

#include "base/array.h"
#include "sim/model/metrics.h"

#include <agency/attributes.h>

typedef struct {
    const ag_model *model;
    void *settings;                            /* The model's parameter struct. */
    void *initial_settings;                    /* Its values after the facilitator's `create`. */
    AG_ARRAY(const ag_behaviour *) behaviours; /* The model's, then the host's. */
    ag_sinks sinks;
    void *trace_context; /* Non-null while `sinks.trace` is from ag_facilitator_set_trace. */
    ag_execution execution;
    bool checks_kills; /* See ag_facilitator_check_kills. */

    /* Derived from the model. */
    AG_ARRAY(ag_resolved_metric) reduced_metrics;
    size_t max_record_size, max_state_size, tally_count;
    bool has_scripts, has_undeliverable_handler, has_claim_handler;
} ag_sim_config;

/* Validates the model and applies its default parameters. Free `config` even on failure. */
ag_status ag_sim_config_init(ag_sim_config *config, const ag_model *model, ag_error *error);
void ag_sim_config_free(ag_sim_config *config);

ag_status ag_sim_config_add_behaviour(ag_sim_config *config, const ag_behaviour *behaviour,
                                      ag_error *error);

/* Null if `index` is out of range. */
AG_INLINE const ag_behaviour *ag_sim_config_get_behaviour(const ag_sim_config *config, int index) {
    return (size_t)index < config->behaviours.count ? config->behaviours.items[index] : nullptr;
}

/* The behaviour's index, or AG_NOTHING. */
int ag_sim_config_find_behaviour(const ag_sim_config *config, const char *name);
