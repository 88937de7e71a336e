/* Worker contexts. The engine runs each turn with one, and no two concurrent turns share one.
 *
 * Through its worker a turn can read the simulation's modules. In a lockstep phase it writes only
 * its agent and its worker. */
#pragma once

#include "engine/parallel_for.h"
#include "sim/agents/store.h"
#include "sim/commands/command.h"
#include "sim/messages/router.h"
#include "sim/model/config.h"

#include <agency/groups.h>

typedef struct ag_worker_set ag_worker_set;

typedef struct ag_worker {
    /* Copies of the set's pointers, which save a dependent load in every call that a turn makes. */
    const ag_sim_config *config;
    ag_run_state *run;
    ag_agent_store *agents;
    ag_populations kinds;
    struct ag_environment *environment;

    ag_worker_set *set;
    int index;

    bool needs_merge; /* It has commands, a failure or `has_ended` to merge. */
    bool has_ended, is_irreproducible;
    bool is_answering_claims; /* An `on_claim` is running. */
    ag_mail_counts message_counts;
    int64_t update_count;
    int64_t *tallies; /* The model's, then a count of the uses of invalid tally indexes. */

    ag_agent_location cached_location; /* The last query's result, which is often used next. */
    struct ag_query_buffers *queries;  /* Owned by sim/spaces. */
    void *fallback_buffer;             /* See ag_get_fallback_buffer. */

    ag_command_buffer commands;
    ag_port port;

    AG_ARRAY(ag_group_member) group_members; /* The result of ag_group_list. */
    size_t synced_write_count; /* The `member_writes` that this turn's queries have seen. */

    ag_id failed_agent_id; /* The lowest id whose turn failed on this worker. */
    ag_error failure;
} ag_worker;

struct ag_worker_set {
    /* The modules that turns use. The simulation owns them. */
    ag_facilitator *simulation;
    const ag_sim_config *config;
    ag_run_state *run;
    ag_agent_store *agents;
    ag_router *router;
    struct ag_environment *environment;
    struct ag_async_run *async_run;       /* Set throughout a free run. */
    const struct ag_async_ops *async_ops; /* Valid in AG_ASYNC_MODE. */

    ag_engine *engine;
    bool has_thread_per_key; /* The engine gives each agent a fiber or a thread. */
    struct ag_stack_pool *script_stacks;

    AG_ARRAY(ag_worker *) contexts; /* The stepping thread uses the first. */
    ag_list merge_buffers[AG_COMMAND_TYPE_COUNT];
    ag_cost_estimate merge_costs[4], claim_costs[2];
    ag_map claimed_ids; /* The targets that this in-turn phase has granted. Keys only. */
};

/* False if allocation fails. */
bool ag_worker_set_reserve(ag_worker_set *set, size_t count);

/* The first discards unmerged commands, counts and failures. The second frees the contexts after
 * the first `count`, which must not have been used since the last reset. */
void ag_worker_set_clear(ag_worker_set *set);
void ag_worker_set_truncate(ag_worker_set *set, size_t count);

AG_INLINE ag_worker *ag_get_main_worker(const ag_worker_set *set) { return set->contexts.items[0]; }

/* ag_parallel_for on the set's engine. If the engine fails, fails the run and returns false. */
bool ag_run_on_workers(ag_worker_set *set, ag_job job, ag_cost_estimate *estimate);

/* A turn context for agents of `population`, which ag_select_agent completes. */
AG_INLINE ag_agent ag_make_turn_context(ag_worker *worker, ag_population *population) {
    return (ag_agent){.parameters = worker->config->settings,
                      .tallies = worker->tallies,
                      .tally_count = (uint32_t)worker->config->tally_count,
                      .worker = worker,
                      .population = population,
                      .components = population->columns.components,
                      .dead_flags = population->columns.gone};
}

AG_INLINE void ag_select_agent(ag_agent *self, size_t slot, uint64_t stream_key) {
    ag_range_enter(&(ag_range){.columns = &self->population->columns, .key = stream_key}, slot,
                   self);
}

AG_INLINE bool ag_is_immediate(const ag_agent *self) {
    return self->worker->run->mode == AG_IMMEDIATE_MODE;
}

AG_INLINE bool ag_is_async(const ag_agent *self) {
    return self->worker->run->mode == AG_ASYNC_MODE;
}

/* ag_store_locate, which tries `cached_location` first. */
AG_INLINE ag_agent_location ag_worker_locate(const ag_worker *worker, ag_id id) {
    ag_agent_location cached = worker->cached_location;
    if (cached.population) {
        const ag_columns *columns = &cached.population->columns;
        if (ag_population_has_contiguous_ids(cached.population)) {
            cached.slot = (size_t)id - (size_t)columns->ids[0];
            if (cached.slot < columns->count) return cached;
        }
        if (cached.slot < columns->count && columns->ids[cached.slot] == id) return cached;
    }
    return ag_store_locate(worker->agents, id);
}

/* ag_fail with AG_NO_MEMORY. The second is for work outside any agent's turn. */
void ag_fail_out_of_memory(ag_agent *self);
void ag_worker_fail_out_of_memory(ag_worker *worker);

/* False once an allocation has failed, since retrying one in every turn would take minutes. */
AG_INLINE bool ag_can_allocate(const ag_worker *worker) {
    return worker->failure.status != AG_NO_MEMORY;
}

/* Zeroed memory as large as any struct of the model, to return from a call that has failed. */
void *ag_get_fallback_buffer(ag_agent *self);

/* Each calls ag_fail when it returns false. `function` is the API call, for the message. */
bool ag_require_kind(ag_agent *self, int kind);
bool ag_require_setup_context(ag_agent *self, const char *function);

AG_INLINE void *ag_push_untyped_command(ag_agent *self, ag_list *commands, size_t size) {
    bool can_push = commands->count != commands->capacity || ag_can_allocate(self->worker);
    void *command = can_push ? ag_list_push(commands, size) : nullptr;
    self->worker->needs_merge = true;
    if (!command) ag_fail_out_of_memory(self);
    return command;
}

/* Appends a command to an array of the worker's buffer. If allocation fails, it fails the run and
 * returns false without evaluating the command. */
#define AG_PUSH_COMMAND(self, array, ...)                                                          \
    ({                                                                                             \
        auto array_ = &(self)->worker->commands.array;                                             \
        typeof(array_->items) command_ =                                                           \
            ag_push_untyped_command(self, &array_->list, sizeof *command_);                        \
        if (command_) *command_ = (__VA_ARGS__);                                                   \
        command_ != nullptr;                                                                       \
    })

AG_INLINE ag_command ag_make_command_header(ag_agent *self, int argument) {
    return (ag_command){self->id, self->sequence++, argument};
}

AG_INLINE size_t ag_get_spawn_command_size(const ag_sim_config *config) {
    constexpr size_t ALIGNMENT = sizeof(ag_spawn_command);
    return ALIGNMENT + (config->max_state_size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

AG_INLINE ag_spawn_command *ag_get_spawn_command(const ag_sim_config *config, const ag_list *spawns,
                                                 size_t index) {
    return (ag_spawn_command *)((char *)spawns->items + index * ag_get_spawn_command_size(config));
}

/* Empties an array of spawn commands, and frees the lists and maps of their states. */
void ag_discard_spawn_commands(const ag_sim_config *config, ag_list *spawns);

/* Discards the commands, and frees the arrays. */
void ag_command_buffer_free(const ag_sim_config *config, ag_command_buffer *commands);
