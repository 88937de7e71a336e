/* Computes Sobol indices in one pass, holding one sample's runs at a time.
 *
 * The first-order estimator is from Saltelli et al. (2010), and the total one from Jansen (1999).
 * Intervals come from a jackknife over groups of consecutive samples. Each group is itself of low
 * discrepancy, so the intervals reflect much of the Sobol sequence's gain over random sampling. */
#include "experiment/results/factor_values.h"
#include "experiment/results/reader.h"

#include <math.h>

/* With fewer groups that have a sample, the jackknife's variance is itself mostly noise. */
enum { GROUP_COUNT = 32, MIN_GROUP_COUNT = 8 };

/* Sums over samples, for one range. A and B are the metric at a sample's first two points. DELTA is
 * the change from A when this range's coordinate is taken from B. WITHIN is the variance between
 * the replicates of a point. */
enum {
    COUNT,
    A_PLUS_B,
    SQUARES,
    A_TIMES_B,
    WITHIN,
    B,
    DELTA,
    B_TIMES_DELTA,
    DELTA_SQUARED,
    TERM_COUNT
};
typedef struct {
    double terms[TERM_COUNT];
} Sums;

typedef enum { FIRST_ORDER, TOTAL, NOISE } IndexType;

/* What the design's seeds allow the analysis to determine about noise. */
typedef enum { REPLICATED, SHARED_SEED, PAIRED, CONFOUNDED } NoiseModel;

typedef struct {
    const ag_experiment *experiment;
    ag_sensitivity_visitor *visit;
    void *context;
    int64_t range_count;
    bool is_stopped, out_of_memory;

    int64_t cell; /* The grid cell being read, or -1 before the first. */
    ag_design_point cell_point;
    ag_factor_values cell_values;
    double origin; /* The cell's first value. Subtracting it limits cancellation in the sums. */
    Sums groups[AG_MAX_SOBOL_RANGES][GROUP_COUNT];

    int64_t sample;          /* The one being read. */
    AG_ARRAY(double) values; /* Of its leading valid runs, in run order. */
} Analysis;

static NoiseModel get_noise_model(const ag_experiment *experiment) {
    if (experiment->paired) return PAIRED;
    if (experiment->replicates > 1) return REPLICATED;
    return experiment->has_block_seeds ? SHARED_SEED : CONFOUNDED;
}

const char *ag_experiment_describe_noise(const ag_experiment *experiment) {
    static const char *const descriptions[] = {
        [REPLICATED] = "The indices describe the expected value; noise is the share of all the "
                       "variance that is due to the seed",
        [SHARED_SEED] = "With one replicate, noise is a lower bound, and each index includes its "
                        "interaction with the seed",
        [PAIRED] = "With paired seeds, the indices describe the mean over those seeds, and noise "
                   "is not estimated",
        [CONFOUNDED] = "Each run has its own seed and no replicate, so any noise inflates every "
                       "total index",
    };
    return descriptions[get_noise_model(experiment)];
}

/* Of one sample, over its replicates: the means of two differences, `x - x_base` and `y - y_base`,
 * and the sampling covariance of those means. A null base is zero. */
typedef struct {
    double x, y, covariance;
} Moments;

static Moments compute_moments(const Analysis *analysis, const double *x, const double *x_base,
                               const double *y, const double *y_base) {
    int64_t count = analysis->experiment->replicates;
    Moments moments = {};
    for (int64_t i = 0; i < count; i++) {
        double x_deviation = x[i] - (x_base ? x_base[i] : 0) - moments.x;
        double y_value = y[i] - (y_base ? y_base[i] : 0);
        moments.x += x_deviation / (double)(i + 1);
        moments.y += (y_value - moments.y) / (double)(i + 1);
        moments.covariance += x_deviation * (y_value - moments.y);
    }
    bool is_replicated = get_noise_model(analysis->experiment) == REPLICATED;
    moments.covariance =
        is_replicated ? moments.covariance / (double)count / (double)(count - 1) : 0;
    return moments;
}

/* An unbiased estimate of the product of the two expected values. */
static double estimate_product(Moments moments) {
    return moments.x * moments.y - moments.covariance;
}

static void add_sample(Analysis *analysis) {
    int64_t replicate_count = analysis->experiment->replicates;
    const double *a = analysis->values.items, *b = a + replicate_count;
    Moments a_a = compute_moments(analysis, a, nullptr, a, nullptr);
    Moments b_b = compute_moments(analysis, b, nullptr, b, nullptr);
    int64_t group = analysis->sample * GROUP_COUNT / analysis->experiment->samples;
    for (int64_t range = 0; range < analysis->range_count; range++) {
        const double *mixed = a + (2 + range) * replicate_count;
        Moments b_delta = compute_moments(analysis, b, nullptr, mixed, a);
        double *sum = analysis->groups[range][group].terms;
        sum[COUNT] += 1;
        sum[A_PLUS_B] += a_a.x + b_b.x;
        sum[SQUARES] += estimate_product(a_a) + estimate_product(b_b);
        sum[A_TIMES_B] += a_a.x * b_b.x;
        sum[WITHIN] += (a_a.covariance + b_b.covariance) / 2 * (double)replicate_count;
        sum[B] += b_delta.x;
        sum[DELTA] += b_delta.y;
        sum[B_TIMES_DELTA] += estimate_product(b_delta);
        sum[DELTA_SQUARED] += estimate_product(compute_moments(analysis, mixed, a, mixed, a));
    }
}

static double compute_index(const Sums *sums, const Sums *excluded, IndexType type,
                            NoiseModel noise_model) {
    double mean[TERM_COUNT], count = sums->terms[COUNT] - excluded->terms[COUNT];
    for (int i = 0; i < TERM_COUNT; i++) mean[i] = (sums->terms[i] - excluded->terms[i]) / count;
    double squared_mean = mean[A_PLUS_B] * mean[A_PLUS_B] / 4;
    double variance = mean[SQUARES] / 2 - squared_mean;
    if (type == NOISE && noise_model == REPLICATED)
        return mean[WITHIN] / (fmax(variance, 0) + mean[WITHIN]);
    /* A parameter that changes no run explains none of the variance, even if all of it is noise. */
    if (type != NOISE && mean[DELTA_SQUARED] == 0 && mean[DELTA] == 0 && mean[WITHIN] > 0) return 0;
    if (!(variance > 0)) return NAN;
    if (type == TOTAL) return mean[DELTA_SQUARED] / 2 / variance;
    if (type == FIRST_ORDER) return (mean[B_TIMES_DELTA] - mean[B] * mean[DELTA]) / variance;
    /* A and B have only the seed in common, so this is the seed's first-order index. */
    return noise_model == SHARED_SEED ? (mean[A_TIMES_B] - squared_mean) / variance : NAN;
}

/* If the estimate has no value or no interval, sets `note` to the reason unless it already is set.
 */
static ag_estimate estimate_index(const Analysis *analysis, const Sums *sums,
                                  const Sums groups[GROUP_COUNT], IndexType type,
                                  const char **note) {
    constexpr double ROUNDING_ERROR = 1e-12;
    NoiseModel noise_model = get_noise_model(analysis->experiment);
    ag_sample jackknife = {};
    int count = 0;
    for (int group = 0; group < GROUP_COUNT; group++) {
        if (groups[group].terms[COUNT] == 0) continue;
        ag_sample_add(&jackknife, compute_index(sums, &groups[group], type, noise_model));
        count++;
    }
    ag_estimate mean = ag_estimate_mean(&jackknife);
    double value = compute_index(sums, &(Sums){}, type, noise_model);
    double margin = (mean.high - mean.value) * (count - 1);
    const char *reason = nullptr;
    if (count == 0)
        reason = "no index: no sample has a value from every run";
    else if (isnan(value))
        reason = "no index: the parameters cause no measurable variance in the metric";
    else if (count < MIN_GROUP_COUNT)
        reason = "no interval: too few usable samples; it needs some in 8 of the 32 groups";
    else if (jackknife.count < count)
        reason = "no interval: the variance is due to too few samples";
    else if (!(margin > ROUNDING_ERROR * fabs(value)))
        reason = value == 0 ? "no interval: the parameter had no effect in any sample"
                            : "no interval: every group of samples gives the same index";
    if (!*note) *note = reason;
    return reason ? (ag_estimate){value, NAN, NAN}
                  : (ag_estimate){value, value - margin, value + margin};
}

static void end_cell(Analysis *analysis) {
    for (int64_t range = 0; range < analysis->range_count && analysis->cell >= 0; range++) {
        const Sums *groups = analysis->groups[range];
        Sums sums = {};
        for (int group = 0; group < GROUP_COUNT; group++)
            for (int i = 0; i < TERM_COUNT; i++) sums.terms[i] += groups[group].terms[i];
        ag_sensitivity indices = {.factor = analysis->experiment->varied_count + range,
                                  .cell = &analysis->cell_point,
                                  .samples = (int64_t)sums.terms[COUNT]};
        indices.total = estimate_index(analysis, &sums, groups, TOTAL, &indices.note);
        indices.first = estimate_index(analysis, &sums, groups, FIRST_ORDER, &indices.note);
        indices.noise = estimate_index(analysis, &sums, groups, NOISE, &(const char *){});
        if (!analysis->is_stopped)
            analysis->is_stopped = !analysis->visit(analysis->context, &indices);
    }
}

static void begin_cell(Analysis *analysis, int64_t cell, sqlite3_stmt *row) {
    analysis->cell = cell;
    analysis->origin = NAN;
    analysis->values.count = 0;
    memset(analysis->groups, 0, analysis->range_count * sizeof *analysis->groups);
    analysis->cell_point = (ag_design_point){.point = sqlite3_column_int64(row, AG_COLUMN_POINT)};
    analysis->out_of_memory |= !ag_factor_values_read(
        &analysis->cell_values, row, analysis->experiment->varied_count, &analysis->cell_point);
}

static void add_run(Analysis *analysis, const ag_scan *scan) {
    const ag_experiment *experiment = analysis->experiment;
    int64_t block_size = analysis->range_count + 2,
            point = (scan->run - 1) / experiment->replicates;
    int64_t sample = point / block_size % experiment->samples;
    int64_t cell = point / block_size / experiment->samples;
    if (cell != analysis->cell) {
        end_cell(analysis);
        begin_cell(analysis, cell, scan->row);
    }
    if (sample != analysis->sample) analysis->values.count = 0;
    analysis->sample = sample;

    int64_t index = scan->run - 1 - (point - point % block_size) * experiment->replicates;
    double value = ag_column_get_number(scan->row, sqlite3_column_count(scan->row) - 1);
    if (index != analysis->values.count || !isfinite(value)) return;
    if (isnan(analysis->origin)) analysis->origin = value;
    analysis->out_of_memory |= !ag_array_append(&analysis->values, value - analysis->origin);
    if (!analysis->out_of_memory && (index + 1) / block_size == experiment->replicates)
        add_sample(analysis);
}

ag_status ag_results_sensitivity(ag_results *results, size_t metric, ag_sensitivity_visitor *visit,
                                 void *context, ag_error *error) {
    const ag_experiment *experiment = &results->experiment;
    size_t range_count = experiment->factor_count - experiment->varied_count;
    if (strcmp(experiment->design, "sobol") != 0 || experiment->samples == 0 ||
        range_count > AG_MAX_SOBOL_RANGES)
        return ag_error_set(error, AG_BAD_INPUT, "indices need a sweep with --design sobol");
    AG_TRY(ag_results_validate_query(results, metric, false, error));
    Analysis *analysis = malloc(sizeof *analysis);
    if (!analysis) return ag_set_out_of_memory(error);
    *analysis = (Analysis){experiment, visit, context, (int64_t)range_count, .cell = -1};
    ag_scan scan = ag_scan_start(results, false, (int)metric);
    while (!analysis->is_stopped && !analysis->out_of_memory && ag_scan_advance(&scan))
        add_run(analysis, &scan);
    ag_status status = ag_scan_finish(&scan, error);
    if (analysis->out_of_memory) status = ag_set_out_of_memory(error);
    if (status == AG_OK) end_cell(analysis);
    ag_factor_values_free(&analysis->cell_values);
    ag_array_free(&analysis->values);
    free(analysis);
    return status;
}
