/* The main loop of a free run: scheduling actors, sleeping until an event, and safepoints. */
#include "sim/async/main_loop.h"

#include "sim/async/commands.h"
#include "sim/async/conversion.h"
#include "sim/async/host_requests.h"
#include "sim/async/turn.h"

/* A safepoint takes time in proportion to the number of agents, so calls of `watch` are at least
 * this many times that far apart. */
constexpr ag_time WATCH_SPACING_FACTOR = 10;

/* Even if the host suspends again at once, the run proceeds for as long as a safepoint took. */
static bool is_safepoint_due(ag_async_run *async, ag_time wall_time) {
    return wall_time >= ag_atomic_load(&async->min_safepoint_wall_time, relaxed) &&
           ag_run_control_is_safepoint_requested(&async->simulation->control);
}

static void wake_for_safepoint(void *context) {
    ag_async_run *async = context;
    AG_LOCK_GUARD(&async->simulation->host_lock);
    if (is_safepoint_due(async, ag_get_monotonic_time())) ag_async_request_halt(async);
    ag_condition_signal(&async->wake_condition);
}

void ag_async_poll(void *context, ag_time wall_time, ag_task_output *output) {
    ag_async_run *async = context;
    ag_async_worker *worker = &async->workers[output->worker];
    worker->output = output;
    ag_time now = ag_async_convert_wall_time(async, wall_time);
    if (now >= async->options.until || wall_time >= async->watch_wall_time ||
        is_safepoint_due(async, wall_time))
        ag_async_request_halt(async);
    if (now >= ag_atomic_load(&async->next_event_time, relaxed))
        ag_async_dispatch_events(worker, now);
    if (wall_time >= ag_atomic_load(&async->pairing_wall_time, relaxed))
        ag_async_pair_agents(worker);
    if (ag_atomic_load(&async->has_host_requests, relaxed)) {
        AG_LOCK_GUARD(&async->simulation->host_lock);
        ag_async_apply_host_requests(worker, false);
    }
    ag_async_flush(worker);
}

static bool has_ended(const ag_facilitator *simulation) {
    bool result = simulation->run.counters.has_ended || simulation->run.failure.status;
    AG_FOR_EACH(worker, simulation->workers.contexts)
        result |= (*worker)->has_ended || (*worker)->failure.status;
    return result;
}

/* The clock has stopped at the limit. One more turn for each ready actor fires the last timers. */
static void run_final_turns(ag_async_run *async) {
    size_t count = ag_async_get_ready_tasks(async)->count;
    for (; count > 0 && !has_ended(async->simulation); count--) {
        ag_actor *actor = (ag_actor *)ag_task_list_pop(ag_async_get_ready_tasks(async));
        ag_id id = ag_actor_get_id(actor);
        async->idle_output.is_finished = false;
        ag_async_run_task(async, &actor->task, &async->idle_output);
        if (async->idle_output.is_finished)
            ag_engine_release_key(async->simulation->workers.engine, id);
    }
}

/* Returns early for a watch, a safepoint or a request from the host. */
static void sleep_until(ag_async_run *async, ag_time time) {
    ag_facilitator *simulation = async->simulation;
    double delay = (double)(time - async->start_time) / async->options.speed + 1;
    ag_time wall_time = delay >= 0x1p62 ? AG_FOREVER : async->start_wall_time + (ag_time)delay;
    if (async->has_activity) wall_time = AG_MIN(wall_time, async->watch_wall_time);
    AG_LOCK_GUARD(&simulation->host_lock);
    if (ag_run_control_is_safepoint_requested(&simulation->control))
        ag_atomic_store(&async->min_safepoint_wall_time, 0, relaxed);
    else if (!ag_atomic_load(&async->has_host_requests, relaxed))
        ag_condition_wait(&async->wake_condition, &simulation->host_lock, nullptr, wall_time);
}

/* No actor is ready. Returns false if none will be within the run's limit. */
static bool wait_for_work(ag_async_run *async) {
    ag_facilitator *simulation = async->simulation;
    ag_async_worker *worker = ag_async_get_idle_worker(async);
    ag_async_pair_agents(worker);
    ag_async_flush(worker);
    if (ag_async_get_ready_tasks(async)->count ||
        ag_atomic_load(&async->has_host_requests, relaxed))
        return true;
    ag_time next_time = ag_event_queue_get_next_time(&simulation->events, &simulation->workers);
    async->is_stalled = next_time == AG_FOREVER;
    if (next_time > async->options.until && !async->options.open) return false;
    if (next_time == AG_CLOCK_LIMIT && async->options.until == AG_CLOCK_LIMIT &&
        !async->options.open) {
        ag_run_fail_clock_limit(&simulation->run);
        return false;
    }
    sleep_until(async, AG_MIN(next_time, async->options.until));
    return true;
}

static void schedule_actors(ag_async_run *async) {
    ag_error error;
    async->has_activity = true;
    async->is_stalled = false;
    if (ag_engine_schedule(async->simulation->workers.engine, &async->scheduler,
                           ag_async_get_ready_tasks(async), &error))
        ag_run_fail_with(&async->simulation->run, &error);
}

/* Returns true at the next safepoint, or false when the run is over. */
static bool run_interval(ag_async_run *async) {
    ag_facilitator *simulation = async->simulation;
    for (bool has_scheduled = false;;) {
        ag_event_queue_remove_stale(&simulation->events, &simulation->workers);
        ag_atomic_store(&async->next_event_time, ag_event_queue_peek_deadline(&simulation->events),
                        relaxed);
        ag_time wall_time = ag_get_monotonic_time();
        ag_async_poll(async, wall_time, &async->idle_output);
        if (has_ended(simulation)) return false;
        if (ag_async_convert_wall_time(async, wall_time) >= async->options.until) {
            async->has_activity = true;
            if (async->options.until == AG_CLOCK_LIMIT)
                ag_run_fail_clock_limit(&simulation->run);
            else
                run_final_turns(async);
            return false;
        }
        bool is_watch_due = wall_time >= async->watch_wall_time;
        if (!ag_async_get_ready_tasks(async)->count) {
            if (is_safepoint_due(async, wall_time) || (async->has_activity && is_watch_due))
                return true;
            if (!wait_for_work(async)) return false;
            continue;
        }
        /* A safepoint request whose halt this clears is seen by the next line, or else by a poll.
         */
        ag_atomic_exchange(&async->scheduler.halt_requested, false, seq_cst);
        if (has_scheduled && (is_safepoint_due(async, wall_time) || is_watch_due)) return true;
        schedule_actors(async);
        has_scheduled = true;
    }
}

static void set_interval_running(ag_async_run *async, bool is_interval_running) {
    AG_LOCK_GUARD(&async->simulation->host_lock);
    async->is_interval_running = is_interval_running;
    ag_condition_broadcast(&async->host_capacity_condition);
}

void ag_async_run_loop(ag_async_run *async) {
    ag_facilitator *simulation = async->simulation;
    const ag_run *options = &async->options;
    ag_run_control_set_wake_callback(&simulation->control, wake_for_safepoint, async);
    ag_time safepoint_cost = 0; /* The last export and import. */
    async->start_wall_time = ag_get_monotonic_time();
    for (bool should_continue = true; should_continue;) {
        /* The run's clock stops while the run is suspended. */
        ag_time suspend_time = ag_get_monotonic_time();
        if (!ag_run_control_enter_safepoint(&simulation->control)) break;
        ag_time import_time = ag_get_monotonic_time();
        async->start_wall_time += import_time - suspend_time;

        if (!ag_async_import_agents(async)) break;
        ag_time wall_time = ag_get_monotonic_time();
        safepoint_cost += wall_time - import_time;
        ag_atomic_store(&async->min_safepoint_wall_time, wall_time + safepoint_cost, relaxed);
        ag_time watch_delay = AG_MAX(WATCH_SPACING_FACTOR * safepoint_cost, options->interval);
        if (!async->has_activity)
            async->watch_wall_time =
                options->watch ? ag_add_delay(wall_time, watch_delay) : AG_FOREVER;
        set_interval_running(async, true);
        should_continue = run_interval(async);
        set_interval_running(async, false);

        ag_time export_time = ag_get_monotonic_time();
        simulation->run.counters.now = ag_async_convert_wall_time(async, export_time);
        ag_async_export_agents(async);
        safepoint_cost = ag_get_monotonic_time() - export_time;
        if (simulation->run.failure.status) break;
        if (options->watch && async->has_activity &&
            (!should_continue || export_time >= async->watch_wall_time)) {
            async->has_activity = false;
            should_continue &= options->watch(options->context, simulation);
        }
    }
    ag_run_control_set_wake_callback(&simulation->control, nullptr, nullptr);
}
