/* No message is lost, duplicated or reordered in an asynchronous run, across spawns, deaths,
 * safepoints and switches to stepping. */
#include "sim/async/engines.h"

#include <inttypes.h>

typedef struct {
    int64_t latency, work;
} Settings;

typedef struct {
    ag_map sent, received; /* Message counts (int64_t), keyed by peer id. */
    int64_t turns, generation;
} PeerState;

typedef struct {
    int64_t number, padding[3];
} LongContent;

enum { HANDLER, SCRIPT, OVERRIDE };
enum { SHORT, LONG };
enum { SENT, RECEIVED, SPAWNED };
enum { INITIAL_AGENT_COUNT = 12, GENERATION_COUNT = 3, TURN_COUNT = 60 };

static void check_sequence(ag_agent *self, const ag_message *message) {
    PeerState *agent = ag_state(self);
    if (ag_is_timer(message)) return;
    int64_t *count = ag_put(self, &agent->received, sizeof *count, message->from);
    if (get_int64_content(message) != ++*count)
        ag_fail(self, "message %" PRId64 " arrived at position %" PRId64,
                get_int64_content(message), *count);
    ag_tally(self, RECEIVED, 1);
}

static void send_sequence(ag_agent *self, ag_id to, int64_t message_count) {
    PeerState *agent = ag_state(self);
    for (int64_t i = 0; i < message_count; i++) {
        int64_t *count = ag_put(self, &agent->sent, sizeof *count, to);
        ag_tally(self, SENT, 1);
        ag_send(self, to, ag_chance(self, 0.2) ? LONG : SHORT, &(LongContent){++*count});
    }
}

static void take_turn(ag_agent *self) {
    PeerState *agent = ag_state(self);
    const Settings *settings = ag_parameters(self);
    for (volatile int64_t i = 0; i < settings->work; i++) continue;
    send_sequence(self, ag_random_partner(self), ag_chance(self, 0.003) ? 1500 : 2);
    send_sequence(self, 1 + ag_random_below(self, ag_self(self)), 1);
    ag_timer_start(self, ag_chance(self, 0.5) ? 1000 : 3600 * AG_SECOND, SHORT, nullptr);
    ag_log(self, "turn %" PRId64, agent->turns);
    if (++agent->turns == TURN_COUNT / 2 && agent->generation < GENERATION_COUNT) {
        PeerState *child = ag_spawn(self, (int)ag_random_below(self, 3));
        child->generation = agent->generation + 1;
        ag_tally(self, SPAWNED, 1);
    }
    if (agent->turns > TURN_COUNT / 2 && ag_chance(self, 0.002))
        ag_kill(self, ag_random_partner(self));
    if (agent->turns == TURN_COUNT) ag_die(self);
}

static void run_script(ag_agent *self) {
    for (;;) {
        for (const ag_message *message; (message = ag_receive(self, ag_match_any()));)
            check_sequence(self, message);
        take_turn(self);
        ag_sleep(self, 0);
    }
}

static void run_behaviour(ag_agent *self, void *data, void *subject) { take_turn(self); }
static void install_override(ag_agent *self) { ag_behaviour_set(self, AG_UPDATE_KEY, 0, nullptr); }

static void create_agents(ag_agent *self) {
    ag_latency_set(self, ((const Settings *)ag_parameters(self))->latency);
    for (int i = 0; i < INITIAL_AGENT_COUNT; i++) ag_spawn(self, i % 3);
}

#define PEER_FIELDS                                                                                \
    AG_FIELDS(PeerState, (sent, .of = &ag_of_int64), (received, .of = &ag_of_int64), turns,        \
              generation)

static const ag_kind kinds[] = {
    {"handler", PEER_FIELDS, .on_message = check_sequence, .update = take_turn},
    {"script", PEER_FIELDS, .script = run_script},
    {"override", PEER_FIELDS, .start = install_override, .on_message = check_sequence}};
static const ag_behaviour behaviours[] = {{"turn", .run = run_behaviour}};
static const ag_record long_record = AG_FIELDS(LongContent, number, padding);
static const ag_message_type messages[] = {{"short", &ag_of_int64}, {"long", &long_record}};
static const ag_parameter parameters[] = {AG_PARAMETER(Settings, latency, "0"),
                                          AG_PARAMETER(Settings, work, "0")};
static const ag_model stress_model = {.name = "stress",
                                      .parameters = AG_TABLE(parameters),
                                      .kinds = AG_TABLE(kinds),
                                      .messages = AG_TABLE(messages),
                                      .behaviours = AG_TABLE(behaviours),
                                      .tallies = 3,
                                      .facilitator.create = create_agents};

typedef struct {
    int64_t lines, traced, watches;
} CallbackCounts;

static bool count_line(void *callback_counts, ag_time time, ag_id agent, const char *line) {
    return ++((CallbackCounts *)callback_counts)->lines;
}

static bool count_traced(void *callback_counts, ag_time time, const ag_message *message,
                         bool delivered) {
    return ++((CallbackCounts *)callback_counts)->traced;
}

/* Every third watch stops the run. */
static bool check_message_counts(void *callback_counts, ag_facilitator *facilitator) {
    ag_mail_counts counts = fixture_get_message_counts(facilitator);
    assert_int_equal(counts.sent, ag_facilitator_tally(facilitator, SENT));
    assert_int_equal(counts.read, ag_facilitator_tally(facilitator, RECEIVED));
    return ++((CallbackCounts *)callback_counts)->watches % 3;
}

static void run_stress_model(ag_execution execution, const char *name, const char *value) {
    ag_facilitator *facilitator = ag_facilitator_create(&stress_model, nullptr);
    assert_int_equal(ag_facilitator_set(facilitator, name, value, nullptr), AG_OK);
    assert_int_equal(ag_facilitator_set_execution(facilitator, execution, nullptr), AG_OK);
    assert_int_equal(ag_facilitator_set_up(facilitator, 7, nullptr), AG_OK);
    CallbackCounts callback_counts = {0};
    ag_facilitator_set_sinks(facilitator, (ag_sinks){&callback_counts, count_line, count_traced});
    do fixture_step(facilitator, 1);
    while (run_async(facilitator, (ag_run){.watch = check_message_counts,
                                           .context = &callback_counts,
                                           .interval = 1}) == AG_UNFINISHED);
    assert_int_equal(ag_facilitator_progress(facilitator).outcome, AG_EXTINCT);
    check_message_counts(&callback_counts, facilitator);
    ag_mail_counts counts = fixture_get_message_counts(facilitator);
    assert_int_equal(counts.unread, 0);
    assert_int_equal(callback_counts.traced, counts.sent);
    assert_true(callback_counts.lines > TURN_COUNT);
    assert_true(counts.read > 1000 && counts.undeliverable > 0);
    assert_true(ag_facilitator_tally(facilitator, SPAWNED) > INITIAL_AGENT_COUNT);
    ag_facilitator_destroy(facilitator);
}

static void order_holds_with_cheap_turns(void **state) {
    FOR_EACH_ENGINE(engine) run_stress_model(*engine, "work", "0");
}

static void order_holds_across_threads_with_expensive_turns(void **state) {
    FOR_EACH_ENGINE(engine) run_stress_model(*engine, "work", "10000");
}

static void order_holds_with_latency(void **state) {
    FOR_EACH_ENGINE(engine) run_stress_model(*engine, "latency", "20000");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(order_holds_with_cheap_turns),
        cmocka_unit_test(order_holds_across_threads_with_expensive_turns),
        cmocka_unit_test(order_holds_with_latency),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
