/* An experiment file that is open for reading. */
#pragma once

#include "base/array.h"
#include "experiment/results/database.h"

#include <agency/results.h>

struct ag_results {
    ag_database database;
    ag_experiment experiment;
    json_t *metadata;
    char version_warning[512];
    AG_ARRAY(ag_variable) variables; /* The factors, then the metrics. */
};

/* A cursor over runs or series. It copies one page of rows at a time, so that a slow consumer such
 * as `less` does not keep the file locked. An ag_results supports one scan at a time. */
typedef struct {
    ag_database *database;
    sqlite3_stmt *load_page, *row;
    int64_t run, step;
    int step_column;
    bool has_next_page;
} ag_scan;

/* A row has the fixed columns, the factors, the step if `is_series`, and then `metric`, or all the
 * metrics for AG_ANY. In a series, a run that is not ok has one row, with a NULL step. */
ag_scan ag_scan_start(ag_results *results, bool is_series, int metric);
bool ag_scan_advance(ag_scan *scan);
ag_status ag_scan_finish(ag_scan *scan, ag_error *error);

/* Formats a number with the fewest digits that parse back exactly. */
const char *ag_column_format(sqlite3_stmt *row, int column, char buffer[AG_VALUE_TEXT]);

json_t *ag_column_to_json(sqlite3_stmt *row, int column);

/* NaN if the value is not numeric. */
double ag_column_get_number(sqlite3_stmt *row, int column);

/* Rejects a `metric` index that is out of range, and a series that was not recorded. */
ag_status ag_results_validate_query(const ag_results *results, size_t metric, bool is_series,
                                    ag_error *error);
