/* Sweeps and their analysis through the library, as a host other than the command uses them. */
#include "models/model_fixture.h"

#include <agency/results.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TEXTS(...)                                                                                 \
    {(const char *const[]){__VA_ARGS__}, AG_COUNT(((const char *const[]){__VA_ARGS__}))}
#define ANGLE_RANGE "=-3.141592653589793:3.141592653589793"

extern const ag_model ag_model_ishigami, ag_model_walkers;

static char path[] = "/tmp/agency-sweep-XXXXXX";

/* `noise` is a parameter of ag_model_ishigami, and otherwise null. */
static ag_run_spec *create_spec(const ag_model *model, const char *noise) {
    ag_run_spec *spec = ag_run_spec_create((ag_run_host){}, nullptr);
    ASSERT_SUCCEEDS(ag_run_spec_set_model(spec, model, 0, &error));
    if (noise) ASSERT_SUCCEEDS(ag_run_spec_set_parameter(spec, "noise", noise, &error));
    ASSERT_SUCCEEDS(ag_run_spec_set_seed(spec, 5, &error));
    ASSERT_SUCCEEDS(ag_run_spec_resolve(spec, &error));
    return spec;
}

/* The sweep's specification defaults to that of ag_model_walkers. */
static ag_results *run_new_sweep(ag_sweep sweep) {
    ag_error error = {0};
    ag_sweep_summary summary;
    assert_int_equal(truncate(path, 0), 0);
    ag_run_spec *walkers = create_spec(&ag_model_walkers, nullptr);
    sweep.path = path;
    sweep.spec = sweep.spec ?: walkers;
    ag_sweep_run(&sweep, &summary, &error);
    ag_run_spec_destroy(walkers);
    assert_string_equal(error.message, "");
    assert_int_equal(ag_runs_ended(summary.counts), summary.counts.planned);
    ag_results *results = ag_results_open(path, &error);
    assert_non_null(results);
    return results;
}

static bool join_values(void *text, const ag_design_point *point) {
    sprintf((char *)text + strlen(text), "%s ", point->values[0]);
    return true;
}

static void steps_are_exact_in_every_type(void **state) {
    static const char *const cases[][2] = {
        {"pace=-0.3:0.3:0.1", "-0.3 -0.2 -0.1 0 0.1 0.2 0.3 "},
        {"pace=1e-30:3e-30:1e-30", "1e-30 2e-30 3e-30 "},
        {"drift = 0.7 : 1 : 0.1", "0.7 0.8 0.9 1 "},
        {"walkers=5:5:1", "5 "},
        {"WALKERS=10:1:-4", "10 6 2 "},
        {"price=0.95:1.05:0.05", "0.95 1 1.05 "},
        {"idle=no, yes", "false true "},
        {"label=a:b,007", "a:b 007 "},
        {"label=[\"a,b\", \" c\\\\\", 1]", "a,b  c\\ 1 "},
        {"label=[a,b]", "[a b] "},
    };
    for (size_t i = 0; i < AG_COUNT(cases); i++) {
        ag_results *results = run_new_sweep((ag_sweep){.vary = {cases[i], 1}, .jobs = 1});
        char values[100] = "";
        assert_int_equal(ag_results_points(results, 0, join_values, values, nullptr), AG_OK);
        assert_string_equal(values, cases[i][1]);
        ag_results_close(results);
    }
}

static void invalid_designs_are_rejected_with_a_reason(void **state) {
    const struct {
        ag_sweep sweep;
        const char *expected_message;
    } cases[] = {
        {{.vary = TEXTS("pase=1")}, "did you mean 'pace'"},
        {{.vary = TEXTS("pace")}, "NAME=VALUES"},
        {{.vary = TEXTS("pace=1,,2")}, "not a number"},
        {{.vary = TEXTS("pace=0:1")}, "FROM:TO:STEP"},
        {{.vary = TEXTS("pace=0:1:0")}, "towards"},
        {{.vary = TEXTS("pace=1:0:1")}, "towards"},
        {{.vary = TEXTS("pace=5:6:2")}, "not beyond"},
        {{.vary = TEXTS("pace=0:0.1:1")}, "FROM:STEP:TO, write 0:1:0.1"},
        {{.vary = TEXTS("walkers=10:10:100")}, "FROM:STEP:TO, write 10:100:10"},
        {{.vary = TEXTS("walkers=10:5:50")}, "FROM:STEP:TO, write 10:50:5"},
        {{.vary = TEXTS("drift=-1:0.5:1")}, "FROM:STEP:TO, write -1:1:0.5"},
        {{.vary = TEXTS("pace=0:1:1e-300")}, "18 digits"},
        {{.vary = TEXTS("drift=0:11:1")}, "10"},
        {{.vary = TEXTS("walkers=1:2:0.5")}, "not an integer"},
        {{.vary = TEXTS("pace=1", "PACE=2")}, "twice"},
        {{.vary = TEXTS("pace=0:1e9:1", "walkers=0:1e7:1")}, "at most"},
        {{.ranges = TEXTS("pace=0:1")}, "--design"},
        {{.ranges = TEXTS("pace=0:1"), .design = "lhs"}, "--samples"},
        {{.ranges = TEXTS("pace=1:1"), .design = "lhs", .samples = 2}, "below"},
        {{.ranges = TEXTS("pace=0:1:2"), .design = "sobol", .samples = 2}, "LOW:HIGH"},
        {{.ranges = TEXTS("label=a:b"), .design = "lhs", .samples = 2}, "text"},
        {{.design = "/no/such/design.csv"}, "cannot read"},
        {{.vary = TEXTS("label=[]")}, "no values"},
        {{.vary = TEXTS("label=[[1]]")}, "item 1 is not a single value"},
    };
    ag_run_spec *spec = create_spec(&ag_model_walkers, nullptr);
    for (size_t i = 0; i < AG_COUNT(cases); i++) {
        ag_sweep sweep = cases[i].sweep;
        sweep.path = "/no/such/directory/results.db";
        sweep.spec = spec;
        ag_error error;
        assert_int_equal(ag_sweep_run(&sweep, &(ag_sweep_summary){0}, &error), AG_BAD_INPUT);
        if (!strstr(error.message, cases[i].expected_message))
            fail_msg("%zu: %s", i, error.message);
    }
    ag_run_spec_destroy(spec);
}

static bool count_failures(void *failures, const ag_design_point *point) {
    const int64_t *ended = point->counts.ended;
    sprintf((char *)failures + strlen(failures), "%d%d%d ", (int)ended[AG_RUN_OK],
            (int)ended[AG_RUN_FAILED], (int)ended[AG_RUN_TIMEOUT]);
    return true;
}

static void a_fault_fails_only_its_own_run(void **state) {
    ag_results *results = run_new_sweep((ag_sweep){
        .vary = TEXTS("fault=none,crash,refuse,poison,none"), .replicates = 2, .jobs = 2});
    char failures[100] = "";
    ag_results_points(results, 0, count_failures, failures, nullptr);
    assert_string_equal(failures, "200 020 020 200 200 ");
    json_t *causes = ag_results_causes(results, 9, nullptr);
    char *text = json_dumps(causes, 0);
    assert_non_null(strstr(text, "Segmentation fault\", \"runs\": 2, \"first\": 3"));
    assert_non_null(strstr(text, "no, thank you"));
    free(text);
    json_decref(causes);
    ag_results_close(results);
}

static bool store_indices(void *output, const ag_sensitivity *indices) {
    ((ag_sensitivity *)output)[indices->factor] = *indices;
    return true;
}

static void compute_ishigami_indices(const char *noise, int64_t samples, int64_t replicates,
                                     ag_sensitivity indices[3]) {
    ag_run_spec *spec = create_spec(&ag_model_ishigami, noise);
    ag_results *results = run_new_sweep(
        (ag_sweep){.spec = spec,
                   .ranges = TEXTS("x1" ANGLE_RANGE, "x2" ANGLE_RANGE, "x3" ANGLE_RANGE),
                   .design = "sobol",
                   .samples = samples,
                   .replicates = replicates});
    assert_int_equal(ag_results_sensitivity(results, 0, store_indices, indices, nullptr), AG_OK);
    ag_run_spec_destroy(spec);
    ag_results_close(results);
}

static const double expected_first[] = {0.3139, 0.4424, 0},
                    expected_total[] = {0.5576, 0.4424, 0.2437};

static void assert_near(ag_estimate estimate, double expected, double tolerance) {
    if (!(fabs(estimate.value - expected) < tolerance && estimate.low < expected &&
          expected < estimate.high && estimate.high - estimate.low < 8 * tolerance))
        fail_msg("%g (%g to %g) is not %g", estimate.value, estimate.low, estimate.high, expected);
}

static void ishigami_has_its_known_indices(void **state) {
    ag_sensitivity indices[3];
    compute_ishigami_indices("0", 4096, 1, indices);
    for (int i = 0; i < 3; i++) {
        assert_int_equal(indices[i].samples, 4096);
        assert_near(indices[i].first, expected_first[i], 0.02);
        assert_near(indices[i].total, expected_total[i], 0.02);
    }
}

/* Uncorrected, this noise would raise the third total from 0.24 to 0.43. */
static void replicates_remove_noise_from_the_indices(void **state) {
    ag_sensitivity indices[3];
    compute_ishigami_indices("3", 1024, 2, indices);
    for (int i = 0; i < 3; i++) assert_near(indices[i].total, expected_total[i], 0.07);
}

/* The variance of the noise is 9, and that of the function is 13.84. */
static void additive_noise_has_its_known_share(void **state) {
    for (int replicates = 1; replicates <= 2; replicates++) {
        ag_sensitivity indices[3];
        compute_ishigami_indices("3", 1024, replicates, indices);
        assert_near(indices[0].noise, 9 / 22.84, 0.05);
        assert_near(indices[2].total, expected_total[2] * (replicates == 1 ? 13.84 / 22.84 : 1),
                    0.05);
    }
}

static void each_plot_type_is_drawn(void **state) {
    const struct {
        ag_sweep sweep;
        ag_plot_subject subject;
        const char *expected_text;
    } cases[] = {
        {{0}, AG_PLOT_POINTS, "<circle"},
        {{.vary = TEXTS("pace=1,10,100,1000", "label=<a>,b")}, AG_PLOT_POINTS, "label = &#60;a"},
        {{.vary = TEXTS("fault=none,refuse")}, AG_PLOT_POINTS, "2 failed"},
        {{.vary = TEXTS("pace=0:11:1", "walkers=0:11:1")}, AG_PLOT_POINTS, ">Means."},
        {{.ranges = TEXTS("pace=0:1", "idle=false:true"), .design = "lhs", .samples = 9},
         AG_PLOT_POINTS,
         ">idle<"},
        {{.ranges = TEXTS("pace=0:1"),
          .vary = TEXTS("walkers=1,2"),
          .design = "sobol",
          .samples = 4},
         AG_PLOT_SENSITIVITY,
         "pace, walkers = 2"},
        {{.vary = TEXTS("last_step=-1,3"), .every = 2}, AG_PLOT_SERIES, "last_step = 3"},
    };
    for (size_t i = 0; i < AG_COUNT(cases); i++) {
        ag_sweep sweep = cases[i].sweep;
        sweep.replicates = 2;
        ag_results *results = run_new_sweep(sweep);
        char *svg;
        size_t size;
        FILE *stream = open_memstream(&svg, &size);
        assert_int_equal(ag_results_plot(results, 0, cases[i].subject, stream, nullptr), AG_OK);
        fclose(stream);
        if (!strstr(svg, cases[i].expected_text) || strstr(svg, "nan") || strstr(svg, "inf"))
            fail_msg("%zu: %s", i, svg);
        free(svg);
        ag_results_close(results);
    }
}

int main(void) {
    close(mkstemp(path));
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(steps_are_exact_in_every_type),
        cmocka_unit_test(invalid_designs_are_rejected_with_a_reason),
        cmocka_unit_test(a_fault_fails_only_its_own_run),
        cmocka_unit_test(ishigami_has_its_known_indices),
        cmocka_unit_test(replicates_remove_noise_from_the_indices),
        cmocka_unit_test(additive_noise_has_its_known_share),
        cmocka_unit_test(each_plot_type_is_drawn),
    };
    int failed = cmocka_run_group_tests(tests, nullptr, nullptr);
    unlink(path);
    return failed;
}
