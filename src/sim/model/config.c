/* Building a simulation's configuration from a model. */
#include "sim/model/config.h"

#include "reflect/record.h"
#include "sim/model/parameters.h"
#include "sim/model/validation.h"

#include <agency/status.h>
#include <stdlib.h>
#include <string.h>

static ag_status resolve_metrics(ag_sim_config *config, ag_error *error) {
    AG_FOR_EACH(metric, config->model->metrics) {
        ag_resolved_metric resolved;
        if (ag_resolve_metric(config->model, metric, &resolved, error))
            return ag_error_prefix(error, "metric '%s'", metric->name);
        if (metric->reduce && !ag_array_append(&config->reduced_metrics, resolved))
            return ag_set_out_of_memory(error);
    }
    return AG_OK;
}

ag_status ag_sim_config_init(ag_sim_config *config, const ag_model *model, ag_error *error) {
    constexpr size_t MIN_RECORD_SIZE = 4096;
    *config = (ag_sim_config){.model = model, .max_record_size = MIN_RECORD_SIZE};
    if (!model || !model->name) return ag_error_set(error, AG_BAD_INPUT, "a model needs a name");
    ag_status status = ag_validate_model_tables(model, &config->max_record_size, error);
    if (!status) status = resolve_metrics(config, error);
    if (!status) status = ag_create_settings(model, &config->settings, error);
    if (!status) status = ag_create_settings(model, &config->initial_settings, error);
    AG_TRY(AG_WITH_CONTEXT(status, error, "model '%s'", model->name));

    config->tally_count = AG_MAX(model->tallies, model->metrics.count);
    config->has_scripts = model->facilitator.script;
    config->has_undeliverable_handler = model->facilitator.on_undeliverable;
    AG_FOR_EACH(kind, model->kinds) {
        config->max_state_size = AG_MAX(config->max_state_size, kind->state.size);
        config->has_scripts |= kind->script != nullptr;
        config->has_undeliverable_handler |= kind->on_undeliverable != nullptr;
        config->has_claim_handler |= kind->on_claim != nullptr;
    }
    AG_FOR_EACH(behaviour, model->behaviours)
        AG_TRY(ag_sim_config_add_behaviour(config, behaviour, error));
    return AG_OK;
}

void ag_sim_config_free(ag_sim_config *config) {
    ag_array_free(&config->behaviours);
    ag_array_free(&config->reduced_metrics);
    free(config->settings);
    free(config->initial_settings);
}

ag_status ag_model_check(const ag_model *model, ag_error *error) {
    [[gnu::cleanup(ag_sim_config_free)]] ag_sim_config config;
    return ag_sim_config_init(&config, model, error);
}

int ag_sim_config_find_behaviour(const ag_sim_config *config, const char *name) {
    for (size_t i = 0; i < config->behaviours.count; i++)
        if (strcmp(config->behaviours.items[i]->name, name) == 0) return (int)i;
    return AG_NOTHING;
}

ag_status ag_sim_config_add_behaviour(ag_sim_config *config, const ag_behaviour *behaviour,
                                      ag_error *error) {
    size_t max_size = 0;
    if (!behaviour->name) return ag_error_set(error, AG_BAD_INPUT, "a behaviour needs a name");
    if (ag_sim_config_find_behaviour(config, behaviour->name) != AG_NOTHING)
        return ag_error_set(error, AG_BAD_INPUT, "two behaviours are called '%s'", behaviour->name);
    if (behaviour->data && ag_record_validate(behaviour->data, &max_size, error))
        return ag_error_prefix(error, "behaviour '%s'", behaviour->name);
    return ag_array_append(&config->behaviours, behaviour) ? AG_OK : ag_set_out_of_memory(error);
}
