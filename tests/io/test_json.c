/* Records to and from JSON. */
#include "support/testing.h"

#include <agency/io.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    float real;
    int64_t price;
    uint64_t large;
    uint8_t side;
    bool flags[2];
    char text[16];
    ag_list children;
    ag_map counts;
} Node;

static const char *const sides[] = {"buy", "sell", nullptr};
static const ag_record node = AG_FIELDS(
    Node, real, (price, .decimals = 2, .optional = true), (large, .optional = true),
    (side, .choices = sides, .optional = true), (flags, .optional = true), (text, .optional = true),
    (children, .of = &node, .optional = true), (counts, .of = &ag_of_int32, .optional = true));

static void assert_written(const ag_record *record, const void *value, const char *expected) {
    char text[512] = "";
    FILE *stream = fmemopen(text, sizeof text, "w");
    ag_json_write_record(stream, record, value);
    fclose(stream);
    assert_string_equal(text, expected);
}

static ag_status parse_node(const char *text, Node *value, ag_error *error) {
    json_t *json = json_loads(text, JSON_DECODE_ANY, nullptr);
    assert_non_null(json);
    ag_status status = ag_json_to_record(json, &node, value, error);
    json_decref(json);
    return status;
}

static void a_record_round_trips_through_text_and_jansson(void **unused) {
    const char *text =
        "{\"real\":0.1,\"price\":25.50,\"large\":\"18446744073709551615\",\"side\":\"sell\","
        "\"flags\":[true,false],\"text\":\"é\\\"\\u000a\",\"children\":[{\"real\":-0.0,"
        "\"price\":0.00,\"large\":0,\"side\":\"buy\",\"flags\":[false,false],\"text\":\"\","
        "\"children\":[],\"counts\":{}}],\"counts\":{\"7\":1,\"3\":-2}}";
    Node value = {};
    assert_int_equal(parse_node(text, &value, nullptr), AG_OK);
    assert_int_equal(value.price, 2550);
    assert_written(&node, &value, text);

    json_t *tree = ag_json_of_record(&node, &value);
    assert_int_equal(ag_json_to_record(tree, &node, &value, nullptr), AG_OK);
    assert_written(&node, &value, text);
    json_decref(tree);
    ag_record_release(&node, &value);
}

static void unrepresentable_values_are_replaced(void **unused) {
    assert_written(&ag_of_double, &(double){NAN}, "null");
    assert_written(&ag_of_double, &(double){-INFINITY}, "null");
    assert_written(nullptr, nullptr, "null");
    json_t *text = ag_json_of_text("a\xe9 \xed\xa0\x80 \xc0\x80 \xf0\x9f\x90\xa6 \xe2\x82");
    assert_string_equal(json_string_value(text), "a� ��� �� 🐦 ��");
    json_decref(text);
}

static void errors_name_the_location(void **unused) {
    static const char *const cases[][2] = {
        {"3", "expected an object"},
        {"{}", "the field real is missing"},
        {"{\"rael\":1}", "did you mean 'real'?"},
        {"{\"real\":null}", "real: expected a number"},
        {"{\"real\":1,\"flags\":[true]}", "flags: expected an array of 2"},
        {"{\"real\":1,\"counts\":{\"1\":1,\"x\":1}}", "counts: 'x'"},
        {"{\"real\":1,\"children\":[{\"real\":1},{\"real\":1,\"price\":0.001}]}",
         "children: item 2: price: '0.001' has more than 2 decimals"},
    };
    for (size_t i = 0; i < AG_COUNT(cases); i++) {
        Node value = {};
        ag_error error;
        assert_int_equal(parse_node(cases[i][0], &value, &error), AG_BAD_INPUT);
        if (!strstr(error.message, cases[i][1])) fail_msg("case %zu: %s", i, error.message);
        ag_record_release(&node, &value);
    }
}

static void times_are_exact(void **unused) {
    char buffer[AG_VALUE_TEXT];
    assert_string_equal(ag_time_format(0, buffer), "0");
    assert_string_equal(ag_time_format(100 * AG_SECOND, buffer), "100");
    assert_string_equal(ag_time_format(2500 * AG_MILLISECOND, buffer), "2.5");
    assert_string_equal(ag_time_format(AG_FOREVER, buffer), "9223372036.854775807");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_record_round_trips_through_text_and_jansson),
        cmocka_unit_test(unrepresentable_values_are_replaced),
        cmocka_unit_test(errors_name_the_location),
        cmocka_unit_test(times_are_exact),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
