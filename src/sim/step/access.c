/* Reading and writing other agents' states. */
#include "sim/spaces/environment.h"
#include "sim/turn/groups.h"

const void *ag_read(ag_agent *self, ag_id id) {
    if (id == self->id && (id == AG_FACILITATOR || ag_is_immediate(self))) return self->state;
    if (ag_is_async(self)) {
        ag_fail(self, "ag_read: in a free run, agents cannot read each other or the facilitator");
        return ag_get_fallback_buffer(self);
    }
    ag_agent_location agent = ag_worker_locate(self->worker, id);
    if (!agent.population) return nullptr;
    if (id != AG_FACILITATOR && !agent.population->is_readable) {
        ag_fail(self, "ag_read: kind '%s' is not `.readable`", agent.population->kind->name);
        return ag_get_fallback_buffer(self);
    }
    return agent.population->columns.previous + agent.slot * agent.population->columns.size;
}

ag_agents ag_read_all(ag_agent *self, int kind) {
    if (!ag_require_kind(self, kind)) return (ag_agents){};
    ag_population *population = &self->worker->kinds.items[kind];
    if (!population->is_readable || (ag_is_immediate(self) && self->id != AG_FACILITATOR)) {
        ag_fail(self, "ag_read_all needs a readable kind and, in turn, the facilitator");
        return (ag_agents){};
    }
    if (ag_is_immediate(self) && self->worker->run->is_set_up) ag_normalize_population(population);
    const ag_columns *columns = &population->columns;
    return (ag_agents){columns->count, columns->ids, columns->previous};
}

void *ag_write(ag_agent *self, ag_id id) {
    if (id == self->id) return self->state;
    if (!ag_is_immediate(self)) {
        ag_fail(self, "ag_write: only an in-turn phase may change another agent; send a message");
        return ag_get_fallback_buffer(self);
    }
    ag_agent_location agent = ag_worker_locate(self->worker, id);
    if (!agent.population) return nullptr;
    if (agent.population->space) ag_space_mark_modified(agent.population, agent.slot);
    if (agent.population->has_groupings) ag_record_member_write(self, agent);
    return ag_population_get_state(agent.population, agent.slot);
}
