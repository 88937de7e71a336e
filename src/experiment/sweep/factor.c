/* Parses the values of a factor, and formats them one at a time. */
#include "experiment/sweep/factor.h"

#include <agency/io.h>
#include <agency/parameters.h>
#include <agency/status.h>
#include <inttypes.h>
#include <math.h>
#include <stdckdint.h>
#include <stdio.h>
#include <xxhash.h>

/* The 64-bit equivalent of `field`, so that the same arithmetic serves every width. */
static ag_field widen_field(const ag_field *field) {
    static const char *const boolean_names[] = {"false", "true", nullptr};
    ag_field wide = *field;
    wide.type = ag_field_is_floating_point(field) ? AG_DOUBLE : AG_INT64;
    wide.size = 8;
    if (field->type == AG_BOOL) wide.choices = boolean_names;
    return wide;
}

static const char *format_integer(const ag_field *field, int64_t value, char *buffer) {
    ag_field wide = widen_field(field);
    return ag_value_format(&wide, &value, buffer);
}

static const char *format_float(const ag_field *field, double value, char *buffer) {
    float narrow = (float)value;
    return ag_value_format(field, field->type == AG_FLOAT ? (void *)&narrow : &value, buffer);
}

/* `value` as the model stores it, or null if the model rejects it. */
static const char *normalize_value(const ag_factor *factor, const char *value,
                                   ag_facilitator *probe, char *buffer, ag_error *error) {
    if (ag_facilitator_set(probe, factor->field->name, value, error) != AG_OK) return nullptr;
    const char *settings = ag_facilitator_parameters(probe);
    return ag_value_format(factor->field, settings + factor->field->offset, buffer);
}

ag_status ag_factor_set_parameter(ag_factor *factor, const char *name, ag_facilitator *probe,
                                  ag_error *error) {
    const ag_parameter *parameter = ag_parameter_find(ag_facilitator_model(probe), name, error);
    if (!parameter) return AG_BAD_INPUT;
    factor->field = &parameter->field;
    return AG_OK;
}

ag_status ag_factor_add_level(ag_factor *factor, const char *value, ag_facilitator *probe,
                              ag_error *error) {
    char buffer[AG_VALUE_TEXT];
    value = normalize_value(factor, value, probe, buffer, error);
    if (!value) return AG_BAD_INPUT;
    if (!ag_string_list_append(&factor->values, value)) return ag_set_out_of_memory(error);
    factor->level_count++;
    return AG_OK;
}

/* strsep, with surrounding white space trimmed from the token. */
static char *split_token(char **remainder, const char *separator) {
    char *token = strsep(remainder, separator);
    if (!token) return nullptr;
    token += strspn(token, " \t");
    for (char *end = token + strlen(token); end > token && strchr(" \t", end[-1]);) *--end = '\0';
    return token;
}

/* The shortest decimal that parses back to `number`, as the result times 10^exponent. */
static int64_t convert_to_decimal(double number, int *exponent) {
    char text[AG_VALUE_TEXT];
    int precision = 0;
    do snprintf(text, sizeof text, "%.*e", precision, number);
    while (strtod(text, nullptr) != number && ++precision < 17);
    int64_t significand = 0;
    const char *cursor = text;
    for (; *cursor != 'e'; cursor++)
        if (*cursor >= '0' && *cursor <= '9') significand = significand * 10 + (*cursor - '0');
    *exponent = number == 0 ? INT16_MAX : (int)strtol(cursor + 1, nullptr, 10) - precision;
    return number < 0 ? -significand : significand;
}

/* Expresses three numbers as integer multiples of 10^exponent. False on overflow. */
static bool scale_to_integers(const double numbers[3], int64_t integers[3], int *exponent) {
    int exponents[3];
    *exponent = INT16_MAX;
    for (int i = 0; i < 3; i++) {
        integers[i] = convert_to_decimal(numbers[i], &exponents[i]);
        if (exponents[i] < *exponent) *exponent = exponents[i];
    }
    for (int i = 0; i < 3; i++)
        for (; integers[i] && exponents[i] > *exponent; exponents[i]--)
            if (ckd_mul(&integers[i], integers[i], 10)) return false;
    return true;
}

/* The number of values from `from` to `to`, or zero if `step` does not lead there. */
static int64_t count_levels(int64_t from, int64_t to, int64_t step, bool *reaches_end) {
    int64_t span;
    *reaches_end = false;
    if (ckd_sub(&span, to, from) || span <= -INT64_MAX || span == INT64_MAX || step == 0 ||
        (span != 0 && (span < 0) != (step < 0)))
        return 0;
    *reaches_end = span % step == 0;
    return span / step + 1;
}

enum { FROM, TO, STEP };

/* Counts the levels. It rejects numbers that are more plausible in NetLogo's order, FROM:STEP:TO.
 */
static ag_status validate_step_order(ag_factor *factor, const int64_t numbers[3],
                                     const char *const tokens[3], ag_error *error) {
    bool reaches_end, swapped_reaches_end;
    int64_t count = count_levels(numbers[FROM], numbers[TO], numbers[STEP], &reaches_end);
    int64_t swapped_count =
        count_levels(numbers[FROM], numbers[STEP], numbers[TO], &swapped_reaches_end);
    factor->level_count = count;
    if (swapped_count > AG_MAX(count, 1) && (count < 2 || (swapped_reaches_end && !reaches_end)))
        return ag_error_set(error, AG_BAD_INPUT,
                            "the order is FROM:TO:STEP, which gives %" PRId64 " value%s here. If "
                            "this is NetLogo's order, FROM:STEP:TO, write %.40s:%.40s:%.40s; "
                            "otherwise list the values as A,B,C",
                            count, count == 1 ? "" : "s", tokens[FROM], tokens[STEP], tokens[TO]);
    if (count == 0 || (count == 1 && !reaches_end))
        return ag_error_set(
            error, AG_BAD_INPUT,
            "in FROM:TO:STEP, STEP must lead from FROM towards TO, and not beyond it");
    return AG_OK;
}

static ag_status parse_steps(ag_factor *factor, char *text, ag_facilitator *probe,
                             ag_error *error) {
    const char *tokens[3];
    ag_field wide = widen_field(factor->field);
    bool is_float = wide.type == AG_DOUBLE;
    double floats[3];
    int64_t integers[3], span;
    for (int i = FROM; i <= STEP; i++) {
        const char *token = tokens[i] = split_token(&text, ":");
        if (!token || (i == STEP && text))
            return ag_error_set(error, AG_BAD_INPUT, "write NAME=FROM:TO:STEP or NAME=A,B,C");
        AG_TRY(ag_value_parse(&wide, token, is_float ? (void *)&floats[i] : &integers[i], error));
    }
    if ((is_float && !scale_to_integers(floats, integers, &factor->exponent)) ||
        ckd_sub(&span, integers[TO], integers[FROM]) || span <= -INT64_MAX || span == INT64_MAX)
        return ag_error_set(error, AG_BAD_INPUT, "these steps would need more than 18 digits");
    AG_TRY(validate_step_order(factor, integers, tokens, error));

    factor->type = AG_FACTOR_STEPS;
    factor->first = integers[FROM];
    factor->step = integers[STEP];
    char buffer[AG_VALUE_TEXT];
    const char *name = factor->field->name;
    AG_TRY(ag_facilitator_set(probe, name, ag_factor_get_level(factor, 0, buffer), error));
    const char *last = ag_factor_get_level(factor, factor->level_count - 1, buffer);
    return ag_facilitator_set(probe, name, last, error);
}

static ag_status parse_range(ag_factor *factor, char *text, ag_facilitator *probe,
                             ag_error *error) {
    if (factor->field->type == AG_TEXT)
        return ag_error_set(error, AG_BAD_INPUT, "text has no range; list its values with --vary");
    ag_field wide = widen_field(factor->field);
    void *bounds[2][2] = {{&factor->first, &factor->last}, {&factor->low, &factor->high}};
    for (int i = 0; i < 2; i++) {
        char buffer[AG_VALUE_TEXT];
        const char *bound = split_token(&text, ":");
        if ((i == 0) != (text != nullptr))
            return ag_error_set(error, AG_BAD_INPUT, "write NAME=LOW:HIGH");
        bound = normalize_value(factor, bound, probe, buffer, error);
        if (!bound) return AG_BAD_INPUT;
        AG_TRY(ag_value_parse(&wide, bound, bounds[wide.type == AG_DOUBLE][i], error));
    }
    factor->type = AG_FACTOR_RANGE;
    if (factor->first < factor->last || factor->low < factor->high) return AG_OK;
    return ag_error_set(error, AG_BAD_INPUT, "LOW must be below HIGH");
}

/* The items of a JSON array may contain commas, colons and surrounding white space. */
static ag_status add_json_levels(ag_factor *factor, const json_t *levels, ag_facilitator *probe,
                                 ag_error *error) {
    size_t i;
    json_t *level;
    json_array_foreach(levels, i, level) {
        char buffer[AG_VALUE_TEXT];
        const char *value = ag_json_scalar(level, buffer);
        if (!value)
            return ag_error_set(error, AG_BAD_INPUT, "item %zu is not a single value", i + 1);
        AG_TRY(ag_factor_add_level(factor, value, probe, error));
    }
    return i ? AG_OK : ag_error_set(error, AG_BAD_INPUT, "the list has no values");
}

static void free_string(char **string) { free(*string); }

ag_status ag_factor_parse(ag_factor *factor, const char *text, bool is_range, ag_facilitator *probe,
                          ag_error *error) {
    [[gnu::cleanup(free_string)]] char *copy = strdup(text);
    if (!copy) return ag_set_out_of_memory(error);
    char *values = copy;
    const char *name = split_token(&values, "=");
    if (!values) return ag_error_set(error, AG_BAD_INPUT, "write NAME=VALUES");
    AG_TRY(ag_factor_set_parameter(factor, name, probe, error));
    if (is_range) return parse_range(factor, values, probe, error);
    json_auto_t *levels = json_loads(values, 0, nullptr);
    if (json_is_array(levels)) return add_json_levels(factor, levels, probe, error);
    if (factor->field->type != AG_TEXT && strchr(values, ':'))
        return parse_steps(factor, values, probe, error);
    while (values) AG_TRY(ag_factor_add_level(factor, split_token(&values, ","), probe, error));
    return AG_OK;
}

const char *ag_factor_get_level(const ag_factor *factor, int64_t level,
                                char buffer[AG_VALUE_TEXT]) {
    if (factor->type == AG_FACTOR_LIST) return factor->values.items[level];
    int64_t significand = factor->first + level * factor->step;
    if (!ag_field_is_floating_point(factor->field))
        return format_integer(factor->field, significand, buffer);
    snprintf(buffer, AG_VALUE_TEXT, "%" PRId64 "e%d", significand, factor->exponent);
    return format_float(factor->field, strtod(buffer, nullptr), buffer);
}

const char *ag_factor_interpolate(const ag_factor *factor, double fraction,
                                  char buffer[AG_VALUE_TEXT]) {
    if (ag_field_is_floating_point(factor->field)) {
        double value = factor->low * (1 - fraction) + factor->high * fraction;
        return format_float(factor->field, fmin(fmax(value, factor->low), factor->high), buffer);
    }
    uint64_t span = (uint64_t)factor->last - (uint64_t)factor->first;
    double scaled = fraction * ((double)span + 1);
    uint64_t offset = scaled < (double)span ? (uint64_t)scaled : span;
    return format_integer(factor->field, (int64_t)((uint64_t)factor->first + offset), buffer);
}

/* Whether `text` is printable ASCII with no comma. */
static bool is_unambiguous(const char *text) {
    while (*text >= ' ' && *text <= '~' && *text != ',') text++;
    return !*text;
}

/* Lists the values if the list is short and unambiguous, and otherwise gives their hash. */
static void describe_list(const ag_factor *factor, char *text, size_t size) {
    uint64_t hash = 0;
    size_t length = 0;
    for (int64_t i = 0; i < factor->level_count; i++) {
        const char *value = factor->values.items[i];
        hash = XXH3_64bits_withSeed(value, strlen(value), hash);
        if (!is_unambiguous(value)) length = size;
        if (length >= size) continue;
        length += snprintf(text + length, size - length, i ? ",%s" : "%s", value);
    }
    if (length >= size / 2)
        snprintf(text, size, "%" PRId64 " values with hash %016" PRIx64, factor->level_count, hash);
}

void ag_factor_describe(const ag_factor *factor, char text[AG_FACTOR_DESCRIPTION_SIZE]) {
    char first[AG_VALUE_TEXT], second[AG_VALUE_TEXT], last[AG_VALUE_TEXT];
    int64_t count = factor->level_count;
    if (factor->type == AG_FACTOR_LIST)
        describe_list(factor, text, AG_FACTOR_DESCRIPTION_SIZE);
    else if (factor->type == AG_FACTOR_RANGE)
        snprintf(text, AG_FACTOR_DESCRIPTION_SIZE, "%s:%s", ag_factor_interpolate(factor, 0, first),
                 ag_factor_interpolate(factor, 1, last));
    else
        snprintf(text, AG_FACTOR_DESCRIPTION_SIZE, "%s,%s...%s (%" PRId64 " values)",
                 ag_factor_get_level(factor, 0, first),
                 ag_factor_get_level(factor, count > 1, second),
                 ag_factor_get_level(factor, count - 1, last), count);
}
