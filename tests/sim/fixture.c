/* Helpers for running small models in tests. */
#include "sim/fixture.h"

#include <string.h>

const ag_message_type fixture_messages[2] = {{"ping", &ag_of_int64}, {"pong", &ag_of_int64}};

void fixture_record(ag_agent *self, int64_t value) {
    TestAgent *agent = ag_state(self);
    *(int64_t *)ag_append(self, &agent->recorded, sizeof value) = value;
}

ag_facilitator *fixture_start(const ag_model *model, int count, int64_t seed,
                              ag_execution execution) {
    ag_error error;
    ag_facilitator *facilitator = ag_facilitator_create(model, &error);
    if (!facilitator || ag_facilitator_set_execution(facilitator, execution, &error))
        fail_msg("%s", error.message);
    for (int id = 1; id <= count; id++)
        assert_int_equal(ag_facilitator_supply(facilitator, 0, id, nullptr, &error), AG_OK);
    if (ag_facilitator_set_up(facilitator, seed, &error)) fail_msg("%s", error.message);
    return facilitator;
}

void fixture_step(ag_facilitator *facilitator, int64_t steps) {
    ag_error error;
    if (ag_facilitator_step(facilitator, steps, &error)) fail_msg("%s", error.message);
}

void fixture_expect_message(const ag_error *error, const char *substring) {
    if (!strstr(error->message, substring))
        fail_msg("error '%s' does not contain '%s'", error->message, substring);
}

void fixture_expect_failure(ag_facilitator *facilitator, int64_t steps,
                            const char *expected_message) {
    ag_error error;
    assert_int_equal(ag_facilitator_step(facilitator, steps, &error), AG_FAILED);
    fixture_expect_message(&error, expected_message);
    assert_int_equal(ag_facilitator_progress(facilitator).outcome, AG_BROKEN);
    ag_facilitator_destroy(facilitator);
}

const TestAgent *fixture_get_agent(ag_facilitator *facilitator, ag_id id) {
    const TestAgent *agent = ag_facilitator_find(facilitator, id, nullptr);
    assert_non_null(agent);
    return agent;
}

void fixture_expect_recorded(ag_facilitator *facilitator, ag_id id, const int64_t *expected,
                             size_t count) {
    const ag_list *recorded = &fixture_get_agent(facilitator, id)->recorded;
    assert_int_equal(recorded->count, count);
    for (size_t i = 0; i < count; i++)
        assert_int_equal(((int64_t *)recorded->items)[i], expected[i]);
}

ag_mail_counts fixture_get_message_counts(ag_facilitator *facilitator) {
    ag_mail_counts counts = ag_facilitator_mail(facilitator);
    assert_int_equal(counts.sent, counts.read + counts.unread + counts.undeliverable);
    return counts;
}
