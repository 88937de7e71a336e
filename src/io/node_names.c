/* Rejects node names that would split one node into two, or merge many into one. */
#include "io/node_names.h"

#include "base/memory.h"
#include "io/csv.h"
#include "io/text.h"

#include <math.h>

static bool is_placeholder(const char *name) {
    return ag_csv_is_missing_marker(name) ||
           (strnlen(name, 5) < 5 &&
            ag_word_is_in_list(name, " na Na Nan NAN Null none NONE ? - . "));
}

bool ag_node_name_is_suspect(const char *name, bool is_quoted) {
    if (!name[strspn(name, "0123456789")]) return false;
    return ag_text_is_number(name) || is_placeholder(name) || (!is_quoted && strstr(name, " #"));
}

bool ag_node_names_are_numbers(const ag_string_table *names) {
    bool has_number = false;
    const char *name;
    for (int32_t node = 0; (name = ag_string_table_get(names, node)); node++) {
        if (ag_text_is_number(name))
            has_number = true;
        else if (!is_placeholder(name))
            return false;
    }
    return has_number;
}

typedef struct {
    const ag_string_table *names;
    bool are_numbers, has_remarks;
    ag_string_table integers; /* The plain spellings of the suspects so far. */
} Validator;

static ag_status reject_variant(const char *name, const char *other, ag_error *error) {
    return ag_error_set(error, AG_BAD_INPUT, "'%s' and '%s' both occur; spell a node one way", name,
                        other);
}

/* "12.0", "1e+05" and "1,000" spell integers. "007" and "1.10" are codes. */
static ag_status validate_number(Validator *validator, const char *name, ag_error *error) {
    double value = ag_text_parse_number(name);
    if (strstr(name, "E+") && fabs(value) >= 1e11 && strcspn(name, "E") <= strlen("1.23457"))
        return ag_error_set(error, AG_BAD_INPUT,
                            "'%s' is an id that a spreadsheet has rounded; export ids as text",
                            name);
    char integer[AG_VALUE_TEXT];
    const char *mark = strpbrk(name, ".,");
    if (mark && strlen(mark) == 4 && strspn(mark + 1, "0123456789") == 3 && mark - name <= 3) {
        snprintf(integer, sizeof integer, "%.*s%s", (int)(mark - name), name, mark + 1);
        if (ag_string_table_find(validator->names, integer) >= 0)
            return reject_variant(name, integer, error);
    }
    bool may_be_hexadecimal = !validator->are_numbers && !strpbrk(name, "+.,");
    if (may_be_hexadecimal || value != floor(value) || fabs(value) >= 1e16) return AG_OK;
    snprintf(integer, sizeof integer, "%.0f", value);
    if (strcmp(integer, name) == 0) return AG_OK;
    if (ag_string_table_find(validator->names, integer) >= 0)
        return reject_variant(name, integer, error);
    if (ag_string_table_find(&validator->integers, integer) >= 0)
        return ag_error_set(error, AG_BAD_INPUT,
                            "'%s' and another spelling of %s both occur; spell a node one way",
                            name, integer);
    return ag_string_table_intern(&validator->integers, integer) >= 0 ? AG_OK
                                                                      : ag_set_out_of_memory(error);
}

static ag_status validate_number_sign(const Validator *validator, const char *name,
                                      ag_error *error) {
    size_t length = (size_t)(strstr(name, " #") - name);
    while (length > 0 && name[length - 1] == ' ') length--;
    AG_AUTO_FREE char *stem = strndup(name, length);
    if (!stem) return ag_set_out_of_memory(error);
    if (!validator->has_remarks && !ag_text_is_number(stem) &&
        ag_string_table_find(validator->names, stem) < 0)
        return AG_OK;
    return ag_error_set(error, AG_BAD_INPUT,
                        "'%.80s' may be a name, or '%.80s' and a remark; put a name in quotes, and "
                        "a remark on its own line",
                        name, stem);
}

static ag_status validate_name(Validator *validator, const char *name, ag_error *error) {
    if (ag_text_is_number(name)) return validate_number(validator, name, error);
    if (!is_placeholder(name)) return validate_number_sign(validator, name, error);
    if (!validator->are_numbers) return AG_OK;
    return ag_error_set(error, AG_BAD_INPUT,
                        "'%s' marks a missing value, since the other nodes are numbers; remove "
                        "such rows",
                        name);
}

ag_status ag_suspect_names_validate(const ag_suspect_names *suspects, const ag_string_table *names,
                                    bool has_remarks, size_t *line, ag_error *error) {
    if (suspects->count == 0) return AG_OK;
    Validator validator = {names, ag_node_names_are_numbers(names), has_remarks};
    ag_status status = AG_OK;
    for (uint32_t i = 0; i < suspects->count && status == AG_OK; i++) {
        *line = suspects->items[i].line;
        status =
            validate_name(&validator, ag_string_table_get(names, suspects->items[i].node), error);
    }
    ag_string_table_free(&validator.integers);
    return status;
}
