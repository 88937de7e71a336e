/* The calls of agency/message.h that receive, block or use timers. The parenthesised names bypass
 * the macros that reject fractional times. */
#include "sim/turn/receive.h"

#include "sim/turn/send.h"

#include <stdlib.h>

[[gnu::noinline]] static const ag_message *
search_mailbox(ag_agent *self, ag_mailbox *mailbox, const ag_match *match, ag_message *buffer) {
    size_t index = ag_mailbox_find(mailbox, match);
    if (index == mailbox->count) return nullptr;
    ag_consume_message(self, ag_mailbox_get(mailbox, index), buffer);
    ag_mailbox_remove(mailbox, index);
    return buffer;
}

/* Moves the oldest match to `last_received` and returns it, or returns null. */
AG_INLINE const ag_message *take_match(ag_agent *self, ag_components *components,
                                       const ag_match *match) {
    ag_mailbox *mailbox = &components->mailbox;
    if (!mailbox->count) return nullptr;
    const ag_message *oldest = &mailbox->messages[mailbox->first];
    if (mailbox->has_cursors || !ag_message_matches(oldest, match))
        return search_mailbox(self, mailbox, match, &components->last_received);
    mailbox->first = (mailbox->first + 1) & (mailbox->capacity - 1);
    mailbox->count--;
    ag_consume_message(self, oldest, &components->last_received);
    return &components->last_received;
}

const ag_message *ag_receive(ag_agent *self, ag_match match) {
    ag_components *components = ag_get_components(self);
    return components ? take_match(self, components, &match) : nullptr;
}

static bool require_script(ag_agent *self, const char *function) {
    if (!self->script) ag_fail(self, "%s blocks, so only a kind's `script` may call it", function);
    return self->script;
}

/* The script is resumed at its deadline, or once ag_deliver_to_mailbox has filled `buffer`. */
AG_INLINE const ag_message *wait_for_match(ag_agent *self, const ag_match *match, ag_time timeout,
                                           ag_message *buffer) {
    if (timeout <= 0) return nullptr;
    ag_script *script = self->script;
    script->awaited_match = match;
    script->receive_buffer = buffer;
    script->deadline = ag_add_delay(ag_now(self), timeout);
    ag_fiber_yield(script->fiber);
    bool has_arrived = !script->receive_buffer;
    script->receive_buffer = nullptr;
    return has_arrived ? buffer : nullptr;
}

const ag_message *(ag_await)(ag_agent * self, ag_match match, ag_time timeout) {
    if (!require_script(self, "ag_await")) return nullptr;
    ag_components *components = ag_get_components(self);
    return take_match(self, components, &match)
               ?: wait_for_match(self, &match, timeout, &components->last_received);
}

const ag_message *(ag_ask)(ag_agent * self, ag_id to, int type, const void *content,
                           ag_time timeout) {
    if (!require_script(self, "ag_ask")) return nullptr;
    ag_envelope envelope = {.type = type, .conversation = ag_conversation_start(self)};
    self->script->send_count = 0; /* The send must not yield, since the timeout starts now. */
    ag_post(self, &to, 1, envelope, content);
    ag_match match = ag_match_conversation(envelope.conversation);
    return wait_for_match(self, &match, timeout, &self->script->last_reply);
}

void(ag_sleep)(ag_agent *self, ag_time duration) {
    if (!require_script(self, "ag_sleep")) return;
    self->script->deadline = ag_add_delay(ag_now(self), duration);
    ag_fiber_yield(self->script->fiber);
}

ag_timer(ag_timer_start)(ag_agent *self, ag_time delay, int type, const void *content) {
    ag_components *components =
        ag_can_allocate(self->worker) ? ag_ensure_components(self) : nullptr;
    if (!components) return 0;
    if (!components->timers) components->timers = calloc(1, sizeof *components->timers);
    ag_timers *timers = components->timers;
    if (!timers) ag_fail_out_of_memory(self);
    ag_delayed_message entry = {ag_add_delay(ag_now(self), delay)};
    if (!timers || !ag_build_message(self, (ag_envelope){.type = type}, content, &entry.message))
        return 0;
    entry.message.to = self->id;
    entry.message.flags_ |= AG_TIMER_;
    if (!ag_timers_add(timers, ++timers->last_handle, entry)) ag_fail_out_of_memory(self);
    ag_request_wakeup(self, components, entry.deadline);
    return timers->last_handle;
}

bool ag_timer_cancel(ag_agent *self, ag_timer timer) {
    ag_components *components = ag_get_components(self);
    return components && components->timers &&
           ag_timers_cancel(components->timers, timer, &self->worker->port.payloads);
}
