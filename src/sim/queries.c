/* What a host can read of a simulation between steps, and editing agents there. */
#include "sim/step/reduction.h"
#include "sim/step/step.h"
#include "sim/turn/attributes.h"

#include <agency/host.h>

static ag_outcome get_outcome(ag_facilitator *simulation) {
    const ag_run_state *run = &simulation->run;
    bool can_continue = simulation->workers.async_run || !run->is_set_up ||
                        ag_get_next_step_time(simulation) != AG_FOREVER;
    if (run->failure.status) return AG_BROKEN;
    if (run->counters.has_ended) return AG_ENDED;
    if (can_continue) return AG_UNFINISHED;
    return ag_store_count_live(&simulation->agents, AG_ANY) ? AG_STALLED : AG_EXTINCT;
}

ag_time ag_facilitator_next_time(ag_facilitator *facilitator) {
    return ag_get_next_step_time(facilitator);
}

ag_progress ag_facilitator_progress(ag_facilitator *facilitator) {
    const ag_run_counters *counters = &facilitator->run.counters;
    return (ag_progress){.outcome = get_outcome(facilitator),
                         .seed = counters->seed,
                         .steps = counters->step_count,
                         .updates = counters->update_count,
                         .time = counters->now,
                         .agents = ag_store_count_live(&facilitator->agents, AG_ANY),
                         .reproducible = !counters->is_irreproducible};
}

ag_mail_counts ag_facilitator_mail(ag_facilitator *facilitator) {
    const ag_event_queue *events = &facilitator->events;
    ag_mail_counts counts = facilitator->run.counters.messages;
    counts.unread = ag_router_count_user_messages(&facilitator->router);
    for (size_t i = events->first_message; i < events->messages.count; i++)
        counts.unread += ag_is_user_message(&events->messages.items[i].message);
    AG_FOR_EACH(population, facilitator->agents.all)
        for (size_t slot = 0; population->has_components && slot < population->columns.count;
             slot++) {
            const ag_components *components = population->columns.components[slot];
            for (size_t i = 0; components && i < components->mailbox.count; i++)
                counts.unread += ag_is_user_message(ag_mailbox_get(&components->mailbox, i));
        }
    return counts;
}

int64_t ag_facilitator_tally(const ag_facilitator *facilitator, int tally) {
    return (size_t)tally < facilitator->config.tally_count ? facilitator->run.tallies[tally] : 0;
}

void ag_facilitator_metrics(ag_facilitator *facilitator, double *values) {
    const ag_model *model = facilitator->config.model;
    bool is_set_up = facilitator->run.is_set_up;
    for (size_t i = 0; i < model->metrics.count; i++)
        values[i] = is_set_up ? (double)facilitator->run.tallies[i] : NAN;
    if (!is_set_up) return;
    ag_reduce_metrics(facilitator, values);
    if (model->measure) model->measure(facilitator, values);
}

/* Null if there is no such kind, or before set-up. */
static ag_population *get_population(const ag_facilitator *simulation, int kind) {
    bool exists = (size_t)kind < simulation->agents.kinds.count && simulation->run.is_set_up;
    return exists ? &simulation->agents.kinds.items[kind] : nullptr;
}

ag_agents ag_facilitator_agents(ag_facilitator *facilitator, int kind) {
    ag_population *population = get_population(facilitator, kind);
    if (!population) return (ag_agents){};
    ag_normalize_population(population);
    const ag_columns *columns = &population->columns;
    return (ag_agents){columns->count, columns->ids, columns->states};
}

ag_status ag_facilitator_agents_by_id(ag_facilitator *facilitator, int kind, ag_agents *agents,
                                      ag_error *error) {
    *agents = ag_facilitator_agents(facilitator, kind);
    if (!agents->count || !get_population(facilitator, kind)->permuted_count) return AG_OK;
    agents->by_id = ag_population_get_slots_by_id(get_population(facilitator, kind));
    return agents->by_id ? AG_OK : ag_set_out_of_memory(error);
}

static ag_agent_location locate_agent(const ag_facilitator *simulation, ag_id id) {
    return simulation->run.is_set_up ? ag_store_locate(&simulation->agents, id)
                                     : (ag_agent_location){};
}

const void *ag_facilitator_find(ag_facilitator *facilitator, ag_id id, int *kind) {
    ag_agent_location agent = locate_agent(facilitator, id);
    if (!agent.population) return nullptr;
    if (kind) *kind = agent.population->index;
    return ag_population_get_state(agent.population, agent.slot);
}

void *ag_facilitator_edit(ag_facilitator *facilitator, ag_id id) {
    ag_agent_location agent = locate_agent(facilitator, id);
    if (!agent.population) return nullptr;
    ag_space_invalidate(agent.population);
    return ag_population_get_state(agent.population, agent.slot);
}

const ag_attribute *ag_facilitator_attributes(ag_facilitator *facilitator, ag_id id,
                                              size_t *count) {
    ag_agent_location agent = locate_agent(facilitator, id);
    const ag_components *components =
        agent.population ? agent.population->columns.components[agent.slot] : nullptr;
    *count = components && components->attributes ? components->attributes->entries.count : 0;
    return *count ? components->attributes->entries.items : nullptr;
}

bool ag_facilitator_needs_reset(const ag_facilitator *facilitator) {
    return facilitator->run.is_set_up || facilitator->run.failure.status ||
           facilitator->agents.is_supplied || ag_environment_is_active(facilitator->environment);
}

ag_status ag_facilitator_check_ready(const ag_facilitator *facilitator, ag_error *error) {
    return ag_run_get_status(&facilitator->run, error);
}

size_t ag_facilitator_count_agents(const ag_facilitator *facilitator, int kind) {
    return ag_store_count_live(&facilitator->agents, kind);
}

void *ag_facilitator_edit_states(ag_facilitator *facilitator, int kind) {
    return (void *)ag_facilitator_agents(facilitator, kind).states;
}

bool ag_facilitator_is_position_field(const ag_facilitator *facilitator, int kind, size_t offset) {
    const ag_population *population = get_population(facilitator, kind);
    return population && ag_space_is_position_field(population, offset);
}

ag_status ag_facilitator_validate_positions(ag_facilitator *facilitator, int kind,
                                            ag_error *error) {
    ag_error *failure = &facilitator->run.failure;
    AG_TRY(ag_run_get_status(&facilitator->run, error));
    ag_population *population = get_population(facilitator, kind);
    if (!population) return ag_error_set(error, AG_BAD_INPUT, "there is no kind %d", kind);
    if (!population->space) return AG_OK;
    ag_space_invalidate(population);
    ag_normalize_population(population);
    if (failure->status == AG_OK) return AG_OK;
    /* The space reports an invalid position by failing the run, but the host can still fix it. */
    failure->status = AG_OK;
    return ag_error_set(error, AG_BAD_INPUT, "%s", failure->message);
}

int64_t ag_find_storage_index(const ag_agent *self, ag_id id) {
    const ag_columns *columns = &self->population->columns;
    if (!ag_population_has_contiguous_ids(self->population))
        return (int64_t)ag_population_find(self->population, id);
    /* Contiguous ids give the index without the cache miss of reading ids[index]. */
    uint64_t index = (uint64_t)id - (uint64_t)columns->ids[0];
    return index < columns->count ? (int64_t)index : -1;
}

const ag_model *ag_get_agent_model(const ag_agent *self) { return self->worker->config->model; }

void ag_report_allocation_failure(ag_agent *self) { ag_fail_out_of_memory(self); }
