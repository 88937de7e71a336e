/* Locale-independent conversion of one field's value to and from text. */
#include "base/float_text.h"

#include <agency/record.h>
#include <ctype.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef __int128 int128; /* Covers the range of every integer field. */

static const char *const boolean_names[] = {"false", "true", "0", "1", "no", "yes", "off", "on"};

size_t ag_field_stride(const ag_field *field) {
    static const size_t sizes[] = {
        [AG_BOOL] = sizeof(bool), [AG_INT8] = 1,  [AG_INT16] = 2,  [AG_INT32] = 4,
        [AG_INT64] = 8,           [AG_UINT8] = 1, [AG_UINT16] = 2, [AG_UINT32] = 4,
        [AG_UINT64] = 8,          [AG_FLOAT] = 4, [AG_DOUBLE] = 8, [AG_LIST] = sizeof(ag_list),
        [AG_MAP] = sizeof(ag_map)};
    if (field->type == AG_TEXT) return field->size;
    return field->type == AG_RECORD ? field->of->size : sizes[field->type];
}

size_t ag_field_length(const ag_field *field) { return field->size / ag_field_stride(field); }

static bool is_signed(const ag_field *field) {
    return field->type >= AG_INT8 && field->type <= AG_INT64;
}

static int128 load_integer(const ag_field *field, const void *value) {
    uint64_t bits = 0;
    int unused_bits = 64 - 8 * (int)ag_field_stride(field);
    static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "integers must be little-endian");
    memcpy(&bits, value, ag_field_stride(field));
    return is_signed(field) ? (int128)((int64_t)(bits << unused_bits) >> unused_bits)
                            : (int128)bits;
}

static size_t count_choices(const ag_field *field) {
    size_t count = 0;
    while (field->choices && field->choices[count]) count++;
    return count;
}

static const char *skip_space(const char *text) {
    while (isspace((unsigned char)*text)) text++;
    return text;
}

static ag_status parse_floating_point(const ag_field *field, const char *text, void *value,
                                      ag_error *error) {
    double number = ag_parse_float(text, field->type == AG_FLOAT);
    if (isnan(number)) return ag_error_set(error, AG_BAD_INPUT, "'%.80s' is not a number", text);
    if (isinf(number))
        return ag_error_set(error, AG_BAD_INPUT, "'%.80s' is too large; the limit is %g", text,
                            field->type == AG_FLOAT ? FLT_MAX : DBL_MAX);
    if (field->type == AG_FLOAT)
        *(float *)value = (float)number;
    else
        *(double *)value = number;
    return AG_OK;
}

/* Reads decimal notation exactly, as digits times a power of ten, so that "1e6" and "3.0" are
 * integers. Zeros are applied only when a non-zero digit follows, so trailing ones cannot overflow.
 */
static bool read_decimal(const char *text, int128 *digits, long *power) {
    constexpr int128 MAX_DIGITS = (int128)1 << 100;
    text = skip_space(text);
    bool is_negative = *text == '-', has_point = false, has_digits = false;
    long pending_zeros = 0;
    for (text += is_negative || *text == '+';; text++) {
        if (*text == '.' && !has_point) {
            has_point = true;
            continue;
        }
        if (!isdigit((unsigned char)*text)) break;
        has_digits = true;
        *power -= has_point;
        pending_zeros++;
        if (*text == '0') continue;
        for (; pending_zeros > 0 && *digits < MAX_DIGITS; pending_zeros--) *digits *= 10;
        *digits += *text - '0';
    }
    *power += pending_zeros;
    if (is_negative) *digits = -*digits;
    if (*text == 'e' || *text == 'E') {
        char *end = nullptr;
        long exponent = strtol(text + 1, &end, 10);
        if (end == text + 1 || exponent < -INT32_MAX || exponent > INT32_MAX) return false;
        *power += exponent;
        text = end;
    }
    return has_digits && !*skip_space(text);
}

static const char *format_integer(const ag_field *field, int128 number, char *buffer) {
    char *first = buffer + AG_VALUE_TEXT - 1;
    *first = '\0';
    uint64_t magnitude = (uint64_t)(number < 0 ? -number : number);
    for (int position = 0; magnitude || position <= field->decimals; position++) {
        if (position && position == field->decimals) *--first = '.';
        *--first = (char)('0' + magnitude % 10);
        magnitude /= 10;
    }
    if (number < 0) *--first = '-';
    return memmove(buffer, first, (size_t)(buffer + AG_VALUE_TEXT - first));
}

static ag_status parse_integer(const ag_field *field, const char *text, void *value,
                               ag_error *error) {
    int128 number = 0;
    long power = field->decimals;
    bool is_number = read_decimal(text, &number, &power), is_inexact = number && power < 0;
    if (!is_number || (is_inexact && !field->decimals))
        return ag_error_set(error, AG_BAD_INPUT, "'%.80s' is not %s", text,
                            field->decimals ? "a number" : "an integer");
    if (is_inexact)
        return ag_error_set(error, AG_BAD_INPUT, "'%.80s' has more than %d decimals", text,
                            field->decimals);
    int128 max = ((int128)1 << (8 * ag_field_stride(field) - is_signed(field))) - 1;
    int128 min = is_signed(field) ? -max - 1 : 0;
    for (; number && power > 0 && number >= min && number <= max; power--) number *= 10;
    if (number < min || number > max) {
        char low[AG_VALUE_TEXT], high[AG_VALUE_TEXT];
        return ag_error_set(error, AG_BAD_INPUT, "'%.80s' is outside %s to %s", text,
                            format_integer(field, min, low), format_integer(field, max, high));
    }
    memcpy(value, &number, ag_field_stride(field));
    return AG_OK;
}

static ag_status parse_choice(const ag_field *field, const char *text, void *value,
                              ag_error *error) {
    bool is_boolean = field->type == AG_BOOL;
    ag_names names = is_boolean ? AG_NAMES(boolean_names, AG_COUNT(boolean_names))
                                : AG_NAMES(field->choices, count_choices(field));
    int64_t choice = ag_name_find(names, text, "value", error);
    if (choice < 0) return AG_BAD_INPUT;
    if (is_boolean) choice %= 2;
    memcpy(value, &choice, ag_field_stride(field));
    return AG_OK;
}

ag_status ag_value_parse(const ag_field *field, const char *text, void *value, ag_error *error) {
    if (field->type > AG_TEXT)
        return ag_error_set(error, AG_BAD_INPUT, "the field holds more than one value");
    if (field->type == AG_TEXT) {
        if (strlen(text) >= field->size)
            return ag_error_set(error, AG_BAD_INPUT, "the text is longer than %zu bytes",
                                field->size - 1);
        strncpy(value, text, field->size);
        return AG_OK;
    }
    if (field->type == AG_BOOL || field->choices) return parse_choice(field, text, value, error);
    return ag_field_is_floating_point(field) ? parse_floating_point(field, text, value, error)
                                             : parse_integer(field, text, value, error);
}

const char *ag_value_format(const ag_field *field, const void *value, char buffer[AG_VALUE_TEXT]) {
    if (field->type > AG_TEXT) return "";
    if (field->type == AG_TEXT) return value;
    if (ag_field_is_floating_point(field)) {
        ag_format_float(ag_value_number(field, value), field->type == AG_FLOAT, buffer,
                        AG_VALUE_TEXT);
        return buffer;
    }
    int128 number = load_integer(field, value);
    if (field->type == AG_BOOL) return boolean_names[number != 0];
    if (number >= 0 && number < (int128)count_choices(field)) return field->choices[number];
    return format_integer(field, number, buffer);
}

double ag_value_number(const ag_field *field, const void *value) {
    if (field->type >= AG_TEXT) return NAN;
    if (field->type == AG_FLOAT) return *(const float *)value;
    if (field->type == AG_DOUBLE) return *(const double *)value;
    uint64_t scale = 1;
    for (int i = 0; i < field->decimals; i++) scale *= 10;
    return (double)load_integer(field, value) / (double)scale;
}
