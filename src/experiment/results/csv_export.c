/* Writes an experiment's runs, or their series, as CSV. */
#include "experiment/results/reader.h"

static void write_names(FILE *stream, const ag_variable *variables, size_t count) {
    for (size_t i = 0; i < count; i++) {
        fputc(',', stream);
        ag_csv_write_text(stream, variables[i].column);
    }
}

/* Writes the columns in [begin, end). Each is preceded by a comma, except the run number. */
static void write_cells(FILE *stream, sqlite3_stmt *row, int begin, int end) {
    for (int column = begin; column < end; column++) {
        char buffer[AG_VALUE_TEXT];
        if (column != AG_COLUMN_RUN) fputc(',', stream);
        int type = sqlite3_column_type(row, column);
        if (type == SQLITE_TEXT || type == SQLITE_BLOB)
            ag_csv_write_text(stream, ag_database_get_text(row, column));
        else
            fputs(ag_column_format(row, column, buffer), stream);
    }
}

ag_status ag_results_write_runs(ag_results *results, FILE *stream, ag_error *error) {
    const ag_experiment *experiment = &results->experiment;
    bool has_failures = ag_runs_ended(experiment->counts) > experiment->counts.ended[AG_RUN_OK];
    fputs("run,replicate,seed,status,hash", stream);
    write_names(stream, experiment->factors, experiment->factor_count + experiment->metric_count);
    const struct {
        bool is_present;
        const char *name;
        int column;
    } optional_columns[] = {
        {has_failures, "cause", AG_COLUMN_CAUSE},
        {experiment->has_trajectory_hashes, "trajectory_hash", AG_COLUMN_TRAJECTORY_HASH},
        {experiment->warning_count > 0, "warning_count", AG_COLUMN_WARNING_COUNT},
    };
    for (size_t i = 0; i < AG_COUNT(optional_columns); i++)
        if (optional_columns[i].is_present) fprintf(stream, ",%s", optional_columns[i].name);
    fputc('\n', stream);

    ag_scan scan = ag_scan_start(results, false, AG_ANY);
    while (!ferror(stream) && ag_scan_advance(&scan)) {
        write_cells(stream, scan.row, AG_COLUMN_RUN, AG_COLUMN_RUN + 1);
        write_cells(stream, scan.row, AG_COLUMN_REPLICATE, AG_COLUMN_HASH + 1);
        write_cells(stream, scan.row, AG_FIXED_COLUMN_COUNT, sqlite3_column_count(scan.row));
        for (size_t i = 0; i < AG_COUNT(optional_columns); i++) {
            int column = optional_columns[i].column;
            if (optional_columns[i].is_present) write_cells(stream, scan.row, column, column + 1);
        }
        fputc('\n', stream);
    }
    return ag_scan_finish(&scan, error);
}

ag_status ag_results_write_series(ag_results *results, FILE *stream, ag_error *error) {
    const ag_experiment *experiment = &results->experiment;
    ag_time period = experiment->period;
    AG_TRY(ag_results_validate_query(results, AG_ANY, true, error));
    fputs("run,replicate,seed", stream);
    write_names(stream, experiment->factors, experiment->factor_count);
    fputs(period ? ",time" : ",step", stream);
    write_names(stream, experiment->metrics, experiment->metric_count);
    fputc('\n', stream);

    ag_scan scan = ag_scan_start(results, true, AG_ANY);
    while (!ferror(stream) && ag_scan_advance(&scan)) {
        if (sqlite3_column_type(scan.row, scan.step_column) == SQLITE_NULL) continue;
        write_cells(stream, scan.row, AG_COLUMN_RUN, AG_COLUMN_RUN + 1);
        write_cells(stream, scan.row, AG_COLUMN_REPLICATE, AG_COLUMN_SEED + 1);
        write_cells(stream, scan.row, AG_FIXED_COLUMN_COUNT, scan.step_column + !period);
        char buffer[AG_VALUE_TEXT];
        ag_time time = (ag_time)((uint64_t)scan.step * (uint64_t)period);
        if (period) fprintf(stream, ",%s", ag_time_format(time, buffer));
        write_cells(stream, scan.row, scan.step_column + 1, sqlite3_column_count(scan.row));
        fputc('\n', stream);
    }
    return ag_scan_finish(&scan, error);
}
