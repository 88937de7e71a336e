/* The uncommon parts of a turn: starts, timers, observed and undeliverable messages, and death. */
#include "sim/turn/dispatch.h"

#include "sim/commands/log.h"
#include "sim/turn/attributes.h"
#include "sim/turn/send.h"

#include <stdlib.h>

void ag_begin_delivery_slow(ag_agent *self, bool is_first_turn) {
    const ag_kind *kind = self->population->kind;
    ag_components *components = ag_get_components(self);
    ag_timers *timers = components ? components->timers : nullptr;
    /* A timer started in this turn waits for the next, even if it has no delay. */
    ag_timer max_handle = timers ? timers->last_handle : 0;
    if (ag_is_agent_dead(self)) return;
    if (is_first_turn && kind->script) ag_script_create(self);
    if (is_first_turn && kind->start) kind->start(self);
    if (!components) return;
    if (components->mailbox.count > AG_MAX_UNREAD)
        ag_fail(self, "it has left %u messages unread, and the limit is %d",
                components->mailbox.count, AG_MAX_UNREAD);
    if (components->wakeup_time == AG_FOREVER) return;
    ag_time now = ag_now(self);
    if (components->wakeup_time > now) return;
    components->wakeup_time = AG_FOREVER;
    if (components->script && components->script->deadline <= now)
        components->script->is_runnable = true;
    ag_message timer;
    while (timers && !ag_is_agent_dead(self) && ag_timers_pop_due(timers, now, max_handle, &timer))
        ag_dispatch_message(self, &timer);
}

static void return_or_drop(ag_agent *self, const ag_message *message) {
    self->worker->message_counts.undeliverable += ag_is_user_message(message);
    if (ag_is_user_message(message) && self->worker->config->has_undeliverable_handler)
        ag_send_wrapped(self, message->from, AG_RETURNED_COPY, message);
    else
        ag_message_release(nullptr, message);
}

static void reject_message(ag_agent *dead_receiver, const ag_message *message) {
    if (ag_is_user_message(message)) ag_trace_message(dead_receiver, message, false);
    return_or_drop(dead_receiver, message);
}

void ag_handle_undeliverable(ag_worker *worker, const ag_message *message, uint32_t index) {
    /* A message may be both traced and returned, which takes two sequence numbers. */
    reject_message(&(ag_agent){.id = message->to, .worker = worker, .sequence = 2 * index},
                   message);
}

void ag_deliver_message_slow(ag_agent *self, const ag_message *message) {
    if (ag_is_agent_dead(self)) {
        reject_message(self, message);
        return;
    }
    const ag_kind *kind = self->population->kind;
    if (message->flags_ & AG_OBSERVED_COPY)
        self->worker->config->model->observe(self, ag_content(message));
    if (message->flags_ & AG_RETURNED_COPY && kind->on_undeliverable)
        kind->on_undeliverable(self, ag_content(message));
    ag_message_release(&self->worker->port.payloads, message);
}

void ag_trace_and_observe(ag_agent *self, const ag_message *message) {
    ag_trace_message(self, message, true);
    if (!self->worker->config->model->messages.items[message->type].observed) return;
    ag_message copy = ag_message_retain(message);
    ag_send_wrapped(self, AG_FACILITATOR, AG_OBSERVED_COPY, &copy);
}

void ag_destroy_components(ag_worker *worker, ag_components *components) {
    if (!components) return;
    ag_mailbox_free(&components->mailbox);
    ag_message_release(nullptr, &components->last_received);
    ag_timers_destroy(components->timers);
    if (components->attributes) ag_attribute_map_destroy(worker->config, components->attributes);
    if (components->script) ag_script_destroy(worker, components->script);
    if (components->release_resource) components->release_resource(components->resource);
    free(components);
}

void ag_release_agent(ag_agent *self) {
    if (self->population->owns_memory)
        ag_record_release(&self->population->kind->state, self->state);
    ag_components *components = ag_get_components(self);
    if (!components) return;
    for (size_t i = 0; i < components->mailbox.count; i++)
        return_or_drop(self, ag_mailbox_get(&components->mailbox, i));
    components->mailbox.count = 0;
    ag_destroy_components(self->worker, components);
    self->components[self->slot] = nullptr;
}

void ag_discard_population(ag_worker *worker, ag_population *population) {
    for (size_t slot = 0; population->has_components && slot < population->columns.count; slot++)
        ag_destroy_components(worker, population->columns.components[slot]);
    ag_population_clear(population);
}
