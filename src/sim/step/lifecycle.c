/* Adding and removing agents: as each turn ends in immediate mode, and as a lockstep phase ends. */
#include "sim/step/lifecycle.h"

#include "sim/spaces/environment.h"
#include "sim/turn/async_ops.h"
#include "sim/turn/claims.h"
#include "sim/turn/dispatch.h"
#include "sim/turn/groups.h"

[[gnu::noinline]] static void release_agent(ag_worker *worker, ag_agent_location agent) {
    ag_agent self = ag_make_turn_context(worker, agent.population);
    ag_select_agent(&self, agent.slot, 0);
    self.sequence = AG_DESTROY_SEQUENCE;
    ag_release_agent(&self);
    ag_map_remove(&agent.population->overridden_ids, 0, self.id);
}

AG_INLINE void remove_agent(ag_worker *worker, ag_agent_location agent) {
    ag_population *population = agent.population;
    ag_id id = population->columns.ids[agent.slot];
    if (id < 0) return; /* It was killed twice. */
    if (ag_space_tracks_turns(population)) ag_space_remove_agent(population, agent.slot);
    if (population->owns_memory || ag_population_has_components(population))
        release_agent(worker, agent);
    if (worker->set->has_thread_per_key) ag_engine_release_key(worker->set->engine, id);
    ag_population_mark_dead(population, agent.slot);
    if (population->has_groupings) ag_store_update_groups(worker->agents, population, agent.slot);
}

[[gnu::noinline]] static void push_kill(ag_agent *self, ag_agent_location victim) {
    AG_PUSH_COMMAND(self, kills,
                    (ag_slot_command){victim.population->index, (uint32_t)victim.slot});
    if (self->worker->config->checks_kills && self->id != AG_FACILITATOR)
        AG_PUSH_COMMAND(
            self, checked_kills,
            (ag_targeted_command){{self->id, .argument = victim.population->index},
                                  (uint64_t)victim.population->columns.ids[victim.slot]});
}

void ag_kill(ag_agent *self, ag_id victim) {
    if (victim == AG_FACILITATOR) {
        ag_fail(self, "ag_kill: the facilitator cannot be killed; ag_end ends the run");
    } else if (victim == self->id) {
        ag_die(self);
    } else if (ag_is_async(self)) {
        ag_get_async_ops(self)->kill(self, victim);
    } else {
        ag_agent_location location = ag_worker_locate(self->worker, victim);
        if (!location.population) return;
        if (ag_is_immediate(self))
            remove_agent(self->worker, location);
        else
            push_kill(self, location);
    }
}

[[gnu::noinline]] static bool reserve_agent(ag_run_state *run, ag_population *population) {
    ag_error error;
    ag_status status = run->counters.last_id >= AG_MAX_ID
                           ? ag_error_set(&error, AG_FAILED, "the next agent id exceeds AG_MAX_ID")
                           : ag_population_grow(population, &error);
    if (status) ag_run_fail_with(run, &error);
    return !status;
}

/* Gives the agent the next id. Its `start` runs in the next phase. */
AG_INLINE bool add_agent(ag_worker *worker, ag_population *population, const void *state) {
    ag_run_state *run = worker->run;
    size_t slot = population->columns.count;
    if ((slot == population->capacity || run->counters.last_id >= AG_MAX_ID) &&
        !reserve_agent(run, population))
        return false;
    ag_id id = ++run->counters.last_id;
    ag_population_append(population, id, state, nullptr);
    if (population->space) ag_space_add_agent(population, slot);
    if (population->has_groupings) ag_store_update_groups(worker->agents, population, slot);
    if (ag_kind_needs_start(population->kind) &&
        !ag_port_send_signal(&worker->port, id, AG_START_SIGNAL))
        ag_run_fail_out_of_memory(run);
    return true;
}

AG_INLINE void apply_spawn(ag_worker *worker, ag_spawn_command *spawn) {
    int kind = spawn->header.argument;
    bool has_lost_conflict = kind < 0;
    ag_population *population = &worker->kinds.items[has_lost_conflict ? ~kind : kind];
    if (has_lost_conflict || worker->run->failure.status ||
        (population->space && !ag_space_validate_spawn(population, spawn->state)) ||
        !add_agent(worker, population, spawn->state))
        ag_record_release(&population->kind->state, spawn->state);
}

void ag_apply_kills_and_spawns(ag_worker_set *workers) {
    ag_worker *main_worker = ag_get_main_worker(workers);
    ag_population *kinds = workers->agents->kinds.items;
    if (workers->config->checks_kills) ag_reject_contested_kills(workers);
    AG_FOR_EACH(worker, workers->contexts) {
        AG_FOR_EACH(kill, (*worker)->commands.kills)
            remove_agent(main_worker, (ag_agent_location){&kinds[kill->kind], kill->slot});
        ag_array_clear(&(*worker)->commands.kills);
    }
    ag_merged_commands spawns = ag_merge_commands(workers, AG_SPAWN_COMMAND);
    if (spawns.count && ag_environment_is_active(workers->environment))
        ag_environment_resolve_spawns(workers->environment, spawns);
    AG_FOR_EACH(entry, spawns) apply_spawn(main_worker, entry->item);
}

void ag_apply_override_commands(ag_worker_set *workers) {
    AG_FOR_EACH(worker, workers->contexts) {
        if (!(*worker)->commands.overrides.count) continue;
        AG_FOR_EACH(id, (*worker)->commands.overrides) {
            ag_agent_location agent = ag_store_locate(workers->agents, *id);
            if (!agent.population) continue;
            if (!agent.population->columns.components[agent.slot]->has_update_override)
                ag_map_remove(&agent.population->overridden_ids, 0, *id);
            else if (!ag_map_put(&agent.population->overridden_ids, 0, *id))
                ag_run_fail_out_of_memory(workers->run);
        }
        ag_array_clear(&(*worker)->commands.overrides);
    }
}

[[gnu::noinline]] static void flush_commands(ag_agent *self) {
    ag_worker *worker = self->worker;
    ag_population *population = self->population;
    ag_list *spawns = &worker->commands.spawns;
    if (worker->commands.claims.count) ag_answer_turn_claims(self);
    if (population->has_groupings || worker->commands.member_writes.count)
        ag_apply_member_writes(self);
    bool has_died = ag_is_agent_dead(self);
    if (ag_space_tracks_turns(population) && !has_died) ag_space_end_turn(population, self->slot);
    if (worker->commands.overrides.count) ag_apply_override_commands(worker->set);
    if (has_died) remove_agent(worker, (ag_agent_location){population, self->slot});
    self->needs_flush = ag_space_tracks_turns(population) || population->has_groupings;
    if (!spawns->count) return;
    char *spawn = spawns->items;
    for (size_t count = spawns->count; count > 0; count--) {
        apply_spawn(worker, (ag_spawn_command *)spawn);
        spawn += ag_get_spawn_command_size(worker->config);
    }
    ag_list_clear(spawns);
    self->components = population->columns.components; /* The columns may have moved. */
    self->dead_flags = population->columns.gone;
}

/* Ends a turn in immediate mode. Most turns in a space have only a move to record. */
void ag_turn_settle(ag_agent *self) {
    const ag_command_buffer *commands = &self->worker->commands;
    if (ag_space_tracks_turns(self->population) &&
        !(commands->spawns.count | commands->overrides.count | commands->claims.count |
          commands->member_writes.count | self->population->has_groupings | ag_is_agent_dead(self)))
        ag_space_end_turn(self->population, self->slot);
    else
        flush_commands(self);
}
