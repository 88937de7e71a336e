/* A free run applies commands through the same log, event queue and pairing as a stepped run, but
 * one worker at a time, under a lock for each. */
#include "sim/async/commands.h"

#include "sim/async/registry.h"
#include "sim/commands/log.h"
#include "sim/turn/pairing.h"

/* If each pair request were matched with the next, agents that run in a fixed order would keep the
 * same partners. So requests are collected until every live agent has made one, the run is idle, or
 * one of these limits is reached. */
constexpr size_t MAX_PAIR_REQUEST_COUNT = 4096;
constexpr ag_time PAIRING_DELAY_NS = 200'000;

static void emit_log(ag_async_worker *worker) {
    ag_worker *context = worker->context;
    bool is_written = true;
    ag_mutex_lock(&worker->async->sink_lock);
    ag_time now = ag_async_get_time(worker->async);
    AG_FOR_EACH(command, context->commands.log)
        is_written &= ag_emit_log_command(context->config, now, command);
    ag_mutex_unlock(&worker->async->sink_lock);
    ag_array_clear(&context->commands.log);
    if (!is_written) ag_fail(&(ag_agent){.worker = context}, "%s", AG_SINK_FAILURE_MESSAGE);
}

void ag_async_queue_events(ag_async_worker *worker, ag_worker *source) {
    ag_async_run *async = worker->async;
    ag_event_queue *events = &async->simulation->events;
    auto sends = &source->commands.delayed_sends;
    ag_mutex_lock(&async->event_lock);
    bool are_queued = ag_event_queue_add_wakeups(events, source);
    /* The clock is read under the lock, so that the deadlines are in order. */
    ag_time deadline =
        sends->count ? ag_add_delay(ag_async_get_time(async), source->run->counters.latency) : 0;
    AG_FOR_EACH(send, *sends)
        are_queued &= ag_event_queue_add_message(events, deadline, &send->message);
    ag_atomic_store(&async->next_event_time, ag_event_queue_peek_deadline(events), relaxed);
    /* Stale wake-ups can be removed only while no turn is running. */
    if (events->wakeups.count > events->max_wakeup_count) ag_async_request_halt(async);
    ag_mutex_unlock(&async->event_lock);
    ag_array_clear(sends);
    worker->output->communication_cost += AG_REMOTE_ACCESS_COST_NS;
    if (!are_queued) ag_worker_fail_out_of_memory(worker->context);
}

/* Messages are enqueued under the lock, so that two workers cannot reorder them. A stale wake-up
 * only gives its agent an empty turn. */
void ag_async_dispatch_events(ag_async_worker *worker, ag_time now) {
    ag_async_run *async = worker->async;
    ag_event_queue *events = &async->simulation->events;
    AG_LOCK_GUARD(&async->event_lock);
    for (const ag_message *message; (message = ag_event_queue_pop_message(events, now));)
        ag_async_enqueue(worker, message, 1);
    while (ag_deadline_heap_peek(&events->wakeups).deadline <= now) {
        ag_actor *actor =
            ag_actor_find_and_lock(worker, ag_deadline_heap_peek(&events->wakeups).id);
        ag_deadline_heap_pop(&events->wakeups);
        if (actor) ag_actor_notify_and_unlock(worker, actor);
    }
    ag_atomic_store(&async->next_event_time, ag_event_queue_peek_deadline(events), relaxed);
}

bool ag_async_set_pair_request(ag_async_worker *worker, ag_id id, bool has_request) {
    ag_actor *actor = ag_actor_find_and_lock(worker, id);
    if (!actor) return false;
    bool has_changed = !actor->is_killed && actor->has_pair_request != has_request;
    actor->has_pair_request = has_request;
    ag_actor_unlock(actor);
    return has_changed;
}

/* Requires the pairing lock. The array always has capacity for as many scratch entries again. */
static void answer_pair_requests(ag_async_worker *worker) {
    ag_async_run *async = worker->async;
    ag_sort_entry *requests = async->pair_requests.items;
    size_t count = 0;
    AG_FOR_EACH(request, async->pair_requests)
        if (ag_async_set_pair_request(worker, (ag_id)request->key, false))
            requests[count++] = *request;
    /* An odd request, chosen at random, keeps waiting unless its agent is the only one alive. */
    size_t kept_count = count % 2 && ag_atomic_load(&async->live_count, relaxed) > 1;
    if (kept_count) {
        AG_SWAP(requests[0], requests[ag_stream_below(&worker->agent.random, count)]);
        ag_async_set_pair_request(worker, (ag_id)requests[0].key, true);
    }
    ag_agent facilitator = {.id = AG_FACILITATOR,
                            .random = ag_stream_next(&worker->agent.random),
                            .worker = worker->context};
    if (count > kept_count)
        ag_answer_pair_requests(&facilitator, requests + kept_count, requests + count,
                                count - kept_count);
    async->pair_requests.count = (uint32_t)kept_count;
    ag_atomic_store(&async->pairing_wall_time,
                    kept_count ? ag_get_monotonic_time() + PAIRING_DELAY_NS : AG_FOREVER, relaxed);
}

void ag_async_pair_agents(ag_async_worker *worker) {
    AG_LOCK_GUARD(&worker->async->pairing_lock);
    answer_pair_requests(worker);
}

/* The buffer holds one turn's requests, of which only the first counts. */
static void add_pair_request(ag_async_worker *worker) {
    ag_async_run *async = worker->async;
    ag_command request = worker->context->commands.pair_requests.items[0];
    worker->context->commands.pair_requests.count = 0;
    worker->output->communication_cost += AG_REMOTE_ACCESS_COST_NS;
    if (!ag_async_set_pair_request(worker, request.source_id, true)) return;

    AG_LOCK_GUARD(&async->pairing_lock);
    size_t count = async->pair_requests.count + 1UL;
    if (!ag_array_reserve(&async->pair_requests, 2 * count)) {
        ag_worker_fail_out_of_memory(worker->context);
        return;
    }
    async->pair_requests.items[async->pair_requests.count++] =
        (ag_sort_entry){(uint64_t)request.source_id, .index = request.argument};
    if (count >= ag_atomic_load(&async->live_count, relaxed) || count >= MAX_PAIR_REQUEST_COUNT)
        answer_pair_requests(worker);
    else if (count == 1)
        ag_atomic_store(&async->pairing_wall_time, ag_get_monotonic_time() + PAIRING_DELAY_NS,
                        relaxed);
}

/* The log goes first, so that no line is written before the line of its cause. */
void ag_async_apply_commands(ag_async_worker *worker) {
    ag_worker *context = worker->context;
    ag_command_buffer *commands = &context->commands;
    if (commands->log.count) emit_log(worker);
    if (commands->spawns.count) ag_async_apply_spawns(worker, &commands->spawns, false);
    commands->overrides.count = 0; /* An actor's components already record its override. */
    context->needs_merge = false;
    if (commands->pair_requests.count) add_pair_request(worker);
    if (commands->wakeups.count || commands->delayed_sends.count)
        ag_async_queue_events(worker, context);
    if (context->has_ended || context->failure.status) ag_async_request_halt(worker->async);
}
