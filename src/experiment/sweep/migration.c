/* Upgrades an experiment file of format 1.
 *
 * A model's hash covers the build of Agency, so it cannot match in a file from another release.
 * Instead the model must have the same metrics, and must reproduce a sample of the stored runs. */
#include "experiment/sweep/migration.h"

#include "experiment/results/reader.h"
#include "experiment/sweep/process_pool.h"

#include <inttypes.h>
#include <math.h>

/* Beyond MIN_REPLAY_COUNT runs, the sample grows until its recorded run times total REPLAY_SECONDS.
 */
enum { MIN_REPLAY_COUNT = 16, MAX_REPLAY_COUNT = 256, REPLAY_SECONDS = 60 };

typedef struct {
    ag_database *database;
    const ag_design *design;
    int64_t stored_replicate_count; /* Below the design's, if the sweep is also being extended. */
    int64_t runs[MAX_REPLAY_COUNT]; /* Indexes in the design. */
    size_t run_count, verified_count;
    sqlite3_stmt *select_run;
} Replay;

static void compare_metric_names(ag_database *database, const ag_model *model) {
    AG_SCOPED_STATEMENT *row = ag_database_prepare(
        database, "SELECT source FROM columns WHERE role = 'metric' ORDER BY rowid");
    bool has_same_metrics = true;
    AG_FOR_EACH(metric, model->metrics) {
        has_same_metrics &= ag_database_step(database, row) &&
                            strcmp(ag_database_get_text(row, 0), metric->name) == 0;
    }
    if (!has_same_metrics || ag_database_step(database, row))
        AG_DATABASE_FAIL(database, AG_BAD_INPUT,
                         "%s holds a different experiment, with other metrics", database->path);
}

/* Takes one run from every point before a second from any. The points are in a scrambled order,
 * since a regular stride could miss every level of a factor but one. */
static void select_sample(Replay *replay) {
    const ag_design *design = replay->design;
    AG_SCOPED_STATEMENT *row = ag_database_prepare(
        replay->database,
        "SELECT (point - 1) * %lld + replicate - 1 AS run_index, seconds FROM runs "
        "WHERE status = 'ok' AND run_index BETWEEN 0 AND %lld "
        "ORDER BY row_number() OVER (PARTITION BY point ORDER BY replicate), "
        "point %% 2147483647 * 1327217885 %% 2147483647 * (point %% 2147483647) %% 2147483647 "
        "LIMIT %d",
        (long long)design->replicate_count, (long long)design->run_count - 1, MAX_REPLAY_COUNT);
    for (double seconds = 0; ag_database_step(replay->database, row);) {
        seconds += sqlite3_column_double(row, 1);
        if (replay->run_count >= MIN_REPLAY_COUNT && seconds > REPLAY_SECONDS) break;
        replay->runs[replay->run_count++] = sqlite3_column_int64(row, 0);
    }
}

/* The statement's columns are the hash, the steps and the metrics. */
static sqlite3_stmt *prepare_select_run(ag_database *database) {
    AG_SCOPED_STATEMENT *names = ag_database_prepare(
        database, "SELECT name FROM columns WHERE role = 'metric' ORDER BY rowid");
    sqlite3_str *columns = sqlite3_str_new(nullptr);
    sqlite3_str_appendall(columns, "hash, steps");
    while (ag_database_step(database, names))
        sqlite3_str_appendf(columns, ", \"%w\"", ag_database_get_text(names, 0));
    return ag_database_prepare(database, "SELECT %z FROM runs WHERE run = ?",
                               sqlite3_str_finish(columns));
}

/* Names what differs between a replayed result and its stored `row`, or returns null. */
static const char *find_difference(const ag_model *model, const ag_run_result *result,
                                   sqlite3_stmt *row) {
    if (result->type != AG_RUN_OK) return ag_run_result_get_body(result);
    if (result->hash != strtoull(ag_database_get_text(row, 0), nullptr, 16))
        return "the hash differs";
    if (result->steps != sqlite3_column_int64(row, 1)) return "the number of steps differs";
    const double *metrics = ag_run_result_get_body(result);
    for (size_t i = 0; i < model->metrics.count; i++) {
        double stored = ag_column_get_number(row, 2 + (int)i);
        if (stored != metrics[i] && !(isnan(stored) && isnan(metrics[i])))
            return "a metric differs";
    }
    return nullptr;
}

static void verify_result(void *context, const ag_run_result *result) {
    Replay *replay = context;
    ag_database *database = replay->database;
    if (!ag_run_result_is_final(result)) return;
    int64_t count = replay->design->replicate_count;
    int64_t run = result->run / count * replay->stored_replicate_count + result->run % count + 1;
    sqlite3_bind_int64(replay->select_run, 1, run);
    const char *difference =
        ag_database_step(database, replay->select_run)
            ? find_difference(replay->design->sweep->spec->model, result, replay->select_run)
            : "its point and replicate do not match its number";
    sqlite3_reset(replay->select_run);
    replay->verified_count++;
    if (difference)
        AG_DATABASE_FAIL(database, AG_BAD_INPUT,
                         "%s holds a different experiment: this model does not reproduce its run "
                         "%" PRId64 " (%.200s). Give another --out",
                         database->path, run, difference);
}

/* Returns the number of runs that were replayed. */
static size_t replay_sample(ag_database *database, const ag_design *design, int lock_fd) {
    constexpr int POLL_MS = 100;
    const ag_sweep *sweep = design->sweep;
    Replay replay = {database, design,
                     ag_database_query_integer(
                         database, "SELECT value FROM experiment WHERE name = 'replicates'")};
    select_sample(&replay);
    AG_SCOPED_STATEMENT *select_run = replay.select_run = prepare_select_run(database);
    if (!select_run) return 0;
    auto pool = ag_process_pool_create(design, lock_fd, verify_result, &replay, &database->error);
    /* With at most one run for each job, the pool has no excess to requeue. */
    for (size_t next = 0;
         ag_database_is_ok(database) && replay.verified_count < replay.run_count;) {
        if (next < replay.run_count && next - replay.verified_count < (size_t)design->job_count) {
            ag_process_pool_submit(pool, &replay.runs[next++], 1, &database->error);
            continue;
        }
        ag_process_pool_poll(pool, POLL_MS, &database->error);
        if (sweep->watch && !sweep->watch(sweep->context, (ag_run_counts){design->run_count}))
            AG_DATABASE_FAIL(database, AG_FAILED, "stopped while verifying %s", database->path);
    }
    ag_process_pool_destroy(pool);
    return replay.run_count;
}

/* Prefixes the column of a parameter or metric that has the name of a new fixed column. */
static void rename_conflicting_column(ag_database *database, const char *name) {
    AG_SCOPED_STATEMENT *row = ag_database_prepare(
        database,
        "WITH RECURSIVE tried(name, prefix) AS (SELECT name, iif(role = 'metric', 'metric_', "
        "'parameter_') FROM columns WHERE name = %Q UNION ALL SELECT prefix || name, prefix "
        "FROM tried WHERE lower(name) IN (SELECT lower(name) FROM columns)) "
        "SELECT name, prefix = 'metric_' FROM tried ORDER BY length(name) DESC LIMIT 1",
        name);
    if (!ag_database_step(database, row)) return;
    char *new_name = sqlite3_mprintf("%s", ag_database_get_text(row, 0));
    bool is_metric = sqlite3_column_int(row, 1);
    sqlite3_reset(row);
    if (!new_name) ag_set_out_of_memory(&database->error);
    ag_database_execute(database, "ALTER TABLE runs RENAME %s TO \"%w\"", name, new_name);
    if (is_metric)
        ag_database_execute(database, "ALTER TABLE series RENAME %s TO \"%w\"", name, new_name);
    ag_database_execute(database, "UPDATE columns SET name = %Q WHERE name = %Q", new_name, name);
    sqlite3_free(new_name);
}

void ag_add_format_2_schema(ag_database *database) {
    static const char *const columns[][2] = {
        {"trajectory_hash", "TEXT"}, {"warning_count", "INTEGER"}, {"agency_version", "TEXT"}};
    for (size_t i = 0; i < AG_COUNT(columns); i++) {
        rename_conflicting_column(database, columns[i][0]);
        ag_database_execute(database, "ALTER TABLE runs ADD %s %s", columns[i][0], columns[i][1]);
    }
    ag_database_execute(database, "CREATE TABLE warnings (run INTEGER, number INTEGER, message "
                                  "TEXT, count INTEGER, PRIMARY KEY (run, number)) WITHOUT ROWID");
    ag_database_execute(database, "CREATE TABLE files (path TEXT PRIMARY KEY, hash TEXT NOT NULL)");
    ag_database_execute(database, "PRAGMA user_version = 2");
}

void ag_migrate_experiment(ag_database *database, const ag_design *design, const char *model_hash,
                           int lock_fd) {
    compare_metric_names(database, design->sweep->spec->model);
    size_t replay_count = replay_sample(database, design, lock_fd);
    ag_database_execute(database, "BEGIN IMMEDIATE");
    ag_add_format_2_schema(database);
    ag_database_execute(database, "UPDATE runs SET agency_version = "
                                  "(SELECT value FROM experiment WHERE name = 'version')");
    ag_database_execute(database,
                        "INSERT INTO experiment SELECT 'first ' || name, value FROM experiment "
                        "WHERE name IN ('version', 'hash of the model') "
                        "UNION ALL SELECT 'replayed runs', %lld",
                        (long long)replay_count);
    ag_database_execute(database,
                        "UPDATE experiment SET value = iif(name = 'version', %Q, %Q) "
                        "WHERE name IN ('version', 'hash of the model')",
                        AG_VERSION, model_hash);
    ag_database_execute(database, "COMMIT");
}
