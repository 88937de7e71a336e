/* Splits a kind into ranges of agents that have the same update, and runs each range. */
#include "sim/step/update.h"

#include "sim/agents/update_plan.h"
#include "sim/turn/attributes.h"
#include "sim/turn/prefetch.h"

/* A rule works on groups of agents, and a copied state is best used while it is still cached. */
constexpr size_t RULE_GRAIN = 64;
constexpr size_t COPY_CHUNK_SIZE = 2048;

typedef struct {
    ag_population *population;
    ag_worker *const *workers;
    void (*update)(ag_agent *self);
    void (*rule)(ag_range *range);
    const uint32_t *order; /* The slots to update, or null for all in storage order. */
    uint64_t stream_key;
    bool has_overrides, needs_state_copy;
} UpdatePass;

static UpdatePass make_pass(const ag_facilitator *simulation, ag_population *population) {
    ag_update_plan plan = ag_plan_update(population, ag_run_get_phase(&simulation->run));
    UpdatePass pass = {.population = population,
                       .workers = simulation->workers.contexts.items,
                       .update = plan.update,
                       .stream_key = ag_run_get_stream_key(&simulation->run, AG_STREAM_UPDATE),
                       .has_overrides = plan.is_overridable && population->overridden_ids.count};
    if (plan.rule)
        pass.rule =
            plan.rule->run[simulation->config.execution.isa] ?: plan.rule->run[AG_ISA_SCALAR];
    return pass;
}

static size_t get_slot(const UpdatePass *pass, size_t index) {
    return pass->order ? pass->order[index] : index;
}

static bool has_override(const UpdatePass *pass, size_t index) {
    const ag_components *components = pass->population->columns.components[get_slot(pass, index)];
    return components && components->has_update_override;
}

static void update_uniform_range(const UpdatePass *pass, ag_worker *worker, size_t begin,
                                 size_t end, bool is_overridden) {
    ag_population *population = pass->population;
    ag_range range = {.agent = ag_make_turn_context(worker, population),
                      .columns = &population->columns,
                      .order = pass->order,
                      .begin = begin,
                      .end = end,
                      .key = pass->stream_key};
    range.agent.sequence = AG_UPDATE_SEQUENCE;
    range.agent.needs_flush = ag_space_tracks_turns(population) ||
                              (population->has_groupings && ag_is_immediate(&range.agent));
    if (!is_overridden && pass->rule)
        pass->rule(&range);
    else if (is_overridden || pass->update)
        ag_range_run(&range, is_overridden ? ag_run_update_override : pass->update);
    else
        return;
    worker->update_count += (int64_t)(end - begin - range.skipped);
}

static void update_range(const UpdatePass *pass, ag_worker *worker, size_t begin, size_t end) {
    for (size_t next = begin; begin < end; begin = next) {
        bool is_overridden = pass->has_overrides && has_override(pass, begin);
        next = pass->has_overrides ? begin + 1 : end;
        while (next < end && has_override(pass, next) == is_overridden) next++;
        update_uniform_range(pass, worker, begin, next, is_overridden);
    }
}

static void update_with_prefetch(const UpdatePass *pass, ag_worker *worker, size_t begin,
                                 size_t end) {
    while (begin < end) {
        uint32_t slots[AG_PREFETCH_BATCH_SIZE];
        size_t count = AG_MIN(end - begin, AG_PREFETCH_BATCH_SIZE);
        for (size_t i = 0; i < count; i++) slots[i] = (uint32_t)get_slot(pass, begin + i);
        ag_prefetch_agents(pass->population, slots, count);
        update_range(pass, worker, begin, begin + count);
        begin += count;
    }
}

static void run_update_job(void *context, size_t begin, size_t end, int worker) {
    const UpdatePass *pass = context;
    const ag_columns *columns = &pass->population->columns;
    bool prefetches = pass->population->has_components && ag_should_prefetch(pass->population);
    for (size_t next = begin; begin < end; begin = next) {
        next = pass->needs_state_copy ? AG_MIN(begin + COPY_CHUNK_SIZE, end) : end;
        if (pass->needs_state_copy)
            memcpy(columns->states + begin * columns->size,
                   columns->previous + begin * columns->size, (next - begin) * columns->size);
        (prefetches ? update_with_prefetch : update_range)(pass, pass->workers[worker], begin,
                                                           next);
    }
}

/* If allocation fails, fails the run and returns null. */
static uint32_t *reserve_order(ag_facilitator *simulation, size_t count) {
    if (ag_array_reserve(&simulation->scratch_indexes, count + 1))
        return simulation->scratch_indexes.items;
    ag_run_fail_out_of_memory(&simulation->run);
    return nullptr;
}

void ag_update_parallel(ag_facilitator *simulation, ag_population *population,
                        bool needs_state_copy) {
    UpdatePass pass = make_pass(simulation, population);
    pass.needs_state_copy = needs_state_copy;
    ag_job job = {.run = run_update_job,
                  .context = &pass,
                  .count = population->columns.count,
                  .grain = pass.rule ? RULE_GRAIN : 1,
                  .keys = population->columns.ids,
                  .has_own_stacks = population->kind->script != nullptr};
    /* If the kind has no update of its own, only the agents with an override are visited. */
    if (!pass.update && !pass.rule && !needs_state_copy) {
        job.count = population->overridden_ids.count;
        job.keys = population->overridden_ids.keys;
        uint32_t *order = reserve_order(simulation, job.count);
        for (size_t i = 0; order && i < job.count; i++)
            order[i] = (uint32_t)ag_population_find(population, job.keys[i]);
        if (simulation->run.failure.status) return;
        pass.order = order;
    }
    ag_run_on_workers(&simulation->workers, job,
                      &ag_get_phase_statistics(simulation)->update_costs[population->index]);
}

/* A population too large for the cache is updated in a pipeline of batches. While one batch runs,
 * the states of a later one are prefetched, and the neighbourhoods of those in between. */
static void update_pipelined(const UpdatePass *pass, size_t count) {
    constexpr size_t BATCH_SIZE = 16;
    constexpr size_t PREFETCH_DISTANCE = (AG_PREFETCH_DEPTH_COUNT + 1) * BATCH_SIZE;
    const ag_population *population = pass->population;
    size_t begin = 0;
    for (; count > AG_MAX_CACHED_AGENTS && begin + PREFETCH_DISTANCE + BATCH_SIZE <= count;
         begin += BATCH_SIZE) {
        size_t end = begin + PREFETCH_DISTANCE;
        for (size_t i = end; pass->order && i < end + BATCH_SIZE; i++) {
            __builtin_prefetch(ag_population_get_state(population, pass->order[i]));
            __builtin_prefetch(population->columns.ids + pass->order[i]);
            __builtin_prefetch(population->columns.gone + pass->order[i]);
        }
        for (int depth = 0; depth < AG_PREFETCH_DEPTH_COUNT; depth++) {
            ag_space_prefetch(population, (ag_slot_range){pass->order, end - BATCH_SIZE, end},
                              depth);
            end -= BATCH_SIZE;
        }
        update_range(pass, pass->workers[0], begin, begin + BATCH_SIZE);
    }
    update_range(pass, pass->workers[0], begin, count);
}

void ag_update_sequential(ag_facilitator *simulation, ag_population *population) {
    size_t count = population->columns.count;
    UpdatePass pass = make_pass(simulation, population);
    if (population->permuted_count) {
        pass.order = ag_population_get_slots_by_id(population);
        if (!pass.order) return;
    }
    if (ag_run_get_phase(&simulation->run)->order == AG_SHUFFLED) {
        uint32_t *order = reserve_order(simulation, count);
        if (!order) return;
        ag_generate_permutation(order, count,
                                ag_run_get_stream_key(&simulation->run, AG_STREAM_SHUFFLE));
        for (size_t i = 0; pass.order && i < count; i++) order[i] = pass.order[order[i]];
        pass.order = order;
    }
    update_pipelined(&pass, count);
}

void ag_update_agent(ag_facilitator *simulation, ag_population *population, size_t slot) {
    UpdatePass pass = make_pass(simulation, population);
    update_range(&pass, pass.workers[0], slot, slot + 1);
}
