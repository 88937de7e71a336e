/* The clock, and the stages of each phase. run_phase is the outline.
 *
 * A step runs each of the model's phases. An agent's turn in a phase is its delivery (`start`,
 * timers, messages and script), and then its update. "In turn" means that agents run one at a time.
 */
#include "sim/step/step.h"

#include "sim/agents/update_plan.h"
#include "sim/commands/log.h"
#include "sim/step/apply.h"
#include "sim/step/delivery.h"
#include "sim/step/lifecycle.h"
#include "sim/step/snapshot.h"
#include "sim/step/update.h"
#include "sim/turn/attributes.h"
#include "sim/turn/claims.h"

#include <inttypes.h>

static bool has_any_update(const ag_facilitator *simulation) {
    if (simulation->config.model->conduct) return true;
    AG_FOR_EACH(phase, simulation->run.phases)
        AG_FOR_EACH(population, simulation->agents.all)
            if (ag_has_update(population, phase)) return true;
    return false;
}

/* With updates, steps are evenly spaced. Without, the clock jumps to the next event. */
ag_time ag_get_next_step_time(ag_facilitator *simulation) {
    ag_run_state *run = &simulation->run;
    ag_time now = run->counters.now;
    if (!run->is_set_up || run->failure.status || run->counters.has_ended) return AG_FOREVER;
    if (has_any_update(simulation))
        return AG_MIN(ag_add_delay(now, simulation->config.model->step_length ?: AG_SECOND),
                      AG_CLOCK_LIMIT);
    if (ag_router_count_queued(&simulation->router)) return now;
    return AG_MAX(ag_event_queue_get_next_time(&simulation->events, &simulation->workers), now);
}

/* Makes the messages that were sent since the last phase began this phase's inboxes. */
static void swap_message_buffers(ag_facilitator *simulation) {
    bool is_first_step =
        simulation->run.counters.step_count == 1 && simulation->config.model->messages.count;
    size_t expected_count = is_first_step ? ag_store_count_live(&simulation->agents, AG_ANY)
                                          : ag_get_phase_statistics(simulation)->sent_count;
    ag_router_swap_buffers(&simulation->router, &simulation->agents, expected_count);
}

/* Agent 0 acts last in each phase, alone. The log is flushed first, so that its lines come last. */
static void run_facilitator_turn(ag_facilitator *simulation, const ag_phase *phase) {
    ag_worker_set *workers = &simulation->workers;
    const ag_population *population = simulation->agents.facilitator;
    if (ag_router_count_inbox_messages(&simulation->router, AG_FACILITATOR_BUCKET, 1)) {
        ag_apply_log_commands(workers);
        ag_agent self = ag_begin_facilitator_turn(simulation, AG_STREAM_MESSAGES);
        ag_deliver_to_facilitator(simulation, &self);
        ag_end_facilitator_turn(simulation, &self);
    }
    if (ag_get_main_worker(workers)->commands.overrides.count) ag_apply_override_commands(workers);
    if (!ag_has_update(population, phase)) return;
    ag_apply_log_commands(workers);
    ag_update_plan plan = ag_plan_update(population, phase);
    bool is_overridden = plan.is_overridable && population->overridden_ids.count;
    ag_agent self = ag_begin_facilitator_turn(simulation, AG_STREAM_UPDATE);
    (is_overridden ? ag_run_update_override : plan.update)(&self);
    ag_end_facilitator_turn(simulation, &self);
}

/* Normalises the kinds that will be read or iterated over. Returns the readable kinds' bits. */
static uint64_t normalize_for_lockstep(ag_agent_store *agents, const ag_phase *phase) {
    uint64_t readable_kinds = 0;
    AG_FOR_EACH(population, agents->kinds) {
        size_t dead_count = population->dead_count;
        if (population->is_readable) readable_kinds |= AG_KIND(population->index);
        if (population->is_readable || dead_count > population->columns.count / 2 ||
            (dead_count && ag_plan_updates_all(ag_plan_update(population, phase))))
            ag_normalize_population(population);
    }
    return readable_kinds;
}

/* Agents run in parallel. Each reads a snapshot of the others, and its effects are deferred. */
static void run_lockstep(ag_facilitator *simulation, const ag_phase *phase) {
    ag_agent_store *agents = &simulation->agents;
    ag_environment *environment = simulation->environment;
    swap_message_buffers(simulation);
    uint64_t readable_kinds = normalize_for_lockstep(agents, phase), swapped_kinds = 0;
    if (ag_environment_is_active(environment)) ag_environment_begin_phase(environment, AG_LOCKSTEP);
    if (simulation->run.failure.status) return;
    for (uint64_t kinds = readable_kinds; kinds; kinds &= kinds - 1) {
        ag_population *population = &agents->kinds.items[__builtin_ctzll(kinds)];
        ag_find_active_agents(&simulation->router, phase, population);
        if (ag_take_snapshot(population, ag_has_update(population, phase),
                             simulation->router.inbox_bucket_count))
            swapped_kinds |= AG_KIND(population->index);
    }

    simulation->run.mode = AG_DEFERRED_MODE;
    ag_store_update_summary(agents);
    ag_deliver_parallel(simulation);
    ag_apply_override_commands(&simulation->workers);
    for (ag_population *kind = agents->summary.first; kind != agents->facilitator; kind++)
        if (ag_has_update(kind, phase))
            ag_update_parallel(simulation, kind, swapped_kinds & AG_KIND(kind->index));
    if (simulation->config.has_claim_handler) ag_answer_lockstep_claims(&simulation->workers);
    run_facilitator_turn(simulation, phase);
    if (ag_environment_is_active(environment)) ag_environment_end_moves(environment);
    simulation->run.mode = AG_IMMEDIATE_MODE;

    for (uint64_t kinds = readable_kinds; kinds; kinds &= kinds - 1)
        ag_release_snapshot(&agents->kinds.items[__builtin_ctzll(kinds)]);
}

/* Sends a wake signal to every agent with an update, so that delivery gives it a turn. */
static void wake_updating_agents(ag_facilitator *simulation, const ag_phase *phase) {
    ag_port *port = &ag_get_main_worker(&simulation->workers)->port;
    AG_FOR_EACH(population, simulation->agents.kinds) {
        if (!ag_has_update(population, phase)) continue;
        bool updates_all = ag_plan_updates_all(ag_plan_update(population, phase));
        const ag_id *ids = updates_all ? population->columns.ids : population->overridden_ids.keys;
        size_t count = updates_all ? population->columns.count : population->overridden_ids.count;
        for (size_t i = 0; i < count; i++)
            if (!ag_port_send_signal(port, ids[i], AG_WAKE_SIGNAL))
                ag_run_fail_out_of_memory(&simulation->run);
    }
}

/* Agents run one at a time, and each one's effects are applied when its turn ends. */
static void run_in_turn(ag_facilitator *simulation, const ag_phase *phase) {
    ag_environment *environment = simulation->environment;
    /* Messages, overrides or a second kind need one order over all kinds, which delivery gives. A
     * new agent's start signal is a message, so its `start` precedes its first update. */
    bool is_interleaved = ag_router_count_queued(&simulation->router);
    ag_population *updating_kind = nullptr;
    AG_FOR_EACH(population, simulation->agents.kinds) {
        ag_normalize_population(population);
        if (!ag_has_update(population, phase)) continue;
        is_interleaved |= updating_kind || population->overridden_ids.count;
        updating_kind = population;
    }
    if (is_interleaved) wake_updating_agents(simulation, phase);
    swap_message_buffers(simulation);
    if (ag_environment_is_active(environment)) {
        AG_FOR_EACH(population, simulation->agents.kinds)
            if (population->space) ag_find_active_agents(&simulation->router, phase, population);
        ag_environment_begin_phase(environment, phase->order);
    }
    if (simulation->run.failure.status) return;
    if (is_interleaved)
        ag_deliver_sequential(simulation);
    else if (updating_kind)
        ag_update_sequential(simulation, updating_kind);
    if (simulation->workers.claimed_ids.count) ag_map_free(&simulation->workers.claimed_ids);
    run_facilitator_turn(simulation, phase);
    if (ag_environment_is_active(environment)) ag_environment_end_moves(environment);
}

static void run_phase(ag_facilitator *simulation, size_t index) {
    const ag_phase *phase = &simulation->run.phases.items[index];
    ag_event_queue *events = &simulation->events;
    simulation->run.phase_index = index;
    if (events->wakeups.count || events->messages.count)
        ag_event_queue_dispatch_due(events, &simulation->workers);
    if (phase->order == AG_LOCKSTEP)
        run_lockstep(simulation, phase);
    else
        run_in_turn(simulation, phase);
    AG_FOR_EACH(groups, simulation->agents.groupings)
        ag_population_invalidate_groups(groups->population);
    ag_apply_commands(simulation);
    if (ag_environment_is_active(simulation->environment))
        ag_environment_end_phase(simulation->environment);
    ag_get_phase_statistics(simulation)->sent_count = ag_router_count_queued(&simulation->router);
}

ag_status ag_conduct_phase(ag_facilitator *facilitator, ag_phase phase, ag_error *error) {
    ag_run_state *run = &facilitator->run;
    AG_TRY(ag_run_get_status(run, error));
    ag_phase first_phase = run->phases.items[0];
    if (!facilitator->config.model->conduct)
        return ag_error_set(error, AG_BAD_INPUT, "ag_conduct_phase: the model has no .conduct");
    if ((phase.order == AG_LOCKSTEP) != (first_phase.order == AG_LOCKSTEP))
        return ag_error_set(error, AG_BAD_INPUT,
                            "ag_conduct_phase: phase.order must%s be AG_LOCKSTEP, like that of the "
                            "model's first phase",
                            first_phase.order == AG_LOCKSTEP ? "" : " not");
    int64_t update_count = run->counters.update_count;
    run->phases.items[0] = phase;
    run->step_key = ag_mix(~run->step_key);
    run_phase(facilitator, 0);
    run->phases.items[0] = first_phase;
    run->counters.update_count = update_count;
    return ag_run_get_status(run, error);
}

static void run_conducted_step(ag_facilitator *simulation) {
    ag_run_state *run = &simulation->run;
    ag_error error;
    run->counters.update_count += (int64_t)ag_store_count_live(&simulation->agents, AG_ANY);
    if (simulation->config.model->conduct(simulation, &error))
        ag_run_fail(run, AG_FAILED, "step %" PRId64 ": %s", run->counters.step_count,
                    error.message);
}

static int64_t count_work(const ag_run_counters *counters) {
    return counters->update_count + counters->messages.sent + counters->messages.read;
}

void ag_run_step(ag_facilitator *simulation, ag_time time) {
    ag_run_state *run = &simulation->run;
    if (time == AG_CLOCK_LIMIT) {
        ag_run_fail_clock_limit(run);
        return;
    }
    int64_t previous_work = count_work(&run->counters);
    ag_engine_begin_step(simulation->workers.engine);
    run->counters.now = time;
    run->counters.step_count++;
    ag_run_derive_step_key(run);
    if (simulation->config.model->conduct)
        run_conducted_step(simulation);
    else
        for (size_t i = 0; i < run->phases.count && !run->failure.status; i++)
            run_phase(simulation, i);
    ag_engine_end_step(simulation->workers.engine, count_work(&run->counters) - previous_work);
}
