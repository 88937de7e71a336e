/* Sending, receiving, undeliverable messages, random partners and pairing. */
#include "sim/fixture.h"

#include <string.h>

static void record_content(ag_agent *self, const ag_message *message) {
    fixture_record(self, get_int64_content(message));
}
static void record_sender(ag_agent *self, const ag_message *message) {
    fixture_record(self, message->from);
}

static void send_five_messages(ag_agent *self) {
    for (int64_t i = 0; ag_self(self) > 1 && i < 5; i++)
        ag_send(self, 1, PING, &(int64_t){10 * ag_self(self) + i});
}

static void receive_one_message(ag_agent *self) {
    const ag_message *message = ag_receive(self, ag_match_any());
    if (message) record_content(self, message);
}

DEFINE_TEST_MODEL(slow_receiver_model, AG_LOCKSTEP, .start = send_five_messages,
                  .update = receive_one_message);

static void slow_receiver_gets_each_message_once_in_sender_order(void **state) {
    ag_facilitator *run = fixture_start(&slow_receiver_model, 7, 1, SEQUENTIAL);
    for (int step = 1; step <= 31; step++) {
        fixture_step(run, 1);
        assert_int_equal(fixture_get_message_counts(run).read, step - 1);
    }
    const ag_list *recorded = &fixture_get_agent(run, 1)->recorded;
    int64_t next_sequence[8] = {0};
    for (size_t i = 0; i < recorded->count; i++) {
        int64_t number = ((int64_t *)recorded->items)[i];
        assert_int_equal(number % 10, next_sequence[number / 10]++);
    }
    for (int sender = 2; sender <= 7; sender++) assert_int_equal(next_sequence[sender], 5);
    ag_facilitator_destroy(run);
}

static void simultaneous_senders_arrive_in_unbiased_order(void **state) {
    int first_arrival_counts[5] = {0};
    for (int seed = 0; seed < 900; seed++) {
        ag_facilitator *run = fixture_start(&slow_receiver_model, 4, seed, SEQUENTIAL);
        fixture_step(run, 2);
        first_arrival_counts[*(int64_t *)fixture_get_agent(run, 1)->recorded.items / 10]++;
        ag_facilitator_destroy(run);
    }
    for (int sender = 2; sender <= 4; sender++)
        assert_in_range(first_arrival_counts[sender], 250, 350);
}

static void receive_selectively(ag_agent *self) {
    if (ag_step(self) == 1) {
        for (int64_t i = 0; i < 3; i++)
            ag_send(self, 1, (int)i % 2, &(int64_t){10 * ag_self(self) + i});
        ag_id to = 1;
        ag_post(self, &to, 1, (ag_envelope){PING, AG_PROPOSE, 7 + ag_self(self)}, &(int64_t){99});
    }
    if (ag_step(self) != 2 || ag_self(self) != 1) return;
    const ag_message *offer = ag_receive(self, ag_match_conversation(9));
    assert_string_equal(ag_performative_name(offer->performative), "propose");
    fixture_record(self, offer->from);
    record_content(self, ag_receive(self, (ag_match){PONG, 2}));
    record_content(self, ag_receive(self, ag_match_type(PONG)));
    assert_null(ag_receive(self, ag_match_type(PONG)));
    for (const ag_message *remaining; (remaining = ag_receive(self, ag_match_from(1)));)
        record_content(self, remaining);
}

DEFINE_TEST_MODEL(selective_receive_model, AG_LOCKSTEP, .update = receive_selectively);

static void selective_receive_preserves_the_order_of_other_messages(void **state) {
    ag_facilitator *run = fixture_start(&selective_receive_model, 2, 1, SEQUENTIAL);
    fixture_step(run, 2);
    EXPECT_RECORDED(run, 1, 2, 21, 11, 10, 12, 99);
    assert_int_equal(fixture_get_message_counts(run).unread, 2);
    ag_facilitator_destroy(run);
}

static void send_burst(ag_agent *self) {
    for (int i = 0; ag_self(self) == 1 && i < 1000; i++) ag_send(self, 2, PING, nullptr);
}

DEFINE_TEST_MODEL(unread_backlog_model, AG_LOCKSTEP, .update = send_burst);

static void unread_message_limit_fails_the_run_and_names_the_agent(void **state) {
    fixture_expect_failure(
        fixture_start(&unread_backlog_model, 2, 1, SEQUENTIAL), 1000000,
        "subject 2: it has left 501000 messages unread, and the limit is 500000");
}

static void send_to_dying_agent(ag_agent *self) {
    if (ag_self(self) == 2 && ag_step(self) == 2) ag_die(self);
    if (ag_self(self) == 1 && ag_step(self) <= 2) ag_send(self, 2, PING, &(int64_t){ag_step(self)});
    if (ag_self(self) == 1 && ag_step(self) == 4) ag_send(self, AG_NOBODY, PING, &(int64_t){3});
}

DEFINE_TEST_MODEL(undeliverable_model, AG_LOCKSTEP, .update = send_to_dying_agent,
                  .on_undeliverable = record_content);

static void undeliverable_messages_are_counted_and_returned(void **state) {
    ag_facilitator *run = fixture_start(&undeliverable_model, 2, 1, SEQUENTIAL);
    fixture_step(run, 6);
    EXPECT_RECORDED(run, 1, 1, 2, 3);
    assert_int_equal(fixture_get_message_counts(run).undeliverable, 3);
    assert_int_equal(fixture_get_message_counts(run).sent, 3);
    ag_facilitator_destroy(run);
}

static void publish_list(ag_agent *self) {
    TestAgent *agent = ag_state(self);
    if (ag_self(self) != 1) return;
    fixture_record(self, 4);
    ag_broadcast(self, AG_ANY, 0, agent);
    fixture_record(self, 5);
    ag_multicast(self, (ag_id[]){2, 77, 2}, 3, 0, agent);
    *(int64_t *)agent->recorded.items = 0;
}

static void record_list(ag_agent *self, const ag_message *message) {
    const ag_list *recorded = &((const TestAgent *)ag_content(message))->recorded;
    for (size_t i = 0; i < recorded->count; i++)
        fixture_record(self, ((int64_t *)recorded->items)[i]);
}

static const ag_kind publisher_kinds[] = {
    {"publisher", TEST_AGENT_FIELDS, .start = publish_list, .on_message = record_list}};
static const ag_message_type list_messages[] = {
    {"list", &publisher_kinds[0].state, .observed = true}};

static void message_lists_are_copied_on_send_and_can_be_observed(void **state) {
    ag_model model = {"publishing", .kinds = AG_TABLE(publisher_kinds),
                      .messages = AG_TABLE(list_messages),
                      .facilitator.state = publisher_kinds[0].state, .observe = record_sender};
    ag_facilitator *run = fixture_start(&model, 3, 1, SEQUENTIAL);
    fixture_step(run, 9);
    EXPECT_RECORDED(run, 1, 0, 5);
    EXPECT_RECORDED(run, 2, 4, 4, 5, 4, 5);
    EXPECT_RECORDED(run, 3, 4);
    EXPECT_RECORDED(run, AG_FACILITATOR, 1, 1, 1, 1);
    assert_int_equal(fixture_get_message_counts(run).read, 4);
    ag_facilitator_destroy(run);
}

static void set_latency(ag_agent *self) { ag_latency_set(self, 7); }
static void echo_message(ag_agent *self, const ag_message *message) {
    fixture_record(self, ag_now(self));
    ag_send(self, 3 - ag_self(self), PING, nullptr);
}

DEFINE_TEST_MODEL(echo_model, AG_LOCKSTEP, .on_message = echo_message);

static void latency_advances_the_clock_and_applies_to_host_messages(void **state) {
    ag_model model = echo_model;
    model.facilitator.create = set_latency;
    ag_facilitator *run = fixture_start(&model, 2, 1, SEQUENTIAL);
    assert_int_equal(ag_facilitator_send(run, 1, PING, nullptr, nullptr), AG_OK);
    fixture_step(run, 5);
    EXPECT_RECORDED(run, 1, 7, 21, 35);
    assert_int_equal(fixture_get_message_counts(run).unread, 1);
    ag_facilitator_destroy(run);
}

/* Agents 2 and 4 die first. The others sample in a handler, before dead slots are compacted. */
static void start_sampling(ag_agent *self) {
    if (ag_self(self) == 2 || ag_self(self) == 4) ag_die(self);
    ag_send(self, ag_self(self), PING, nullptr);
}

static void sample_partners(ag_agent *self, const ag_message *message) {
    for (int i = 0; i < 3000; i++) fixture_record(self, ag_random_partner(self));
}

DEFINE_TEST_MODEL(partner_lockstep, AG_LOCKSTEP, .start = start_sampling,
                  .on_message = sample_partners);
DEFINE_TEST_MODEL(partner_shuffled, AG_SHUFFLED, .start = start_sampling,
                  .on_message = sample_partners);

static void random_partner_is_uniform_over_other_live_agents(void **state) {
    const ag_model *models[] = {&partner_lockstep, &partner_shuffled};
    for (size_t i = 0; i < AG_COUNT(models); i++) {
        ag_facilitator *run = fixture_start(models[i], 6, 1, SEQUENTIAL);
        fixture_step(run, 2);
        int counts[7] = {0};
        for (int j = 0; j < 3000; j++)
            counts[((int64_t *)fixture_get_agent(run, 3)->recorded.items)[j]]++;
        assert_int_equal(counts[1] + counts[5] + counts[6], 3000);
        assert_in_range(counts[1], 900, 1100);
        assert_in_range(counts[6], 900, 1100);
        ag_facilitator_destroy(run);
        run = fixture_start(models[i], 2, 1, SEQUENTIAL);
        fixture_step(run, 2);
        assert_int_equal(*(int64_t *)fixture_get_agent(run, 1)->recorded.items, AG_NOBODY);
        ag_facilitator_destroy(run);
    }
}

static void request_pair(ag_agent *self) { ag_pair_request(self, 0); }
static const ag_kind pairing_kinds[] = {
    {"paired", TEST_AGENT_FIELDS, .update = request_pair, .on_message = record_content}};
static const ag_message_type pairing_messages[] = {{"paired", &ag_of_id}};

static void pairing_is_mutual_and_the_unpaired_agent_is_uniform(void **state) {
    ag_model model = {"pairing", .kinds = AG_TABLE(pairing_kinds),
                      .messages = AG_TABLE(pairing_messages)};
    ag_facilitator *run = fixture_start(&model, 5, 1, SEQUENTIAL);
    fixture_step(run, 2001);
    for (ag_id id = 1; id <= 5; id++) {
        int counts[6] = {0};
        for (int step = 0; step < 2000; step++) {
            ag_id partner = ((int64_t *)fixture_get_agent(run, id)->recorded.items)[step];
            counts[partner == AG_NOBODY ? id : partner]++;
            if (partner != AG_NOBODY)
                assert_int_equal(((int64_t *)fixture_get_agent(run, partner)->recorded.items)[step],
                                 id);
        }
        for (int other = 1; other <= 5; other++) assert_in_range(counts[other], 330, 470);
    }
    ag_facilitator_destroy(run);
}

static void send_invalid_type(ag_agent *self) { ag_send(self, 1, 2, nullptr); }
DEFINE_TEST_MODEL(invalid_type_model, AG_LOCKSTEP, .update = send_invalid_type);

static void error_of_the_lowest_id_is_reported(void **state) {
    ag_facilitator *run =
        fixture_start(&invalid_type_model, 5000, 1, (ag_execution){AG_ENGINE_TASKS, 3});
    fixture_expect_failure(run, 1, "step 1: subject 1: there is no message type 2");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slow_receiver_gets_each_message_once_in_sender_order),
        cmocka_unit_test(simultaneous_senders_arrive_in_unbiased_order),
        cmocka_unit_test(selective_receive_preserves_the_order_of_other_messages),
        cmocka_unit_test(unread_message_limit_fails_the_run_and_names_the_agent),
        cmocka_unit_test(undeliverable_messages_are_counted_and_returned),
        cmocka_unit_test(message_lists_are_copied_on_send_and_can_be_observed),
        cmocka_unit_test(latency_advances_the_clock_and_applies_to_host_messages),
        cmocka_unit_test(random_partner_is_uniform_over_other_live_agents),
        cmocka_unit_test(pairing_is_mutual_and_the_unpaired_agent_is_uniform),
        cmocka_unit_test(error_of_the_lowest_id_is_reported),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
