/* The directory, proposals and the auction, independently of the market model. Agents 1 to 3 run
 * the test's handler at the start and on each message. The message latency is one second. */
#include "support/testing.h"

#include <agency/agency.h>
#include <agency/conversation.h>
#include <stdio.h>
#include <string.h>

enum { SERVICE, PRICE, NOTICE, DEADLINE, ACTION };

typedef struct {
    ag_directory directory;
    ag_proposals proposals;
    ag_auction auction;
    int64_t conversation;
} State;

static void (*handler)(ag_agent *self, State *agent_state, const ag_message *message);
static char log_text[1024];

static void create_world(ag_agent *self) { ag_latency_set(self, AG_SECOND); }
static void handle_start(ag_agent *self) { handler(self, ag_state(self), nullptr); }
static void handle_message(ag_agent *self, const ag_message *message) {
    handler(self, ag_state(self), message);
}

static bool append_log(void *context, ag_time time, ag_id agent, const char *line) {
    size_t used = strlen(log_text);
    snprintf(log_text + used, sizeof log_text - used, "%g: %s; ", (double)time / AG_SECOND, line);
    return true;
}

#define STATE                                                                                      \
    AG_FIELDS(State, (directory, .of = &ag_of_directory), (proposals, .of = &ag_of_proposals),     \
              (auction, .of = &ag_of_auction), conversation)

static const ag_kind kinds[] = {
    {.name = "agent", .state = STATE, .start = handle_start, .on_message = handle_message}};
static const ag_message_type messages[] = {{"service", &ag_of_service},
                                           {"price", &ag_of_int64},
                                           {"news", &ag_of_int64},
                                           {"deadline", &ag_of_id},
                                           {"action", &ag_of_int64}};
static const ag_model model = {.name = "talk",
                               .kinds = AG_TABLE(kinds),
                               .messages = AG_TABLE(messages),
                               .facilitator = {.state = STATE,
                                               .create = create_world,
                                               .start = handle_start,
                                               .on_message = handle_message}};

static ag_status run_scenario(void (*behaviour)(ag_agent *, State *, const ag_message *),
                              ag_error *error) {
    handler = behaviour;
    log_text[0] = '\0';
    ag_facilitator *facilitator = ag_facilitator_create(&model, error);
    if (!facilitator) fail_msg("%s", error->message);
    ag_facilitator_set_sinks(facilitator, (ag_sinks){.log = append_log});
    for (ag_id id = 1; id <= 3; id++) ag_facilitator_supply(facilitator, 0, id, &(State){}, error);
    ag_status status = ag_facilitator_set_up(facilitator, 1, error);
    if (status == AG_OK) status = ag_facilitator_step(facilitator, 1000, error);
    ag_facilitator_destroy(facilitator);
    return status;
}

static void assert_log(void (*behaviour)(ag_agent *, State *, const ag_message *),
                       const char *expected) {
    ag_error error;
    if (run_scenario(behaviour, &error) != AG_OK) fail_msg("%s", error.message);
    assert_string_equal(log_text, expected);
}

static void schedule_action(ag_agent *self, double seconds, int64_t number) {
    ag_timer_start(self, ag_seconds(seconds), ACTION, &number);
}

static int64_t get_int64_content(const ag_message *message) {
    return *(const int64_t *)ag_content(message);
}

/* Agents 2 and 3 register, 2 twice. Then 2 deregisters, and 3 dies. Agent 1 keeps asking. */
static void use_directory(ag_agent *self, State *agent_state, const ag_message *message) {
    ag_id id = ag_self(self);
    if (id == AG_FACILITATOR) {
        if (message) ag_directory_serve(self, &agent_state->directory, message);
    } else if (!message && id == 1) {
        for (int i = 0; i < 3; i++) schedule_action(self, 10 + 20 * i, 0);
        ag_post(self, &(ag_id){}, 1, (ag_envelope){SERVICE, AG_PROXY}, nullptr);
    } else if (!message) {
        for (ag_id i = id; i <= 3; i++) ag_service_register(self, 0, SERVICE, "bread");
        ag_service_register(self, 0, SERVICE, "milk");
        ag_service_deregister(self, 0, SERVICE, "never offered");
        schedule_action(self, 20.0 * (double)(id - 1), 0);
    } else if (id == 2) {
        ag_service_deregister(self, 0, SERVICE, "bread");
    } else if (id == 3) {
        ag_die(self);
    } else if (message->type == ACTION) {
        agent_state->conversation = ag_service_look_up(self, 0, SERVICE, "bread");
    } else {
        const ag_service *service = ag_content(message);
        int sum = 0;
        for (uint32_t i = 0; i < service->providers.count; i++)
            sum += ((const ag_id *)service->providers.items)[i];
        assert_int_equal(message->conversation, agent_state->conversation);
        ag_log(self, "%s %s %d", ag_performative_name(message->performative), service->name, sum);
    }
}

static void the_directory_lists_each_live_provider_once(void **state) {
    assert_log(use_directory, "2: not-understood  0; 12: inform bread 5; 32: inform bread 3; "
                              "52: inform bread 0; ");
}

static void register_long_name(ag_agent *self, State *agent_state, const ag_message *message) {
    char name[AG_SERVICE_NAME + 1] = {};
    ag_service_register(self, 0, SERVICE, memset(name, 'x', AG_SERVICE_NAME));
}

static void a_long_service_name_fails_the_run(void **state) {
    ag_error error;
    assert_int_not_equal(run_scenario(register_long_name, &error), AG_OK);
    assert_non_null(strstr(error.message, "longer than 63 bytes"));
}

/* Agent 2 accepts even prices and rejects odd ones, replying twice, and ignores a price of zero.
 * Agent 3, a third party, accepts every conversation that it is notified of. */
static void exchange_proposals(ag_agent *self, State *agent_state, const ag_message *message) {
    static const char *const results[] = {"unrelated", "accepted", "rejected", "expired"};
    static const struct {
        int64_t price;
        ag_time timeout;
    } offers[] = {{2, 5 * AG_SECOND}, {3, 0}, {0, 7 * AG_SECOND}, {4, 2 * AG_SECOND}};
    for (size_t i = 0; !message && ag_self(self) == 1 && i < AG_COUNT(offers); i++) {
        int64_t conversation = ag_propose(self, &agent_state->proposals,
                                          (ag_proposal){2, PRICE, &offers[i].price, offers[i].price,
                                                        offers[i].timeout, DEADLINE});
        ag_post(self, &(ag_id){3}, 1, (ag_envelope){NOTICE, AG_INFORM, conversation}, nullptr);
    }
    if (!message) return;
    if (ag_self(self) == 3) ag_proposal_reply(self, message, true, NOTICE, nullptr);
    for (int repetition = 0; ag_self(self) == 2 && get_int64_content(message) && repetition < 2;
         repetition++)
        ag_proposal_reply(self, message, get_int64_content(message) % 2 == 0, NOTICE, nullptr);
    if (ag_self(self) != 1) return;
    ag_proposal_outcome outcome = ag_proposal_settle(self, &agent_state->proposals, message);
    if (outcome.result != AG_UNRELATED || ag_is_timer(message))
        ag_log(self, "%d %s by %d, %u open", (int)outcome.subject, results[outcome.result],
               (int)outcome.partner, agent_state->proposals.open.count);
}

static void each_proposal_has_one_outcome(void **state) {
    assert_log(exchange_proposals, "2: 4 expired by 2, 3 open; 2: 2 accepted by 2, 2 open; "
                                   "2: 3 rejected by 2, 1 open; 7: 0 expired by 2, 0 open; ");
}

/* The reserve is 10, the increment 5 and the quiet time 4 s. Agent 3 is not among the bidders. */
static void run_auctioneer(ag_agent *self, State *agent_state, const ag_message *message) {
    static const ag_auction_rules rules = {10, 5, 4 * AG_SECOND, DEADLINE};
    if (!message) {
        ag_auction_open(self, &agent_state->auction, rules, (ag_roster){(ag_id[]){1, 2}, 2}, NOTICE,
                        nullptr);
        ag_post(self, &(ag_id){3}, 1,
                (ag_envelope){NOTICE, AG_CFP, agent_state->auction.conversation}, nullptr);
        ag_timer_start(self, AG_SECOND, DEADLINE, nullptr);
    } else if (ag_auction_is_due(&agent_state->auction, message)) {
        ag_auction_close(self, &agent_state->auction, NOTICE, nullptr);
        ag_log(self, "sold to %d for %d", (int)agent_state->auction.leader,
               (int)agent_state->auction.highest);
    } else if (message->type == PRICE &&
               ag_auction_take(self, &agent_state->auction, message, get_int64_content(message),
                               NOTICE, nullptr)) {
        ag_log(self, "%d", (int)get_int64_content(message));
    }
}

static void run_auction(ag_agent *self, State *agent_state, const ag_message *message) {
    static const struct {
        ag_id bidder;
        double arrival_time;
        int64_t price;
    } bids[] = {{1, 2.5, 9}, {1, 3, 10}, {2, 4, 14}, {3, 5, 99},
                {2, 6, 15},  {1, 7, 15}, {1, 10, 50}};
    if (ag_self(self) == AG_FACILITATOR) {
        run_auctioneer(self, agent_state, message);
    } else if (!message) {
        for (size_t i = 0; i < AG_COUNT(bids); i++)
            if (bids[i].bidder == ag_self(self))
                schedule_action(self, bids[i].arrival_time - 1, bids[i].price);
    } else if (message->performative == AG_CFP) {
        agent_state->conversation = message->conversation;
        ag_auction_bid(self, 0, agent_state->conversation + 1, PRICE, &(int64_t){1000});
    } else if (message->type == ACTION) {
        ag_auction_bid(self, 0, agent_state->conversation, PRICE, ag_content(message));
    }
}

static void the_auction_takes_only_valid_bids_and_closes_when_quiet(void **state) {
    assert_log(run_auction, "3: 10; 6: 15; 10: sold to 2 for 15; ");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_directory_lists_each_live_provider_once),
        cmocka_unit_test(a_long_service_name_fails_the_run),
        cmocka_unit_test(each_proposal_has_one_outcome),
        cmocka_unit_test(the_auction_takes_only_valid_bids_and_closes_when_quiet),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
