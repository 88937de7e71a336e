/* Receiving without a handler: through the mailbox, or directly by a waiting script. */
#pragma once

#include "sim/turn/script.h"

/* Moves `message` into `buffer`, releasing the buffer's previous message, and counts it as read. */
AG_INLINE void ag_consume_message(ag_agent *self, const ag_message *message, ag_message *buffer) {
    self->worker->message_counts.read += !ag_is_timer(message);
    ag_message_release(&self->worker->port.payloads, buffer);
    ag_message_copy(buffer, message);
}

/* Takes ownership of `message`. `components` may be null. */
AG_INLINE void ag_deliver_to_mailbox(ag_agent *self, const ag_components *components,
                                     const ag_message *message) {
    ag_script *script = components ? components->script : nullptr;
    if (!script || !script->receive_buffer || !ag_message_matches(message, script->awaited_match)) {
        ag_append_unread(self, message);
        return;
    }
    ag_consume_message(self, message, script->receive_buffer);
    script->receive_buffer = nullptr;
    script->is_runnable = true;
}
