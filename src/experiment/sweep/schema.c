/* Creates the tables of a new file, and rejects an existing file that holds another experiment. */
#include "experiment/sweep/schema.h"

#include "experiment/sweep/input_files.h"
#include "experiment/sweep/migration.h"

#include <inttypes.h>
#include <sys/random.h>

/* A parameter may have the name of a metric, and either may have that of a fixed column. The column
 * that is added later is prefixed with its role until its name is unique. */
static void add_column(ag_database *database, const ag_design *design, size_t index,
                       const char *role, const char *source, long long level_count) {
    ag_database_execute(
        database,
        "WITH RECURSIVE tried(name) AS (SELECT %Q UNION ALL SELECT %Q || name FROM tried"
        " WHERE lower(name) IN (SELECT lower(name) FROM columns) OR lower(name) IN ('run', 'point',"
        " 'replicate', 'seed', 'status', 'hash', 'steps', 'seconds', 'cause', 'step')"
        " OR (%d AND lower(name) = 'time'))"
        " INSERT INTO columns (rowid, name, role, source, levels)"
        " SELECT %lld, name, %Q, %Q, nullif(%lld, 0) FROM tried ORDER BY length(name) DESC LIMIT 1",
        source, index < design->factor_count ? "parameter_" : "metric_", design->sweep->period != 0,
        (long long)index + 1, role, source, level_count);
}

/* The definitions of the columns that satisfy `condition`, to be freed by %z. A parameter's column
 * has no declared type, so that SQLite stores each value unconverted. */
static char *define_columns(ag_database *database, const char *condition) {
    AG_SCOPED_STATEMENT *row = ag_database_prepare(
        database,
        "SELECT group_concat(printf(', \"%%w\"%%s', name, iif(role = 'metric', ' REAL', '')), '')"
        " FROM (SELECT * FROM columns WHERE %s ORDER BY rowid)",
        condition);
    if (!ag_database_step(database, row)) return nullptr;
    char *definitions = sqlite3_mprintf("%s", ag_database_get_text(row, 0));
    if (!definitions) ag_set_out_of_memory(&database->error);
    return definitions;
}

static void create_tables(ag_database *database, const ag_design *design) {
    const ag_model *model = design->sweep->spec->model;
    ag_database_execute(database,
                        "CREATE TABLE experiment (name TEXT PRIMARY KEY, value TEXT NOT NULL)");
    ag_database_execute(database, "CREATE TABLE columns (name TEXT UNIQUE COLLATE NOCASE, "
                                  "role TEXT, source TEXT, levels INTEGER)");
    for (size_t i = 0; i < model->metrics.count; i++)
        add_column(database, design, design->factor_count + i, "metric",
                   model->metrics.items[i].name, 0);
    for (size_t i = 0; i < design->factor_count; i++)
        add_column(database, design, i, i < design->varied_count ? "varied" : "sampled",
                   design->factors[i].field->name, design->factors[i].level_count);
    ag_database_execute(
        database,
        "CREATE TABLE runs (run INTEGER PRIMARY KEY, point INTEGER, replicate INTEGER, "
        "seed INTEGER, status TEXT, hash TEXT, steps INTEGER, seconds REAL, cause TEXT%z)",
        define_columns(database, "true"));
    ag_database_execute(
        database,
        "CREATE TABLE series (run INTEGER, step INTEGER%z, PRIMARY KEY (run, step)) WITHOUT ROWID",
        define_columns(database, "role = 'metric'"));
}

/* The input of `agency run --config`, except for a run's own seed and factor values. */
static char *format_config(const ag_design *design) {
    json_auto_t *config = ag_run_spec_make_config(design->sweep->spec);
    if (json_object_set_new(config, "seed", json_integer(design->seed)) != 0) return nullptr;
    return json_dumps(config, 0);
}

static json_t *build_seeded_identity(ag_database *database, const ag_design *design) {
    json_t *identity = ag_design_build_identity(design);
    if (json_object_set_new(identity, "seed", json_sprintf("%" PRId64, design->seed)) != 0)
        ag_set_out_of_memory(&database->error);
    return identity;
}

static const char *get_string(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

void ag_schema_create(ag_database *database, ag_design *design) {
    if (design->seed < 0) {
        uint64_t bits = 0;
        if (getentropy(&bits, sizeof bits) != 0)
            AG_DATABASE_FAIL(database, AG_FAILED, "cannot generate a random seed; give --seed");
        design->seed = (int64_t)(bits >> 16);
    }
    json_auto_t *identity = build_seeded_identity(database, design);
    char *config = format_config(design);
    if (!config) ag_set_out_of_memory(&database->error);

    ag_database_execute(database, "BEGIN IMMEDIATE");
    ag_database_execute(database, "PRAGMA application_id = %d", AG_DATABASE_ID);
    create_tables(database, design);
    ag_add_format_2_schema(database);
    const char *key;
    json_t *value;
    json_object_foreach(identity, key, value) {
        ag_database_execute(database, "INSERT INTO experiment VALUES (%Q, %Q)", key,
                            json_string_value(value));
    }
    ag_database_execute(database, "INSERT INTO experiment VALUES ('runs', '%lld'), ('config', %Q)",
                        (long long)design->run_count, config);
    ag_database_execute(database, "COMMIT");
    free(config);
}

/* Fails on the first key of `keys` whose stored and requested values differ. */
static void compare_metadata(ag_database *database, json_t *keys, const json_t *stored,
                             const json_t *requested) {
    const char *key;
    json_t *unused;
    json_object_foreach(keys, key, unused) {
        const char *old = get_string(stored, key), *new = get_string(requested, key);
        if (old && new && strcmp(old, new) == 0) continue;
        AG_DATABASE_FAIL(database, AG_BAD_INPUT,
                         "%s holds a different experiment: \"%s\" is %.140s there, and %.140s "
                         "here. Give the command that began it, or another --out",
                         database->path, key, old ? old : "absent", new ? new : "absent");
    }
}

/* Renumbers the runs for the larger replicate count. Negative intermediate values keep the primary
 * keys unique during the update. */
static void add_replicates(ag_database *database, const ag_design *design, long long old_count) {
    static const char *const tables[] = {"runs", "series", "warnings"};
    long long new_count = design->replicate_count;
    ag_database_execute(database, "BEGIN IMMEDIATE");
    for (size_t i = 0; i < AG_COUNT(tables); i++) {
        ag_database_execute(
            database, "UPDATE %s SET run = -((run - 1) / %lld * %lld + (run - 1) %% %lld + 1)",
            tables[i], old_count, new_count, old_count);
        ag_database_execute(database, "UPDATE %s SET run = -run", tables[i]);
    }
    ag_database_execute(database,
                        "UPDATE experiment SET value = iif(name = 'runs', %lld, %lld) "
                        "WHERE name IN ('runs', 'replicates')",
                        (long long)design->run_count, new_count);
    ag_database_execute(database, "COMMIT");
}

void ag_schema_validate(ag_database *database, ag_design *design, int lock_fd) {
    json_auto_t *stored = ag_database_read_metadata(database);
    if (!stored) return;
    if (design->seed < 0)
        design->seed =
            ag_database_query_integer(database, "SELECT value FROM experiment WHERE name = 'seed'");
    int64_t replicate_count = ag_database_query_integer(
        database, "SELECT value FROM experiment WHERE name = 'replicates'");
    design->has_block_seeds &= get_string(stored, "seed sharing") != nullptr;
    bool is_upgrade = database->format == 1;
    bool is_extension = replicate_count > 0 && design->replicate_count > replicate_count;

    json_auto_t *identity = build_seeded_identity(database, design);
    json_auto_t *requested = json_copy(identity);
    const char *ignored_keys[] = {"runs",
                                  "config",
                                  "first version",
                                  "first hash of the model",
                                  "replayed runs",
                                  is_extension ? "replicates" : "",
                                  is_upgrade ? "version" : "",
                                  is_upgrade ? "hash of the model" : ""};
    for (size_t i = 0; i < AG_COUNT(ignored_keys); i++) {
        json_object_del(stored, ignored_keys[i]);
        json_object_del(requested, ignored_keys[i]);
    }
    compare_metadata(database, requested, stored, requested);
    compare_metadata(database, stored, stored, requested);
    if (!is_upgrade) ag_input_files_validate(database);
    if (is_extension && !design->sweep->extend)
        AG_DATABASE_FAIL(database, AG_BAD_INPUT,
                         "%s holds a different experiment, with %" PRId64 " replicates. Give "
                         "--extend to add more, which renumbers its runs, or another --out",
                         database->path, replicate_count);
    if (is_upgrade)
        ag_migrate_experiment(database, design, get_string(identity, "hash of the model"), lock_fd);
    if (is_extension) add_replicates(database, design, replicate_count);
}
