/* A model that uses every non-spatial feature at once, so that any change of order alters the hash.
 * tests/golden records its results, so a change here must keep its behaviour, down to the order
 * of its random draws. */
#include <agency/agency.h>

enum { HANDLER_KIND, SCRIPT_KIND, POLLER_KIND };
enum { VALUE_MESSAGE, ID_LIST_MESSAGE, PARTNER_MESSAGE };
enum { MIX_BEHAVIOUR, EXPIRE_BEHAVIOUR };

typedef struct {
    int32_t handlers, scripts; /* Initial agent counts. */
    ag_order order;
    double latency;
} Settings;

/* Every kind's state starts with a digest of what the agent has observed, in order. */
typedef struct {
    uint64_t digest;
    ag_timer timer;
    ag_map sender_counts;
} HandlerState;

typedef struct {
    uint64_t digest;
} DigestState;

typedef struct {
    char topic[12];
    ag_list ids;
} IdList;

static void record_value(ag_agent *self, int64_t value) {
    uint64_t *digest = ag_state(self);
    *digest = ag_mix(*digest + (uint64_t)value);
}

static void record_message(ag_agent *self, const ag_message *message) {
    const void *content = ag_content(message);
    record_value(self, message->from ^ message->conversation ^ ag_now(self));
    record_value(self, message->type == ID_LIST_MESSAGE ? ((const IdList *)content)->ids.count
                                                        : *(const int64_t *)content);
}

static void spawn_with_digest(ag_agent *self, int kind) {
    uint64_t digest = *(const uint64_t *)ag_state(self);
    *(uint64_t *)ag_spawn(self, kind) = digest;
}

static void handle_message(ag_agent *self, const ag_message *message) {
    HandlerState *state = ag_state(self);
    record_message(self, message);
    if (ag_chance(self, 0.01)) ag_die(self);
    if (message->conversation || ag_chance(self, 0.3))
        ag_reply(self, message, VALUE_MESSAGE, &state->digest);
    if (ag_chance(self, 0.2))
        ++*(int32_t *)ag_put(self, &state->sender_counts, sizeof(int32_t), message->from);
    if (ag_chance(self, 0.02)) spawn_with_digest(self, HANDLER_KIND);
    if (ag_chance(self, 0.1)) ag_log(self, "received from %lld", (long long)message->from);
}

static void multicast_senders(ag_agent *self, ag_id partner) {
    const HandlerState *state = ag_state(self);
    IdList content = {"senders", {state->sender_counts.keys, state->sender_counts.count}};
    ag_id receivers[] = {partner, ag_self(self) + 1, AG_FACILITATOR};
    ag_multicast(self, receivers, AG_COUNT(receivers), ID_LIST_MESSAGE, &content);
}

static void update_handler(ag_agent *self) {
    HandlerState *state = ag_state(self);
    ag_id partner = ag_random_partner(self);
    int action = (int)ag_random_below(self, 40);
    ag_send(self, partner, VALUE_MESSAGE, &state->digest);
    ag_tally(self, 0, action);
    record_value(self, ag_is_alive(self, ag_self(self) + 2));
    if (action < 4) ag_pair_request(self, PARTNER_MESSAGE);
    if (action == 4) multicast_senders(self, partner);
    if (action == 5 && partner > 0) ag_kill(self, partner);
    if (action == 6) spawn_with_digest(self, HANDLER_KIND);
    if (action == 7) spawn_with_digest(self, POLLER_KIND);
    if (action >= 8 && action < 14) {
        ag_time delay = ag_seconds(5 * ag_random(self));
        state->timer = ag_timer_start(self, delay, VALUE_MESSAGE, &state->digest);
    }
    if (action >= 14 && action < 20) record_value(self, ag_timer_cancel(self, state->timer));
    if (action == 20) ag_number_set(self, ag_key_of("number"), ag_random(self));
    if (action == 21) ag_text_set(self, ag_key_of("text"), "value");
    if (action == 22) {
        ag_behaviour_set(self, AG_UPDATE_KEY, MIX_BEHAVIOUR, &partner);
        ag_behaviour_compose(self, AG_UPDATE_KEY, EXPIRE_BEHAVIOUR, nullptr);
    }
}

static void record_behaviour_data(ag_agent *self, void *data, void *subject) {
    record_value(self, *(int64_t *)data);
}

static void expire_override(ag_agent *self, void *data, void *subject) {
    if (ag_chance(self, 0.4)) ag_attribute_remove(self, AG_UPDATE_KEY);
}

static void run_request_loop(ag_agent *self) {
    for (;;) {
        ag_id partner = ag_random_partner(self);
        const ag_message *reply = ag_ask(self, partner, VALUE_MESSAGE, nullptr, 4 * AG_SECOND);
        if (reply) record_message(self, reply);
        ag_sleep(self, ag_seconds(ag_random(self)));
    }
}

/* This kind has no handler and polls rarely, so it builds a backlog of messages. */
static void update_poller(ag_agent *self) {
    const DigestState *facilitator = ag_read(self, AG_FACILITATOR);
    const ag_message *message =
        ag_chance(self, 0.3) ? ag_receive(self, ag_match_type(VALUE_MESSAGE)) : nullptr;
    if (message) record_message(self, message);
    const DigestState *snapshot = ag_read(self, ag_self(self));
    record_value(self, (int64_t)(facilitator->digest ^ snapshot->digest));
}

static void apply_settings(ag_agent *self) {
    const Settings *settings = ag_parameters(self);
    ag_phase_set_order(self, 0, settings->order);
    ag_latency_set(self, ag_seconds(settings->latency));
}

static void update_facilitator(ag_agent *self) {
    if (ag_step(self) % 5 == 2) ag_broadcast(self, POLLER_KIND, VALUE_MESSAGE, ag_state(self));
}

static const char *const orders[] = {"lockstep", "in_turn", "shuffled", nullptr};
static const ag_parameter parameters[] = {
    AG_PARAMETER(Settings, handlers, "60", 0, 1e7),
    AG_PARAMETER(Settings, scripts, "0", 0, 1e4),
    AG_PARAMETER(Settings, order, "lockstep", .field.choices = orders),
    AG_PARAMETER(Settings, latency, "0", 0, 9),
};

static const ag_kind kinds[] = {
    [HANDLER_KIND] = {"handler",
                      AG_FIELDS(HandlerState, digest, timer, (sender_counts, .of = &ag_of_int32)),
                      .count = "handlers", .on_message = handle_message,
                      .on_undeliverable = record_message, .update = update_handler},
    [SCRIPT_KIND] = {"script", AG_FIELDS(DigestState, digest), .count = "scripts",
                     .script = run_request_loop},
    [POLLER_KIND] = {"poller", AG_FIELDS(DigestState, digest), .update = update_poller,
                     .readable = true},
};

static const ag_record id_list_record = AG_FIELDS(IdList, topic, (ids, .of = &ag_of_id));
static const ag_message_type messages[] = {
    [VALUE_MESSAGE] = {"value", &ag_of_int64},
    [ID_LIST_MESSAGE] = {"id_list", &id_list_record, .observed = true},
    [PARTNER_MESSAGE] = {"partner", &ag_of_id},
};
static const ag_behaviour behaviours[] = {
    [MIX_BEHAVIOUR] = {"mix", .data = &ag_of_int64, .run = record_behaviour_data},
    [EXPIRE_BEHAVIOUR] = {"expire", .run = expire_override},
};
static const ag_phase phases[] = {{"update"}, {"delivery", .mail_only = true}};
static const ag_metric metrics[] = {{"action_sum"}};

AG_MODEL(all_features) = {
    .name = "all_features",
    .steps = 30,
    .parameters = AG_TABLE(parameters),
    .kinds = AG_TABLE(kinds),
    .phases = AG_TABLE(phases),
    .messages = AG_TABLE(messages),
    .metrics = AG_TABLE(metrics),
    .behaviours = AG_TABLE(behaviours),
    .facilitator = {.state = AG_FIELDS(DigestState, digest),
                    .create = apply_settings,
                    .on_message = record_message,
                    .update = update_facilitator},
    .observe = record_message,
};
