/* Messages, timers, partners and blocking. Every function is called in the turn of `self`.
 *
 * Messages from one sender to one receiver stay in order. Those that arrive together from several
 * senders are ordered by the seeded generator. Sending copies the content and never fails. */
#pragma once

#include <agency/base.h>
#include <agency/detail/message.h>

/* The communicative acts of FIPA's agent communication language. */
typedef enum {
    AG_DEFAULT_ACT, /* That of the message type, or else AG_INFORM. */
    AG_ACCEPT_PROPOSAL,
    AG_AGREE,
    AG_CANCEL,
    AG_CFP,
    AG_CONFIRM,
    AG_DISCONFIRM,
    AG_FAILURE,
    AG_INFORM,
    AG_INFORM_IF,
    AG_INFORM_REF,
    AG_NOT_UNDERSTOOD,
    AG_PROPAGATE,
    AG_PROPOSE,
    AG_PROXY,
    AG_QUERY_IF,
    AG_QUERY_REF,
    AG_REFUSE,
    AG_REJECT_PROPOSAL,
    AG_REQUEST,
    AG_REQUEST_WHEN,
    AG_REQUEST_WHENEVER,
    AG_SUBSCRIBE,
} ag_performative;

/* As FIPA spells it, such as "accept-proposal". */
AG_API const char *ag_performative_name(ag_performative performative);

/* A message given to a handler is valid until the handler returns. One from ag_receive or ag_await
 * is valid until the next of either, and one from ag_ask until the next ag_ask. */
struct ag_message {
    ag_id from, to;
    int64_t conversation; /* Zero for none. */
    uint16_t type;
    uint8_t performative;

    /* The remaining members are private. */
    uint8_t flags_;
    uint32_t sequence_;
    union {
        unsigned char bytes[8];
        void *pointer;
    } content_;
};

AG_INLINE const void *ag_content(const ag_message *message) {
    return message->flags_ & AG_HEAP_CONTENT_ ? message->content_.pointer : message->content_.bytes;
}

/* `content` points at the struct that the type describes. NULL sends zeros. */
AG_API void ag_send(ag_agent *self, ag_id to, int type, const void *content);

/* To the sender of `message`, in its conversation. */
AG_API void ag_reply(ag_agent *self, const ag_message *message, int type, const void *content);

/* These two share one copy of the content. A broadcast reaches every other live agent of a
 * kind, or of AG_ANY kind, and not the facilitator. */
AG_API void ag_multicast(ag_agent *self, const ag_id *to, size_t count, int type,
                         const void *content);
AG_API void ag_broadcast(ag_agent *self, int kind, int type, const void *content);

typedef struct {
    int type;
    ag_performative performative;
    int64_t conversation;
} ag_envelope;

/* A multicast with an explicit performative and conversation. */
AG_API void ag_post(ag_agent *self, const ag_id *to, size_t count, ag_envelope envelope,
                    const void *content);

/* A random id from 1 to 2^53, for a request and its replies to share. */
AG_API int64_t ag_conversation_start(ag_agent *self);

/* A filter on messages. Start from one of the functions below, and set further members as needed.
 */
typedef struct {
    int64_t type;         /* Or AG_ANY. */
    ag_id from;           /* Or AG_NOBODY, for any sender. */
    int64_t conversation; /* Or zero, for any. */
} ag_match;

AG_INLINE ag_match ag_match_any(void) { return (ag_match){AG_ANY, AG_NOBODY, 0}; }
AG_INLINE ag_match ag_match_type(int type) { return (ag_match){type, AG_NOBODY, 0}; }
AG_INLINE ag_match ag_match_from(ag_id from) { return (ag_match){AG_ANY, from, 0}; }
AG_INLINE ag_match ag_match_conversation(int64_t conversation) {
    return (ag_match){AG_ANY, AG_NOBODY, conversation};
}

/* Removes and returns the oldest unread message that matches, or NULL. The others stay in order. */
AG_API const ag_message *ag_receive(ag_agent *self, ag_match match);

/* A run fails, naming the agent, when one holds more unread messages than this. */
enum { AG_MAX_UNREAD = 500000 };

/* A timer is a message that an agent gets from itself after a delay. It is not counted or traced.
 * An agent's timers fire in deadline order, and then in the order they were started. */
typedef int64_t ag_timer; /* Zero is none. */
AG_API ag_timer ag_timer_start(ag_agent *self, ag_time delay, int type, const void *content);

/* Cancels the timer, and returns whether it was still pending. */
AG_API bool ag_timer_cancel(ag_agent *self, ag_timer timer);

AG_INLINE bool ag_is_timer(const ag_message *message) { return message->flags_ & AG_TIMER_; }

/* Sets the delay of every message, which is zero unless the facilitator's `create` calls this. */
AG_API void ag_latency_set(ag_agent *facilitator, ag_time latency);

/* A uniformly random other live agent of any kind, or AG_NOBODY. */
AG_API ag_id ag_random_partner(ag_agent *self);

/* Requests a random pairing with another agent that does the same. The facilitator replies to both
 * with a message of `type`, whose content must be ag_of_id: the partner, or AG_NOBODY if it is left
 * unpaired. It replies at the phase's end or, in a free run, in batches, about every 0.2 ms. */
AG_API void ag_pair_request(ag_agent *self, int type);

/* Only a script may call these three. The first two return NULL once `timeout`, which may be
 * AG_FOREVER, has passed. Thread-local variables, `errno` too, do not survive any of them, nor a
 * send: a script yields after every AG_SENDS_PER_TURN sends. */
AG_API const ag_message *ag_await(ag_agent *self, ag_match match, ag_time timeout);
AG_API const ag_message *ag_ask(ag_agent *self, ag_id to, int type, const void *content,
                                ag_time timeout);
AG_API void ag_sleep(ag_agent *self, ag_time duration);
enum { AG_SENDS_PER_TURN = 256 };
