/* The calls of agency/agent.h that involve no space: the clock, spawning, dying and containers. */
#include "sim/turn/async_ops.h"

ag_facilitator *ag_facilitator_of(const ag_agent *self) { return self->worker->set->simulation; }

ag_time ag_now(const ag_agent *self) {
    const ag_async_ops *async = ag_get_async_ops(self);
    return async ? async->get_time(self) : self->worker->run->counters.now;
}

void ag_end(ag_agent *self) { self->worker->has_ended = self->worker->needs_merge = true; }

bool ag_has_supplied_agents(const ag_agent *self) {
    return self->worker->agents->is_supplied || self->worker->run->is_restoring;
}

void ag_mark_irreproducible(ag_agent *self) { self->worker->is_irreproducible = true; }

size_t ag_alive_count(const ag_agent *self, int kind) {
    const ag_async_ops *async = ag_get_async_ops(self);
    return async ? async->count_live(self, kind) : ag_store_count_live(self->worker->agents, kind);
}

bool ag_is_alive(const ag_agent *self, ag_id id) {
    const ag_async_ops *async = ag_get_async_ops(self);
    return async ? async->is_alive(self, id) : !!ag_worker_locate(self->worker, id).population;
}

/* This only buffers a command. The agent is created by ag_turn_settle in immediate mode, by
 * ag_apply_kills_and_spawns in lockstep, and by ag_async_apply_spawns in a free run. */
void *ag_spawn(ag_agent *self, int kind) {
    ag_worker *worker = self->worker;
    if ((size_t)kind >= worker->kinds.count && !ag_require_kind(self, kind))
        return ag_get_fallback_buffer(self);
    ag_spawn_command *spawn = ag_push_untyped_command(self, &worker->commands.spawns,
                                                      ag_get_spawn_command_size(worker->config));
    if (!spawn) return ag_get_fallback_buffer(self);
    spawn->header = ag_make_command_header(self, kind);
    self->needs_flush |= ag_is_immediate(self);
    ag_copy_or_zero(spawn->state, nullptr, worker->kinds.items[kind].columns.size);
    return spawn->state;
}

[[gnu::noinline]] static void push_own_kill(ag_agent *self) {
    AG_PUSH_COMMAND(self, kills, (ag_slot_command){self->population->index, self->slot});
}

void ag_die(ag_agent *self) {
    if (self->id == AG_FACILITATOR) {
        ag_fail(self, "ag_die: the facilitator cannot die; ag_end ends the run");
        return;
    }
    if (self->dead_flags[self->slot]) return;
    self->dead_flags[self->slot] = 1;
    if (ag_is_immediate(self))
        self->needs_flush = true;
    else if (!ag_is_async(self))
        push_own_kill(self);
}

void ag_phase_set_order(ag_agent *facilitator, int phase, ag_order order) {
    if (!ag_require_setup_context(facilitator, "ag_phase_set_order")) return;
    ag_run_state *run = facilitator->worker->run;
    if ((size_t)phase >= run->phases.count || order > AG_SHUFFLED)
        ag_fail(facilitator, "ag_phase_set_order: invalid phase %d or order %d", phase, order);
    else
        run->phases.items[phase].order = order;
}

static void *check_allocation(ag_agent *self, void *item) {
    if (!item) ag_fail_out_of_memory(self);
    return item ?: ag_get_fallback_buffer(self);
}

void *ag_append(ag_agent *self, ag_list *list, size_t size) {
    bool can_allocate = ag_can_allocate(self->worker);
    return check_allocation(self, can_allocate ? ag_list_append(list, size) : nullptr);
}

void *ag_put(ag_agent *self, ag_map *map, size_t size, ag_id key) {
    bool can_allocate = ag_can_allocate(self->worker);
    return check_allocation(self, can_allocate ? ag_map_put(map, size, key) : nullptr);
}

void ag_assign(ag_agent *self, ag_list *list, const void *items, size_t count, size_t size) {
    list->count = 0;
    if (!ag_can_allocate(self->worker) || !ag_list_reserve(list, size, count)) {
        ag_fail_out_of_memory(self);
    } else if (count) {
        memcpy(list->items, items, count * size);
        list->count = (uint32_t)count;
    }
}
