/* Sending: a message goes to an outbox of the worker's port or, if there is latency, becomes a
 * command for the event queue. */
#include "sim/turn/send.h"

#include "sim/turn/async_ops.h"
#include "sim/turn/script.h"

/* A message without its sender, receiver and sequence number.
 *
 * Its three words stay in registers. A struct of narrower members would be assembled on the stack,
 * and copying that takes longer than the rest of a send (see ag_message_word). */
typedef struct {
    uint64_t header_bits; /* The type, performative and flags, as ag_message lays them out. */
    uint64_t conversation, content;
} PackedMessage;

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ && offsetof(ag_message, type) == 24 &&
              offsetof(ag_message, flags_) == 27 && offsetof(ag_message, content_) == 32);
constexpr int PERFORMATIVE_SHIFT = 16;
constexpr int FLAGS_SHIFT = 24;
constexpr int SEQUENCE_SHIFT = 32;

AG_INLINE void store_message(ag_message *message, ag_id sender, ag_id receiver,
                             PackedMessage packed, uint64_t sequence) {
    ag_message_word *words = (ag_message_word *)message;
    words[0] = (uint64_t)sender;
    words[1] = (uint64_t)receiver;
    words[2] = packed.conversation;
    words[3] = packed.header_bits | sequence << SEQUENCE_SHIFT;
    words[4] = packed.content;
}

/* Loads 32 bits at a time, since the sender may just have stored two 32-bit fields. */
AG_INLINE uint64_t load_inline_content(const ag_record *record, const void *content) {
    typedef uint32_t HalfWord [[gnu::may_alias, gnu::aligned(1)]];
    const volatile HalfWord *halves = content;
    uint64_t word = 0;
    if (!record || !content) return 0;
    if (AG_LIKELY(record->size == sizeof word)) return halves[0] | (uint64_t)halves[1] << 32;
    if (record->size == sizeof(HalfWord)) return halves[0];
    for (size_t i = record->size; i-- > 0;) word = word << 8 | ((const uint8_t *)content)[i];
    return word;
}

AG_INLINE PackedMessage pack_message(const ag_message_type *type, ag_envelope envelope,
                                     uint64_t content) {
    uint8_t performative = envelope.performative ?: type->performative ?: AG_INFORM;
    return (PackedMessage){(uint16_t)envelope.type | (uint64_t)performative << PERFORMATIVE_SHIFT,
                           (uint64_t)envelope.conversation, content};
}

AG_INLINE bool has_flags(PackedMessage packed, unsigned flags) {
    return packed.header_bits >> FLAGS_SHIFT & flags;
}

AG_INLINE PackedMessage retain_packed(PackedMessage packed) {
    if (has_flags(packed, AG_HEAP_CONTENT_)) ag_payload_retain((void *)packed.content);
    return packed;
}

AG_INLINE void release_packed(PackedMessage packed) {
    if (has_flags(packed, AG_HEAP_CONTENT_)) ag_payload_release(nullptr, (void *)packed.content);
}

/* Copies the content. On failure, fails the run and returns false. */
AG_INLINE bool build_packed(ag_agent *self, ag_envelope envelope, const void *content,
                            PackedMessage *packed) {
    ag_worker *worker = self->worker;
    const ag_model *model = worker->config->model;
    if ((size_t)envelope.type >= model->messages.count) {
        ag_fail(self, "there is no message type %d: the model has %zu", envelope.type,
                model->messages.count);
        return false;
    }
    const ag_message_type *type = &model->messages.items[envelope.type];
    if (!ag_needs_payload(type->content)) {
        *packed = pack_message(type, envelope, load_inline_content(type->content, content));
        return true;
    }
    void *payload = ag_can_allocate(worker)
                        ? ag_payload_copy(&worker->port.payloads, type->content, content)
                        : nullptr;
    *packed = pack_message(type, envelope, (uintptr_t)payload);
    packed->header_bits |= AG_HEAP_CONTENT_ << FLAGS_SHIFT;
    if (!payload) ag_fail_out_of_memory(self);
    return payload;
}

bool ag_build_message(ag_agent *self, ag_envelope envelope, const void *content,
                      ag_message *message) {
    PackedMessage packed;
    if (!build_packed(self, envelope, content, &packed)) return false;
    store_message(message, self->id, 0, packed, 0);
    return true;
}

AG_INLINE void record_send(ag_agent *self, ag_id receiver, PackedMessage packed,
                           ag_message *message) {
    self->worker->message_counts.sent += !has_flags(packed, AG_SYSTEM_FLAGS);
    store_message(message, self->id, receiver, packed, self->sequence++);
}

static ag_message *push_delayed_send(ag_agent *self) {
    auto commands = &self->worker->commands.delayed_sends;
    bool is_pushed =
        AG_PUSH_COMMAND(self, delayed_sends, (ag_message_command){{self->id, self->sequence}});
    return is_pushed ? &commands->items[commands->count - 1].message : nullptr;
}

/* Takes ownership of `packed`. */
AG_INLINE void enqueue_message(ag_agent *self, ag_id receiver, PackedMessage packed) {
    ag_message *message = self->worker->run->counters.latency
                              ? push_delayed_send(self)
                              : ag_port_push(&self->worker->port, receiver);
    if (message) {
        record_send(self, receiver, packed, message);
        return;
    }
    ag_fail_out_of_memory(self);
    release_packed(packed);
}

[[gnu::noinline]] static void send_slow(ag_agent *self, ag_id receiver, ag_envelope envelope,
                                        const void *content) {
    PackedMessage packed;
    if (build_packed(self, envelope, content, &packed)) enqueue_message(self, receiver, packed);
    ag_script_count_sends(self, 1);
}

/* A send with inline content, no latency and outbox capacity calls nothing, so it is kept apart
 * from send_slow and needs no stack frame. */
AG_INLINE bool try_send_fast(ag_agent *self, ag_id receiver, ag_envelope envelope,
                             const void *content) {
    ag_worker *worker = self->worker;
    const ag_model *model = worker->config->model;
    if ((size_t)envelope.type >= model->messages.count || worker->run->counters.latency)
        return false;
    const ag_message_type *type = &model->messages.items[envelope.type];
    ag_message_array *outbox = ag_port_get_outbox(&worker->port, receiver);
    if (outbox->count == outbox->capacity || ag_needs_payload(type->content)) return false;
    PackedMessage packed =
        pack_message(type, envelope, load_inline_content(type->content, content));
    record_send(self, receiver, packed, ag_port_extend_outbox(&worker->port, outbox));
    return true;
}

AG_INLINE void send_one(ag_agent *self, ag_id receiver, ag_envelope envelope, const void *content) {
    if (try_send_fast(self, receiver, envelope, content))
        ag_script_count_sends(self, 1);
    else
        send_slow(self, receiver, envelope, content);
}

void ag_send(ag_agent *self, ag_id to, int type, const void *content) {
    send_one(self, to, (ag_envelope){.type = type}, content);
}

void ag_reply(ag_agent *self, const ag_message *message, int type, const void *content) {
    send_one(self, message->from, (ag_envelope){type, .conversation = message->conversation},
             content);
}

void ag_post(ag_agent *self, const ag_id *to, size_t count, ag_envelope envelope,
             const void *content) {
    PackedMessage packed;
    if (!build_packed(self, envelope, content, &packed)) return;
    for (size_t i = 0; i + 1 < count; i++) enqueue_message(self, to[i], retain_packed(packed));
    if (count)
        enqueue_message(self, to[count - 1], packed);
    else
        release_packed(packed);
    ag_script_count_sends(self, count);
}

void ag_multicast(ag_agent *self, const ag_id *to, size_t count, int type, const void *content) {
    ag_post(self, to, count, (ag_envelope){.type = type}, content);
}

typedef struct {
    ag_agent *self;
    PackedMessage packed;
    size_t sent_count;
} Broadcast;

static void send_broadcast_copy(void *context, ag_id receiver) {
    Broadcast *broadcast = context;
    if (receiver < 0 || receiver == broadcast->self->id) return;
    enqueue_message(broadcast->self, receiver, retain_packed(broadcast->packed));
    broadcast->sent_count++;
}

void ag_broadcast(ag_agent *self, int kind, int type, const void *content) {
    Broadcast broadcast = {self};
    if ((kind != AG_ANY && !ag_require_kind(self, kind)) ||
        !build_packed(self, (ag_envelope){.type = type}, content, &broadcast.packed))
        return;
    const ag_async_ops *async = ag_get_async_ops(self);
    if (async) async->visit_agents(self, kind, send_broadcast_copy, &broadcast);
    AG_FOR_EACH(population, self->worker->kinds)
        if (!async && (kind == AG_ANY || kind == population->index))
            for (size_t slot = 0; slot < population->columns.count; slot++)
                send_broadcast_copy(&broadcast, population->columns.ids[slot]);
    release_packed(broadcast.packed);
    ag_script_count_sends(self, broadcast.sent_count);
}

int64_t ag_conversation_start(ag_agent *self) { return (int64_t)(ag_random_bits(self) >> 11) + 1; }

void ag_send_wrapped(ag_agent *self, ag_id receiver, uint8_t flag, const ag_message *inner) {
    void *payload = ag_payload_wrap(&self->worker->port.payloads, inner);
    PackedMessage packed = {(uint64_t)(flag | AG_HEAP_CONTENT_) << FLAGS_SHIFT,
                            .content = (uintptr_t)payload};
    if (payload)
        enqueue_message(self, receiver, packed);
    else
        ag_fail_out_of_memory(self);
}

void(ag_latency_set)(ag_agent *facilitator, ag_time latency) {
    if (!ag_require_setup_context(facilitator, "ag_latency_set")) return;
    if (latency < 0 || facilitator->worker->message_counts.sent)
        ag_fail(facilitator, "the latency cannot be negative, or be set after a message is sent");
    else
        facilitator->worker->run->counters.latency = latency;
}
