/* A family of models whose agents perform random actions, across every space and core feature.
 * The parameters select one member of the family. tests/golden records its results, so a change
 * here must keep its behaviour, down to the order of its random draws. */
#include <agency/agency.h>

enum { PLAIN_KIND, CONTINUOUS_KIND, GRID_KIND, NETWORK_KIND, KIND_COUNT };
enum { EMPTY_MESSAGE, PAYLOAD_MESSAGE, PARTNER_MESSAGE };

/* Of the world's sides, and also the number of network nodes. */
constexpr int WORLD_SIZE = 24;
constexpr int ACTIONS_PER_UPDATE = 3;

typedef enum {
    ACTION_SPAWN,
    ACTION_DIE,
    ACTION_KILL,
    ACTION_SAMPLE_PARTNER,
    ACTION_SEND_EMPTY,
    ACTION_SEND_PAYLOAD,
    ACTION_BROADCAST,
    ACTION_START_TIMER,
    ACTION_CANCEL_TIMER,
    ACTION_REQUEST_PAIR,
    ACTION_READ_PEER,
    ACTION_COUNT_ALIVE,
    ACTION_SET_ATTRIBUTE,
    ACTION_GET_ATTRIBUTE,
    ACTION_OVERRIDE_UPDATE,
    ACTION_MOVE_ANYWHERE,
    ACTION_MOVE_NEARBY,
    ACTION_QUERY_NEIGHBOURS,
    ACTION_SAMPLE_NEIGHBOUR,
    ACTION_WRITE_LAYER,
    ACTION_READ_LAYER,
    ACTION_SET_LINK,
    ACTION_QUERY_POINT,
    ACTION_APPEND,
    ACTION_COUNT,
} Action;

typedef struct {
    int32_t plain, continuous, grid, network; /* Initial agent counts. */
    ag_order order1, order2, order3;          /* Of the three phases. */
    int32_t actions;                          /* A bit for each enabled Action. */
    bool exclusive, wrap;
    double latency;
} Settings;

/* The first member of every kind's state. */
typedef struct {
    uint64_t digest; /* Of everything that the agent has observed, in order. */
    ag_id peer;
    ag_timer timer;
} CommonState;

typedef struct {
    CommonState common;
    ag_list values;
} PlainAgent;

typedef struct {
    CommonState common;
    float x, y;
} ContinuousAgent;

typedef struct {
    CommonState common;
    int32_t x, y;
} GridAgent;

typedef struct {
    CommonState common;
    int32_t node;
} NetworkAgent;

/* Too large to be stored inline in a message. */
typedef struct {
    uint64_t words[5];
} Payload;

static void record_value(ag_agent *self, uint64_t value) {
    CommonState *state = ag_state(self);
    state->digest = ag_mix(state->digest + value + 1);
}

static void record_peer(ag_agent *self, ag_id id) {
    record_value(self, (uint64_t)id);
    if (id > 0) ((CommonState *)ag_state(self))->peer = id;
}

static int32_t sample_coordinate(ag_agent *self) {
    return (int32_t)ag_random_below(self, WORLD_SIZE);
}

static void handle_message(ag_agent *self, const ag_message *message) {
    bool is_pairing = message->type == PARTNER_MESSAGE;
    record_peer(self, is_pairing ? *(const ag_id *)ag_content(message) : message->from);
    if (message->type == PAYLOAD_MESSAGE)
        record_value(self, ((const Payload *)ag_content(message))->words[4]);
    if (message->type == EMPTY_MESSAGE && ag_chance(self, 0.3))
        ag_reply(self, message, PAYLOAD_MESSAGE, nullptr);
}

static void handle_undeliverable(ag_agent *self, const ag_message *sent) {
    record_value(self, (uint64_t)sent->to);
}

/* Grid agents are spawned by update_grid_agent, which checks the cell first. */
static void spawn_random_kind(ag_agent *self) {
    int kind = (int)ag_random_below(self, KIND_COUNT);
    int32_t x = sample_coordinate(self);
    int32_t y = sample_coordinate(self);
    if (kind == GRID_KIND) return;
    void *child = ag_spawn(self, kind);
    if (kind == CONTINUOUS_KIND)
        *(ContinuousAgent *)child = (ContinuousAgent){.x = (float)x, .y = (float)y};
    if (kind == NETWORK_KIND) ((NetworkAgent *)child)->node = x;
}

static void record_neighbours(ag_agent *self, int kind) {
    ag_neighbours neighbours = ag_nearby(self, kind, kind == CONTINUOUS_KIND ? 2.5 : 1);
    for (size_t i = 0; i < neighbours.count; i++) {
        record_peer(self, neighbours.items[i].id);
        record_value(self, ((const CommonState *)neighbours.items[i].state)->digest);
    }
}

/* In both perform functions, `a` and `b` are random operands below WORLD_SIZE. */
static void perform_spatial_action(ag_agent *self, int kind, Action action, int32_t a, int32_t b) {
    bool has_position = kind != PLAIN_KIND;
    switch (action) {
    case ACTION_MOVE_ANYWHERE: record_value(self, has_position && ag_move_anywhere(self)); break;
    case ACTION_MOVE_NEARBY: record_value(self, has_position && ag_move_nearby(self, 1)); break;
    case ACTION_QUERY_NEIGHBOURS:
        if (has_position) record_neighbours(self, kind);
        break;
    case ACTION_SAMPLE_NEIGHBOUR:
        if (has_position) record_peer(self, ag_nearby_random(self, kind, 2));
        break;
    case ACTION_WRITE_LAYER:
        if (a % 2)
            ag_layer_add(self, 0, a, b, 0.1 * b);
        else
            ag_layer_set(self, 0, a, b, a);
        break;
    case ACTION_READ_LAYER:
        record_value(self, (uint64_t)(1e9 * ag_layer_get(self, 0, a, b)));
        break;
    case ACTION_SET_LINK: ag_link_set(self, a, b, a % 2); break;
    case ACTION_QUERY_POINT:
        record_value(self, ag_nearby_point(self, CONTINUOUS_KIND + a % 2, a, b, 2).count);
        break;
    default: break;
    }
}

static void perform_action(ag_agent *self, int kind, Action action, int32_t a, int32_t b) {
    CommonState *state = ag_state(self);
    switch (action) {
    case ACTION_SPAWN: spawn_random_kind(self); break;
    case ACTION_DIE:
        if (a < 8) ag_die(self);
        break;
    case ACTION_KILL:
        if (a < 8 && state->peer) ag_kill(self, state->peer);
        break;
    case ACTION_SAMPLE_PARTNER: record_peer(self, ag_random_partner(self)); break;
    case ACTION_SEND_EMPTY: ag_send(self, state->peer, EMPTY_MESSAGE, nullptr); break;
    case ACTION_SEND_PAYLOAD:
        ag_send(self, state->peer, PAYLOAD_MESSAGE, &(Payload){.words[4] = state->digest});
        break;
    case ACTION_BROADCAST:
        if (a + b < 4) ag_broadcast(self, a % KIND_COUNT, PAYLOAD_MESSAGE, nullptr);
        break;
    case ACTION_START_TIMER:
        state->timer = ag_timer_start(self, a * AG_SECOND / 8, PAYLOAD_MESSAGE, nullptr);
        break;
    case ACTION_CANCEL_TIMER: record_value(self, ag_timer_cancel(self, state->timer)); break;
    case ACTION_REQUEST_PAIR: ag_pair_request(self, PARTNER_MESSAGE); break;
    case ACTION_READ_PEER:
        const CommonState *peer = ag_read(self, state->peer);
        if (peer) record_value(self, peer->digest);
        break;
    case ACTION_COUNT_ALIVE:
        record_value(self, ag_is_alive(self, state->peer) + ag_alive_count(self, a % KIND_COUNT));
        break;
    case ACTION_SET_ATTRIBUTE: ag_number_set(self, ag_key_of(a % 2 ? "a" : "b"), b); break;
    case ACTION_GET_ATTRIBUTE:
        record_value(self, (uint64_t)ag_number_get(self, ag_key_of("a"), 99));
        break;
    case ACTION_OVERRIDE_UPDATE:
        if (a < 6) ag_behaviour_set(self, AG_UPDATE_KEY, 0, nullptr);
        break;
    case ACTION_APPEND:
        if (kind == PLAIN_KIND)
            *(ag_id *)ag_append(self, &((PlainAgent *)state)->values, sizeof(ag_id)) = a;
        break;
    default: perform_spatial_action(self, kind, action, a, b);
    }
}

static void perform_random_actions(ag_agent *self, int kind) {
    const Settings *settings = ag_parameters(self);
    for (int i = 0; i < ACTIONS_PER_UPDATE; i++) {
        Action action = (Action)ag_random_below(self, ACTION_COUNT);
        int32_t a = sample_coordinate(self);
        int32_t b = sample_coordinate(self);
        if (settings->actions >> action & 1) perform_action(self, kind, action, a, b);
    }
}

static void update_plain_agent(ag_agent *self) { perform_random_actions(self, PLAIN_KIND); }
static void update_network_agent(ag_agent *self) { perform_random_actions(self, NETWORK_KIND); }

static void update_continuous_agent(ag_agent *self) {
    perform_random_actions(self, CONTINUOUS_KIND);
}

/* This kind has no handler, so its messages queue for ag_receive. */
static void update_grid_agent(ag_agent *self) {
    const ag_message *message = ag_receive(self, ag_match_any());
    if (message) handle_message(self, message);
    perform_random_actions(self, GRID_KIND);

    /* Spawns last, so that the agent cannot then move into its child's cell. */
    int32_t x = sample_coordinate(self);
    int32_t y = sample_coordinate(self);
    const GridAgent *state = ag_state(self);
    if (ag_chance(self, 0.15) && x != state->x && ag_cell_has_room(self, x, y))
        *(GridAgent *)ag_spawn(self, GRID_KIND) = (GridAgent){.x = x, .y = y};
}

static void run_override(ag_agent *self, void *data, void *subject) {
    record_value(self, 7);
    if (ag_chance(self, 0.5)) ag_attribute_remove(self, AG_UPDATE_KEY);
}

static void randomize_position(ag_agent *self) { ag_move_anywhere(self); }

static void create_environment(ag_agent *self) {
    static const ag_layer layers[] = {{"level", AG_DOUBLE}};
    const Settings *settings = ag_parameters(self);
    ag_world_create(self, (ag_world){WORLD_SIZE, WORLD_SIZE, settings->wrap, 2,
                                     .exclusive = settings->exclusive, .layers = AG_TABLE(layers)});
    ag_network_create(self, (ag_network){WORLD_SIZE, AG_RANDOM_GRAPH, 2});
    ag_latency_set(self, ag_seconds(settings->latency));
    ag_phase_set_order(self, 0, settings->order1);
    ag_phase_set_order(self, 1, settings->order2);
    ag_phase_set_order(self, 2, settings->order3);
}

static const char *const orders[] = {"lockstep", "in_turn", "shuffled", nullptr};
static const ag_parameter parameters[] = {
    AG_PARAMETER(Settings, plain, "20", 0, 1e6),
    AG_PARAMETER(Settings, continuous, "20", 0, 1e6),
    AG_PARAMETER(Settings, grid, "20", 0, 1e6),
    AG_PARAMETER(Settings, network, "20", 0, 1e6),
    AG_PARAMETER(Settings, order1, "lockstep", .field.choices = orders),
    AG_PARAMETER(Settings, order2, "lockstep", .field.choices = orders),
    AG_PARAMETER(Settings, order3, "lockstep", .field.choices = orders),
    AG_PARAMETER(Settings, actions, "16777215", 0, (1 << ACTION_COUNT) - 1),
    AG_PARAMETER(Settings, exclusive, "false"),
    AG_PARAMETER(Settings, wrap, "false"),
    AG_PARAMETER(Settings, latency, "0", 0, 9),
};

static const ag_record common_record = AG_FIELDS(CommonState, digest, peer, timer);
static const ag_kind kinds[] = {
    [PLAIN_KIND] =
        {"plain", AG_FIELDS(PlainAgent, (common, .of = &common_record), (values, .of = &ag_of_id)),
         .count = "plain", .on_message = handle_message, .on_undeliverable = handle_undeliverable,
         .update = update_plain_agent, .readable = true},
    [CONTINUOUS_KIND] = {"continuous",
                         AG_FIELDS(ContinuousAgent, (common, .of = &common_record), x, y),
                         .count = "continuous", .create = randomize_position,
                         .on_message = handle_message, .update = update_continuous_agent,
                         .space = AG_CONTINUOUS},
    [GRID_KIND] = {"grid", AG_FIELDS(GridAgent, (common, .of = &common_record), x, y),
                   .count = "grid", .create = randomize_position, .update = update_grid_agent,
                   .space = AG_GRID},
    [NETWORK_KIND] = {"network", AG_FIELDS(NetworkAgent, (common, .of = &common_record), node),
                      .count = "network", .create = randomize_position,
                      .start = update_network_agent, .on_message = handle_message,
                      .update = update_network_agent, .space = AG_NETWORK},
};

static const ag_phase phases[] = {
    {"all_kinds"},
    {"world_kinds", .only = AG_KIND(CONTINUOUS_KIND) | AG_KIND(GRID_KIND)},
    {"delivery", .mail_only = true},
};

static const ag_record payload_record = AG_FIELDS(Payload, words);
static const ag_message_type messages[] = {
    [EMPTY_MESSAGE] = {"empty"},
    [PAYLOAD_MESSAGE] = {"payload", &payload_record},
    [PARTNER_MESSAGE] = {"partner", &ag_of_id},
};
static const ag_behaviour behaviours[] = {{"override", .run = run_override}};

AG_MODEL(random) = {
    .name = "random",
    .steps = 10,
    .parameters = AG_TABLE(parameters),
    .kinds = AG_TABLE(kinds),
    .phases = AG_TABLE(phases),
    .messages = AG_TABLE(messages),
    .behaviours = AG_TABLE(behaviours),
    .facilitator = {"world", AG_FIELDS(CommonState, digest, peer, timer),
                    .create = create_environment, .on_message = handle_message},
};
