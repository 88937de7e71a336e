/* Random insertions and removals in a parameter map, checked against a plain array. */
#include "sim/fixture.h"

#include <stdio.h>
#include <string.h>

enum { KEY_COUNT = 12 };

static void apply_random_changes(ag_agent *self) {
    char names[KEY_COUNT][8], text[64] = "";
    int expected[KEY_COUNT] = {0}; /* Positive: a number. Negative: a string's length. */
    for (int i = 0; i < KEY_COUNT; i++) snprintf(names[i], sizeof names[i], "key%d", i);
    for (int iteration = 0; iteration < 2000; iteration++) {
        int64_t key = ag_random_below(self, KEY_COUNT), size = 1 + ag_random_below(self, 60);
        expected[key] = (int)(size * (ag_random_below(self, 3) - 1));
        snprintf(text, sizeof text, "%*s", (int)size, "");
        if (expected[key] > 0) ag_number_set(self, ag_key_of(names[key]), expected[key]);
        if (expected[key] < 0) ag_text_set(self, ag_key_of(names[key]), text);
        if (expected[key] == 0) ag_attribute_remove(self, ag_key_of(names[key]));
        for (int i = 0; i < KEY_COUNT; i++) {
            const char *stored_text = ag_text_get(self, ag_key_of(names[i]));
            assert_int_equal(ag_attribute_has(self, ag_key_of(names[i])), expected[i] != 0);
            assert_int_equal(stored_text ? -(int)strlen(stored_text)
                                         : (int)ag_number_get(self, ag_key_of(names[i]), 0),
                             expected[i]);
        }
    }
    fixture_record(self, 1);
}

DEFINE_TEST_MODEL(random_change_model, AG_LOCKSTEP, .update = apply_random_changes);

static void each_key_returns_its_latest_value(void **state) {
    ag_facilitator *facilitator = fixture_start(&random_change_model, 2, 1, SEQUENTIAL);
    fixture_step(facilitator, 1);
    EXPECT_RECORDED(facilitator, 2, 1);
    ag_facilitator_destroy(facilitator);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_key_returns_its_latest_value)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
