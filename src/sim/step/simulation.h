/* The simulation object, which the public API calls the facilitator, after agent 0. It only
 * composes the modules: the directories before this one are given the modules that they need. */
#pragma once

#include "sim/spaces/environment.h"
#include "sim/step/event_queue.h"
#include "sync/run_control.h"

/* Measurements of one phase. They affect only speed. */
typedef struct {
    size_t sent_count; /* The messages that it sent last time, to size the outboxes. */
    ag_cost_estimate bucket_cost, delivery_cost, update_costs[AG_MAX_KINDS];
} ag_phase_statistics;

struct ag_facilitator {
    ag_sim_config config;
    ag_run_state run;
    ag_agent_store agents;
    ag_router router;
    ag_event_queue events;
    ag_environment *environment;
    ag_worker_set workers;

    /* For the stepping thread. */
    ag_phase_statistics *phase_statistics;
    ag_cost_estimate *metric_costs; /* One for each metric. */
    AG_ARRAY(uint32_t) scratch_indexes;
    AG_ARRAY(ag_id) scratch_ids;

    /* For other threads. */
    ag_run_control control;
    ag_mutex host_lock; /* Held to add an agent, send a message or set `workers.async_run`. */
    struct ag_background_run *background_run;
};

AG_INLINE ag_phase_statistics *ag_get_phase_statistics(const ag_facilitator *simulation) {
    return &simulation->phase_statistics[simulation->run.phase_index];
}

/* A turn of agent 0, on the stepping thread. */
AG_INLINE ag_agent ag_begin_facilitator_turn(ag_facilitator *simulation, ag_stream_domain domain) {
    ag_agent self = ag_make_turn_context(ag_get_main_worker(&simulation->workers),
                                         simulation->agents.facilitator);
    ag_select_agent(&self, 0, ag_run_get_stream_key(&simulation->run, domain));
    self.sequence = simulation->router.facilitator_sequence;
    return self;
}

AG_INLINE void ag_end_facilitator_turn(ag_facilitator *simulation, ag_agent *self) {
    simulation->router.facilitator_sequence = self->sequence;
    if (self->needs_flush) ag_turn_settle(self);
}
