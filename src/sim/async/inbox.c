/* Messages move to the receiver's inbox when the sender's turn ends, and before the sender can have
 * another turn, so each sender's messages stay in order. */
#include "sim/async/inbox.h"

ag_inbox *ag_inbox_reserve(ag_inbox *inbox, size_t count) {
    size_t length = ag_inbox_get_length(inbox);
    if (inbox && inbox->first > 0) {
        memmove(inbox->messages, inbox->messages + inbox->first, length * sizeof(ag_message));
        inbox->first = 0;
        inbox->end = (uint32_t)length;
    }
    size_t capacity = 2 * length + count;
    if (inbox && capacity <= inbox->capacity) return inbox;
    if (capacity > UINT32_MAX) return nullptr;
    ag_inbox *resized = realloc(inbox, sizeof *inbox + capacity * sizeof(ag_message));
    if (resized) *resized = (ag_inbox){.end = (uint32_t)length, .capacity = (uint32_t)capacity};
    return resized;
}

[[gnu::cold]] static void reject_messages(ag_async_worker *worker, const ag_message *messages,
                                          size_t count) {
    for (size_t i = 0; i < count; i++) {
        ag_message message = messages[i]; /* Returning it may overwrite its outbox entry. */
        ag_handle_undeliverable(worker->context, &message, 0);
    }
}

/* The messages have one receiver, and a signal comes alone. */
AG_INLINE void enqueue_batch(ag_async_worker *worker, const ag_message *messages, size_t count) {
    ag_id receiver = messages->to;
    ag_actor *actor = ag_actor_find_and_lock(worker, receiver);
    if (!actor) {
        reject_messages(worker, messages, count);
        return;
    }
    bool is_stored = true;
    if (messages->flags_ & AG_START_SIGNAL)
        actor->needs_start = true; /* This signal is sent only while no turn is running. */
    else if (!(messages->flags_ & AG_WAKE_SIGNAL))
        is_stored = ag_inbox_append(worker, &actor->inbox, messages, count);
    if (receiver != messages->from && ag_actor_is_congested(actor))
        worker->congested_receiver = receiver;
    ag_actor_notify_and_unlock(worker, actor);
    worker->output->communication_cost +=
        AG_REMOTE_ACCESS_COST_NS + (ag_time)count * AG_MESSAGE_COST_NS;
    if (is_stored) return;
    ag_worker_fail_out_of_memory(worker->context);
    reject_messages(worker, messages, count);
}

void ag_async_enqueue(ag_async_worker *worker, const ag_message *messages, size_t count) {
    if (!count) return;
    for (const ag_message *end = messages + count, *next; messages < end; messages = next) {
        next = messages + 1;
        while (next < end && next->to == messages->to &&
               !((next->flags_ | messages->flags_) & AG_SIGNAL_FLAGS))
            next++;
        enqueue_batch(worker, messages, (size_t)(next - messages));
    }
}

/* Undeliverable messages may be returned meanwhile, so the outboxes are swapped for empty ones. */
[[gnu::noinline]] static void flush_many(ag_async_worker *worker) {
    ag_port *port = &worker->context->port;
    AG_SWAP(port->outboxes, port->inboxes);
    port->queued_count = 0;
    for (ag_message_array *bucket = port->inboxes; bucket <= port->inboxes + 1; bucket++) {
        ag_async_enqueue(worker, bucket->items, bucket->count);
        if (bucket->count) ag_array_clear(bucket);
    }
}

/* In a free run, a port has only the facilitator's bucket and one other. */
void ag_async_flush_outboxes(ag_async_worker *worker) {
    ag_port *port = &worker->context->port;
    ag_message_array *outbox = &port->outboxes[AG_FACILITATOR_BUCKET + 1];
    if (port->queued_count > 1 || !outbox->count) {
        flush_many(worker);
        return;
    }
    port->queued_count = outbox->count = 0;
    enqueue_batch(worker, outbox->items, 1);
}

bool ag_async_block_sender(ag_async_worker *worker, ag_actor *sender) {
    if (worker->congested_receiver == ag_actor_get_id(sender)) return false;
    bool is_blocked = false;
    ag_spin_lock_acquire(&worker->async->backpressure_lock);
    ag_actor *receiver = ag_actor_find_and_lock(worker, worker->congested_receiver);
    if (receiver) {
        const ag_actor *chain_end = receiver;
        while (chain_end->blocked_on) chain_end = chain_end->blocked_on;
        is_blocked = chain_end != sender && ag_actor_is_congested(receiver);
        if (is_blocked) {
            sender->blocked_on = receiver;
            sender->task.next = (ag_task *)receiver->blocked_senders;
            receiver->blocked_senders = sender;
        }
        ag_actor_unlock(receiver);
    }
    ag_spin_lock_release(&worker->async->backpressure_lock);
    return is_blocked;
}

void ag_async_unblock_senders(ag_async_worker *worker, ag_actor *senders) {
    ag_task_list oldest_first = {.last = &senders->task};
    ag_spin_lock_acquire(&worker->async->backpressure_lock);
    for (ag_actor *next; senders; senders = next) {
        next = (ag_actor *)senders->task.next;
        senders->blocked_on = nullptr;
        senders->task.next = oldest_first.first;
        oldest_first.first = &senders->task;
        oldest_first.count++;
    }
    ag_spin_lock_release(&worker->async->backpressure_lock);
    ag_task_list_splice(&worker->output->ready, &oldest_first);
}
