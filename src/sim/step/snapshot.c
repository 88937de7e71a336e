/* Taking and releasing a population's snapshot. */
#include "sim/step/snapshot.h"

#include "sim/agents/update_plan.h"

#include <stdlib.h>

/* Listing an agent costs about as much as copying this many states in sequence. */
constexpr size_t MIN_AGENTS_PER_ACTIVE_AGENT = 64;

static int compare_slots(const void *a, const void *b) {
    uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;
    return (left > right) - (left < right);
}

static void add_active_agent(ag_population *population, ag_id id) {
    size_t slot = ag_population_find(population, id);
    if (slot != SIZE_MAX)
        population->active_slots.items[population->active_slots.count++] = (uint32_t)slot;
}

/* An agent with no message and no override has no turn, unless its whole kind updates. */
void ag_find_active_agents(const ag_router *router, const ag_phase *phase,
                           ag_population *population) {
    population->is_sparse = false;
    size_t limit = population->columns.count / MIN_AGENTS_PER_ACTIVE_AGENT;
    if (!limit) return;
    ag_update_plan plan = ag_plan_update(population, phase);
    if (ag_plan_updates_all(plan)) return;
    size_t override_count = plan.is_overridable ? population->overridden_ids.count : 0;
    size_t max_count =
        override_count + ag_router_count_inbox_messages(router, 1, router->inbox_bucket_count);
    auto slots = &population->active_slots;
    if (max_count > limit || !ag_array_reserve(slots, max_count + 1)) return;
    slots->count = 0;
    for (size_t i = 0; i < override_count; i++)
        add_active_agent(population, population->overridden_ids.keys[i]);
    AG_FOR_EACH(port, router->ports)
        for (size_t bucket = 1; bucket < router->inbox_bucket_count; bucket++)
            AG_FOR_EACH(message, (*port)->inboxes[bucket])
                add_active_agent(population, message->to);
    qsort(slots->items, slots->count, sizeof *slots->items, compare_slots);
    uint32_t distinct_count = 0;
    AG_FOR_EACH(slot, *slots)
        if (!distinct_count || *slot != slots->items[distinct_count - 1])
            slots->items[distinct_count++] = *slot;
    slots->count = distinct_count;
    population->is_sparse = true;
}

/* `states` keeps the original lists and maps, and `previous` gets copies. */
static void copy_owned_memory(ag_population *population, size_t slot) {
    const ag_columns *columns = &population->columns;
    if (!ag_record_copy(&population->kind->state, columns->previous + slot * columns->size,
                        ag_population_get_state(population, slot)))
        ag_run_fail_out_of_memory(population->run);
}

/* The complete column becomes `previous`, and the active agents work in the back buffer. */
static void take_sparse_snapshot(ag_population *population) {
    ag_columns *columns = &population->columns;
    AG_SWAP(columns->states, population->back_buffer);
    AG_FOR_EACH(slot, population->active_slots) {
        size_t offset = *slot * columns->size;
        memcpy(columns->states + offset, columns->previous + offset, columns->size);
        if (population->has_deep_snapshot) copy_owned_memory(population, *slot);
    }
}

static void release_sparse_snapshot(ag_population *population) {
    ag_columns *columns = &population->columns;
    AG_FOR_EACH(slot, population->active_slots) {
        size_t offset = *slot * columns->size;
        if (population->has_deep_snapshot)
            ag_record_release(&population->kind->state, columns->previous + offset);
        memcpy(columns->previous + offset, columns->states + offset, columns->size);
    }
    AG_SWAP(columns->states, population->back_buffer);
}

bool ag_take_snapshot(ag_population *population, bool has_update, bool has_messages) {
    ag_columns *columns = &population->columns;
    if (!columns->count || (!has_update && !has_messages)) return false;
    if (population->is_sparse) {
        take_sparse_snapshot(population);
        return false;
    }
    if (!has_messages && !population->has_deep_snapshot) {
        AG_SWAP(columns->states, population->back_buffer);
        return true;
    }
    columns->previous =
        memcpy(population->back_buffer, columns->states, columns->count * columns->size);
    for (size_t slot = 0; population->has_deep_snapshot && slot < columns->count; slot++)
        copy_owned_memory(population, slot);
    return false;
}

void ag_release_snapshot(ag_population *population) {
    ag_columns *columns = &population->columns;
    if (columns->previous == columns->states) return;
    if (population->is_sparse) {
        release_sparse_snapshot(population);
        return;
    }
    for (size_t slot = 0; population->has_deep_snapshot && slot < columns->count; slot++)
        ag_record_release(&population->kind->state, columns->previous + slot * columns->size);
    columns->previous = columns->states;
}
