/* The messaging model's scatter as a user would write it, with a `count` in place of a million
 * spawns: in every step, each agent sends to a random partner. */
#include <agency/agency.h>

typedef struct {
    int32_t agents;
} Settings;

typedef struct {
    int64_t total;
} Sender;

static void send_message(ag_agent *self) {
    ag_send(self, ag_random_partner(self), 0, &(int64_t){ag_self(self)});
}

static void receive_message(ag_agent *self, const ag_message *message) {
    Sender *me = ag_state(self);
    me->total += *(const int64_t *)ag_content(message);
}

static const ag_parameter parameters[] = {AG_PARAMETER(Settings, agents, "1000000", 2, 1e8)};
static const ag_kind kinds[] = {{"sender", AG_FIELDS(Sender, total), .count = "agents",
                                 .update = send_message, .on_message = receive_message}};
static const ag_message_type messages[] = {{"value", &ag_of_int64}};

AG_MODEL(random_messages) = {.name = "random_messages",
                             .parameters = AG_TABLE(parameters),
                             .kinds = AG_TABLE(kinds),
                             .messages = AG_TABLE(messages)};
