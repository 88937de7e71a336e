/* The message-passing workloads on which actor runtimes are commonly compared.
 *
 * Each workload is written in two styles: as message handlers, and as scripts that block. Agents
 * report a checksum to the facilitator, which compares it with the value in closed form. */
#include <agency/agency.h>

#include <inttypes.h>

typedef enum : int32_t { PING_PONG, RING, FAN_IN, ALL_TO_ALL, SPAWN_TREE, IDLE, SCATTER } Workload;
typedef enum : int32_t { HANDLER, BLOCKING, STYLE_COUNT } Style;

typedef struct {
    Workload workload;
    Style style;
    int32_t agents, messages, work;
} Settings;

enum { TOKEN, NUMBER, PING, PONG, SUM }; /* Message types. */
enum { CHECKED };                        /* Metrics. */

/* Roles. A role has a kind for each style, whose index is the role plus the style. */
enum {
    RELAY = 0 * STYLE_COUNT,
    SOURCE = 1 * STYLE_COUNT,
    SINK = 2 * STYLE_COUNT,
    PEER = 3 * STYLE_COUNT,
    BRANCH = 4 * STYLE_COUNT,
    IDLER = 5 * STYLE_COUNT,
    SCATTERER = 6 * STYLE_COUNT, /* Has no blocking style. */
};

/* The values that apply when the parameters `agents` and `messages` are 0. */
static const struct {
    int32_t agents, messages;
} default_sizes[] = {
    [PING_PONG] = {.agents = 2, .messages = 2'000'000},
    [RING] = {.agents = 1000, .messages = 10'000'000},
    [FAN_IN] = {.agents = 100, .messages = 100'000},
    [ALL_TO_ALL] = {.agents = 120, .messages = 20'000},
    [SPAWN_TREE] = {.agents = 1'000'000},
    [IDLE] = {.agents = 1'000'000},
    [SCATTER] = {.agents = 1'000'000, .messages = 20},
};

static int64_t get_agent_count(const ag_agent *self) {
    const Settings *settings = ag_parameters(self);
    return settings->agents ? settings->agents : default_sizes[settings->workload].agents;
}

static int64_t get_message_count(const ag_agent *self) {
    const Settings *settings = ag_parameters(self);
    return settings->messages ? settings->messages : default_sizes[settings->workload].messages;
}

static int64_t get_payload(const ag_message *message) {
    return *(const int64_t *)ag_content(message);
}

static void report_sum(ag_agent *self, int64_t sum) { ag_send(self, AG_FACILITATOR, SUM, &sum); }

static const ag_message *await_message(ag_agent *self) {
    return ag_await(self, ag_match_any(), AG_FOREVER);
}

/* Spawns an agent of the kind that implements `role` in the selected style. */
static void *spawn_role(ag_agent *self, int role) {
    const Settings *settings = ag_parameters(self);
    return ag_spawn(self, role + settings->style);
}

/* ping_pong and ring: one token circulates for `messages` hops. */

typedef struct {
    ag_id next;
} Relay;

typedef struct {
    int32_t hops_left;
    uint32_t ids_visited; /* The sum of the ids, modulo 2^32. */
} Token;

static void forward_token(ag_agent *self, const ag_message *message) {
    const Relay *me = ag_state(self);
    const Token *received = ag_content(message);
    Token token = {.hops_left = received->hops_left - 1,
                   .ids_visited = received->ids_visited + (uint32_t)ag_self(self)};
    if (token.hops_left > 0)
        ag_send(self, me->next, TOKEN, &token);
    else
        report_sum(self, token.ids_visited);
}

static void run_relay(ag_agent *self) {
    while (true) forward_token(self, await_message(self));
}

/* fan_in: every source sends the integers from 1 to `messages` to a single sink. */

typedef struct {
    int64_t left; /* Messages still to send or receive. */
    int64_t sum;  /* For a source, the last integer sent. */
} Counter;

static constexpr ag_id SINK_ID = 1;
static constexpr int MESSAGES_PER_UPDATE = 100;

static void send_batch(ag_agent *self) {
    Counter *me = ag_state(self);
    for (int i = 0; i < MESSAGES_PER_UPDATE && me->left > 0; i++) {
        me->sum++;
        ag_send(self, SINK_ID, NUMBER, &me->sum);
        me->left--;
    }
    if (me->left == 0) ag_die(self);
}

static void run_source(ag_agent *self) {
    const Counter *me = ag_state(self);
    for (int64_t number = 1; number <= me->left; number++) ag_send(self, SINK_ID, NUMBER, &number);
}

static void add_number(ag_agent *self, const ag_message *message) {
    Counter *me = ag_state(self);
    me->sum += get_payload(message);
    if (--me->left == 0) report_sum(self, me->sum);
}

static void run_sink(ag_agent *self) {
    while (true) add_number(self, await_message(self));
}

/* all_to_all: each peer pings a random peer, and answers pings while it waits for the pong. */

typedef struct {
    int64_t left; /* Pongs still to receive. */
    int64_t sum;
    uint64_t digest; /* The result of the synthetic work. */
} Peer;

static void send_ping(ag_agent *self) {
    const Peer *me = ag_state(self);
    ag_send(self, 1 + ag_random_below(self, get_agent_count(self)), PING, &me->left);
}

static void handle_ping_or_pong(ag_agent *self, const ag_message *message) {
    const Settings *settings = ag_parameters(self);
    Peer *me = ag_state(self);
    for (int i = 0; i < settings->work; i++) me->digest = ag_mix(me->digest + 1);
    if (message->type == PING) {
        ag_reply(self, message, PONG, ag_content(message));
        return;
    }
    me->sum += get_payload(message);
    if (--me->left > 0)
        send_ping(self);
    else
        report_sum(self, me->sum);
}

static void run_peer(ag_agent *self) {
    send_ping(self);
    while (true) handle_ping_or_pong(self, await_message(self));
}

/* spawn_tree: a branch divides its leaves among its children, and sends its parent the sum of the
 * leaves' indices. */

typedef struct {
    ag_id parent;
    int64_t sum;
    int32_t first, leaves; /* The range of leaf indices in this subtree. */
    int32_t children;      /* Children that have not reported yet. */
} Branch;

static constexpr int32_t FAN_OUT = 10;

static void spawn_children(ag_agent *self) {
    Branch *me = ag_state(self);
    if (me->leaves == 1) {
        me->sum = me->first;
        return;
    }
    int32_t leaves_per_child = (me->leaves + FAN_OUT - 1) / FAN_OUT;
    for (int32_t offset = 0; offset < me->leaves; offset += leaves_per_child) {
        int32_t remaining = me->leaves - offset;
        Branch *child = spawn_role(self, BRANCH);
        *child = (Branch){.parent = ag_self(self),
                          .first = me->first + offset,
                          .leaves = remaining < leaves_per_child ? remaining : leaves_per_child};
        me->children++;
    }
}

static void report_if_complete(ag_agent *self) {
    const Branch *me = ag_state(self);
    if (me->children > 0) return;
    ag_send(self, me->parent, SUM, &me->sum);
    ag_die(self);
}

static void start_branch(ag_agent *self) {
    spawn_children(self);
    report_if_complete(self);
}

static void add_child_sum(ag_agent *self, const ag_message *message) {
    Branch *me = ag_state(self);
    me->sum += get_payload(message);
    me->children--;
    report_if_complete(self);
}

static void run_branch(ag_agent *self) {
    Branch *me = ag_state(self);
    spawn_children(self);
    for (; me->children > 0; me->children--) me->sum += get_payload(await_message(self));
    ag_send(self, me->parent, SUM, &me->sum);
}

/* idle: agents wait, and no message is sent. It measures the cost of a waiting agent. */

typedef struct {
    int64_t heard; /* The sum of the payloads received. */
} Listener;

static void accumulate_payload(ag_agent *self, const ag_message *message) {
    Listener *me = ag_state(self);
    me->heard += get_payload(message);
}

static void run_idler(ag_agent *self) {
    while (true) accumulate_payload(self, await_message(self));
}

/* scatter, a lockstep workload: in every step, each agent sends its id to a random other agent. */

static void scatter_id(ag_agent *self) {
    if (ag_step(self) <= get_message_count(self))
        ag_send(self, ag_random_partner(self), NUMBER, &(int64_t){ag_self(self)});
    else
        ag_end(self);
}

/* The facilitator starts the workload, and verifies the reported checksum. */

typedef struct {
    int64_t reports_left, sum, expected;
} Verifier;

static int64_t sum_integers_to(int64_t last) { return last * (last + 1) / 2; }

/* Spawns the workload's agents, and returns the verifier's initial state. */
static Verifier spawn_workload(ag_agent *self, Workload workload, int64_t agent_count,
                               int64_t message_count) {
    int64_t id_sum = sum_integers_to(agent_count);
    int64_t payload_sum = sum_integers_to(message_count);
    switch (workload) {
    case PING_PONG:
    case RING:
        for (ag_id id = 1; id <= agent_count; id++)
            *(Relay *)spawn_role(self, RELAY) = (Relay){.next = id % agent_count + 1};
        ag_send(self, 1, TOKEN, &(Token){.hops_left = (int32_t)message_count});
        int64_t lap_count = message_count / agent_count;
        int64_t partial_lap_sum = sum_integers_to(message_count % agent_count);
        return (Verifier){.reports_left = 1,
                          .expected = (uint32_t)(lap_count * id_sum + partial_lap_sum)};
    case FAN_IN:
        *(Counter *)spawn_role(self, SINK) = (Counter){.left = agent_count * message_count};
        for (int64_t i = 0; i < agent_count; i++)
            *(Counter *)spawn_role(self, SOURCE) = (Counter){.left = message_count};
        return (Verifier){.reports_left = 1, .expected = agent_count * payload_sum};
    case ALL_TO_ALL:
        for (int64_t i = 0; i < agent_count; i++)
            *(Peer *)spawn_role(self, PEER) = (Peer){.left = message_count};
        return (Verifier){.reports_left = agent_count, .expected = agent_count * payload_sum};
    case SPAWN_TREE:
        *(Branch *)spawn_role(self, BRANCH) =
            (Branch){.parent = AG_FACILITATOR, .leaves = (int32_t)agent_count};
        return (Verifier){.reports_left = 1, .expected = sum_integers_to(agent_count - 1)};
    case IDLE:
        for (int64_t i = 0; i < agent_count; i++) spawn_role(self, IDLER);
        return (Verifier){};
    case SCATTER:
    default:
        for (int64_t i = 0; i < agent_count; i++) ag_spawn(self, SCATTERER);
        return (Verifier){.expected = message_count * id_sum};
    }
}

static void start_workload(ag_agent *self) {
    const Settings *settings = ag_parameters(self);
    int64_t agent_count = get_agent_count(self);
    int64_t message_count = get_message_count(self);

    /* A token's checksum wraps by design. Every other checksum must fit in an int64_t. */
    bool uses_token = settings->workload == PING_PONG || settings->workload == RING;
    double max_payload = (double)(settings->workload == SCATTER ? agent_count : message_count);
    if (!uses_token && (double)agent_count * (double)message_count * max_payload > 0x1p62) {
        ag_fail(self,
                "agents (%" PRId64 ") and messages (%" PRId64 ") would overflow the sum: "
                "lower either",
                agent_count, message_count);
        return;
    }
    Verifier *me = ag_state(self);
    *me = spawn_workload(self, settings->workload, agent_count, message_count);
}

static void verify_report(ag_agent *self, const ag_message *message) {
    Verifier *me = ag_state(self);
    me->sum += get_payload(message);
    if (--me->reports_left > 0) return;
    if (me->sum != me->expected)
        ag_fail(self, "the sum is %" PRId64 ", expected %" PRId64, me->sum, me->expected);
    ag_tally(self, CHECKED, 1);
    ag_end(self);
}

/* Scatterers send no reports, which would distort the timing. Their state is summed here. */
static void compute_metrics(ag_facilitator *facilitator, double *metrics) {
    ag_agents agents = ag_facilitator_agents(facilitator, SCATTERER);
    if (agents.count == 0) return;
    const Listener *scatterers = agents.states;
    const Verifier *verifier = ag_facilitator_find(facilitator, AG_FACILITATOR, nullptr);
    int64_t sum = 0;
    for (size_t i = 0; i < agents.count; i++) sum += scatterers[i].heard;
    metrics[CHECKED] = sum == verifier->expected;
}

static const char *const workload_names[] = {
    [PING_PONG] = "ping_pong",   [RING] = "ring",
    [FAN_IN] = "fan_in",         [ALL_TO_ALL] = "all_to_all",
    [SPAWN_TREE] = "spawn_tree", [IDLE] = "idle",
    [SCATTER] = "scatter",       nullptr};
static const char *const style_names[] = {[HANDLER] = "handler", [BLOCKING] = "blocking", nullptr};

static const ag_parameter parameters[] = {
    AG_PARAMETER(Settings, workload, "ping_pong", .field.choices = workload_names,
                 .help = "The communication pattern"),
    AG_PARAMETER(Settings, style, "handler", .field.choices = style_names,
                 .help = "Whether agents are message handlers or blocking scripts"),
    AG_PARAMETER(Settings, agents, "0", 0, 1e8,
                 "Agents, or a tree's leaves; 0 selects the workload's default"),
    AG_PARAMETER(Settings, messages, "0", 0, 2e9,
                 "Hops of the token, or messages from each agent; 0 selects the default"),
    AG_PARAMETER(Settings, work, "0", 0, 1e9, "Hash iterations for each all_to_all message"),
};

/* The two styles of a role have the same state. */
#define RELAY_STATE AG_FIELDS(Relay, next)
#define COUNTER_STATE AG_FIELDS(Counter, left, sum)
#define PEER_STATE AG_FIELDS(Peer, left, sum, digest)
#define BRANCH_STATE AG_FIELDS(Branch, parent, sum, first, leaves, children)
#define LISTENER_STATE AG_FIELDS(Listener, heard)

static const ag_kind kinds[] = {
    [RELAY] = {"relay", RELAY_STATE, .on_message = forward_token},
    [RELAY + BLOCKING] = {"blocking_relay", RELAY_STATE, .script = run_relay},
    [SOURCE] = {"source", COUNTER_STATE, .update = send_batch},
    [SOURCE + BLOCKING] = {"blocking_source", COUNTER_STATE, .script = run_source},
    [SINK] = {"sink", COUNTER_STATE, .on_message = add_number},
    [SINK + BLOCKING] = {"blocking_sink", COUNTER_STATE, .script = run_sink},
    [PEER] = {"peer", PEER_STATE, .start = send_ping, .on_message = handle_ping_or_pong},
    [PEER + BLOCKING] = {"blocking_peer", PEER_STATE, .script = run_peer},
    [BRANCH] = {"branch", BRANCH_STATE, .start = start_branch, .on_message = add_child_sum},
    [BRANCH + BLOCKING] = {"blocking_branch", BRANCH_STATE, .script = run_branch},
    [IDLER] = {"idler", LISTENER_STATE, .on_message = accumulate_payload},
    [IDLER + BLOCKING] = {"blocking_idler", LISTENER_STATE, .script = run_idler},
    [SCATTERER] = {"scatterer", LISTENER_STATE, .on_message = accumulate_payload,
                   .update = scatter_id},
};

static const ag_record token_record = AG_FIELDS(Token, hops_left, ids_visited);

static const ag_message_type messages[] = {
    [TOKEN] = {.name = "token", .content = &token_record},
    [NUMBER] = {.name = "number", .content = &ag_of_int64},
    [PING] = {.name = "ping", .content = &ag_of_int64, .performative = AG_REQUEST},
    [PONG] = {.name = "pong", .content = &ag_of_int64},
    [SUM] = {.name = "sum", .content = &ag_of_int64},
};

static const ag_metric metrics[] = {
    [CHECKED] = {"checked", "1 once the workload has finished with the expected sum"},
};

AG_MODEL(messaging) = {
    .name = "messaging",
    .help = "Message-passing workloads, as handlers or as blocking scripts",
    .parameters = AG_TABLE(parameters),
    .kinds = AG_TABLE(kinds),
    .messages = AG_TABLE(messages),
    .metrics = AG_TABLE(metrics),
    .facilitator = {.state = AG_FIELDS(Verifier, reports_left, sum, expected),
                    .create = start_workload,
                    .on_message = verify_report},
    .measure = compute_metrics,
};
