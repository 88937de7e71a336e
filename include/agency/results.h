/* Reads an experiment's file: tables, means, sensitivity indices and plots. Every function works
 * while the sweep is running, and blocks it only briefly. Runs and points count from 1. */
#pragma once

#include <agency/experiment.h>
#include <agency/statistics.h>

typedef struct ag_results ag_results;

/* NULL on failure. `path` must outlive the result. */
AG_API ag_results *ag_results_open(const char *path, ag_error *error);
AG_API void ag_results_close(ag_results *results);

/* A varied parameter or a metric. Its column has another name only if its own was taken. */
typedef struct {
    char *name, *column;
    int64_t levels; /* How many values a list gave it, or zero. */
} ag_variable;

/* A snapshot from when the file was opened. */
typedef struct {
    const char *model;
    const char *design; /* "grid", "lhs", "sobol" or "file". */
    int64_t seed, samples, replicates, every;
    ag_time period; /* If not zero, a series counts periods of this length in place of steps. */
    bool paired;
    ag_run_counts counts;
    const ag_variable *factors, *metrics;
    size_t factor_count, metric_count;
    size_t varied_count; /* These leading factors form a grid. The others are sampled. */

    bool has_block_seeds;       /* The points of a Sobol sample share each replicate's seed. */
    bool has_trajectory_hashes; /* False if 0.1.0 began the file. */
    int64_t warning_count, warned_run_count;
    const char *version_warning; /* If several versions of Agency made the runs; otherwise NULL. */
} ag_experiment;

AG_API const ag_experiment *ag_results_experiment(const ag_results *results);

/* CSV, in run order: `run`, `replicate`, `seed`, `status`, `hash`, the varied parameters, the final
 * metrics, `cause` if any run is not ok, `trajectory_hash` if the file has them, and
 * `warning_count` if any run has a warning. */
AG_API ag_status ag_results_write_runs(ag_results *results, FILE *stream, ag_error *error);

/* CSV of the ok runs: `run`, `replicate`, `seed`, the varied parameters, `step` or `time`, the
 * metrics. */
AG_API ag_status ag_results_write_series(ag_results *results, FILE *stream, ag_error *error);

/* CSV, in run order, of each run's distinct warnings: `run`, `count`, `message`. */
AG_API ag_status ag_results_write_warnings(ag_results *results, FILE *stream, ag_error *error);

/* A config that reproduces one run. NULL on failure. */
AG_API json_t *ag_results_config(ag_results *results, int64_t run, ag_error *error);

/* Up to `max_count` of the most frequent causes of failure, as an array of objects with `cause`,
 * `runs` and `first`, a run. NULL on failure. */
AG_API json_t *ag_results_causes(ag_results *results, int max_count, ag_error *error);

/* The same for warnings, with `message` in place of `cause`. */
AG_API json_t *ag_results_get_warnings(ag_results *results, int max_count, ag_error *error);

/* One combination of parameter values, and one metric over its replicates. */
typedef struct {
    int64_t point;
    const char *const *values; /* Of each factor, */
    const double *numbers;     /* and as numbers, or NaN for enums and strings. */
    ag_run_counts counts;
    ag_sample sample; /* Of the ok runs in which the metric has a value. */
    int64_t step;     /* Of a series. */
} ag_design_point;

/* Returning false stops the visits, which is no error. */
typedef bool ag_design_point_visitor(void *context, const ag_design_point *point);

/* Visits each point at which any run has ended, in order. `metric` is an index. */
AG_API ag_status ag_results_points(ag_results *results, size_t metric,
                                   ag_design_point_visitor *visit, void *context, ag_error *error);

/* The same for each recorded step of each point. A run that ended early keeps its last value, so
 * that the later means are not those of the survivors alone. */
AG_API ag_status ag_results_series(ag_results *results, size_t metric,
                                   ag_design_point_visitor *visit, void *context, ag_error *error);

/* The fractions of a metric's variance that are due to one range: alone, and with its interactions.
 * An interval that cannot be estimated, or that would have zero width, is NaN. */
typedef struct {
    size_t factor;
    const ag_design_point
        *cell;       /* Its first `varied_count` values say which cell of the grid this is. */
    int64_t samples; /* Those in which every run is ok and has a value. Others are excluded. */
    ag_estimate first, total;
    ag_estimate noise; /* The fraction of all the variance that is due to the seed. */
    const char *note;  /* Why a value or an interval is NaN, or NULL. It is a constant. */
} ag_sensitivity;

typedef bool ag_sensitivity_visitor(void *context, const ag_sensitivity *indices);

/* Constant text that states how this experiment's indices treat run-to-run noise. */
AG_API const char *ag_experiment_describe_noise(const ag_experiment *experiment);

/* For a Sobol design. With two or more replicates that are not paired, the variance due to
 * run-to-run noise is estimated and subtracted. */
AG_API ag_status ag_results_sensitivity(ag_results *results, size_t metric,
                                        ag_sensitivity_visitor *visit, void *context,
                                        ag_error *error);

typedef enum { AG_PLOT_POINTS, AG_PLOT_SERIES, AG_PLOT_SENSITIVITY } ag_plot_subject;

/* SVG, in the form that suits the design. The caller checks the stream. */
AG_API ag_status ag_results_plot(ag_results *results, size_t metric, ag_plot_subject subject,
                                 FILE *stream, ag_error *error);
