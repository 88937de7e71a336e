/* An agent's turn before its update: ag_begin_delivery, ag_deliver_message for each message, and
 * ag_end_delivery. Stepped and free runs both use these. An agent that dies receives nothing more.
 */
#pragma once

#include "sim/turn/receive.h"

#include <agency/attributes.h>

void ag_begin_delivery_slow(ag_agent *self, bool is_first_turn);
void ag_deliver_message_slow(ag_agent *self, const ag_message *message);
void ag_trace_and_observe(ag_agent *self, const ag_message *message);

AG_INLINE bool ag_is_agent_dead(const ag_agent *self) { return self->dead_flags[self->slot]; }

/* Whether a new agent of this kind needs a turn with `is_first_turn`. */
AG_INLINE bool ag_kind_needs_start(const ag_kind *kind) { return kind->start || kind->script; }

/* Runs the kind's `start` on the first turn, and the timers that are due. */
AG_INLINE void ag_begin_delivery(ag_agent *self, bool is_first_turn) {
    const ag_components *components = ag_get_components(self);
    if (is_first_turn || (components && (components->wakeup_time != AG_FOREVER ||
                                         components->mailbox.count > AG_MAX_UNREAD)))
        ag_begin_delivery_slow(self, is_first_turn);
}

/* Passes a user message or a timer to the handler, or else to the mailbox. Takes ownership. */
AG_INLINE void ag_dispatch_message(ag_agent *self, const ag_message *message) {
    const ag_components *components = ag_get_components(self);
    const ag_kind *kind = self->population->kind;
    bool is_overridden = components && components->has_handler_override;
    if (!is_overridden && !kind->on_message) {
        ag_deliver_to_mailbox(self, components, message);
        return;
    }
    self->worker->message_counts.read += !ag_is_timer(message);
    if (is_overridden)
        ag_behaviour_call(self, AG_MESSAGE_KEY, (void *)message);
    else
        kind->on_message(self, message);
    ag_message_release(&self->worker->port.payloads, message);
}

/* Takes ownership of any message. Signals are ignored, since the turn itself was their purpose. */
AG_INLINE void ag_deliver_message(ag_agent *self, const ag_message *message) {
    const ag_sim_config *config = self->worker->config;
    if (!ag_is_user_message(message) || ag_is_agent_dead(self)) {
        ag_deliver_message_slow(self, message);
        return;
    }
    if (config->sinks.trace || config->model->observe) ag_trace_and_observe(self, message);
    ag_dispatch_message(self, message);
}

/* Resumes the script if it is runnable, and schedules the next wake-up. */
AG_INLINE void ag_end_delivery(ag_agent *self) {
    ag_components *components = ag_get_components(self);
    if (!components || ag_is_agent_dead(self)) return;
    if (components->script && components->script->is_runnable)
        ag_script_resume(self, components->script);
    ag_request_wakeup(self, components, ag_get_next_deadline(components));
}

/* Takes ownership of a message whose receiver is dead. `index` orders those for one receiver. */
void ag_handle_undeliverable(ag_worker *worker, const ag_message *message, uint32_t index);

/* Frees a dead agent's lists, maps and components. Its unread messages are undeliverable. */
void ag_release_agent(ag_agent *self);

/* These two only free memory: nothing is counted or returned. `components` may be null. */
void ag_destroy_components(ag_worker *worker, ag_components *components);
void ag_discard_population(ag_worker *worker, ag_population *population);
