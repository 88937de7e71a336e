/* Metrics that are declared as reductions, against plain loops over the agents. */
#include "sim/fixture.h"

#include <agency/host.h>
#include <math.h>
#include <stdlib.h>

typedef struct {
    bool flag;
    int8_t int8;
    int16_t int16;
    int32_t int32;
    int64_t int64;
    uint8_t uint8;
    uint16_t uint16;
    uint32_t uint32;
    uint64_t uint64;
    float single;
    double real;
    int32_t cents;
    int32_t pair[2];
} Sample;

enum { NUMBER_FIELD_COUNT = 12 };

/* Every value is an integer, with at most 52 bits, so a 128-bit sum is exact. */
static void randomize_or_die(ag_agent *self) {
    int64_t bits = (int64_t)ag_random_bits(self) >> (12 + ag_random_below(self, 52));
    *(Sample *)ag_state(self) =
        (Sample){bits & 1,      (int8_t)bits,   (int16_t)bits,  (int32_t)bits,         bits,
                 (uint8_t)bits, (uint16_t)bits, (uint32_t)bits, (uint64_t)llabs(bits), (float)bits,
                 (double)bits,  (int16_t)bits};
    if (ag_chance(self, 0.1)) ag_die(self);
}

static const ag_kind kinds[] = {
    {"sample",
     AG_FIELDS(Sample, flag, int8, int16, int32, int64, uint8, uint16, uint32, uint64, single, real,
               (cents, .decimals = 2), pair),
     .update = randomize_or_die}};

static bool has_flag(const void *state, const void *) { return ((const Sample *)state)->flag; }
static double get_real(const void *state, const void *) { return ((const Sample *)state)->real; }

static double compute_expected(ag_agents agents, const ag_metric *metric, ag_field field) {
    double scale = field.decimals && !metric->equals ? 100 : 1, minimum = NAN, maximum = NAN;
    __int128 sum = 0;
    double count = 0, nonzero_count = 0;
    field.decimals = 0;
    for (size_t i = 0; i < agents.count; i++) {
        const Sample *sample = (const Sample *)agents.states + i;
        if (metric->where && !sample->flag) continue;
        double value = ag_value_number(&field, (const char *)sample + field.offset);
        if (metric->equals) value = value == 0;
        sum += (__int128)value;
        minimum = fmin(minimum, value);
        maximum = fmax(maximum, value);
        nonzero_count += value != 0;
        count++;
    }
    const double results[] = {[AG_REDUCE_SUM] = (double)sum / scale,
                              [AG_REDUCE_MEAN] = (double)((__float128)sum / (count * scale)),
                              [AG_REDUCE_MIN] = minimum / scale,
                              [AG_REDUCE_MAX] = maximum / scale,
                              [AG_REDUCE_COUNT] = nonzero_count};
    return results[metric->reduce];
}

/* Each reduction of one field: plain, with `where`, with `equals`, and with both. */
static void check_field(const ag_field *field, bool uses_function, int count,
                        ag_execution execution) {
    ag_metric metrics[20];
    char names[AG_COUNT(metrics)][2] = {};
    for (int i = 0; i < (int)AG_COUNT(metrics); i++) {
        names[i][0] = (char)('a' + i);
        metrics[i] = (ag_metric){names[i],
                                 .reduce = AG_REDUCE_SUM + i / 4,
                                 .field = uses_function ? nullptr : field->name,
                                 .equals = i & 1 && !uses_function ? "0" : nullptr,
                                 .value = uses_function ? get_real : nullptr,
                                 .where = i & 2 ? has_flag : nullptr};
    }
    ag_model model = {"samples", .kinds = AG_TABLE(kinds), .metrics = AG_TABLE(metrics)};
    ag_facilitator *run = fixture_start(&model, count, count, execution);
    fixture_step(run, 2);
    double values[AG_COUNT(metrics)];
    ag_facilitator_metrics(run, values);
    for (size_t i = 0; i < AG_COUNT(metrics); i++) {
        double expected = compute_expected(ag_facilitator_agents(run, 0), &metrics[i], *field);
        if (values[i] != expected && !(isnan(values[i]) && isnan(expected)))
            fail_msg("%s, metric %zu: %.17g, expected %.17g", field->name, i, values[i], expected);
    }
    ag_facilitator_destroy(run);
}

static void reductions_match_plain_loops(void **state) {
    const int counts[] = {0, 1, 50, 20000};
    for (size_t i = 0; i < AG_COUNT(counts); i++)
        for (int index = 0; index < NUMBER_FIELD_COUNT; index++) {
            const ag_field *field = &kinds->state.fields[index];
            ag_execution execution = {AG_ENGINE_THREADS + index % 3, 1 + index % 4};
            check_field(field, false, counts[i], execution);
            if (field->type == AG_DOUBLE) check_field(field, true, counts[i], execution);
        }
}

static const ag_metric real_metrics[] = {{"sum", .reduce = AG_REDUCE_SUM, .field = "real"},
                                         {"mean", .reduce = AG_REDUCE_MEAN, .field = "real"},
                                         {"min", .reduce = AG_REDUCE_MIN, .field = "real"},
                                         {"max", .reduce = AG_REDUCE_MAX, .field = "real"},
                                         {"count", .reduce = AG_REDUCE_COUNT}};

static void measure_reals(const double reals[4], size_t rotation, double values[5]) {
    static const ag_model model = {"reals", .kinds = AG_TABLE(kinds),
                                   .metrics = AG_TABLE(real_metrics)};
    ag_facilitator *run = fixture_start(&model, 4, 1, SEQUENTIAL);
    Sample *samples = ag_facilitator_edit_states(run, 0);
    for (size_t i = 0; i < 4; i++) samples[i].real = reals[(i + rotation) % 4];
    ag_facilitator_metrics(run, values);
    ag_facilitator_destroy(run);
}

static void storage_order_changes_no_bit(void **state) {
    for (size_t rotation = 0; rotation < 4; rotation++) {
        double values[5];
        measure_reals((double[]){1e300, 0.5, -1e300, 0.25}, rotation, values);
        assert_memory_equal(values, ((double[]){0.75, 0.1875, -1e300, 1e300, 4}), sizeof values);
        measure_reals((double[]){0.0, -0.0, 0.0, -0.0}, rotation, values);
        assert_memory_equal(values, ((double[]){0, 0, 0, 0, 4}), sizeof values);
        measure_reals((double[]){1, NAN, 2, 3}, rotation, values);
        for (int i = 0; i < 4; i++) assert_true(isnan(values[i]));
    }
}

static void invalid_declarations_are_rejected(void **state) {
    const struct {
        ag_metric metric;
        const char *expected_message;
    } cases[] = {
        {{"m", .field = "real"}, "metric 'm': .kind, .field, .equals, .value and .where need"},
        {{"m", .reduce = AG_REDUCE_SUM}, "exactly one of .field and .value"},
        {{"m", .reduce = AG_REDUCE_SUM, .field = "real", .value = get_real}, "exactly one"},
        {{"m", .reduce = AG_REDUCE_SUM, .field = "reel"}, "did you mean 'real'"},
        {{"m", .reduce = AG_REDUCE_SUM, .field = "pair"}, "'pair' is not a number"},
        {{"m", .reduce = AG_REDUCE_COUNT, .kind = 1}, "there is no kind 1"},
        {{"m", .reduce = AG_REDUCE_COUNT, .equals = "1"}, ".equals needs .field"},
        {{"m", .reduce = AG_REDUCE_COUNT, .field = "int8", .equals = "300"}, ".equals: "},
    };
    for (size_t i = 0; i < AG_COUNT(cases); i++) {
        ag_error error;
        ag_model model = {"invalid", .kinds = AG_TABLE(kinds), .metrics = {&cases[i].metric, 1}};
        assert_int_equal(ag_model_check(&model, &error), AG_BAD_INPUT);
        fixture_expect_message(&error, cases[i].expected_message);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reductions_match_plain_loops),
        cmocka_unit_test(storage_order_changes_no_bit),
        cmocka_unit_test(invalid_declarations_are_rejected),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
