/* Agents that call the agent API at random, and hash every result into their state. They accept
 * any state, including a fuzzer's. */
#include "io/checkpoint_models.h"

#include <agency/agency.h>
#include <stdlib.h>

enum { TALKER, HOARDER };
enum { PING, PAYLOAD, ALARM, PARTNER, MESSAGE_TYPES };
enum { DRIFT, ECHO };

typedef struct {
    int32_t talkers, hoarders, order;
    double latency, zeal;
} Settings;

typedef struct {
    bool urgent;
    char text[6];
    ag_list numbers;
} Payload;

typedef struct {
    uint8_t mood;
    uint64_t memory;
    ag_timer timer;
    float pair[2];
    Payload last;
    ag_map letters;
} AgentState;

static const char *const moods[] = {"calm", "cross", nullptr};
static const char *const orders[] = {"lockstep", "in_turn", "shuffled", nullptr};
static const ag_record payload_record =
    AG_FIELDS(Payload, urgent, text, (numbers, .of = &ag_of_int32));

#define STATE_RECORD                                                                               \
    AG_FIELDS(AgentState, (mood, .choices = moods), memory, timer, pair,                           \
              (last, .of = &payload_record), (letters, .of = &payload_record))

static void mix_into_state(ag_agent *self, uint64_t value) {
    AgentState *state = ag_state(self);
    state->memory = ag_mix(state->memory + value + ag_random_bits(self));
    ag_tally(self, 0, (int64_t)(state->memory & 7));
}

static void handle_message(ag_agent *self, const ag_message *message) {
    AgentState *state = ag_state(self);
    mix_into_state(self, (uint64_t)message->from + message->type + (uint64_t)message->conversation +
                             message->performative + (uint64_t)ag_now(self) + ag_is_timer(message));
    if (message->type == PARTNER) ag_send(self, *(const ag_id *)ag_content(message), PING, nullptr);
    if (message->type != PAYLOAD) return;
    Payload *copy = ag_put(self, &state->letters, sizeof *copy, message->from);
    ag_record_release(&payload_record, copy);
    ag_record_copy(&payload_record, copy, ag_content(message));
    if (copy->urgent && ag_chance(self, 0.5)) ag_reply(self, message, PING, nullptr);
}

static void send_payloads(ag_agent *self) {
    AgentState *state = ag_state(self);
    *(int32_t *)ag_append(self, &state->last.numbers, sizeof(int32_t)) =
        (int32_t)(state->memory % 1000);
    state->last.urgent = ag_chance(self, 0.5);
    snprintf(state->last.text, sizeof state->last.text, "%d", (int)ag_random_below(self, 99999));
    ag_id to[] = {ag_random_partner(self), ag_random_below(self, 30), AG_FACILITATOR};
    ag_envelope envelope = {PAYLOAD, AG_PROPOSE, ag_conversation_start(self)};
    ag_post(self, to, AG_COUNT(to), envelope, &state->last);
}

static void perform_random_action(ag_agent *self) {
    const Settings *settings = ag_parameters(self);
    AgentState *state = ag_state(self);
    double sample = ag_random(self);
    bool is_agent = ag_self(self) != AG_FACILITATOR;
    state->pair[state->mood = sample < 0.5] += (float)settings->zeal;
    switch (ag_random_below(self, 16)) {
    case 0:
    case 1: send_payloads(self); break;
    case 2:
        state->timer = ag_timer_start(self, ag_seconds(sample * 5), PAYLOAD, &state->last);
        break;
    case 3: ag_timer_start(self, 2 * AG_SECOND, ALARM, &sample); break;
    case 4: mix_into_state(self, ag_timer_cancel(self, state->timer)); break;
    case 5: ag_number_set(self, ag_key_of(sample < 0.5 ? "a" : "b"), sample); break;
    case 6: ag_text_set(self, ag_key_of("name"), state->last.text); break;
    case 7: ag_attribute_remove(self, ag_key_of("a")); break;
    case 8: ag_behaviour_set(self, AG_UPDATE_KEY, DRIFT, &sample); break;
    case 9: ag_behaviour_compose(self, ag_key_of("habits"), ECHO, &state->last); break;
    case 10: mix_into_state(self, ag_behaviour_call(self, ag_key_of("habits"), nullptr)); break;
    case 11:
        ((AgentState *)ag_spawn(self, sample < 0.7 ? TALKER : HOARDER))->memory = state->memory;
        break;
    case 12:
        if (is_agent) ag_die(self);
        break;
    case 13:
        if (is_agent) ag_pair_request(self, PARTNER);
        break;
    default: mix_into_state(self, ag_number_get(self, ag_key_of("a"), 0) < sample);
    }
}

static void update_with_backlog(ag_agent *self) {
    const ag_message *oldest = ag_chance(self, 0.2) ? ag_receive(self, ag_match_any()) : nullptr;
    if (oldest) handle_message(self, oldest);
    perform_random_action(self);
}

static void run_drift(ag_agent *self, void *data, void *subject) {
    double *level = data;
    *level += 0.25;
    mix_into_state(self, *level > 1);
    if (*level > 1) ag_attribute_remove(self, AG_UPDATE_KEY);
}

static void run_echo(ag_agent *self, void *data, void *subject) {
    mix_into_state(self, ((const Payload *)data)->numbers.count);
}

static void send_ping(ag_agent *self) { ag_send(self, ag_random_partner(self), PING, nullptr); }

static void record_message(ag_agent *self, const ag_message *message) {
    mix_into_state(self, (uint64_t)message->to + message->type);
}

static void create_facilitator(ag_agent *self) {
    const Settings *settings = ag_parameters(self);
    ag_latency_set(self, ag_seconds(settings->latency));
    ag_phase_set_order(self, 1, (ag_order)settings->order);
    ag_timer_start(self, 3 * AG_SECOND, ALARM, nullptr);
    send_payloads(self);
}

static const ag_parameter parameters[] = {
    AG_PARAMETER(Settings, talkers, "9", .least = 0, .most = 5000),
    AG_PARAMETER(Settings, hoarders, "3", .least = 0, .most = 5000),
    {.field = {AG_FIELD(Settings, order), .choices = orders}, .initial = "lockstep"},
    AG_PARAMETER(Settings, latency, "0", .least = 0, .most = 10),
    AG_PARAMETER(Settings, zeal, "0.1", .least = 0, .most = 10, .live = true),
};

static const ag_kind kinds[] = {
    {"talker", STATE_RECORD, "talkers", .start = send_ping, .on_message = handle_message,
     .update = perform_random_action, .on_undeliverable = record_message},
    {"hoarder", STATE_RECORD, "hoarders", .update = update_with_backlog, .readable = true},
};

static const ag_message_type messages[MESSAGE_TYPES] = {
    {"ping"},
    {"letter", &payload_record, .observed = true},
    {"alarm", &ag_of_double},
    {"partner", &ag_of_id}};

static const ag_phase phases[] = {{"talk", .only = AG_KIND(TALKER)}, {"all"}};
static const ag_metric metrics[] = {{"stirred"}};
static const ag_behaviour behaviours[] = {
    {.name = "drift", .data = &ag_of_double, .run = run_drift},
    {.name = "echo", .data = &payload_record, .run = run_echo},
};

const ag_model messaging_state_model = {
    .name = "bustle",
    .parameters = AG_TABLE(parameters),
    .kinds = AG_TABLE(kinds),
    .phases = AG_TABLE(phases),
    .messages = AG_TABLE(messages),
    .metrics = AG_TABLE(metrics),
    .behaviours = AG_TABLE(behaviours),
    .facilitator = {"hall", STATE_RECORD, .create = create_facilitator, .start = send_ping,
                    .on_message = handle_message, .update = perform_random_action},
    .observe = record_message,
};

static void require(bool condition, const ag_error *error) {
    if (condition) return;
    fprintf(stderr, "%s\n", error->message);
    abort();
}

ag_facilitator *run_messaging_model(int64_t steps, int64_t seed, const char *latency,
                                    const char *order) {
    ag_error error;
    ag_facilitator *facilitator = ag_facilitator_create(&messaging_state_model, &error);
    require(facilitator && !ag_facilitator_set(facilitator, "latency", latency, &error) &&
                !ag_facilitator_set(facilitator, "order", order, &error) &&
                !ag_facilitator_set_up(facilitator, seed, &error) &&
                !ag_facilitator_step(facilitator, steps, &error),
            &error);
    return facilitator;
}

char *checkpoint_bytes(ag_facilitator *facilitator, size_t *size) {
    char *bytes;
    ag_error error;
    FILE *stream = open_memstream(&bytes, size);
    require(ag_checkpoint_write(stream, facilitator, nullptr, &error) == AG_OK, &error);
    fclose(stream);
    return bytes;
}

ag_status checkpoint_restore(ag_facilitator *facilitator, const void *bytes, size_t size,
                             ag_error *error) {
    FILE *stream = fmemopen((void *)bytes, size, "r");
    ag_status status = ag_checkpoint_read(stream, "saved", facilitator, nullptr, error);
    fclose(stream);
    return status;
}
