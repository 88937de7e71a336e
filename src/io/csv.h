/* CSV cell conversions that are internal to the library. */
#pragma once

#include <agency/io.h>
#include <agency/status.h>

/* The decimal marks in a table's numbers. They decide whether "1.500" is 1.5 or 1500. Each array
 * has an item for the point and one for the comma. */
struct ag_number_notation {
    bool is_decimal_mark[2]; /* The mark occurs where it cannot separate thousands. */
    struct {
        size_t line; /* Or zero. */
        char text[16];
    } first_ambiguous[2];
};

/* After the last row: rejects a number that was read as a decimal but may group thousands, and sets
 * `line` to its line. */
ag_status ag_number_notation_validate(const struct ag_number_notation *notation, char separator,
                                      size_t *line, ag_error *error);

/* Whether a cell holds no value. R writes a missing value as NA. */
static inline bool ag_csv_is_blank(const char *text) {
    return !text[0] || (text[0] == 'N' && text[1] == 'A' && !text[2]);
}

/* Whether the text is a common spelling of a missing value, such as NA or null. */
bool ag_csv_is_missing_marker(const char *text);

/* Skips the apostrophe with which ag_csv_write_text escapes a formula. */
const char *ag_csv_unescape_formula(const char *text);

/* Writes `prefix`, which is usually a separator, and then a numeric value. */
void ag_write_number(FILE *stream, const char *prefix, const ag_field *field, const void *value);

/* Writes a node's name or, in a network without names, its index. */
void ag_csv_write_node(FILE *stream, const ag_facilitator *facilitator, int32_t node);
