/* Parameter maps, and behaviours that override callbacks or are composed. */
#include "sim/fixture.h"

#include <string.h>

enum { RECORD, ADD, RESTORE, SELF_EXTEND, EXTERNAL };

static void record_data(ag_agent *self, void *data, void *subject) {
    fixture_record(self, *(int64_t *)data);
}
static void add_data(ag_agent *self, void *data, void *subject) {
    *(int64_t *)subject += *(int64_t *)data;
}
static void remove_override(ag_agent *self, void *data, void *subject) {
    ag_attribute_remove(self, AG_UPDATE_KEY);
}
static void extend_composition(ag_agent *self, void *data, void *subject) {
    for (int i = 0; i < 9; i++)
        ag_behaviour_compose(self, ag_key_of("growing"), RECORD, &(int64_t){i});
}
static void double_subject(ag_agent *self, void *data, void *subject) { *(int64_t *)subject *= 2; }

static const ag_behaviour behaviours[] = {
    [RECORD] = {"record", .data = &ag_of_int64, .run = record_data},
    [ADD] = {"add", .data = &ag_of_int64, .run = add_data},
    [RESTORE] = {"restore", .run = remove_override},
    [SELF_EXTEND] = {"self_extend", .run = extend_composition}};
static const ag_behaviour external_behaviour = {"double", .run = double_subject};

static ag_facilitator *start_with_behaviours(const ag_model *base_model, ag_model *model,
                                             int count) {
    *model = *base_model;
    model->behaviours.items = behaviours;
    model->behaviours.count = AG_COUNT(behaviours);
    ag_facilitator *run = ag_facilitator_create(model, nullptr);
    assert_int_equal(ag_behaviour_register(run, &external_behaviour, nullptr), AG_OK);
    assert_int_equal(ag_behaviour_register(run, &external_behaviour, nullptr), AG_BAD_INPUT);
    for (int id = 1; id <= count; id++) ag_facilitator_supply(run, 0, id, nullptr, nullptr);
    assert_int_equal(ag_facilitator_set_up(run, 1, nullptr), AG_OK);
    return run;
}

static void exercise_attributes(ag_agent *self) {
    ag_key scalar_key = ag_key_of("scalar"), sum_key = ag_key_of("sum"),
           growing_key = ag_key_of("growing");
    fixture_record(self, (int64_t)ag_number_get(self, scalar_key, -1));
    ag_number_set(self, scalar_key, 3);
    fixture_record(self, (int64_t)ag_number_get(self, scalar_key, -1));
    ag_text_set(self, scalar_key, "text");
    ag_text_set(self, scalar_key, ag_text_get(self, scalar_key));
    fixture_record(self, ag_behaviour_call(self, scalar_key, nullptr));

    int64_t number = 1;
    ag_behaviour_compose(self, sum_key, ADD, &(int64_t){2});
    ag_behaviour_compose(self, sum_key, EXTERNAL, nullptr);
    ag_behaviour_compose(self, sum_key, ADD, nullptr);
    *(int64_t *)ag_behaviour_data(self, sum_key, 2) = 100;
    ag_behaviour_call(self, sum_key, &number);
    fixture_record(self, number);
    ag_attribute_remove(self, sum_key);
    fixture_record(self, ag_attribute_has(self, sum_key));

    ag_behaviour_set(self, growing_key, SELF_EXTEND, nullptr);
    ag_behaviour_compose(self, growing_key, RECORD, &(int64_t){50});
    ag_behaviour_call(self, growing_key, nullptr);
}

DEFINE_TEST_MODEL(attribute_model, AG_LOCKSTEP, .start = exercise_attributes);

static void agents_and_facilitator_store_attributes_and_compositions(void **state) {
    ag_model model, base_model = attribute_model;
    base_model.facilitator = attribute_model_kinds[0];
    ag_facilitator *run = start_with_behaviours(&base_model, &model, 1);
    fixture_step(run, 1);
    for (ag_id id = 0; id <= 1; id++) {
        EXPECT_RECORDED(run, id, -1, 3, false, 106, false, 50);
        size_t count = 0;
        const ag_attribute *attributes = ag_facilitator_attributes(run, id, &count);
        assert_int_equal(count, 2);
        assert_string_equal(attributes[0].text, "text");
        assert_int_equal(attributes[1].members.count, 11);
    }
    ag_facilitator_destroy(run);
}

static void record_zero(ag_agent *self) { fixture_record(self, 0); }

static void install_overrides(ag_agent *self, const ag_message *message) {
    ag_behaviour_set(self, AG_UPDATE_KEY, RECORD, &(int64_t){7});
    if (message->type == PONG) ag_behaviour_compose(self, AG_UPDATE_KEY, RESTORE, nullptr);
    ag_behaviour_compose(self, AG_UPDATE_KEY, RECORD, &(int64_t){8});
    ag_behaviour_set(self, AG_MESSAGE_KEY, RECORD, &(int64_t){9});
}

DEFINE_TEST_MODEL(override_lockstep, AG_LOCKSTEP, .update = record_zero,
                  .on_message = install_overrides);
DEFINE_TEST_MODEL(override_shuffled, AG_SHUFFLED, .update = record_zero,
                  .on_message = install_overrides);
DEFINE_TEST_MODEL(override_without_update, AG_LOCKSTEP, .on_message = install_overrides);

static void update_and_handler_can_be_overridden_and_restored(void **state) {
    const ag_model *models[] = {&override_lockstep, &override_shuffled};
    for (size_t i = 0; i < AG_COUNT(models); i++) {
        ag_model model;
        ag_facilitator *run = start_with_behaviours(models[i], &model, 3);
        ag_facilitator_send(run, 2, PING, nullptr, nullptr);
        ag_facilitator_send(run, 3, PONG, nullptr, nullptr);
        ag_facilitator_send(run, 3, PING, nullptr, nullptr);
        fixture_step(run, 2);
        EXPECT_RECORDED(run, 1, 0, 0);
        EXPECT_RECORDED(run, 2, 7, 8, 7, 8);
        EXPECT_RECORDED(run, 3, 9, 7, 8, 0);
        ag_facilitator_destroy(run);
    }
}

static void override_adds_an_update_to_a_kind_without_one(void **state) {
    ag_model model;
    ag_facilitator *run = start_with_behaviours(&override_without_update, &model, 100);
    ag_facilitator_send(run, 40, PING, nullptr, nullptr);
    fixture_step(run, 3);
    EXPECT_RECORDED(run, 40, 7, 8, 7, 8, 7, 8);
    assert_int_equal(ag_facilitator_progress(run).updates, 3);
    assert_int_equal(ag_facilitator_progress(run).time, 2 * AG_SECOND);
    ag_facilitator_destroy(run);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agents_and_facilitator_store_attributes_and_compositions),
        cmocka_unit_test(update_and_handler_can_be_overridden_and_restored),
        cmocka_unit_test(override_adds_an_update_to_a_kind_without_one),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
