/* Opens an experiment file, and reads its rows. */
#include "experiment/results/reader.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

constexpr int PAGE_ROW_COUNT = 4096;

static const char *get_metadata_string(const ag_results *results, const char *key) {
    const char *value = json_string_value(json_object_get(results->metadata, key));
    return value ? value : "";
}

static int64_t get_metadata_integer(const ag_results *results, const char *key) {
    return strtoll(get_metadata_string(results, key), nullptr, 10);
}

static void read_variables(ag_results *results) {
    ag_database *database = &results->database;
    ag_experiment *experiment = &results->experiment;
    AG_SCOPED_STATEMENT *row = ag_database_prepare(
        database, "SELECT source, name, levels, role = 'varied', role = 'metric' FROM columns "
                  "ORDER BY role = 'metric', role != 'varied', rowid");
    while (ag_database_step(database, row)) {
        ag_variable *variable = ag_array_push(&results->variables);
        if (variable)
            *variable = (ag_variable){.name = strdup(ag_database_get_text(row, 0)),
                                      .column = strdup(ag_database_get_text(row, 1)),
                                      .levels = sqlite3_column_int64(row, 2)};
        if (!variable || !variable->name || !variable->column)
            ag_set_out_of_memory(&database->error);
        experiment->varied_count += sqlite3_column_int(row, 3);
        experiment->metric_count += sqlite3_column_int(row, 4);
    }
    if (!ag_database_is_ok(database) || results->variables.count == 0) return;
    experiment->factors = results->variables.items;
    experiment->factor_count = results->variables.count - experiment->metric_count;
    experiment->metrics = experiment->factors + experiment->factor_count;
}

static void read_warning_counts(ag_results *results) {
    ag_database *database = &results->database;
    if (database->format == 1) /* It recorded no warnings. */
        ag_database_execute(database, "CREATE TEMP TABLE warnings (run, number, message, count)");
    AG_SCOPED_STATEMENT *row =
        ag_database_prepare(database, "SELECT count(DISTINCT run), sum(count) FROM warnings "
                                      "WHERE run IN (SELECT run FROM runs)");
    if (!ag_database_step(database, row)) return;
    results->experiment.warned_run_count = sqlite3_column_int64(row, 0);
    results->experiment.warning_count = sqlite3_column_int64(row, 1);
}

static void read_version_warning(ag_results *results) {
    const char *first_version = get_metadata_string(results, "first version");
    results->experiment.has_trajectory_hashes = results->database.format > 1 && !*first_version;
    if (!*first_version) return;
    int64_t old_run_count = ag_database_query_integer(
        &results->database, "SELECT count(*) FROM runs WHERE trajectory_hash IS NULL AND "
                            "status = 'ok'");
    if (old_run_count == 0) return;
    snprintf(results->version_warning, sizeof results->version_warning,
             "Agency %.20s made %" PRId64 " of the ok runs, so their model's hash cannot be "
             "compared. %" PRId64 " of them were replayed and matched; an edit of the model that "
             "affects only other runs is not detected. The column agency_version of the table "
             "runs has each run's version",
             first_version, old_run_count, get_metadata_integer(results, "replayed runs"));
    results->experiment.version_warning = results->version_warning;
}

static void read_experiment(ag_results *results) {
    ag_database *database = &results->database;
    ag_experiment *experiment = &results->experiment;
    results->metadata = ag_database_read_metadata(database);
    *experiment = (ag_experiment){.model = get_metadata_string(results, "model"),
                                  .design = get_metadata_string(results, "design"),
                                  .seed = get_metadata_integer(results, "seed"),
                                  .samples = get_metadata_integer(results, "samples"),
                                  .replicates = get_metadata_integer(results, "replicates"),
                                  .every = get_metadata_integer(results, "every"),
                                  .period = get_metadata_integer(results, "period"),
                                  .paired = !strcmp(get_metadata_string(results, "paired"), "true"),
                                  .counts.planned = get_metadata_integer(results, "runs")};
    experiment->has_block_seeds = *get_metadata_string(results, "seed sharing");
    read_variables(results);
    read_warning_counts(results);
    read_version_warning(results);
    ag_database_count_runs(database, &experiment->counts);
    if (experiment->replicates <= 0 || experiment->counts.planned <= 0 || experiment->every < 0 ||
        experiment->samples < 0 || experiment->samples > AG_MAX_SAMPLES)
        AG_DATABASE_FAIL(database, AG_BAD_INPUT,
                         "%s is damaged: replicates, runs, every or samples is out of range",
                         database->path);
}

ag_results *ag_results_open(const char *path, ag_error *error) {
    ag_results *results = calloc(1, sizeof *results);
    if (!results) {
        ag_set_out_of_memory(error);
        return nullptr;
    }
    ag_database *database = &results->database;
    if (!ag_database_open(database, path))
        AG_DATABASE_FAIL(database, AG_BAD_INPUT, "%s holds no experiment yet", path);
    ag_database_execute(database, "PRAGMA temp_store = MEMORY");
    read_experiment(results);
    if (ag_database_get_status(database, error) == AG_OK) return results;
    ag_results_close(results);
    return nullptr;
}

void ag_results_close(ag_results *results) {
    if (!results) return;
    AG_FOR_EACH(variable, results->variables) {
        free(variable->name);
        free(variable->column);
    }
    ag_array_free(&results->variables);
    json_decref(results->metadata);
    sqlite3_close(results->database.handle);
    free(results);
}

const ag_experiment *ag_results_experiment(const ag_results *results) {
    return &results->experiment;
}

ag_status ag_results_validate_query(const ag_results *results, size_t metric, bool is_series,
                                    ag_error *error) {
    if (metric != (size_t)AG_ANY && metric >= results->experiment.metric_count)
        return ag_error_set(error, AG_BAD_INPUT, "there is no metric %zu", metric);
    if (is_series && !results->experiment.every && !results->experiment.period)
        return ag_error_set(error, AG_BAD_INPUT, "%s has no series: it was swept without --every",
                            results->database.path);
    return AG_OK;
}

/* Naming each column lets a user add others to the table. Free the result with sqlite3_free. */
static char *format_columns(const ag_results *results, bool is_series, int metric) {
    const ag_experiment *experiment = &results->experiment;
    sqlite3_str *list = sqlite3_str_new(nullptr);
    sqlite3_str_appendall(list, results->database.format == 1 ? "runs." AG_FORMAT_1_COLUMNS
                                                                ", NULL, NULL, NULL"
                                                              : "runs." AG_FIXED_COLUMNS);
    for (size_t i = 0; i < experiment->factor_count; i++)
        sqlite3_str_appendf(list, ", runs.\"%w\"", experiment->factors[i].column);
    if (is_series) sqlite3_str_appendall(list, ", step");
    for (size_t i = 0; i < experiment->metric_count; i++)
        if (metric == AG_ANY || (size_t)metric == i)
            sqlite3_str_appendf(list, ", %s.\"%w\"", is_series ? "series" : "runs",
                                experiment->metrics[i].column);
    return sqlite3_str_finish(list);
}

ag_scan ag_scan_start(ag_results *results, bool is_series, int metric) {
    /* ?1 and ?2 are the run and the step of the previous page's last row. */
    static const char runs[] = "runs WHERE run > ?1 ORDER BY run";
    static const char series[] =
        "runs LEFT JOIN series ON series.run = runs.run AND step > iif(runs.run = ?1, ?2, -1) "
        "WHERE runs.run >= ?1 AND (runs.run > ?1 OR step IS NOT NULL) ORDER BY runs.run, step";
    ag_database *database = &results->database;
    ag_scan scan = {.database = database, .has_next_page = true};
    if (is_series) scan.step_column = AG_FIXED_COLUMN_COUNT + (int)results->experiment.factor_count;
    char *columns = format_columns(results, is_series, metric);
    ag_database_execute(database, "DROP TABLE IF EXISTS temp.page");
    ag_database_execute(database, "CREATE TEMP TABLE page AS SELECT %s FROM %s LIMIT 0", columns,
                        is_series ? "runs, series" : "runs");
    scan.load_page =
        ag_database_prepare(database, "INSERT INTO temp.page SELECT %z FROM %s LIMIT %d", columns,
                            is_series ? series : runs, PAGE_ROW_COUNT);
    scan.row = ag_database_prepare(database, "SELECT * FROM temp.page");
    return scan;
}

bool ag_scan_advance(ag_scan *scan) {
    while (!ag_database_step(scan->database, scan->row)) {
        if (!scan->has_next_page || !ag_database_is_ok(scan->database)) return false;
        ag_database_execute(scan->database, "DELETE FROM temp.page");
        sqlite3_bind_int64(scan->load_page, 1, scan->run);
        if (scan->step_column) sqlite3_bind_int64(scan->load_page, 2, scan->step);
        ag_database_step(scan->database, scan->load_page);
        scan->has_next_page = sqlite3_changes(scan->database->handle) == PAGE_ROW_COUNT;
    }
    scan->run = sqlite3_column_int64(scan->row, AG_COLUMN_RUN);
    scan->step = sqlite3_column_int64(scan->row, scan->step_column);
    return true;
}

ag_status ag_scan_finish(ag_scan *scan, ag_error *error) {
    sqlite3_finalize(scan->load_page);
    sqlite3_finalize(scan->row);
    return ag_database_get_status(scan->database, error);
}

const char *ag_column_format(sqlite3_stmt *row, int column, char buffer[AG_VALUE_TEXT]) {
    int type = sqlite3_column_type(row, column);
    if (type == SQLITE_INTEGER)
        return ag_value_format(ag_of_int64.fields, &(int64_t){sqlite3_column_int64(row, column)},
                               buffer);
    if (type == SQLITE_FLOAT)
        return ag_value_format(ag_of_double.fields, &(double){sqlite3_column_double(row, column)},
                               buffer);
    return ag_database_get_text(row, column);
}

double ag_column_get_number(sqlite3_stmt *row, int column) {
    int type = sqlite3_column_type(row, column);
    if (type != SQLITE_INTEGER && type != SQLITE_FLOAT) return NAN;
    return sqlite3_column_double(row, column);
}

json_t *ag_column_to_json(sqlite3_stmt *row, int column) {
    switch (sqlite3_column_type(row, column)) {
    case SQLITE_INTEGER: return json_integer(sqlite3_column_int64(row, column));
    case SQLITE_FLOAT: return ag_json_of_number(sqlite3_column_double(row, column));
    default: return ag_json_of_text(ag_database_get_text(row, column));
    }
}

json_t *ag_results_config(ag_results *results, int64_t run, ag_error *error) {
    const ag_experiment *experiment = &results->experiment;
    ag_database *database = &results->database;
    AG_SCOPED_STATEMENT *row =
        ag_database_prepare(database, "SELECT %z FROM runs WHERE run = %lld",
                            format_columns(results, false, AG_ANY), (long long)run);
    if (!ag_database_step(database, row)) {
        ag_error_set(error, AG_BAD_INPUT, "%s has no run %" PRId64 "; it plans runs 1 to %" PRId64,
                     database->path, run, experiment->counts.planned);
        ag_database_get_status(database, error);
        return nullptr;
    }
    json_t *config = json_loads(get_metadata_string(results, "config"), 0, nullptr);
    json_object_set_new(config, "seed", ag_column_to_json(row, AG_COLUMN_SEED));
    for (size_t i = 0; i < experiment->factor_count; i++)
        json_object_set_new(json_object_get(config, "parameters"), experiment->factors[i].name,
                            ag_column_to_json(row, AG_FIXED_COLUMN_COUNT + (int)i));
    if (!config) ag_error_set(error, AG_BAD_INPUT, "%s has a damaged config", database->path);
    return config;
}
