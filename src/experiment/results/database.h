/* The SQLite connection to an experiment file, shared by its writer and its readers. */
#pragma once

#include <agency/experiment.h>
#include <agency/status.h>
#include <sqlite3.h>

/* The file's application id, "AGcy", and its schema version. */
enum { AG_DATABASE_ID = 0x41476379, AG_DATABASE_FORMAT = 2 };

/* The fixed columns of the table `runs`, in the order in which statements list them. The factors
 * follow, then the metrics. Format 1 lacks the last three. */
#define AG_FORMAT_1_COLUMNS "run, point, replicate, seed, status, hash, steps, seconds, cause"
#define AG_FIXED_COLUMNS AG_FORMAT_1_COLUMNS ", trajectory_hash, warning_count, agency_version"
enum {
    AG_COLUMN_RUN,
    AG_COLUMN_POINT,
    AG_COLUMN_REPLICATE,
    AG_COLUMN_SEED,
    AG_COLUMN_STATUS,
    AG_COLUMN_HASH,
    AG_COLUMN_STEPS,
    AG_COLUMN_SECONDS,
    AG_COLUMN_CAUSE,
    AG_COLUMN_TRAJECTORY_HASH,
    AG_COLUMN_WARNING_COUNT,
    AG_COLUMN_VERSION,
    AG_FIXED_COLUMN_COUNT,
};

/* The first error is sticky and turns later calls into no-ops, so a caller makes a sequence of
 * calls and checks ag_database_get_status once. */
typedef struct {
    sqlite3 *handle;
    const char *path;
    int64_t format; /* When the file was opened. */
    ag_error error;
    bool is_disk_full;
} ag_database;

AG_INLINE bool ag_database_is_ok(const ag_database *database) {
    return database->error.status == AG_OK;
}

/* Records an error, unless there already is one. */
#define AG_DATABASE_FAIL(database, ...)                                                            \
    (void)(ag_database_is_ok(database) && ag_error_set(&(database)->error, __VA_ARGS__))

/* Declares a statement that is finalised at the end of its scope. */
#define AG_SCOPED_STATEMENT [[gnu::cleanup(ag_finalize_statement)]] sqlite3_stmt
static inline void ag_finalize_statement(sqlite3_stmt **statement) { sqlite3_finalize(*statement); }

/* Opens an existing file, and returns whether it holds an experiment. Any other content is an
 * error. In every case the caller closes `handle`, after finalising its statements. */
bool ag_database_open(ag_database *database, const char *path);
ag_status ag_database_get_status(const ag_database *database, ag_error *error);

/* `format` is sqlite3_mprintf's: %w quotes an identifier, %Q quotes a string, and %z frees its
 * argument. After an error the statement is null. */
void ag_database_execute(ag_database *database, const char *format, ...);
sqlite3_stmt *ag_database_prepare(ag_database *database, const char *format, ...);

/* Whether there is another row. If not, the statement has been reset. */
bool ag_database_step(ag_database *database, sqlite3_stmt *statement);

/* The first column of the first row, or zero if there is no row. */
int64_t ag_database_query_integer(ag_database *database, const char *query);

/* Returns "" for SQL NULL. */
const char *ag_database_get_text(sqlite3_stmt *statement, int column);

/* The table `experiment` as a JSON object of strings. Null after an error. */
json_t *ag_database_read_metadata(ag_database *database);

/* Fills in `counts->ended`. */
void ag_database_count_runs(ag_database *database, ag_run_counts *counts);
