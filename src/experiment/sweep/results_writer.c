/* Buffers a sweep's results, and commits them in batches.
 *
 * The file uses SQLite's rollback journal, not its write-ahead log. That works on network file
 * systems, leaves a single file to copy, and stays readable when the disk is full. */
#include "experiment/sweep/results_writer.h"

#include "experiment/sweep/input_files.h"
#include "experiment/sweep/schema.h"
#include "sync/platform.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* A value that changes when any input file is modified or replaced. */
static uint64_t compute_input_signature(const ag_run_spec *spec) {
    uint64_t signature = 0;
    AG_FOR_EACH(input, spec->inputs) {
        struct stat file = {};
        stat(input->path, &file);
        signature = signature * 31 + file.st_ino + file.st_size + file.st_mtim.tv_sec * AG_SECOND +
                    file.st_mtim.tv_nsec;
    }
    return signature;
}

/* Locks a byte that SQLite never uses. It retries, since a sweep just killed may still hold it. */
static ag_status lock_file(ag_results_writer *writer, const char *path, ag_error *error) {
    enum { MAX_ATTEMPTS = 100, RETRY_DELAY_MS = 10 };
    writer->lock_fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    struct stat file;
    if (writer->lock_fd < 0 || fstat(writer->lock_fd, &file) != 0)
        return ag_error_set(error, AG_BAD_INPUT, "cannot write %s: %s", path, strerror(errno));
    if (!S_ISREG(file.st_mode))
        return ag_error_set(error, AG_BAD_INPUT, "%s is not a regular file", path);
    struct flock lock = {.l_type = F_WRLCK, .l_start = (off_t)1 << 50, .l_len = 1};
    for (int i = 0; i < MAX_ATTEMPTS; i++) {
        if (fcntl(writer->lock_fd, F_OFD_SETLK, &lock) == 0) return AG_OK;
        if (errno != EAGAIN && errno != EACCES)
            return ag_error_set(error, AG_BAD_INPUT, "cannot lock %s: %s", path, strerror(errno));
        poll(nullptr, 0, RETRY_DELAY_MS);
    }
    return ag_error_set(error, AG_BAD_INPUT, "another sweep is writing %s", path);
}

/* Reserves 16 MiB or half of the free space, and limits batches to a size that fits in it. */
static void reserve_disk_space(ag_results_writer *writer) {
    double size = 16 << 20;
    struct statvfs disk;
    struct rlimit limit;
    if (fstatvfs(writer->lock_fd, &disk) == 0 && disk.f_blocks)
        size = fmin(size, (double)disk.f_bavail * (double)disk.f_frsize / 2);
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0) size = fmin(size, (double)limit.rlim_cur / 2);
    writer->max_pending_size = (size_t)size / 16;

    char *path;
    if (asprintf(&path, "%s-XXXXXX", writer->database.path) < 0) return;
    writer->reserve_fd = mkostemp(path, O_CLOEXEC);
    if (writer->reserve_fd >= 0) {
        unlink(path);
        posix_fallocate(writer->reserve_fd, 0, (off_t)size);
    }
    free(path);
}

/* Inserts into `fixed_columns`, and then into the factors and metrics that satisfy `condition`. */
static sqlite3_stmt *prepare_insert(ag_database *database, const char *table,
                                    const char *fixed_columns, const char *condition) {
    sqlite3_str *columns = sqlite3_str_new(nullptr), *parameters = sqlite3_str_new(nullptr);
    for (const char *comma = fixed_columns; (comma = strchr(comma, ',')); comma++)
        sqlite3_str_appendall(parameters, ", ?");
    sqlite3_str_appendall(columns, fixed_columns);
    AG_SCOPED_STATEMENT *row = ag_database_prepare(
        database, "SELECT name FROM columns WHERE %s ORDER BY rowid", condition);
    while (ag_database_step(database, row)) {
        sqlite3_str_appendf(columns, ", \"%w\"", ag_database_get_text(row, 0));
        sqlite3_str_appendall(parameters, ", ?");
    }
    return ag_database_prepare(database, "INSERT INTO %s (%z) VALUES (?%z)", table,
                               sqlite3_str_finish(columns), sqlite3_str_finish(parameters));
}

/* SQLite's busy handler. A long query may block a commit, which waits until the host stops it. */
static int wait_for_readers(void *context, int attempt_count) {
    enum { MIN_ATTEMPTS = 400, RETRY_DELAY_MS = 5 };
    const ag_results_writer *writer = context;
    const ag_sweep *sweep = writer->design->sweep;
    poll(nullptr, 0, RETRY_DELAY_MS);
    if (attempt_count < MIN_ATTEMPTS || !sweep->watch) return true;
    return sweep->watch(sweep->context, writer->counts);
}

static ag_status open_file(ag_results_writer *writer, ag_design *design, ag_error *error) {
    ag_database *database = &writer->database;
    const ag_sweep *sweep = design->sweep;
    writer->pending = open_memstream(&writer->pending_bytes, &writer->pending_size);
    if (!writer->pending) return ag_set_out_of_memory(error);
    AG_TRY(lock_file(writer, sweep->path, error));
    if (ag_database_open(database, sweep->path))
        ag_schema_validate(database, design, writer->lock_fd);
    else if (ag_database_is_ok(database))
        ag_schema_create(database, design);
    if (sweep->retry) ag_database_execute(database, "DELETE FROM runs WHERE status != 'ok'");
    ag_database_execute(database, "DELETE FROM warnings WHERE run NOT IN (SELECT run FROM runs)");
    ag_database_count_runs(database, &writer->counts);
    writer->committed_counts = writer->counts;

    writer->insert_run = prepare_insert(database, "runs", AG_FIXED_COLUMNS, "true");
    writer->insert_step = prepare_insert(database, "series", "run, step", "role = 'metric'");
    writer->insert_warning =
        ag_database_prepare(database, "REPLACE INTO warnings VALUES (?, ?, ?, ?)");
    writer->count_warnings =
        ag_database_prepare(database, "SELECT total(count) FROM warnings WHERE run = ?");
    writer->delete_series = ag_database_prepare(database, "DELETE FROM series WHERE run = ?");
    writer->select_runs =
        ag_database_prepare(database, "SELECT run - 1 FROM runs WHERE run > ? ORDER BY run");
    AG_TRY(ag_database_get_status(database, error));
    sqlite3_busy_handler(database->handle, wait_for_readers, writer);
    reserve_disk_space(writer);
    return AG_OK;
}

static void release_resources(ag_results_writer *writer) {
    sqlite3_finalize(writer->insert_run);
    sqlite3_finalize(writer->insert_step);
    sqlite3_finalize(writer->insert_warning);
    sqlite3_finalize(writer->count_warnings);
    sqlite3_finalize(writer->delete_series);
    sqlite3_finalize(writer->select_runs);
    sqlite3_close(writer->database.handle);
    if (writer->pending) fclose(writer->pending);
    if (writer->reserve_fd >= 0) close(writer->reserve_fd);
    if (writer->lock_fd >= 0) close(writer->lock_fd);
    free(writer->pending_bytes);
}

ag_status ag_results_writer_open(ag_results_writer *writer, ag_design *design, ag_error *error) {
    *writer = (ag_results_writer){design, .lock_fd = -1, .reserve_fd = -1};
    writer->counts.planned = design->run_count;
    writer->input_signature = compute_input_signature(design->sweep->spec);
    ag_status status = open_file(writer, design, error);
    if (status != AG_OK) release_resources(writer);
    return status;
}

static void find_next_gap(ag_results_writer *writer) {
    writer->gap_end = writer->design->run_count;
    sqlite3_bind_int64(writer->select_runs, 1, writer->gap_begin);
    while (ag_database_step(&writer->database, writer->select_runs)) {
        int64_t stored_run = sqlite3_column_int64(writer->select_runs, 0);
        if (stored_run > writer->gap_begin) {
            if (stored_run < writer->gap_end) writer->gap_end = stored_run;
            break;
        }
        writer->gap_begin++;
    }
    sqlite3_reset(writer->select_runs);
}

size_t ag_results_writer_take_missing(ag_results_writer *writer, int64_t *runs, size_t max_count) {
    size_t count = 0;
    while (count < max_count && writer->gap_begin < writer->design->run_count &&
           ag_database_is_ok(&writer->database)) {
        if (writer->gap_begin < writer->gap_end)
            runs[count++] = writer->gap_begin++;
        else
            find_next_gap(writer);
    }
    return count;
}

void ag_results_writer_add(ag_results_writer *writer, const ag_run_result *result) {
    fwrite(result, result->size, 1, writer->pending);
    if (ag_run_result_is_final(result)) writer->counts.ended[result->type]++;
}

/* Stores a number with a numeric type, which suits queries, unless that would lose digits. */
static void bind_value(sqlite3_stmt *insert, int index, const ag_field *field, const char *text) {
    bool is_numeric = field->type != AG_TEXT && field->type != AG_BOOL && !field->choices;
    int64_t integer;
    double number;
    if ((ag_field_is_floating_point(field) || (field->decimals && strlen(text) <= 16)) &&
        ag_value_parse(ag_of_double.fields, text, &number, nullptr) == AG_OK)
        sqlite3_bind_double(insert, index, number);
    else if (is_numeric && !field->decimals &&
             ag_value_parse(ag_of_int64.fields, text, &integer, nullptr) == AG_OK)
        sqlite3_bind_int64(insert, index, integer);
    else
        sqlite3_bind_text(insert, index, text, -1, SQLITE_TRANSIENT);
}

static void delete_series(ag_results_writer *writer, int64_t run) {
    sqlite3_bind_int64(writer->delete_series, 1, run + 1);
    ag_database_step(&writer->database, writer->delete_series);
}

/* snprintf would take a tenth of the time of a trivial run. `text` must outlive the binding. */
static void bind_hash(sqlite3_stmt *insert, int column, uint64_t hash, char text[static 16]) {
    for (int i = 15; i >= 0; i--, hash >>= 4) text[i] = "0123456789abcdef"[hash & 15];
    sqlite3_bind_text(insert, 1 + column, text, 16, SQLITE_STATIC);
}

/* A run that crashed could not report its total. */
static int64_t count_stored_warnings(ag_results_writer *writer, int64_t run) {
    sqlite3_bind_int64(writer->count_warnings, 1, run + 1);
    if (!ag_database_step(&writer->database, writer->count_warnings)) return 0;
    int64_t count = sqlite3_column_int64(writer->count_warnings, 0);
    sqlite3_reset(writer->count_warnings);
    return count;
}

static void write_run(ag_results_writer *writer, const ag_run_result *result) {
    const ag_design *design = writer->design;
    sqlite3_stmt *insert = writer->insert_run;
    int64_t run = result->run;
    sqlite3_clear_bindings(insert);
    sqlite3_bind_int64(insert, 1 + AG_COLUMN_RUN, run + 1);
    sqlite3_bind_int64(insert, 1 + AG_COLUMN_POINT, run / design->replicate_count + 1);
    sqlite3_bind_int64(insert, 1 + AG_COLUMN_REPLICATE, run % design->replicate_count + 1);
    sqlite3_bind_int64(insert, 1 + AG_COLUMN_SEED, ag_design_get_seed(design, run));
    sqlite3_bind_text(insert, 1 + AG_COLUMN_STATUS, ag_run_status_names[result->type], -1, nullptr);
    if (result->seconds > 0) sqlite3_bind_double(insert, 1 + AG_COLUMN_SECONDS, result->seconds);
    sqlite3_bind_text(insert, 1 + AG_COLUMN_VERSION, AG_VERSION, -1, SQLITE_STATIC);
    sqlite3_bind_int64(insert, 1 + AG_COLUMN_WARNING_COUNT,
                       result->type == AG_RUN_OK ? result->warning_count
                                                 : count_stored_warnings(writer, run));
    int index = 1 + AG_FIXED_COLUMN_COUNT;
    char text[AG_VALUE_TEXT], hashes[2][16];
    for (size_t i = 0; i < design->factor_count; i++)
        bind_value(insert, index++, design->factors[i].field,
                   ag_design_get_value(design, i, run, text));

    if (result->type == AG_RUN_OK) {
        const double *metrics = ag_run_result_get_body(result);
        bind_hash(insert, AG_COLUMN_HASH, result->hash, hashes[0]);
        bind_hash(insert, AG_COLUMN_TRAJECTORY_HASH, result->trajectory_hash, hashes[1]);
        sqlite3_bind_int64(insert, 1 + AG_COLUMN_STEPS, result->steps);
        for (size_t i = 0; i < design->sweep->spec->model->metrics.count; i++)
            sqlite3_bind_double(insert, index++, metrics[i]);
    } else {
        sqlite3_bind_text(insert, 1 + AG_COLUMN_CAUSE, ag_run_result_get_body(result), -1, nullptr);
        delete_series(writer, run);
    }
    ag_database_step(&writer->database, insert);
}

/* A long series arrives in parts. The first part deletes the rows of any interrupted attempt. */
static void write_series(ag_results_writer *writer, const ag_run_result *result) {
    const double *value = ag_run_result_get_body(result);
    const double *end = value + (result->size - sizeof *result) / sizeof *value;
    if (value[0] == 0) delete_series(writer, result->run);
    sqlite3_bind_int64(writer->insert_step, 1, result->run + 1);
    while (value < end) {
        sqlite3_bind_int64(writer->insert_step, 2, (int64_t)*value++);
        for (size_t i = 0; i < writer->design->sweep->spec->model->metrics.count; i++)
            sqlite3_bind_double(writer->insert_step, 3 + (int)i, *value++);
        ag_database_step(&writer->database, writer->insert_step);
    }
}

static void write_warning(ag_results_writer *writer, const ag_run_result *result) {
    auto warning = (const ag_warning_result *)result;
    sqlite3_bind_int64(writer->insert_warning, 1, result->run + 1);
    sqlite3_bind_int64(writer->insert_warning, 2, warning->number);
    sqlite3_bind_text(writer->insert_warning, 3, warning->message, -1, SQLITE_STATIC);
    sqlite3_bind_int64(writer->insert_warning, 4, warning->count);
    ag_database_step(&writer->database, writer->insert_warning);
}

static void commit_pending(ag_results_writer *writer) {
    ag_database *database = &writer->database;
    if (!ag_database_is_ok(database) || ftell(writer->pending) == 0) return;
    if (fflush(writer->pending) || ferror(writer->pending)) ag_set_out_of_memory(&database->error);
    if (compute_input_signature(writer->design->sweep->spec) != writer->input_signature)
        AG_DATABASE_FAIL(database, AG_FAILED, "an input file changed during the sweep");

    ag_database_execute(database, "BEGIN IMMEDIATE");
    for (size_t offset = 0; offset < writer->pending_size && ag_database_is_ok(database);) {
        auto result = (const ag_run_result *)(writer->pending_bytes + offset);
        switch (result->type) {
        case AG_RESULT_SERIES: write_series(writer, result); break;
        case AG_RESULT_FILE: ag_input_files_record(database, (const ag_file_result *)result); break;
        case AG_RESULT_WARNING: write_warning(writer, result); break;
        default: write_run(writer, result);
        }
        offset += result->size;
    }
    ag_database_execute(database, "COMMIT");
    if (!ag_database_is_ok(database)) return;
    fseek(writer->pending, 0, SEEK_SET);
    writer->committed_counts = writer->counts;
}

/* A commit waits for the disk, so commits are spaced to take 2% of the time, or 1 s at most. */
bool ag_results_writer_commit_if_due(ag_results_writer *writer) {
    ag_time start_time = ag_get_monotonic_time();
    size_t size = ftell(writer->pending);
    if (size && (start_time >= writer->next_commit_time || size >= writer->max_pending_size)) {
        commit_pending(writer);
        ag_time now = ag_get_monotonic_time(), interval = 50 * (now - start_time);
        writer->next_commit_time = now + (interval < AG_SECOND ? interval : AG_SECOND);
    }
    return ag_database_is_ok(&writer->database);
}

ag_status ag_results_writer_close(ag_results_writer *writer, ag_error *error) {
    ag_database *database = &writer->database;
    commit_pending(writer);
    ag_error first_error = database->error;
    if (database->is_disk_full && writer->reserve_fd >= 0 && !ftruncate(writer->reserve_fd, 0)) {
        sqlite3_exec(database->handle, "ROLLBACK", nullptr, nullptr, nullptr);
        database->error.status = AG_OK;
        commit_pending(writer);
    }
    release_resources(writer);
    int64_t saved = ag_runs_ended(writer->committed_counts), planned = writer->counts.planned;
    if (first_error.status == AG_OK || saved == planned) return AG_OK;
    return ag_error_set(error, AG_FAILED,
                        "%s. %" PRId64 " of %" PRId64
                        " runs are saved, and the same command resumes",
                        first_error.message, saved, planned);
}
