/* Storage for the factor values that an ag_design_point refers to. */
#pragma once

#include "base/string_list.h"
#include "experiment/results/reader.h"

#include <agency/results.h>

typedef struct {
    ag_string_list strings;
    AG_ARRAY(double) numbers;
} ag_factor_values;

/* Leaves the storage empty and reusable. */
static inline void ag_factor_values_free(ag_factor_values *values) {
    ag_string_list_free(&values->strings);
    ag_array_free(&values->numbers);
}

/* Copies the first `count` factors of a scan's `row`, and points `point` at them. False if
 * allocation fails. */
static inline bool ag_factor_values_read(ag_factor_values *values, sqlite3_stmt *row, size_t count,
                                         ag_design_point *point) {
    ag_factor_values_free(values);
    bool succeeded = true;
    for (int i = 0; i < (int)count; i++) {
        char buffer[AG_VALUE_TEXT];
        int column = AG_FIXED_COLUMN_COUNT + i;
        succeeded &= ag_array_append(&values->numbers, ag_column_get_number(row, column));
        succeeded &= ag_string_list_append(&values->strings, ag_column_format(row, column, buffer));
    }
    point->values = (const char *const *)values->strings.items;
    point->numbers = values->numbers.items;
    return succeeded;
}
