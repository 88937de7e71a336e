/* The two conversions preserve the order of ready actors, their phases, and backpressure. */
#include "sim/async/conversion.h"

#include "sim/async/commands.h"
#include "sim/async/registry.h"
#include "sim/step/apply.h"

/* Set-up and steps leave large buffers that a free run does not use. */
static void free_step_buffers(ag_worker_set *workers) {
    ag_list_free(&workers->merge_buffers[AG_SPAWN_COMMAND]);
    AG_FOR_EACH(worker, workers->contexts) {
        ag_list_free(&(*worker)->commands.spawns);
        ag_list_free(&(*worker)->port.sort_entries);
    }
}

static bool reserve_actors(ag_async_run *async) {
    size_t live_count = ag_store_count_live(&async->simulation->agents, AG_ANY);
    if (!ag_concurrent_map_init(&async->actors, live_count + 1)) return false;
    AG_FOR_EACH(pool, async->pools)
        if (!ag_actor_pool_reserve(async, pool, ag_population_count_live(pool->population)))
            return false;
    return true;
}

static void import_population(ag_async_worker *worker, ag_actor_pool *pool) {
    ag_population *population = pool->population;
    ag_columns *columns = &population->columns;
    const ag_map *next_updates = &worker->async->next_update_by_actor;
    ag_population_compact(population);
    for (size_t slot = 0; slot < columns->count; slot++) {
        ag_actor *actor = ag_actor_create(worker, pool, columns->ids[slot],
                                          ag_population_get_state(population, slot), false);
        if (population->has_components) AG_SWAP(actor->components, columns->components[slot]);
        const uint16_t *next_update =
            next_updates->count ? ag_map_find(next_updates, sizeof *next_update, columns->ids[slot])
                                : nullptr;
        if (next_update) actor->next_update = *next_update;
    }
    columns->count = 0;
    ag_map_free(&population->overridden_ids);
}

/* `sorted` is null if the messages are all in one port, and so already in their senders' order. */
static void import_messages(ag_async_worker *worker, const ag_sort_entry *sorted) {
    ag_facilitator *simulation = worker->async->simulation;
    ag_router *router = &simulation->router;
    size_t count = ag_router_count_queued(router);
    ag_router_swap_buffers(router, &simulation->agents, 0);
    router->inbox_bucket_count = 0;
    for (size_t i = 0; sorted && i < count; i++) ag_async_enqueue(worker, sorted[i].item, 1);
    AG_FOR_EACH(port, router->ports) {
        for (size_t bucket = 0; bucket < (*port)->bucket_capacity; bucket++) {
            ag_message_array *inbox = &(*port)->inboxes[bucket];
            if (!sorted) ag_async_enqueue(worker, inbox->items, inbox->count);
            ag_array_free(inbox);
        }
        ag_list_free(&(*port)->sort_entries);
    }
}

static void schedule_updating_actors(ag_async_worker *worker, const ag_actor_pool *pool) {
    if (!pool->always_updates && !pool->population->has_components) return;
    AG_FOR_EACH(id, pool->ids) {
        ag_actor *actor = ag_actor_find(worker->async, *id);
        if (ag_actor_has_update(pool, actor) && ag_schedule_state_notify(&actor->schedule))
            ag_task_list_append(&worker->output->ready, &actor->task);
    }
}

/* Otherwise each safepoint would let every blocked sender add to a mailbox that is too long. */
static void restore_backpressure(ag_async_worker *worker) {
    ag_map *blocked_on_by_sender = &worker->async->blocked_on_by_sender;
    ag_task_list *ready = &worker->output->ready;
    ag_task *task = ready->first;
    for (size_t i = 0; i < ready->count; i++) {
        ((ag_actor *)task)->has_backlog = ag_actor_has_long_mailbox((ag_actor *)task);
        task = task->next;
    }
    for (size_t count = blocked_on_by_sender->count ? ready->count : 0; count > 0; count--) {
        ag_actor *sender = (ag_actor *)ag_task_list_pop(ready);
        const ag_id *receiver =
            ag_map_find(blocked_on_by_sender, sizeof *receiver, ag_actor_get_id(sender));
        worker->congested_receiver = receiver ? *receiver : AG_NOBODY;
        if (!ag_async_block_sender(worker, sender)) ag_task_list_append(ready, &sender->task);
    }
    ag_map_free(blocked_on_by_sender);
}

bool ag_async_import_agents(ag_async_run *async) {
    ag_facilitator *simulation = async->simulation;
    ag_async_worker *worker = ag_async_get_idle_worker(async);
    free_step_buffers(&simulation->workers);
    bool needs_sort =
        ag_router_count_queued(&simulation->router) > worker->context->port.queued_count;
    const ag_sort_entry *sorted = needs_sort ? ag_router_sort_queued(&simulation->router) : nullptr;
    /* ag_actor_create cannot fail after these checks. */
    if (!ag_can_allocate(worker->context) || !reserve_actors(async) || (needs_sort && !sorted)) {
        ag_actor_registry_clear(async);
        ag_run_fail_out_of_memory(&simulation->run);
        return false;
    }
    simulation->run.mode = AG_ASYNC_MODE;
    AG_FOR_EACH(pool, async->pools) import_population(worker, pool);
    ag_map_free(&async->next_update_by_actor);
    import_messages(worker, sorted);
    AG_FOR_EACH(pool, async->pools) schedule_updating_actors(worker, pool);
    restore_backpressure(worker);
    AG_FOR_EACH(request, async->pair_requests)
        ag_async_set_pair_request(worker, (ag_id)request->key, true);
    ag_async_flush(worker);
    return true;
}

/* A pending turn becomes a signal. The next import schedules the actors in the signals' order. */
static void export_turn(ag_worker *worker, ag_actor *actor) {
    if (!ag_port_send_signal(&worker->port, ag_actor_get_id(actor),
                             actor->needs_start ? AG_START_SIGNAL : AG_WAKE_SIGNAL))
        ag_run_fail_out_of_memory(worker->run);
}

static void export_actor(ag_worker *worker, ag_population *population, ag_actor *actor) {
    ag_run_state *run = worker->run;
    ag_id id = ag_actor_get_id(actor);
    for (size_t i = 0; i < ag_inbox_get_length(actor->inbox); i++)
        if (!ag_router_requeue(worker->set->router,
                               &actor->inbox->messages[actor->inbox->first + i]))
            ag_run_fail_out_of_memory(run);
    free(actor->inbox);
    for (ag_actor *sender = actor->blocked_senders; sender;
         sender = (ag_actor *)sender->task.next) {
        export_turn(worker, sender);
        ag_id *receiver = ag_map_put(&worker->set->async_run->blocked_on_by_sender,
                                     sizeof *receiver, ag_actor_get_id(sender));
        if (receiver) *receiver = id;
    }

    if (actor->next_update) {
        uint16_t *next_update =
            ag_map_put(&worker->set->async_run->next_update_by_actor, sizeof *next_update, id);
        if (!next_update) ag_run_fail_out_of_memory(run);
        if (next_update) *next_update = actor->next_update;
    }

    size_t slot = population->columns.count;
    bool cannot_grow = slot == population->capacity && run->failure.status == AG_NO_MEMORY;
    if (cannot_grow || ag_population_append(population, id, ag_actor_get_state(actor), nullptr)) {
        ag_record_release(&population->kind->state, ag_actor_get_state(actor));
        ag_destroy_components(worker, actor->components);
        ag_run_fail_out_of_memory(run);
        return;
    }
    if (actor->components) {
        population->columns.components[slot] = actor->components;
        if (actor->components->has_update_override &&
            !ag_map_put(&population->overridden_ids, 0, id))
            ag_run_fail_out_of_memory(run);
    }
    if (actor->is_killed &&
        !ag_array_append(&worker->commands.kills, (ag_slot_command){population->index, slot}))
        ag_run_fail_out_of_memory(run);
}

void ag_async_export_agents(ag_async_run *async) {
    ag_facilitator *simulation = async->simulation;
    ag_worker *worker = ag_get_main_worker(&simulation->workers);
    for (ag_task_list *ready = ag_async_get_ready_tasks(async); ready->count;)
        export_turn(worker, (ag_actor *)ag_task_list_pop(ready));
    AG_FOR_EACH(pool, async->pools) {
        ag_population_reserve(pool->population, pool->live_count, nullptr);
        AG_FOR_EACH(id, pool->ids) {
            ag_actor *actor = ag_actor_find(async, *id);
            if (actor) export_actor(worker, pool->population, actor);
        }
    }
    ag_actor_registry_clear(async);
    simulation->run.mode = AG_IMMEDIATE_MODE;
    simulation->run.counters.last_id = ag_atomic_load(&async->last_id, relaxed);
    worker->needs_merge = true;
    ag_apply_commands(simulation);
}
