/* Creating and destroying the asynchronous runtime. */
#include "sim/async/commands.h"
#include "sim/async/conversion.h"
#include "sim/async/host_requests.h"
#include "sim/async/main_loop.h"
#include "sim/async/registry.h"
#include "sim/async/turn.h"
#include "sim/step/apply.h"

#include <math.h>

static ag_status validate_options(const ag_facilitator *simulation, const ag_run *options,
                                  ag_error *error) {
    const ag_model *model = simulation->config.model;
    if (options->steps) return ag_error_set(error, AG_BAD_INPUT, "a free run has no steps");
    if (model->conduct)
        return ag_error_set(error, AG_BAD_INPUT, "%s cannot run free: it conducts its own steps",
                            model->name);
    if (!(options->speed >= 0) || isinf(options->speed))
        return ag_error_set(error, AG_BAD_INPUT, "a free run's speed must be a positive number");
    AG_FOR_EACH(population, simulation->agents.kinds)
        if (population->is_readable)
            return ag_error_set(error, AG_BAD_INPUT,
                                "%s cannot run free: kind '%s' is readable, which needs steps",
                                model->name, population->kind->name);
    return AG_OK;
}

static bool init_pool(ag_actor_pool *pool, ag_population *population) {
    pool->population = population;
    pool->actor_size = sizeof(ag_actor) + (population->columns.size + 7) / 8 * 8;
    AG_FOR_EACH(phase, population->run->phases) {
        ag_update_plan plan = ag_plan_update(population, phase);
        if (!plan.is_selected || pool->updates.count == UINT16_MAX) continue;
        if (!ag_array_append(&pool->updates, plan)) return false;
        pool->always_updates |= ag_plan_updates_all(plan);
    }
    return true;
}

static bool create_pools_and_workers(ag_async_run *async) {
    ag_facilitator *simulation = async->simulation;
    ag_agent_store *agents = &simulation->agents;
    size_t worker_count = (size_t)ag_engine_get_worker_count(simulation->workers.engine);
    async->workers = ag_allocate_unshared(worker_count * sizeof *async->workers);
    async->pools.items = calloc(agents->all.count, sizeof *async->pools.items);
    if (!async->workers || !async->pools.items) return false;
    async->worker_count = worker_count;
    async->pools.count = agents->all.count;
    uint64_t key = ag_stream_derive(simulation->run.step_key, (uint64_t)async->start_time);
    for (size_t i = 0; i < worker_count; i++) {
        ag_async_worker *worker = &async->workers[i];
        ag_worker *context = simulation->workers.contexts.items[i];
        *worker = (ag_async_worker){async, context,
                                    .agent = ag_make_turn_context(context, agents->facilitator)};
        worker->agent.random = ag_stream_derive(key, i);
        worker->agent.dead_flags = &worker->is_dead;
    }
    for (size_t i = 0; i < agents->all.count; i++)
        if (!init_pool(&async->pools.items[i], &agents->all.items[i])) return false;
    return true;
}

static void destroy_runtime(ag_async_run *async) {
    AG_FOR_EACH(pool, async->pools) ag_array_free(&pool->updates);
    for (size_t i = 0; i < async->worker_count; i++)
        for (ag_inbox *inbox = async->workers[i].free_inboxes, *next; inbox; inbox = next) {
            next = inbox->next_free;
            free(inbox);
        }
    ag_command_buffer_free(&async->simulation->config, &async->host_context.commands);
    ag_array_free(&async->pair_requests);
    ag_map_free(&async->blocked_on_by_sender);
    ag_map_free(&async->next_update_by_actor);
    free(async->pools.items);
    free(async->workers);
    free(async);
}

static int64_t get_task_key(void *context, ag_task *task, bool *has_own_stack) {
    const ag_async_run *async = context;
    ag_actor *actor = (ag_actor *)task;
    *has_own_stack = async->pools.items[actor->pool_index].population->kind->script;
    return ag_actor_get_id(actor);
}

/* The initial agents do not count, so that they all start before any has a second turn. */
static bool is_spawned(void *context, ag_task *task) {
    const ag_async_run *async = context;
    ag_actor *actor = (ag_actor *)task;
    return actor->needs_start && ag_actor_get_id(actor) > async->max_initial_id;
}

ag_status ag_async_open(ag_facilitator *simulation, const ag_run *options, ag_error *error) {
    ag_run_counters *counters = &simulation->run.counters;
    AG_TRY(validate_options(simulation, options, error));
    ag_async_run *async = ag_allocate_unshared(sizeof *async);
    if (!async) return ag_set_out_of_memory(error);
    *async = (ag_async_run){.scheduler = {.run_task = ag_async_run_task,
                                          .poll = ag_async_poll,
                                          .get_key = get_task_key,
                                          .is_spawned = is_spawned,
                                          .context = async},
                            .simulation = simulation,
                            .options = *options,
                            .start_time = counters->now,
                            .pairing_wall_time = AG_FOREVER,
                            .host_context = {&simulation->config, &simulation->run},
                            .host_blocked_on = AG_NOBODY};
    if (options->speed == 0) async->options.speed = 1;
    if (!options->interval) async->options.interval = AG_SECOND / 10;
    if (!options->until || options->until == AG_FOREVER) async->options.until = AG_CLOCK_LIMIT;
    async->options.until = AG_MAX(async->options.until, async->start_time);
    if (!create_pools_and_workers(async)) {
        destroy_runtime(async);
        return ag_set_out_of_memory(error);
    }
    AG_LOCK_GUARD(&simulation->host_lock);
    ag_atomic_store(&async->last_id, counters->last_id, relaxed);
    async->max_initial_id = counters->last_id;
    counters->is_irreproducible = true;
    simulation->workers.async_ops = &ag_actor_registry_ops;
    simulation->workers.async_run = async;
    return AG_OK;
}

/* The host was told that these requests had been accepted, so they must not be lost. */
static void apply_final_requests(ag_async_run *async) {
    if (!ag_async_import_agents(async)) return;
    async->start_wall_time = ag_get_monotonic_time();
    async->start_time = async->simulation->run.counters.now;
    ag_async_worker *worker = ag_async_get_idle_worker(async);
    ag_async_apply_host_requests(worker, true);
    ag_async_flush(worker);
    ag_async_export_agents(async);
}

/* Pair requests that are still waiting are answered as at the end of a phase. A stalled run skips
 * this, since a reply would hide that its agents are deadlocked. */
static void answer_final_pair_requests(ag_async_run *async) {
    ag_worker *worker = ag_get_main_worker(&async->simulation->workers);
    AG_FOR_EACH(request, async->pair_requests)
        if (!ag_array_append(
                &worker->commands.pair_requests,
                (ag_command){(ag_id)request->key, .argument = (int32_t)request->index}))
            ag_worker_fail_out_of_memory(worker);
    worker->needs_merge = true;
    ag_apply_commands(async->simulation);
}

void ag_async_close(ag_facilitator *simulation) {
    ag_async_run *async = simulation->workers.async_run;
    ag_mutex_lock(&simulation->host_lock);
    if (ag_atomic_load(&async->has_host_requests, relaxed)) apply_final_requests(async);
    simulation->workers.async_run = nullptr;
    if (!async->is_stalled) answer_final_pair_requests(async);
    ag_mutex_unlock(&simulation->host_lock);
    destroy_runtime(async);
}
