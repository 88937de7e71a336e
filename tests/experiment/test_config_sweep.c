/* A host that uses only the declarations of version 0.1.0: it reads a config, applies it, and
 * sweeps with and without its own callbacks. */
#include "support/testing.h"

#include <agency/agency.h>
#include <agency/results.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    int32_t savers, deposit, bonus;
} Settings;

typedef struct {
    int32_t balance;
} Saver;

static void add_deposit(ag_agent *self) {
    const Settings *settings = ag_parameters(self);
    Saver *saver = ag_state(self);
    ag_log(self, "deposit");
    saver->balance += settings->deposit + settings->bonus;
}

static void measure_total(ag_facilitator *facilitator, double *metrics) {
    ag_agents agents = ag_facilitator_agents(facilitator, 0);
    metrics[0] = 0;
    for (size_t i = 0; i < agents.count; i++)
        metrics[0] += ((const Saver *)agents.states)[i].balance;
}

static const ag_parameter parameters[] = {AG_PARAMETER(Settings, savers, "2"),
                                          AG_PARAMETER(Settings, deposit, "1", .live = true),
                                          AG_PARAMETER(Settings, bonus, "0")};
static const ag_kind kinds[] = {
    {"saver", .state = AG_FIELDS(Saver, balance), .count = "savers", .update = add_deposit}};
static const ag_metric metric_table[] = {{"total"}};
static const ag_model model = {.name = "savings",
                               .parameters = AG_TABLE(parameters),
                               .kinds = AG_TABLE(kinds),
                               .metrics = AG_TABLE(metric_table),
                               .measure = measure_total};

/* Each saver deposits 3, 3, 10 and 20, which is 36, and four times the bonus. */
static const char config_text[] =
    "{\"model\": \"savings\", \"seed\": 7, \"steps\": 4, \"parameters\": {\"deposit\": 3},"
    " \"changes\": [{\"step\": 3, \"name\": \"deposit\", \"value\": 20},"
    "               {\"step\": 2, \"name\": \"deposit\", \"value\": 10}]}";

static char path[] = "/tmp/agency-config-sweep-XXXXXX";

static void write_file(const char *text) {
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    assert_true(fputs(text, file) >= 0);
    assert_int_equal(fclose(file), 0);
}

static ag_config read_config(const char *text) {
    write_file(text);
    ag_config config = AG_CONFIG_EMPTY;
    assert_int_equal(ag_config_read(&config, path, NULL), AG_OK);
    return config;
}

static void test_a_config_is_applied_and_written_back(void **state) {
    ag_config config = read_config(config_text);
    assert_string_equal(config.model, "savings");
    ag_facilitator *facilitator = ag_facilitator_create(&model, NULL);
    assert_int_equal(ag_config_apply(&config, facilitator, NULL), AG_OK);
    json_t *json = ag_json_of_config(&config, &model, ag_json_of_parameters(facilitator));
    assert_int_equal(ag_facilitator_set_up(facilitator, config.seed, NULL), AG_OK);
    size_t next = 0;
    for (int64_t step = 0; step < config.steps; step++) {
        assert_int_equal(ag_config_advance(&config, facilitator, step, &next, NULL), AG_OK);
        assert_int_equal(ag_facilitator_run(facilitator, (ag_run){.steps = 1}, NULL), AG_OK);
    }
    double total;
    ag_facilitator_metrics(facilitator, &total);
    assert_true(total == 72);
    ag_facilitator_destroy(facilitator);
    ag_config_free(&config);

    char *text = json_dumps(json, 0);
    config = read_config(text);
    assert_int_equal(config.parameters.count, 3);
    assert_int_equal(ag_settings_add(&config.changes, 2, "bonus", "1", NULL), AG_OK);
    assert_string_equal(((const ag_setting *)config.changes.items)[1].name, "bonus");
    facilitator = ag_facilitator_create(&model, NULL);
    assert_int_equal(ag_config_apply(&config, facilitator, NULL), AG_BAD_INPUT);
    ag_facilitator_destroy(facilitator);
    ag_config_free(&config);
    json_decref(json);
    free(text);
}

static void test_a_changed_input_is_rejected(void **state) {
    ag_config config = read_config("{\"inputs\": {\"terrain\": \"missing.csv\"}}");
    assert_int_equal(ag_config_set_input(&config, "terrain", path, NULL), AG_OK);
    assert_int_equal(ag_config_hash_inputs(&config, NULL), AG_OK);
    assert_true(ag_config_input(&config, "terrain")->hashed);
    write_file("changed");
    assert_int_equal(ag_config_hash_inputs(&config, NULL), AG_BAD_INPUT);
    ag_config_free(&config);
}

typedef struct {
    int create_count, supply_count;
} CallCounts;

static ag_facilitator *create_facilitator(void *context, ag_error *error) {
    ((CallCounts *)context)->create_count++;
    ag_facilitator *facilitator = ag_facilitator_create(&model, error);
    if (facilitator && ag_facilitator_set(facilitator, "deposit", "5", error) == AG_OK)
        return facilitator;
    ag_facilitator_destroy(facilitator);
    return NULL;
}

static ag_status supply_saver(void *context, ag_facilitator *facilitator, ag_error *error) {
    ((CallCounts *)context)->supply_count++;
    return ag_facilitator_supply(facilitator, 0, 1, &(Saver){1000}, error);
}

static bool reject_log_line(void *context, ag_time time, ag_id agent, const char *line) {
    return false;
}

static ag_facilitator *create_with_failing_log(void *context, ag_error *error) {
    ag_facilitator *facilitator = ag_facilitator_create(&model, error);
    if (facilitator) ag_facilitator_set_sinks(facilitator, (ag_sinks){.log = reject_log_line});
    return facilitator;
}

static void test_a_sweep_keeps_the_sinks_of_create(void **state) {
    write_file("");
    ag_config config = {.seed = 1, .steps = 1};
    ag_sweep sweep = {path, &model, 1, &config, .jobs = 1, .create = create_with_failing_log};
    ag_sweep_summary summary;
    assert_int_equal(ag_sweep_run(&sweep, &summary, NULL), AG_OK);
    assert_int_equal(summary.counts.ended[AG_RUN_FAILED], 1);
}

static bool store_mean(void *means, const ag_design_point *point) {
    ((double *)means)[point->point - 1] = point->sample.mean;
    return true;
}

static void test_a_sweep_uses_the_config_and_the_callbacks(void **state) {
    static const struct {
        bool has_create, has_supply;
        double expected_means[2];
    } cases[] = {{false, false, {72, 80}},
                 {true, false, {80, 88}},
                 {false, true, {1036, 1040}},
                 {true, true, {1040, 1044}}};
    ag_config config = read_config(config_text);
    for (size_t i = 0; i < AG_COUNT(cases); i++) {
        write_file("");
        CallCounts counts = {0};
        ag_sweep sweep = {path,
                          &model,
                          1,
                          &config,
                          .vary = {(const char *const[]){"bonus=0,1"}, 1},
                          .replicates = 2,
                          .jobs = 1,
                          .execution = {AG_ENGINE_SEQUENTIAL, 1},
                          .context = &counts,
                          .create = cases[i].has_create ? create_facilitator : NULL,
                          .supply = cases[i].has_supply ? supply_saver : NULL};
        ag_sweep_summary summary;
        ag_error error = {0};
        ag_sweep_run(&sweep, &summary, &error);
        assert_string_equal(error.message, "");
        assert_int_equal(summary.counts.ended[AG_RUN_OK], 4);
        assert_int_equal(summary.seed, 7);
        assert_int_equal(counts.create_count, cases[i].has_create);
        assert_int_equal(counts.supply_count, cases[i].has_supply);
        double means[2] = {0};
        ag_results *results = ag_results_open(path, NULL);
        assert_int_equal(ag_results_points(results, 0, store_mean, means, NULL), AG_OK);
        assert_int_equal(means[0], cases[i].expected_means[0]);
        assert_int_equal(means[1], cases[i].expected_means[1]);
        ag_results_close(results);
    }
    ag_config_free(&config);
}

int main(void) {
    int descriptor = mkstemp(path);
    if (descriptor < 0 || close(descriptor) != 0) return EXIT_FAILURE;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_config_is_applied_and_written_back),
        cmocka_unit_test(test_a_changed_input_is_rejected),
        cmocka_unit_test(test_a_sweep_uses_the_config_and_the_callbacks),
        cmocka_unit_test(test_a_sweep_keeps_the_sinks_of_create),
    };
    int failure_count = cmocka_run_group_tests(tests, NULL, NULL);
    unlink(path);
    return failure_count;
}
