/* The calls of agency/groups.h. */
#include "sim/turn/groups.h"

#include <agency/groups.h>

/* The model may write again through its most recent ag_write pointers, so each query checks them.
 */
constexpr size_t MAX_LIVE_WRITE_POINTERS = 16;

void ag_record_member_write(ag_agent *self, ag_agent_location agent) {
    if (!self->worker->run->is_set_up) return;
    AG_PUSH_COMMAND(self, member_writes,
                    (ag_slot_command){agent.population->index, (uint32_t)agent.slot});
    self->needs_flush = true;
}

/* Updates the indexes for the caller, and for its writes from `first_write` on. */
static void sync_members(ag_agent *self, size_t first_write) {
    ag_agent_store *agents = self->worker->agents;
    auto writes = &self->worker->commands.member_writes;
    for (size_t i = first_write; i < writes->count; i++)
        ag_store_update_groups(agents, &agents->kinds.items[writes->items[i].kind],
                               writes->items[i].slot);
    ag_store_update_groups(agents, self->population, self->slot);
}

void ag_apply_member_writes(ag_agent *self) {
    sync_members(self, 0);
    ag_array_clear(&self->worker->commands.member_writes);
    self->worker->synced_write_count = 0;
}

/* Null, having failed the run, if the call is invalid or allocation fails. */
static const ag_group_index *get_index(ag_agent *self, int grouping, const char *function) {
    ag_worker *worker = self->worker;
    size_t grouping_count = worker->agents->groupings.count;
    if ((size_t)grouping >= grouping_count) {
        ag_fail(self, "%s: there is no grouping %d: the model has %zu", function, grouping,
                grouping_count);
        return nullptr;
    }
    if (!worker->run->is_set_up) {
        ag_fail(self, "%s: not allowed during set-up; call it from .start", function);
        return nullptr;
    }
    if (ag_is_immediate(self)) {
        size_t synced_count = worker->synced_write_count;
        sync_members(self, synced_count - AG_MIN(synced_count, MAX_LIVE_WRITE_POINTERS));
        worker->synced_write_count = worker->commands.member_writes.count;
    }
    ag_group_index *index = &worker->agents->groupings.items[grouping];
    if (ag_group_index_is_current(index) ||
        (ag_can_allocate(worker) && ag_group_index_refresh(index)))
        return index;
    ag_fail_out_of_memory(self);
    return nullptr;
}

static ag_group_range get_group(const ag_group_index *index, int64_t key) {
    const ag_group_range *group = index ? ag_group_index_find(index, key) : nullptr;
    return group ? *group : (ag_group_range){};
}

/* Contiguous ids save the cache miss of reading one. */
static ag_id get_id(const ag_population *population, uint32_t slot) {
    const ag_id *ids = population->columns.ids;
    return ag_population_has_contiguous_ids(population) ? ids[0] + slot : ids[slot];
}

size_t ag_group_count(ag_agent *self, int grouping, int64_t group) {
    return get_group(get_index(self, grouping, __func__), group).count;
}

ag_group_members ag_group_list(ag_agent *self, int grouping, int64_t group) {
    const ag_group_index *index = get_index(self, grouping, __func__);
    ag_group_range range = get_group(index, group);
    auto results = &self->worker->group_members;
    if (!range.count) return (ag_group_members){};
    if (range.count > results->capacity && !ag_array_reserve(results, range.count)) {
        ag_fail_out_of_memory(self);
        return (ag_group_members){};
    }
    const ag_columns *columns = &index->population->columns;
    for (uint32_t i = 0; i < range.count; i++) {
        uint32_t slot = index->members.items[range.begin + i];
        results->items[i] = (ag_group_member){get_id(index->population, slot),
                                              columns->previous + slot * columns->size};
    }
    return (ag_group_members){results->items, range.count};
}

ag_id ag_group_sample(ag_agent *self, int grouping, int64_t group) {
    const ag_group_index *index = get_index(self, grouping, __func__);
    ag_group_range range = get_group(index, group);
    if (!range.count) return AG_NOBODY;
    bool is_member =
        self->population == index->population && index->keys.items[self->slot] == group;
    if (range.count == is_member) return AG_NOBODY;
    uint64_t position = ag_stream_below(&self->random, range.count - is_member);
    if (is_member) position += position >= index->positions.items[self->slot];
    return get_id(index->population, index->members.items[range.begin + position]);
}
