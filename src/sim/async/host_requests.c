/* During a free run, the host's spawns and sends are buffered as commands, and a worker applies
 * them when it next polls. */
#include "sim/async/host_requests.h"

#include "sim/async/commands.h"
#include "sim/async/registry.h"
#include "sim/turn/send.h"

/* A host that is further ahead than this blocks, as an agent would. */
constexpr size_t MAX_REQUEST_COUNT = 4096;

ag_async_run *ag_async_wait_for_capacity(ag_facilitator *simulation) {
    for (;;) {
        ag_async_run *async = simulation->workers.async_run;
        if (!async || !async->is_interval_running) return async;
        const ag_command_buffer *requests = &async->host_context.commands;
        if (requests->spawns.count + requests->delayed_sends.count < MAX_REQUEST_COUNT)
            return async;
        ag_condition_wait(&async->host_capacity_condition, &simulation->host_lock, nullptr,
                          AG_FOREVER);
    }
}

static ag_status notify_workers(ag_async_run *async) {
    ag_atomic_store(&async->has_host_requests, true, relaxed);
    ag_condition_signal(&async->wake_condition);
    return AG_OK;
}

ag_status ag_async_request_spawn(ag_async_run *async, int kind, const void *state, ag_id *id,
                                 ag_error *error) {
    const ag_sim_config *config = &async->simulation->config;
    ag_list *spawns = &async->host_context.commands.spawns;
    ag_spawn_command *spawn = ag_list_append(spawns, ag_get_spawn_command_size(config));
    if (!spawn) return ag_set_out_of_memory(error);
    if (state && !ag_record_copy(&config->model->kinds.items[kind].state, spawn->state, state)) {
        spawns->count--;
        return ag_set_out_of_memory(error);
    }
    ag_id new_id = ag_atomic_fetch_add(&async->last_id, 1, relaxed) + 1;
    spawn->header = (ag_command){.source_id = new_id, .argument = kind};
    if (id) *id = new_id;
    return notify_workers(async);
}

ag_status ag_async_request_send(ag_async_run *async, ag_id receiver, int type, const void *content,
                                ag_error *error) {
    ag_agent facilitator = {.id = AG_FACILITATOR, .worker = &async->host_context};
    auto sends = &async->host_context.commands.delayed_sends;
    ag_message_command *send = ag_array_push(sends);
    if (!send) return ag_set_out_of_memory(error);
    if (!ag_build_message(&facilitator, (ag_envelope){.type = type}, content, &send->message)) {
        sends->count--;
        async->host_context.failure.status = AG_OK; /* Only this request fails. */
        return ag_set_out_of_memory(error);
    }
    send->message.to = receiver;
    return notify_workers(async);
}

static bool is_congested(ag_async_worker *worker, ag_id id) {
    ag_actor *actor = ag_actor_find_and_lock(worker, id);
    if (!actor) return false;
    bool result = ag_actor_is_congested(actor);
    ag_actor_unlock(actor);
    return result;
}

/* Spawns go first, since the messages may be for the new agents. */
void ag_async_apply_host_requests(ag_async_worker *worker, bool is_forced) {
    ag_async_run *async = worker->async;
    ag_command_buffer *requests = &async->host_context.commands;
    if (!is_forced && is_congested(worker, async->host_blocked_on)) return;
    ag_async_apply_spawns(worker, &requests->spawns, true);
    worker->congested_receiver = AG_NOBODY;
    worker->context->message_counts.sent += requests->delayed_sends.count;
    if (async->simulation->run.counters.latency)
        ag_async_queue_events(worker, &async->host_context);
    AG_FOR_EACH(send, requests->delayed_sends) ag_async_enqueue(worker, &send->message, 1);
    requests->delayed_sends.count = 0;
    async->host_blocked_on = worker->congested_receiver;
    ag_atomic_store(&async->has_host_requests, false, relaxed);
    ag_condition_broadcast(&async->host_capacity_condition);
}
