/* Actors are created and removed entirely under the registry lock, so an id that is listed in its
 * pool but missing from the concurrent map is dead. */
#include "sim/async/registry.h"

#include "sim/async/inbox.h"

static bool add_slab(ag_async_run *async, ag_actor_pool *pool, size_t actor_count) {
    /* Linux overcommits memory, so an allocation that is too large would succeed, and then kill. */
    double bytes = async->slab_bytes + (double)(actor_count * pool->actor_size);
    if (bytes > 0x1p25 && bytes > ag_get_physical_memory_bytes() / 2) return false;
    char *slab = ag_reallocate_array(nullptr, actor_count, pool->actor_size);
    if (!slab || !ag_array_append(&async->slabs, slab)) {
        free(slab);
        return false;
    }
    async->slab_bytes = bytes;
    pool->next_unused = slab;
    pool->unused_end = slab + actor_count * pool->actor_size;
    return true;
}

bool ag_actor_pool_reserve(ag_async_run *async, ag_actor_pool *pool, size_t count) {
    return !count || (ag_array_reserve(&pool->ids, count) && add_slab(async, pool, count));
}

void ag_actor_registry_clear(ag_async_run *async) {
    AG_FOR_EACH(slab, async->slabs) free(*slab);
    ag_array_free(&async->slabs);
    async->slab_bytes = 0;
    AG_FOR_EACH(pool, async->pools) {
        ag_array_free(&pool->ids);
        pool->free_list = nullptr;
        pool->next_unused = pool->unused_end = nullptr;
        ag_atomic_store(&pool->live_count, 0, relaxed);
    }
    ag_atomic_store(&async->live_count, 0, relaxed);
    ag_concurrent_map_free(&async->actors);
}

/* Another thread may be about to lock a reused actor, so its lock and entry are not reinitialised.
 */
static ag_actor *allocate_actor(ag_async_run *async, ag_actor_pool *pool) {
    ag_actor *actor = pool->free_list;
    if (actor) {
        pool->free_list = (ag_actor *)actor->task.next;
        return actor;
    }
    size_t slab_size = ag_atomic_load(&pool->live_count, relaxed) / 2 + 16;
    if (pool->next_unused == pool->unused_end && !add_slab(async, pool, slab_size)) return nullptr;
    actor = (ag_actor *)pool->next_unused;
    pool->next_unused += pool->actor_size;
    *actor = (ag_actor){.pool_index = (uint8_t)(pool - async->pools.items)};
    return actor;
}

/* Only an id that the host was given earlier arrives out of order, and then not by far. */
static void insert_id(ag_actor_pool *pool, ag_id id) {
    ag_id *ids = pool->ids.items;
    size_t index = pool->ids.count++;
    for (; index > 0 && ids[index - 1] > id; index--) ids[index] = ids[index - 1];
    ids[index] = id;
}

/* The registry lock serialises the writers, so no atomic addition is needed. */
static void add_live_count(ag_async_run *async, ag_actor_pool *pool, size_t change) {
    ag_atomic_store(&pool->live_count, ag_atomic_load(&pool->live_count, relaxed) + change,
                    relaxed);
    if (pool->population->index != AG_FACILITATOR_KIND)
        ag_atomic_store(&async->live_count, ag_atomic_load(&async->live_count, relaxed) + change,
                        relaxed);
}

ag_actor *ag_actor_create(ag_async_worker *worker, ag_actor_pool *pool, ag_id id, const void *state,
                          bool is_scheduled) {
    ag_async_run *async = worker->async;
    ag_async_lock(worker, &async->registry_lock);
    if (id == AG_NOBODY) id = ag_atomic_fetch_add(&async->last_id, 1, relaxed) + 1;
    bool has_capacity =
        ag_can_allocate(worker->context) && (pool->ids.count < pool->ids.capacity ||
                                             ag_array_reserve(&pool->ids, pool->ids.count + 1UL));
    ag_actor *actor = has_capacity && id <= AG_MAX_ID ? allocate_actor(async, pool) : nullptr;
    if (actor) {
        actor->schedule.is_scheduled = is_scheduled;
        actor->needs_start = is_scheduled && ag_kind_needs_start(pool->population->kind);
        actor->next_update = 0;
        ag_copy_or_zero(ag_actor_get_state(actor), state, pool->population->columns.size);
        insert_id(pool, id);
        add_live_count(async, pool, 1);
        ag_concurrent_map_insert(&async->actors, &actor->entry, id);
    }
    ag_spin_lock_release(&async->registry_lock);
    if (id > AG_MAX_ID)
        ag_fail(&(ag_agent){.worker = worker->context}, "the next agent id exceeds AG_MAX_ID");
    else if (!actor)
        ag_worker_fail_out_of_memory(worker->context);
    return actor;
}

void ag_async_apply_spawns(ag_async_worker *worker, ag_list *spawns, bool have_ids) {
    for (size_t i = 0; i < spawns->count; i++) {
        ag_spawn_command *spawn = ag_get_spawn_command(worker->context->config, spawns, i);
        ag_actor_pool *pool = &worker->async->pools.items[spawn->header.argument];
        const ag_kind *kind = pool->population->kind;
        bool has_work = ag_kind_needs_start(kind) || pool->always_updates;
        ag_id id = have_ids ? spawn->header.source_id : AG_NOBODY;
        ag_actor *actor = ag_actor_create(worker, pool, id, spawn->state, has_work);
        if (!actor) ag_record_release(&kind->state, spawn->state);
        if (actor && has_work) ag_task_list_append(&worker->output->spawned, &actor->task);
    }
    worker->output->communication_cost += (ag_time)spawns->count * AG_LIFECYCLE_COST_NS;
    ag_list_clear(spawns);
}

static void remove_dead_ids(ag_async_run *async, ag_actor_pool *pool) {
    uint32_t kept_count = 0;
    AG_FOR_EACH(id, pool->ids)
        if (ag_actor_find(async, *id)) pool->ids.items[kept_count++] = *id;
    pool->ids.count = kept_count;
}

void ag_actor_remove(ag_async_worker *worker, ag_actor *actor) {
    ag_async_run *async = worker->async;
    ag_actor_pool *pool = &async->pools.items[actor->pool_index];
    ag_async_lock(worker, &async->registry_lock);
    ag_concurrent_map_remove(&async->actors, &actor->entry);
    ag_actor_lock(worker, actor);
    ag_atomic_store(&actor->entry.key, AG_NOBODY, relaxed);
    ag_inbox *inbox = actor->inbox;
    ag_actor *blocked_senders = actor->blocked_senders;
    actor->inbox = nullptr;
    actor->blocked_senders = nullptr;
    actor->is_killed = actor->is_claimed = actor->has_backlog = actor->has_pair_request = false;
    ag_actor_unlock(actor);
    actor->task.next = (ag_task *)pool->free_list;
    pool->free_list = actor;
    add_live_count(async, pool, (size_t)-1);
    if (pool->ids.count > 2 * ag_atomic_load(&pool->live_count, relaxed))
        remove_dead_ids(async, pool);
    ag_spin_lock_release(&async->registry_lock);

    if (blocked_senders) ag_async_unblock_senders(worker, blocked_senders);
    if (inbox) {
        for (size_t i = inbox->first; i < inbox->end; i++)
            ag_handle_undeliverable(worker->context, &inbox->messages[i], 0);
        ag_inbox_recycle(worker, inbox);
    }
    worker->output->communication_cost += AG_LIFECYCLE_COST_NS;
}

bool ag_actor_is_alive(ag_async_worker *worker, ag_id id) {
    ag_actor *actor = ag_actor_find_and_lock(worker, id);
    if (!actor) return false;
    bool is_alive = !actor->is_killed;
    ag_actor_unlock(actor);
    return is_alive;
}

static ag_async_run *get_async_run(const ag_agent *self) { return self->worker->set->async_run; }

static ag_async_worker *get_worker(const ag_agent *self) {
    return &get_async_run(self)->workers[self->worker->index];
}

static ag_time get_time(const ag_agent *self) { return ag_async_get_time(get_async_run(self)); }

static bool is_alive(const ag_agent *self, ag_id id) {
    return ag_actor_is_alive(get_worker(self), id);
}

static size_t count_live(const ag_agent *self, int kind) {
    ag_async_run *async = get_async_run(self);
    if (kind == AG_ANY) return ag_atomic_load(&async->live_count, relaxed);
    if ((size_t)kind >= self->worker->kinds.count) return 0;
    return ag_atomic_load(&async->pools.items[kind].live_count, relaxed);
}

/* A listed id other than the caller's, which may be dead; or AG_NOBODY if no other is alive. */
static ag_id sample_listed_id(ag_agent *self) {
    ag_async_run *async = get_async_run(self);
    size_t listed_count = 0;
    for (size_t kind = 0; kind < self->worker->kinds.count; kind++)
        listed_count += async->pools.items[kind].ids.count;
    while (ag_atomic_load(&async->live_count, relaxed) > (self->id != AG_FACILITATOR)) {
        size_t index = ag_stream_below(&self->random, listed_count);
        const ag_actor_pool *pool = async->pools.items;
        for (; index >= pool->ids.count; pool++) index -= pool->ids.count;
        if (pool->ids.items[index] != self->id) return pool->ids.items[index];
    }
    return AG_NOBODY;
}

static ag_id sample_partner(ag_agent *self) {
    ag_async_run *async = get_async_run(self);
    for (;;) {
        ag_async_lock(get_worker(self), &async->registry_lock);
        ag_id id = sample_listed_id(self);
        ag_spin_lock_release(&async->registry_lock);
        if (id == AG_NOBODY || ag_actor_find(async, id)) return id;
    }
}

/* `visit` writes only the caller's worker, so it may run under the lock. */
static void visit_agents(ag_agent *self, int kind, ag_id_visitor *visit, void *context) {
    ag_async_run *async = get_async_run(self);
    ag_async_lock(get_worker(self), &async->registry_lock);
    for (size_t i = 0; i < self->worker->kinds.count; i++)
        if (kind == AG_ANY || (size_t)kind == i)
            AG_FOR_EACH(id, async->pools.items[i].ids)
                if (ag_actor_find(async, *id)) visit(context, *id);
    ag_spin_lock_release(&async->registry_lock);
}

/* The victim removes itself in its next turn. */
static void kill_actor(ag_agent *self, ag_id id) {
    ag_actor *actor = ag_actor_find_and_lock(get_worker(self), id);
    if (!actor) return;
    actor->is_killed = true;
    ag_actor_notify_and_unlock(get_worker(self), actor);
}

static bool try_acquire_claim(ag_agent *self, ag_id id) {
    ag_actor *actor = ag_actor_find_and_lock(get_worker(self), id);
    if (!actor) return false;
    bool is_available = !actor->is_killed && !actor->is_claimed;
    if (is_available) actor->is_claimed = true;
    ag_actor_unlock(actor);
    return is_available;
}

static void release_claim(ag_agent *self, ag_id id) {
    ag_actor *actor = ag_actor_find_and_lock(get_worker(self), id);
    if (!actor) return;
    actor->is_claimed = false;
    ag_actor_unlock(actor);
}

static ag_components *find_components(const ag_worker_set *workers, ag_id id) {
    const ag_actor *actor = ag_actor_find(workers->async_run, id);
    return actor ? actor->components : nullptr;
}

const ag_async_ops ag_actor_registry_ops = {.get_time = get_time,
                                            .is_alive = is_alive,
                                            .count_live = count_live,
                                            .sample_partner = sample_partner,
                                            .visit_agents = visit_agents,
                                            .kill = kill_actor,
                                            .try_acquire_claim = try_acquire_claim,
                                            .release_claim = release_claim,
                                            .find_components = find_components};
