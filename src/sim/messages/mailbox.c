/* Selective receive from a mailbox. */
#include "sim/messages/mailbox.h"

#include "base/memory.h"

#include <stdlib.h>

/* Records that the first `scanned_count` messages do not match, so that receiving from behind a
 * growing backlog does not rescan it each time. */
typedef struct {
    ag_match match;
    size_t scanned_count;
} ScanCursor;

constexpr size_t CURSOR_COUNT = 8;
constexpr size_t MIN_CURSOR_LENGTH = 64;

static ScanCursor *get_cursors(const ag_mailbox *mailbox) {
    return (ScanCursor *)(mailbox->messages + mailbox->capacity);
}

bool ag_mailbox_grow(ag_mailbox *mailbox) {
    size_t capacity = mailbox->capacity ? 2 * (size_t)mailbox->capacity : 1;
    if (capacity > UINT32_MAX) return false;
    size_t cursor_bytes = capacity < MIN_CURSOR_LENGTH ? 0 : sizeof(ScanCursor[CURSOR_COUNT]);
    ag_message *messages =
        ag_reallocate_array(mailbox->messages, 1, capacity * sizeof *messages + cursor_bytes);
    if (!messages) return false;
    memcpy(messages + mailbox->capacity, messages, mailbox->first * sizeof *messages);
    *mailbox = (ag_mailbox){messages, mailbox->first, mailbox->count, (uint32_t)capacity};
    return true;
}

/* Shifts the messages on the shorter side of the gap. */
void ag_mailbox_remove(ag_mailbox *mailbox, size_t index) {
    ScanCursor *cursors = get_cursors(mailbox);
    for (size_t i = 0; mailbox->has_cursors && i < CURSOR_COUNT; i++)
        cursors[i].scanned_count -= index < cursors[i].scanned_count;
    if (index < mailbox->count / 2 + 1) {
        for (; index > 0; index--)
            *ag_mailbox_get(mailbox, index) = *ag_mailbox_get(mailbox, index - 1);
        mailbox->first = (mailbox->first + 1) & (mailbox->capacity - 1);
    } else {
        for (; index + 1 < mailbox->count; index++)
            *ag_mailbox_get(mailbox, index) = *ag_mailbox_get(mailbox, index + 1);
    }
    mailbox->count--;
    if (mailbox->count < MIN_CURSOR_LENGTH) mailbox->has_cursors = false;
}

/* The cursors are a move-to-front list. A new match evicts the least recently used. */
static ScanCursor *find_cursor(ag_mailbox *mailbox, const ag_match *match) {
    ScanCursor *cursors = get_cursors(mailbox);
    if (!mailbox->has_cursors) memset(cursors, 0, sizeof(ScanCursor[CURSOR_COUNT]));
    mailbox->has_cursors = true;
    size_t index = 0;
    while (index < CURSOR_COUNT && memcmp(&cursors[index].match, match, sizeof *match) != 0)
        index++;
    ScanCursor cursor = index < CURSOR_COUNT ? cursors[index] : (ScanCursor){*match};
    memmove(cursors + 1, cursors, AG_MIN(index, CURSOR_COUNT - 1) * sizeof cursor);
    *cursors = cursor;
    return cursors;
}

size_t ag_mailbox_find(ag_mailbox *mailbox, const ag_match *match) {
    ScanCursor *cursor = mailbox->count < MIN_CURSOR_LENGTH ? nullptr : find_cursor(mailbox, match);
    size_t index = cursor ? cursor->scanned_count : 0;
    while (index < mailbox->count && !ag_message_matches(ag_mailbox_get(mailbox, index), match))
        index++;
    if (cursor) cursor->scanned_count = index;
    return index;
}

void ag_mailbox_free(ag_mailbox *mailbox) {
    for (size_t i = 0; i < mailbox->count; i++)
        ag_message_release(nullptr, ag_mailbox_get(mailbox, i));
    free(mailbox->messages);
}
