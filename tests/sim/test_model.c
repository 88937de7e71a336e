/* Model tables and parameters: validation and its error messages. */
#include "sim/fixture.h"

static void expect_model_rejected(ag_model model, const char *expected_message) {
    ag_error error;
    model.name = "invalid";
    assert_null(ag_facilitator_create(&model, &error));
    assert_int_equal(error.status, AG_BAD_INPUT);
    fixture_expect_message(&error, expected_message);
}

static void expect_kind_rejected(ag_kind kind, const char *expected_message) {
    kind.name = "thing";
    expect_model_rejected((ag_model){.kinds = {&kind, 1}}, expected_message);
}

static void do_nothing(ag_agent *self) {}
static void ignore_message(ag_agent *self, const ag_message *message) {}

static void invalid_model_tables_are_rejected(void **state) {
    typedef struct {
        float x, y;
        int32_t id, *pointer;
    } InvalidState;
    expect_kind_rejected((ag_kind){.state = AG_FIELDS(TestAgent, count, value)},
                         "member after value");
    expect_kind_rejected((ag_kind){.state = AG_FIELDS(InvalidState, y)}, "member at the start");
    expect_kind_rejected((ag_kind){.state = AG_FIELDS(InvalidState, x, y, id, pointer)},
                         "a pointer cannot");
    expect_kind_rejected((ag_kind){.state = AG_FIELDS(TestAgent, count, value, recorded)},
                         "needs `.of`");
    expect_kind_rejected((ag_kind){.state = AG_FIELDS(InvalidState, x, x)}, "'x' appears twice");
    expect_kind_rejected((ag_kind){.script = do_nothing, .on_message = ignore_message},
                         ".script and .on_message are both set");
    expect_kind_rejected((ag_kind){.count = "things"}, "unknown parameter 'things'");
    expect_kind_rejected((ag_kind){.state = TEST_AGENT_FIELDS, .look.colour = "valu"},
                         "mean 'value'");
    expect_model_rejected((ag_model){0}, "1 to 63 rows");
}

typedef enum { CALM, WILD } Mood;
typedef struct {
    int32_t things;
    float fraction;
    Mood mood;
    char motto[6];
} Settings;

static const char *const moods[] = {"calm", "wild", nullptr};
static const ag_parameter parameters[] = {
    AG_PARAMETER(Settings, things, "3", 0, 2e9),
    AG_PARAMETER(Settings, fraction, "0.1", 0, 0.1, .live = true),
    AG_PARAMETER(Settings, mood, "calm", .field.choices = moods),
    AG_PARAMETER(Settings, motto, ""),
};

static void create_agent(ag_agent *self) {
    ((TestAgent *)ag_state(self))->value = 10 * ag_self(self) + (int64_t)ag_alive_count(self, 0);
    if (((const Settings *)ag_parameters(self))->mood == WILD) ag_fail(self, "too %s", "wild");
}

static const ag_kind kinds[] = {{"thing", TEST_AGENT_FIELDS, "things", create_agent}};
static const ag_model model = {"things", .parameters = AG_TABLE(parameters),
                               .kinds = AG_TABLE(kinds)};

static void expect_value_rejected(ag_facilitator *run, const char *name, const char *value,
                                  const char *expected_message) {
    ag_error error;
    Settings before = *(const Settings *)ag_facilitator_parameters(run);
    assert_int_equal(ag_facilitator_set(run, name, value, &error), AG_BAD_INPUT);
    fixture_expect_message(&error, expected_message);
    assert_memory_equal(ag_facilitator_parameters(run), &before, offsetof(Settings, motto) + 6);
}

static void parameters_are_validated_and_only_live_ones_change_during_a_run(void **state) {
    ag_facilitator *run = ag_facilitator_create(&model, nullptr);
    expect_value_rejected(run, "thngs", "1", "did you mean 'things'?");
    expect_value_rejected(run, "things", "-1", "things: -1 is out of range; it must be from 0 to");
    expect_value_rejected(run, "things", "1.5", "not an integer");
    expect_value_rejected(run, "fraction", "nan", "not a number");
    expect_value_rejected(run, "fraction", "1000000000000000000000000000000000000000000e-1",
                          "large");
    assert_int_equal(ag_facilitator_set(run, "fraction", "1e-999", nullptr), AG_OK);
    expect_value_rejected(run, "mood", "mild", "did you mean 'wild'?");
    expect_value_rejected(run, "motto", "onward", "longer than 5 bytes");
    assert_int_equal(ag_facilitator_set(run, "THINGS", "4e0", nullptr), AG_OK);
    assert_int_equal(ag_facilitator_set_up(run, 1, nullptr), AG_OK);
    assert_int_equal(fixture_get_agent(run, 2)->value, 24);
    expect_value_rejected(run, "things", "5", "cannot change");
    assert_int_equal(ag_facilitator_set(run, "fraction", "0", nullptr), AG_OK);
    ag_facilitator_destroy(run);
}

static void failed_set_up_can_be_retried(void **state) {
    ag_error error;
    ag_facilitator *run = ag_facilitator_create(&model, nullptr);
    assert_int_equal(ag_facilitator_step(run, 1, &error), AG_BAD_INPUT);
    ag_facilitator_set(run, "mood", "wild", nullptr);
    assert_int_equal(ag_facilitator_set_up(run, 1, &error), AG_BAD_INPUT);
    assert_string_equal(error.message, "too wild");
    ag_facilitator_supply(run, 0, 8, nullptr, nullptr);
    assert_int_equal(ag_facilitator_set_up(run, 1, &error), AG_OK);
    assert_int_equal(((const Settings *)ag_facilitator_parameters(run))->things, 1);
    ag_facilitator_destroy(run);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(invalid_model_tables_are_rejected),
        cmocka_unit_test(parameters_are_validated_and_only_live_ones_change_during_a_run),
        cmocka_unit_test(failed_set_up_can_be_retried),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
