/* A message inside the library: its flags, the ownership of its content, and its serialisation. */
#pragma once

#include "reflect/record_stream.h"
#include "sim/messages/payload.h"

#include <agency/model.h>

/* Flags that follow those of agency/detail/message.h. The values are stored in checkpoints. */
enum {
    AG_START_SIGNAL = 4,   /* Gives a new agent its first turn. */
    AG_WAKE_SIGNAL = 8,    /* Gives an agent a turn, for its timers or its script. */
    AG_OBSERVED_COPY = 16, /* The content is a copy of a message, for the model's `observe`. */
    AG_RETURNED_COPY = 32, /* The content is an undeliverable message, for its sender. */

    AG_SIGNAL_FLAGS = AG_START_SIGNAL | AG_WAKE_SIGNAL,
    AG_WRAPPER_FLAGS = AG_OBSERVED_COPY | AG_RETURNED_COPY,
    AG_SYSTEM_FLAGS = AG_TIMER_ | AG_SIGNAL_FLAGS | AG_WRAPPER_FLAGS,
};

typedef AG_ARRAY(ag_message) ag_message_array;

/* A timer, or a message delayed by latency. */
typedef struct {
    ag_time deadline;
    ag_message message;
} ag_delayed_message;

/* Only these are counted and traced. */
AG_INLINE bool ag_is_user_message(const ag_message *message) {
    return !(message->flags_ & AG_SYSTEM_FLAGS);
}

AG_INLINE bool ag_needs_payload(const ag_record *content) {
    return content && content->size > sizeof((ag_message){}.content_);
}

/* Drops the message's reference to its payload, if it has one. `pool` may be null. */
AG_INLINE void ag_message_release(ag_payload_pool *pool, const ag_message *message) {
    if (message->flags_ & AG_HEAP_CONTENT_) ag_payload_release(pool, message->content_.pointer);
}

/* A copy with its own reference to the payload. */
AG_INLINE ag_message ag_message_retain(const ag_message *message) {
    if (message->flags_ & AG_HEAP_CONTENT_) ag_payload_retain(message->content_.pointer);
    return *message;
}

/* Store-to-load forwarding stalls when a load spans several recent stores. So a message that will
 * be read soon is always written and copied as 64-bit words, which `volatile` keeps unmerged. */
typedef volatile uint64_t ag_message_word [[gnu::may_alias]];

AG_INLINE void ag_message_copy(ag_message *target, const ag_message *source) {
    for (size_t i = 0; i < sizeof *target / sizeof(ag_message_word); i++)
        ((ag_message_word *)target)[i] = ((const ag_message_word *)source)[i];
}

/* Releases the messages, and frees the array. */
void ag_message_array_free(ag_message_array *messages);

/* `deadline` is 0 unless the message is delayed. */
void ag_write_message(ag_writer *writer, const ag_model *model, const ag_message *message,
                      ag_time deadline);

/* Accepts at most one of `allowed_flags`. After a failure `entry` holds nothing to release. */
bool ag_read_message(ag_reader *reader, const ag_model *model, int allowed_flags,
                     ag_delayed_message *entry);
