/* A mailbox: the delivered but unread messages of an agent that has no handler. */
#pragma once

#include "sim/messages/message.h"

/* A ring buffer whose capacity is a power of two. Zero-initialised is empty. */
typedef struct {
    ag_message *messages;
    uint32_t first, count, capacity;
    bool has_cursors; /* A long mailbox keeps scan cursors after its messages. */
} ag_mailbox;

AG_INLINE ag_message *ag_mailbox_get(const ag_mailbox *mailbox, size_t index) {
    return &mailbox->messages[(mailbox->first + index) & (mailbox->capacity - 1)];
}

AG_INLINE bool ag_message_matches(const ag_message *message, const ag_match *match) {
    return (match->type == AG_ANY || match->type == message->type) &&
           (match->from == AG_NOBODY || match->from == message->from) &&
           (!match->conversation || match->conversation == message->conversation);
}

/* Doubles the capacity. False if allocation fails. */
bool ag_mailbox_grow(ag_mailbox *mailbox);

/* The index of the oldest match, or the mailbox's count if there is none. */
size_t ag_mailbox_find(ag_mailbox *mailbox, const ag_match *match);
void ag_mailbox_remove(ag_mailbox *mailbox, size_t index);

/* Releases the messages, and frees the buffer. */
void ag_mailbox_free(ag_mailbox *mailbox);
