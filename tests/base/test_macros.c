/* Iteration over macro arguments, and AG_FIELDS, which is built on it. */
#include "support/testing.h"

#include <agency/record.h>

#define SCALE(factor, offset, argument) (factor) * (argument) + (offset),
#define EIGHT(n) (n), (n) + 1, (n) + 2, (n) + 3, (n) + 4, (n) + 5, (n) + 6, (n) + 7

static void for_each_argument_visits_64_arguments_in_order(void **state) {
    const int values[] = {AG_FOR_EACH_ARGUMENT_(SCALE, 2, 1, EIGHT(0), EIGHT(8), EIGHT(16),
                                                EIGHT(24), EIGHT(32), EIGHT(40), EIGHT(48),
                                                EIGHT(56))};
    assert_int_equal(AG_COUNT(values), 64);
    for (int i = 0; i < 64; i++) assert_int_equal(values[i], 2 * i + 1);
}

static void argument_count_is_exact_at_batch_boundaries(void **state) {
    assert_int_equal(AG_ARGUMENT_COUNT_(), 0);
    assert_int_equal(AG_ARGUMENT_COUNT_((1, 2)), 1);
    assert_int_equal(AG_ARGUMENT_COUNT_(EIGHT(0)), 8);
    assert_int_equal(AG_ARGUMENT_COUNT_(EIGHT(0), 8), 9);
}

static void fields_describe_plain_and_parenthesized_members(void **state) {
    typedef struct {
        float position[2];
        int32_t price;
        char name[4];
    } Item;
    const ag_record record = AG_FIELDS(Item, position, (price, .decimals = 2), name);
    assert_int_equal(record.count, 3);
    const ag_field *position = &record.fields[0], *price = position + 1, *name = position + 2;
    assert_string_equal(price->name, "price");
    assert_int_equal(price->offset, offsetof(Item, price));
    assert_int_equal(price->decimals, 2);
    assert_true(ag_field_is_array(position) && ag_field_is_floating_point(position));
    assert_true(ag_field_is_number(price) && !ag_field_is_floating_point(price));
    assert_true(ag_field_is_scalar(name) && !ag_field_is_number(name));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(for_each_argument_visits_64_arguments_in_order),
        cmocka_unit_test(argument_count_is_exact_at_batch_boundaries),
        cmocka_unit_test(fields_describe_plain_and_parenthesized_members),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
