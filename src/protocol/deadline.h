/* A deadline is a timer whose content is the conversation that it ends. */
#pragma once

#include <agency/message.h>

/* Safe on any message: inline content has eight bytes, and boxed content is larger. */
AG_INLINE int64_t ag_get_conversation(const ag_message *message) {
    if (!ag_is_timer(message)) return message->conversation;
    int64_t conversation;
    __builtin_memcpy(&conversation, ag_content(message), sizeof conversation);
    return conversation;
}

/* Returns zero, and starts no timer, if `timeout` is not positive or is AG_FOREVER. */
AG_INLINE ag_timer ag_start_deadline(ag_agent *self, ag_time timeout, int timer_type,
                                     int64_t conversation) {
    if (timeout <= 0 || timeout == AG_FOREVER) return 0;
    return ag_timer_start(self, timeout, timer_type, &conversation);
}
