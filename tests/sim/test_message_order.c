/* Message order, contents and selective receives, checked against reference implementations. */
#include "sim/fixture.h"

/* The wider a bucket's range of receiver ids, the fewer sender bits fit in the sort key, and none
 * fit with a message to AG_NOBODY. The expected message count determines the buckets. */

enum { LARGE_AGENT_COUNT = 9000, RECEIVER_COUNT = 40 };

static void send_to_random_receivers(ag_agent *self) {
    const TestAgent *agent = ag_state(self);
    for (int64_t i = 0; ag_step(self) == 1 && ag_self(self) <= 300 && i < 6; i++)
        ag_send(self, 1 + ag_random_below(self, RECEIVER_COUNT), PING,
                &(int64_t){10 * ag_self(self) + i});
    if (ag_self(self) == 1 && agent->value) ag_send(self, agent->value, PING, nullptr);
}

static void record_arrival(ag_agent *self, const ag_message *message) {
    fixture_record(self, get_int64_content(message));
    fixture_record(self, ag_random_below(self, 1000));
}

DEFINE_TEST_MODEL(arrival_order_model, AG_LOCKSTEP, .update = send_to_random_receivers,
                  .on_message = record_arrival);

static ag_facilitator *run_arrival_order_model(int agent_count, ag_id outlier_id,
                                               ag_execution execution) {
    ag_facilitator *run = fixture_start(&arrival_order_model, agent_count, 1, execution);
    ((TestAgent *)fixture_get_agent(run, 1))->value = outlier_id;
    fixture_step(run, 2);
    return run;
}

static void arrival_order_is_independent_of_unrelated_messages(void **state) {
    const ag_id outlier_ids[] = {0, 1 << 20, AG_MAX_ID, INT64_MAX / 16, AG_NOBODY};
    ag_facilitator *reference = run_arrival_order_model(300, 0, SEQUENTIAL);
    for (size_t i = 0; i < 2 * AG_COUNT(outlier_ids); i++) {
        ag_facilitator *run =
            run_arrival_order_model(i % 2 ? LARGE_AGENT_COUNT : 300, outlier_ids[i / 2],
                                    (ag_execution){AG_ENGINE_TASKS, 3});
        for (ag_id id = 1; id <= RECEIVER_COUNT; id++) {
            const ag_list *recorded = &fixture_get_agent(reference, id)->recorded;
            fixture_expect_recorded(run, id, recorded->items, recorded->count);
        }
        ag_facilitator_destroy(run);
    }
    ag_facilitator_destroy(reference);
}

/* One agent sends to itself, and receives selectively while its backlog grows and shrinks. */

enum { STEP_COUNT = 600, MAX_SENT_COUNT = 8 * STEP_COUNT };

static struct {
    ag_match sent[MAX_SENT_COUNT];
    bool is_received[MAX_SENT_COUNT];
    int64_t count, received_count;
} backlog;

static int64_t find_oldest_match(ag_match match, int64_t arrived_count) {
    for (int64_t i = 0; i < arrived_count; i++)
        if (!backlog.is_received[i] &&
            (match.type == AG_ANY || match.type == backlog.sent[i].type) &&
            (!match.conversation || match.conversation == backlog.sent[i].conversation))
            return i;
    return -1;
}

static void receive_and_send(ag_agent *self) {
    for (int i = 0; i < 5; i++) {
        ag_match match = {ag_random_below(self, 3) - 1, AG_NOBODY, ag_random_below(self, 5)};
        if (match.type < 0) match.type = AG_ANY;
        int64_t expected = find_oldest_match(match, backlog.count);
        const ag_message *message = ag_receive(self, match);
        assert_int_equal(message ? get_int64_content(message) : -1, expected);
        if (message) backlog.is_received[expected] = true;
        backlog.received_count += message != nullptr;
    }
    for (int i = ag_step(self) / 100 % 2 ? 1 : 7; i > 0; i--) {
        ag_envelope envelope = {ag_chance(self, 0.1), .conversation = ag_random_below(self, 9)};
        backlog.sent[backlog.count] = (ag_match){envelope.type, 1, envelope.conversation};
        ag_post(self, &(ag_id){1}, 1, envelope, &backlog.count);
        backlog.count++;
    }
}

DEFINE_TEST_MODEL(backlog_model, AG_LOCKSTEP, .update = receive_and_send);

static void selective_receive_returns_the_oldest_match_at_any_backlog_size(void **state) {
    ag_facilitator *run = fixture_start(&backlog_model, 1, 1, SEQUENTIAL);
    fixture_step(run, STEP_COUNT);
    assert_true(backlog.received_count > STEP_COUNT);
    assert_int_equal(fixture_get_message_counts(run).unread,
                     backlog.count - backlog.received_count);
    ag_facilitator_destroy(run);
}

/* Content sizes around the inline limit and the payload pool's size classes. */

static const size_t sizes[] = {1, 2, 3, 4, 5, 7, 8, 9, 31, 32, 33, 1024, 4320, 4321, 70000};
enum { SIZE_COUNT = AG_COUNT(sizes), MAX_CONTENT_SIZE = 70000 };

static uint8_t get_expected_byte(ag_id from, int64_t step, size_t offset) {
    return (uint8_t)(1 + from * 7 + step * 13 + (int64_t)offset);
}

static void send_all_sizes(ag_agent *self) {
    uint8_t bytes[MAX_CONTENT_SIZE];
    for (size_t offset = 0; offset < MAX_CONTENT_SIZE; offset++)
        bytes[offset] = get_expected_byte(ag_self(self), ag_step(self), offset);
    for (int type = 0; type < SIZE_COUNT; type++)
        ag_broadcast(self, AG_ANY, type, ag_step(self) % 2 ? bytes : nullptr);
    for (int type = 0; type < SIZE_COUNT; type++)
        ag_send(self, ag_random_partner(self), type, ag_step(self) % 2 ? bytes : nullptr);
}

static void check_bytes(ag_agent *self, const ag_message *message) {
    const uint8_t *bytes = ag_content(message);
    int64_t send_step = ag_step(self) - 1;
    for (size_t offset = 0; offset < sizes[message->type]; offset++)
        if (bytes[offset] !=
            (send_step % 2 ? get_expected_byte(message->from, send_step, offset) : 0))
            ag_fail(self, "byte %zu of %zu is wrong", offset, sizes[message->type]);
}

static void content_of_any_size_arrives_intact_or_zeroed(void **state) {
    ag_field fields[SIZE_COUNT];
    ag_record records[SIZE_COUNT];
    ag_message_type types[SIZE_COUNT];
    char names[SIZE_COUNT][2] = {{0}};
    for (int i = 0; i < SIZE_COUNT; i++) {
        names[i][0] = (char)('a' + i);
        fields[i] = (ag_field){.name = "bytes", .type = AG_UINT8, .size = sizes[i]};
        records[i] = (ag_record){.size = sizes[i], .fields = &fields[i], .count = 1};
        types[i] = (ag_message_type){names[i], &records[i]};
    }
    ag_kind kind = {"subject", TEST_AGENT_FIELDS, .update = send_all_sizes,
                    .on_message = check_bytes};
    ag_model model = {"sizes", .kinds = {&kind, 1}, .messages = {types, SIZE_COUNT}};
    ag_facilitator *run = fixture_start(&model, 3, 1, (ag_execution){AG_ENGINE_THREADS, 2});
    fixture_step(run, 5);
    assert_int_equal(fixture_get_message_counts(run).read, 4 * 3 * 3 * SIZE_COUNT);
    ag_facilitator_destroy(run);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arrival_order_is_independent_of_unrelated_messages),
        cmocka_unit_test(selective_receive_returns_the_oldest_match_at_any_backlog_size),
        cmocka_unit_test(content_of_any_size_arrives_intact_or_zeroed),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
