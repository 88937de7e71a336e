/* Patterns of messages and timers that each stress one part of the runtime. Every agent acts
 * `rounds` times, and the run ends when nothing is left to do. */
#include <agency/agency.h>

enum { KILOBYTE, HOT_RECEIVER, BROADCAST, TIMERS, TIMEOUTS, BACKLOG, SLEEPERS };
static const char *const patterns[] = {"kilobyte", "hot_receiver", "broadcast", "timers",
                                       "timeouts", "backlog",      "sleepers",  NULL};

typedef struct {
    int32_t pattern, agents, rounds, timers;
} Settings;

typedef struct {
    int64_t action_count, received;
    ag_timer timeout;
} Member;

typedef struct {
    int64_t words[128];
} Kilobyte;

enum { MEMBER, SLEEPER, SELECTIVE_RECEIVER };
enum { LARGE, REQUEST, REPLY, TIMER };
enum { RECEIVED };

static const Settings *get_settings(const ag_agent *self) { return ag_parameters(self); }

static ag_time sample_delay(ag_agent *self) { return 1 + ag_random_below(self, AG_SECOND); }

static void perform_action(ag_agent *self) {
    Member *me = ag_state(self);
    if (me->action_count++ >= (int64_t)get_settings(self)->rounds * get_settings(self)->timers)
        return;
    switch (get_settings(self)->pattern) {
    case KILOBYTE:
        ag_send(self, ag_random_partner(self), LARGE, &(Kilobyte){{me->action_count}});
        break;
    case HOT_RECEIVER: ag_send(self, AG_FACILITATOR, REQUEST, &me->action_count); break;
    case BROADCAST: ag_broadcast(self, MEMBER, REQUEST, &me->action_count); break;
    case TIMERS: ag_timer_start(self, sample_delay(self), TIMER, NULL); break;
    default:
        ag_timer_cancel(self, me->timeout);
        me->timeout = ag_timer_start(self, AG_SECOND, TIMER, NULL);
        ag_send(self, ag_random_partner(self), REQUEST, &me->action_count);
    }
}

static void start_member(ag_agent *self) {
    for (int i = 0; i < get_settings(self)->timers; i++) perform_action(self);
}

static void receive_message(ag_agent *self, const ag_message *message) {
    const Settings *settings = get_settings(self);
    Member *me = ag_state(self);
    ag_tally(self, RECEIVED, 1);
    if (settings->pattern == TIMEOUTS && message->type == TIMER) return;
    if (settings->pattern != BROADCAST || ++me->received % (settings->agents - 1) == 0)
        perform_action(self);
}

static void send_reply(ag_agent *self, const ag_message *message) {
    ag_reply(self, message, REPLY, NULL);
}

static void sleep_repeatedly(ag_agent *self) {
    for (int i = 0; i < get_settings(self)->rounds; i++) {
        ag_sleep(self, sample_delay(self));
        ag_tally(self, RECEIVED, 1);
    }
}

/* Waits for each reply behind a growing backlog of messages that it never reads. */
static void receive_selectively(ag_agent *self) {
    for (int i = 0; i < get_settings(self)->rounds; i++) {
        ag_send(self, ag_self(self), REQUEST, NULL);
        ag_send(self, AG_FACILITATOR, REQUEST, NULL);
        ag_await(self, ag_match_type(REPLY), AG_FOREVER);
        ag_tally(self, RECEIVED, 1);
    }
}

static void spawn_agents(ag_agent *self) {
    int pattern = get_settings(self)->pattern;
    for (int i = 0; i < get_settings(self)->agents; i++)
        ag_spawn(self, pattern == SLEEPERS  ? SLEEPER
                       : pattern == BACKLOG ? SELECTIVE_RECEIVER
                                            : MEMBER);
}

static const ag_parameter parameters[] = {
    {.field = {AG_FIELD(Settings, pattern), .choices = patterns}, .initial = "kilobyte"},
    AG_PARAMETER(Settings, agents, "10000", 1, 1e8),
    AG_PARAMETER(Settings, rounds, "100", 1, 1e8),
    AG_PARAMETER(Settings, timers, "1", 1, 1e8, "Concurrent actions for each agent"),
};

static const ag_kind kinds[] = {
    [MEMBER] = {"member", AG_FIELDS(Member, action_count, received, timeout), .start = start_member,
                .on_message = receive_message},
    [SLEEPER] = {"sleeper", .script = sleep_repeatedly},
    [SELECTIVE_RECEIVER] = {"selective_receiver", .script = receive_selectively},
};

static const ag_record kilobyte_record = AG_FIELDS(Kilobyte, words);

static const ag_message_type messages[] = {
    [LARGE] = {"large", &kilobyte_record},
    [REQUEST] = {"request", &ag_of_int64},
    [REPLY] = {"reply"},
    [TIMER] = {"timer"},
};

static const ag_metric metrics[] = {
    [RECEIVED] = {"received", "Messages and timers that agents received"}};

AG_MODEL(message_stress) = {
    .name = "message_stress",
    .parameters = AG_TABLE(parameters),
    .kinds = AG_TABLE(kinds),
    .messages = AG_TABLE(messages),
    .metrics = AG_TABLE(metrics),
    .facilitator = {.create = spawn_agents, .on_message = send_reply},
};
