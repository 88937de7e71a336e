/* Asynchronous runs of the complete library, with three agents. No message may be lost or
 * duplicated. */
#include "explorer/scenario.h"

#include <agency/agency.h>

enum { COLLECTOR = 1, AGENTS = 3 };
enum { PING, NUMBER };

typedef struct {
    int32_t received; /* The senders' ids, as digits in the order of arrival, or a count. */
    int32_t sent;
} Peer;

typedef struct {
    ag_kind kind;
    ag_execution execution;
} run_spec;

static void *prepare_run(const scenario *self) {
    static const ag_message_type messages[] = {{"ping"}, {"number", &ag_of_id}};
    const run_spec *spec = self->setting;
    ag_model *model = malloc(sizeof *model);
    *model = (ag_model){"peers", .kinds = {&spec->kind, 1}, .messages = AG_TABLE(messages),
                        .tallies = 1};

    ag_facilitator *facilitator = ag_facilitator_create(model, nullptr);
    EXPECT(facilitator);
    EXPECT(ag_facilitator_set_execution(facilitator, spec->execution, nullptr) == AG_OK);
    for (ag_id id = 1; id <= AGENTS; id++)
        EXPECT(ag_facilitator_supply(facilitator, 0, id, &(Peer){}, nullptr) == AG_OK);
    EXPECT(ag_facilitator_set_up(facilitator, 1, nullptr) == AG_OK);
    return facilitator;
}

static ag_mail_counts get_message_counts(ag_facilitator *facilitator) {
    ag_mail_counts counts = ag_facilitator_mail(facilitator);
    EXPECT(counts.sent == counts.read + counts.unread + counts.undeliverable);
    return counts;
}

static ag_mail_counts run_to_completion(ag_facilitator *facilitator) {
    EXPECT(ag_facilitator_run(facilitator, (ag_run){.free = true}, nullptr) == AG_OK);
    return get_message_counts(facilitator);
}

static int32_t get_received(ag_facilitator *facilitator, ag_id id) {
    return ((const Peer *)ag_facilitator_find(facilitator, id, nullptr))->received;
}

/* Messages: the other two agents send to the collector, which is idle until then. */

static void send_to_collector(ag_agent *self) {
    if (ag_self(self) != COLLECTOR) ag_send(self, COLLECTOR, PING, nullptr);
}

static void record_sender(ag_agent *self, const ag_message *message) {
    Peer *state = ag_state(self);
    state->received = state->received * 10 + (int32_t)message->from;
}

static uint64_t check_collector(ag_facilitator *facilitator) {
    int32_t received = get_received(facilitator, COLLECTOR);
    EXPECT(get_message_counts(facilitator).read == 2 && (received == 23 || received == 32));
    ag_facilitator_destroy(facilitator);
    return (uint64_t)received;
}

static uint64_t run_messages(const scenario *self, void *facilitator) {
    run_to_completion(facilitator);
    return check_collector(facilitator);
}

/* Starts, suspends, reads, resumes and stops a run, and then runs it to completion. */
static uint64_t run_with_control(const scenario *self, void *facilitator) {
    EXPECT(ag_facilitator_start(facilitator, (ag_run){.free = true}, nullptr) == AG_OK);
    ag_facilitator_suspend(facilitator);
    int64_t when_suspended = get_message_counts(facilitator).read;
    ag_facilitator_resume(facilitator);
    ag_facilitator_stop(facilitator);
    EXPECT(ag_facilitator_join(facilitator, nullptr) == AG_OK);
    int64_t when_stopped = get_message_counts(facilitator).read;
    run_to_completion(facilitator);
    return check_collector(facilitator) << 16 | (uint64_t)(when_suspended << 8 | when_stopped);
}

/* An open run: the host adds an agent and sends it a message, and only that ends the run. */

static void end_run(ag_agent *self, const ag_message *message) { ag_end(self); }

static uint64_t run_with_host(const scenario *self, void *facilitator) {
    ag_id added_id = AG_NOBODY;
    EXPECT(ag_facilitator_start(facilitator, (ag_run){.free = true, .open = true}, nullptr) ==
           AG_OK);
    EXPECT(ag_facilitator_add(facilitator, 0, nullptr, &added_id, nullptr) == AG_OK);
    EXPECT(ag_facilitator_send(facilitator, added_id, PING, nullptr, nullptr) == AG_OK);
    EXPECT(ag_facilitator_join(facilitator, nullptr) == AG_OK);
    EXPECT(get_message_counts(facilitator).read == 1);
    ag_facilitator_destroy(facilitator);
    return 0;
}

/* Kill: each agent sends to the next, and the collector's receiver kills it and spawns an agent. */

static void send_to_next(ag_agent *self) {
    if (ag_self(self) <= AGENTS) ag_send(self, ag_self(self) % AGENTS + 1, PING, nullptr);
}

static void kill_collector(ag_agent *self, const ag_message *message) {
    ag_tally(self, 0, 1);
    if (message->from != COLLECTOR) return;
    ag_kill(self, COLLECTOR);
    ag_spawn(self, 0);
}

static uint64_t run_kill(const scenario *self, void *facilitator) {
    ag_mail_counts counts = run_to_completion(facilitator);
    EXPECT(counts.sent == AGENTS && counts.read >= 2 && !counts.unread);
    EXPECT(ag_facilitator_tally(facilitator, 0) == counts.read);
    EXPECT(ag_facilitator_progress(facilitator).agents == AGENTS);
    EXPECT(!ag_facilitator_find(facilitator, COLLECTOR, nullptr));
    ag_facilitator_destroy(facilitator);
    return (uint64_t)counts.read;
}

/* Scripts: the collector answers once and dies, and a timeout may expire before its reply. */

static void ask_or_answer(ag_agent *self) {
    if (ag_self(self) == COLLECTOR)
        ag_reply(self, ag_await(self, ag_match_any(), AG_FOREVER), PING, nullptr);
    else if (ag_ask(self, COLLECTOR, PING, nullptr, LONG_TURN_NS))
        ag_tally(self, 0, 1);
}

static uint64_t run_scripts(const scenario *self, void *facilitator) {
    ag_mail_counts counts = run_to_completion(facilitator);
    EXPECT(counts.sent == 3 && counts.read == 1 + ag_facilitator_tally(facilitator, 0));
    EXPECT(ag_facilitator_progress(facilitator).outcome == AG_EXTINCT);
    ag_facilitator_destroy(facilitator);
    return (uint64_t)counts.read;
}

/* Pairing: two of the three are paired, and the third keeps waiting. */

static void request_partner(ag_agent *self) { ag_pair_request(self, NUMBER); }

static void record_partner(ag_agent *self, const ag_message *answer) {
    Peer *state = ag_state(self);
    EXPECT(!state->received);
    state->received = (int32_t)*(const ag_id *)ag_content(answer);
}

static uint64_t run_pairing(const scenario *self, void *facilitator) {
    run_to_completion(facilitator);
    uint64_t paired = 0;
    for (ag_id id = 1; id <= AGENTS; id++) {
        int32_t partner = get_received(facilitator, id);
        if (partner <= 0) continue;
        EXPECT(partner != id && get_received(facilitator, partner) == id);
        paired |= 1U << id;
    }
    EXPECT(paired);
    ag_facilitator_destroy(facilitator);
    return paired;
}

/* Backpressure: the first two overfill each other's mailboxes, so each would wait for the other. */

enum { BURST_SIZE = 1024, BURST_COUNT = 2 };

static void send_burst_or_die(ag_agent *self) {
    Peer *state = ag_state(self);
    if (ag_self(self) == AGENTS || state->sent == BURST_COUNT * BURST_SIZE) {
        ag_die(self);
        return;
    }
    for (int i = 0; i < BURST_SIZE; i++)
        ag_send(self, 3 - ag_self(self), NUMBER, &(ag_id){state->sent++});
}

static void check_sequence(ag_agent *self, const ag_message *message) {
    Peer *state = ag_state(self);
    EXPECT(*(const ag_id *)ag_content(message) == state->received++);
}

static uint64_t run_backpressure(const scenario *self, void *facilitator) {
    ag_mail_counts counts = run_to_completion(facilitator);
    EXPECT(ag_facilitator_progress(facilitator).outcome == AG_EXTINCT);
    ag_facilitator_destroy(facilitator);
    return (uint64_t)counts.read;
}

#define RUN_SPEC(threads, ...)                                                                     \
    (&(const run_spec){{"peer", AG_FIELDS(Peer, received, sent), __VA_ARGS__},                     \
                       {AG_ENGINE_THREADS, threads}})

static const scenario scenarios[] = {
    {"async/messages", run_messages, prepare_run,
     RUN_SPEC(3, .start = send_to_collector, .on_message = record_sender), LONG_TURN_NS},
    {"async/per-agent", run_messages, prepare_run,
     RUN_SPEC(AG_THREAD_PER_AGENT, .start = send_to_collector, .on_message = record_sender),
     LONG_TURN_NS},
    {"async/run-control", run_with_control, prepare_run,
     RUN_SPEC(2, .start = send_to_collector, .on_message = record_sender), LONG_TURN_NS},
    {"async/host", run_with_host, prepare_run, RUN_SPEC(2, .on_message = end_run), LONG_TURN_NS},
    {"async/kill", run_kill, prepare_run,
     RUN_SPEC(3, .start = send_to_next, .on_message = kill_collector), LONG_TURN_NS},
    {"async/backpressure", run_backpressure, prepare_run,
     RUN_SPEC(2, .update = send_burst_or_die, .on_message = check_sequence), LONG_TURN_NS},
    {"async/biased-lock", run_backpressure, prepare_run,
     RUN_SPEC(2, .update = send_burst_or_die, .on_message = check_sequence), 0},
    {"async/scripts", run_scripts, prepare_run, RUN_SPEC(3, .script = ask_or_answer), LONG_TURN_NS},
    {"async/pairing", run_pairing, prepare_run,
     RUN_SPEC(3, .start = request_partner, .on_message = record_partner), LONG_TURN_NS},
};
SCENARIOS(async);
