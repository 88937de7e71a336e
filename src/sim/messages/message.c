/* Performative names, and the serialisation of one message. */
#include "sim/messages/message.h"

#include <inttypes.h>

const char *ag_performative_name(ag_performative performative) {
    static const char *const names[] = {
        "inform",       "accept-proposal",  "agree",     "cancel",          "cfp",
        "confirm",      "disconfirm",       "failure",   "inform",          "inform-if",
        "inform-ref",   "not-understood",   "propagate", "propose",         "proxy",
        "query-if",     "query-ref",        "refuse",    "reject-proposal", "request",
        "request-when", "request-whenever", "subscribe"};
    return (size_t)performative < AG_COUNT(names) ? names[performative] : "unknown";
}

void ag_message_array_free(ag_message_array *messages) {
    AG_FOR_EACH(message, *messages) ag_message_release(nullptr, message);
    ag_array_free(messages);
}

static const ag_record header_record =
    AG_FIELDS(ag_delayed_message, message.from, message.to, message.conversation, deadline,
              message.type, message.performative, message.flags_);

void ag_write_message(ag_writer *writer, const ag_model *model, const ag_message *message,
                      ag_time deadline) {
    ag_delayed_message header = {deadline, *message};
    header.message.flags_ &= ~AG_HEAP_CONTENT_;
    ag_write_records(writer, &header_record, &header, 1);
    if (message->flags_ & AG_WRAPPER_FLAGS)
        ag_write_message(writer, model, ag_content(message), 0);
    else if (!(message->flags_ & AG_SIGNAL_FLAGS) && model->messages.items[message->type].content)
        ag_write_records(writer, model->messages.items[message->type].content, ag_content(message),
                         1);
}

static bool attach_payload(ag_reader *reader, ag_message *message, void *payload) {
    message->content_.pointer = payload;
    if (payload) message->flags_ |= AG_HEAP_CONTENT_;
    return ag_reader_check_allocation(reader, payload);
}

static void read_content(ag_reader *reader, const ag_model *model, ag_message *message) {
    if (!ag_reader_check(reader, message->type < model->messages.count, "invalid message type %d",
                         message->type))
        return;
    const ag_record *record = model->messages.items[message->type].content;
    if (ag_needs_payload(record))
        attach_payload(reader, message, ag_payload_copy(nullptr, record, nullptr));
    if (record) ag_read_records(reader, record, (void *)ag_content(message), 1);
}

bool ag_read_message(ag_reader *reader, const ag_model *model, int allowed_flags,
                     ag_delayed_message *entry) {
    *entry = (ag_delayed_message){};
    ag_message *message = &entry->message;
    ag_read_records(reader, &header_record, entry, 1);
    int flags = message->flags_;
    if (!model->observe || message->to != AG_FACILITATOR) allowed_flags &= ~AG_OBSERVED_COPY;
    ag_reader_check(reader, entry->deadline >= 0, "negative deadline %" PRId64, entry->deadline);
    if (!ag_reader_check(reader, !(flags & ~allowed_flags) && !(flags & (flags - 1)),
                         "invalid message flags %#x (allowed: %#x)", flags, allowed_flags))
        return false;
    ag_delayed_message inner;
    if (!(flags & (AG_WRAPPER_FLAGS | AG_SIGNAL_FLAGS)))
        read_content(reader, model, message);
    else if (flags & AG_WRAPPER_FLAGS && ag_read_message(reader, model, 0, &inner))
        attach_payload(reader, message, ag_payload_wrap(nullptr, &inner.message));
    if (reader->error.status) ag_message_release(nullptr, message);
    return !reader->error.status;
}
