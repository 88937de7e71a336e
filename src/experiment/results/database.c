/* Wraps SQLite, and converts its result codes to errors that name the file. */
#include "experiment/results/database.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

constexpr int BUSY_TIMEOUT_MS = 60000;

const char *const ag_run_status_names[AG_RUN_STATUS_COUNT] = {"ok", "failed", "timeout"};

static void record_sqlite_error(ag_database *database, int code) {
    if (!ag_database_is_ok(database)) return;
    bool has_errno = code == SQLITE_IOERR || code == SQLITE_CANTOPEN;
    int cause = has_errno ? sqlite3_system_errno(database->handle) : 0;
    database->is_disk_full =
        code == SQLITE_FULL || cause == ENOSPC || cause == EDQUOT || cause == EFBIG;
    bool is_corrupt = code == SQLITE_NOTADB || code == SQLITE_CORRUPT || code == SQLITE_ERROR;
    const char *reason = cause                  ? strerror(cause)
                         : code == SQLITE_FULL  ? "the disk is full"
                         : code == SQLITE_NOMEM ? "out of memory"
                                                : sqlite3_errmsg(database->handle);
    ag_error_set(&database->error, is_corrupt ? AG_BAD_INPUT : AG_FAILED,
                 is_corrupt ? "%s is damaged, or holds no experiment (%s)" : "%s: %s",
                 database->path, reason);
}

bool ag_database_open(ag_database *database, const char *path) {
    *database = (ag_database){.path = path};
    char *absolute_path = realpath(path, nullptr); /* SQLite reserves names such as ":memory:". */
    if (!absolute_path) {
        AG_DATABASE_FAIL(database, AG_BAD_INPUT, "%s: %s", path, strerror(errno));
        return false;
    }
    /* Even a reader needs write access, to roll back the transaction of a killed sweep. */
    int code = sqlite3_open_v2(absolute_path, &database->handle,
                               SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
    free(absolute_path);
    if (code != SQLITE_OK) {
        record_sqlite_error(database, code);
        database->error.status = AG_BAD_INPUT;
        return false;
    }
    sqlite3_busy_timeout(database->handle, BUSY_TIMEOUT_MS);
    int64_t id = ag_database_query_integer(database, "PRAGMA application_id");
    database->format = ag_database_query_integer(database, "PRAGMA user_version");
    if (!ag_database_query_integer(database, "SELECT count(*) FROM sqlite_schema")) return false;
    if (id != AG_DATABASE_ID)
        AG_DATABASE_FAIL(database, AG_BAD_INPUT, "%s is another program's database", path);
    if (database->format < 1 || database->format > AG_DATABASE_FORMAT)
        AG_DATABASE_FAIL(database, AG_BAD_INPUT, "%s is from a newer version of Agency", path);
    return ag_database_is_ok(database);
}

ag_status ag_database_get_status(const ag_database *database, ag_error *error) {
    if (!ag_database_is_ok(database) && error) *error = database->error;
    return database->error.status;
}

/* Formats even after an error, since that is what frees a %z argument. */
static sqlite3_stmt *prepare_statement(ag_database *database, const char *format, va_list values) {
    sqlite3_stmt *statement = nullptr;
    char *sql = sqlite3_vmprintf(format, values);
    int code = sql ? SQLITE_OK : SQLITE_NOMEM;
    if (sql && ag_database_is_ok(database))
        code = sqlite3_prepare_v2(database->handle, sql, -1, &statement, nullptr);
    if (code != SQLITE_OK) record_sqlite_error(database, code);
    sqlite3_free(sql);
    return statement;
}

sqlite3_stmt *ag_database_prepare(ag_database *database, const char *format, ...) {
    va_list values;
    va_start(values, format);
    sqlite3_stmt *statement = prepare_statement(database, format, values);
    va_end(values);
    return statement;
}

void ag_database_execute(ag_database *database, const char *format, ...) {
    va_list values;
    va_start(values, format);
    AG_SCOPED_STATEMENT *statement = prepare_statement(database, format, values);
    va_end(values);
    while (ag_database_step(database, statement)) continue;
}

bool ag_database_step(ag_database *database, sqlite3_stmt *statement) {
    if (!ag_database_is_ok(database)) return false;
    int code = sqlite3_step(statement);
    if (code == SQLITE_ROW) return true;
    if (code != SQLITE_DONE) record_sqlite_error(database, code);
    sqlite3_reset(statement);
    return false;
}

int64_t ag_database_query_integer(ag_database *database, const char *query) {
    AG_SCOPED_STATEMENT *row = ag_database_prepare(database, "%s", query);
    return ag_database_step(database, row) ? sqlite3_column_int64(row, 0) : 0;
}

const char *ag_database_get_text(sqlite3_stmt *statement, int column) {
    const unsigned char *text = sqlite3_column_text(statement, column);
    return text ? (const char *)text : "";
}

json_t *ag_database_read_metadata(ag_database *database) {
    json_auto_t *metadata = json_object();
    if (!metadata) record_sqlite_error(database, SQLITE_NOMEM);
    AG_SCOPED_STATEMENT *row = ag_database_prepare(database, "SELECT name, value FROM experiment");
    while (ag_database_step(database, row))
        json_object_set_new(metadata, ag_database_get_text(row, 0),
                            ag_json_of_text(ag_database_get_text(row, 1)));
    return ag_database_is_ok(database) ? json_incref(metadata) : nullptr;
}

void ag_database_count_runs(ag_database *database, ag_run_counts *counts) {
    /* SQLite counts all rows without decoding them, so an ok run costs one comparison. */
    AG_SCOPED_STATEMENT *sums = ag_database_prepare(
        database, "SELECT (SELECT count(*) FROM runs) - count(*), sum(status = 'failed'), "
                  "sum(status = 'timeout') FROM runs WHERE status != 'ok'");
    if (!ag_database_step(database, sums)) return;
    for (int i = 0; i < AG_RUN_STATUS_COUNT; i++) counts->ended[i] = sqlite3_column_int64(sums, i);
}
