/* The asynchronous runtime's state.
 *
 * It runs in intervals between safepoints. Each interval converts the agents from columns to
 * actors, which have stable addresses and which any thread can find; lets the engine schedule them;
 * and converts them and their messages back. So at a safepoint a free run reads like a stepped one.
 *
 * Lock order: the host lock; the event, pairing or registry lock; the backpressure lock; an actor's
 * lock or the concurrent map's. */
#pragma once

#include "sim/agents/update_plan.h"
#include "sim/async/async.h"
#include "sim/turn/dispatch.h"
#include "sync/concurrent_map.h"
#include "sync/schedule_state.h"

/* Estimates of what each operation would cost if the other actor were on another processor. */
constexpr ag_time AG_REMOTE_ACCESS_COST_NS = 200;
constexpr ag_time AG_MESSAGE_COST_NS = 25;
constexpr ag_time AG_LIFECYCLE_COST_NS = 300;

/* An actor's undelivered messages: those from `first` to `end`. */
typedef struct ag_inbox {
    struct ag_inbox *next_free;
    uint32_t first, end, capacity;
    ag_message messages[];
} ag_inbox;

/* The agent's state follows it. Its memory is reused within its kind, and freed at a safepoint. */
typedef struct ag_actor {
    ag_task task;
    ag_concurrent_map_entry entry; /* The key is the id, or AG_NOBODY once it is dead. */
    ag_components *components;

    /* Under `schedule.lock`. */
    ag_inbox *inbox;
    struct ag_actor *blocked_senders; /* Blocked while it is congested. Linked by task. */
    ag_schedule_state schedule;
    bool is_killed : 1, has_pair_request : 1;
    bool is_claimed : 1;  /* The `on_claim` of a winning claim on it is running. */
    bool has_backlog : 1; /* It is reading through a long mailbox. */

    bool needs_start;
    uint8_t pool_index;
    uint16_t next_update; /* An index into its pool's `updates`. */

    struct ag_actor *blocked_on; /* Under the backpressure lock. */
} ag_actor;

/* The actors of one population. */
typedef struct {
    ag_population *population;
    AG_ARRAY(ag_update_plan) updates; /* One for each phase that includes the kind. */
    bool always_updates;              /* Even without an override. */
    size_t actor_size;

    /* Under the registry lock. */
    AG_ARRAY(ag_id) ids; /* Ascending. Up to half may be dead. */
    _Atomic size_t live_count;
    ag_actor *free_list;
    char *next_unused, *unused_end;
} ag_actor_pool;

/* The runtime's addition to a worker context. */
typedef struct {
    alignas(AG_CACHE_LINE) ag_async_run *async;
    ag_worker *context;
    ag_task_output *output;   /* Of the current turn or poll. */
    ag_agent agent;           /* Reused for every turn, so its random stream continues. */
    uint8_t is_dead;          /* The one-element `dead_flags` column of `agent`. */
    ag_id congested_receiver; /* One that this turn has sent to, or AG_NOBODY. */
    ag_inbox *free_inboxes;
    size_t free_inbox_count;
} ag_async_worker;

struct ag_async_run {
    ag_scheduler_callbacks scheduler;
    ag_facilitator *simulation;
    ag_run options;
    ag_id max_initial_id; /* The highest id when the run began. */
    struct {
        ag_actor_pool *items;
        size_t count;
    } pools; /* One for each population, so the last is the facilitator's. */
    ag_async_worker *workers;
    size_t worker_count;
    ag_task_output idle_output; /* Holds the ready tasks while the engine is not scheduling. */

    /* A `wall_time` is a value of ag_get_monotonic_time. Other times are on the run's clock. */
    ag_time start_wall_time, start_time;
    ag_time watch_wall_time; /* When `options.watch` is next due. */
    _Atomic ag_time min_safepoint_wall_time;
    bool has_activity; /* An agent has had a turn since the last watch. */
    bool is_stalled;

    ag_concurrent_map actors;
    ag_map next_update_by_actor; /* Of uint16_t: the nonzero `next_update`s, across a safepoint. */

    alignas(AG_CACHE_LINE) ag_spin_lock registry_lock;
    _Atomic ag_id last_id;
    _Atomic size_t live_count;
    AG_ARRAY(char *) slabs;
    double slab_bytes;

    alignas(AG_CACHE_LINE) ag_spin_lock backpressure_lock;
    ag_map blocked_on_by_sender; /* Of ag_id: preserves backpressure across a safepoint. */

    alignas(AG_CACHE_LINE) ag_mutex event_lock; /* Guards the simulation's event queue. */
    _Atomic ag_time next_event_time;

    alignas(AG_CACHE_LINE) ag_mutex pairing_lock;
    AG_ARRAY(ag_sort_entry) pair_requests; /* As ag_answer_pair_requests takes them. */
    _Atomic ag_time pairing_wall_time;

    ag_mutex sink_lock;

    /* Under the simulation's host lock. */
    alignas(AG_CACHE_LINE) _Atomic bool has_host_requests;
    ag_worker host_context; /* Buffers the host's spawns, with their ids as source, and sends. */
    ag_id host_blocked_on;
    bool is_interval_running;
    ag_condition wake_condition, host_capacity_condition;
};

AG_INLINE void *ag_actor_get_state(ag_actor *actor) { return actor + 1; }
AG_INLINE ag_id ag_actor_get_id(ag_actor *actor) {
    return ag_atomic_load(&actor->entry.key, acquire);
}

AG_INLINE void ag_async_lock(ag_async_worker *worker, ag_spin_lock *lock) {
    ag_biased_lock_acquire(&worker->output->bias, lock);
}

AG_INLINE void ag_actor_lock(ag_async_worker *worker, ag_actor *actor) {
    ag_async_lock(worker, &actor->schedule.lock);
}

AG_INLINE void ag_actor_unlock(ag_actor *actor) { ag_spin_lock_release(&actor->schedule.lock); }

/* While turns are running, an actor that is not locked may die and be reused at any moment. */
AG_INLINE ag_actor *ag_actor_find(ag_async_run *async, ag_id id) {
    ag_concurrent_map_entry *entry = id < 0 ? nullptr : ag_concurrent_map_find(&async->actors, id);
    return entry ? (ag_actor *)((char *)entry - offsetof(ag_actor, entry)) : nullptr;
}

/* The live actor with this id, locked; or null. */
AG_INLINE ag_actor *ag_actor_find_and_lock(ag_async_worker *worker, ag_id id) {
    ag_actor *actor = ag_actor_find(worker->async, id);
    if (!actor) return nullptr;
    ag_actor_lock(worker, actor);
    if (ag_actor_get_id(actor) == id) return actor;
    ag_actor_unlock(actor);
    return nullptr;
}

/* Unlocks an actor that has been given work, and schedules it unless it already is. */
AG_INLINE void ag_actor_notify_and_unlock(ag_async_worker *worker, ag_actor *actor) {
    bool was_idle = ag_schedule_state_notify(&actor->schedule);
    ag_actor_unlock(actor);
    if (was_idle) ag_task_list_append(&worker->output->ready, &actor->task);
}

AG_INLINE bool ag_actor_has_update(const ag_actor_pool *pool, const ag_actor *actor) {
    return pool->always_updates ||
           (actor->components && actor->components->has_update_override && pool->updates.count);
}

AG_INLINE void ag_async_request_halt(ag_async_run *async) {
    ag_atomic_store(&async->scheduler.halt_requested, true, relaxed);
}

/* The run's own thread uses this worker while the engine is not scheduling. */
AG_INLINE ag_async_worker *ag_async_get_idle_worker(ag_async_run *async) {
    async->workers[0].output = &async->idle_output;
    return &async->workers[0];
}

AG_INLINE ag_task_list *ag_async_get_ready_tasks(ag_async_run *async) {
    ag_task_list_splice(&async->idle_output.ready, &async->idle_output.spawned);
    return &async->idle_output.ready;
}

/* The run's clock at a wall time. It stops at `options.until`. */
AG_INLINE ag_time ag_async_convert_wall_time(const ag_async_run *async, ag_time wall_time) {
    double elapsed = (double)(wall_time - async->start_wall_time) * async->options.speed;
    ag_time time =
        ag_add_delay(async->start_time, elapsed < 0x1p63 ? (ag_time)elapsed : AG_CLOCK_LIMIT);
    return AG_MIN(time, async->options.until);
}

AG_INLINE ag_time ag_async_get_time(const ag_async_run *async) {
    return ag_async_convert_wall_time(async, ag_get_monotonic_time());
}
