/* Selects the type of plot that suits an experiment, and collects its data points. */
#include "experiment/results/figure.h"
#include "experiment/results/reader.h"
#include "experiment/statistics/sampling.h"

#include <inttypes.h>
#include <math.h>

/* Beyond these limits a plot is slow to open and no clearer, so the data is subsampled. */
enum { MAX_LINES = 10, MAX_SERIES = 60, MAX_STEPS = 2000 };
enum { MAX_DATA_POINTS = 40000, MAX_CATEGORIES = 400 };

typedef struct {
    ag_figure figure;
    void (*draw)(const ag_figure *figure);
    const ag_experiment *experiment;
    size_t x_factor;  /* The factor on the x axis of a grid. */
    int64_t x_stride; /* The number of consecutive design points that share its level. */
    int64_t point_count, max_point_count;
    int64_t series_point, step_count, step_stride; /* Of the series being read. */
    bool out_of_memory;
} Plot;

/* Appends empty curves until `index` exists. Null if allocation fails. */
static ag_curve *ensure_curve(Plot *plot, size_t index) {
    while (!plot->out_of_memory && plot->figure.curves.count <= index)
        plot->out_of_memory = !ag_array_append(&plot->figure.curves, (ag_curve){});
    return plot->out_of_memory ? nullptr : &plot->figure.curves.items[index];
}

/* The x coordinate of the category `name`, which is added if it is new. */
static double intern_category(Plot *plot, ag_string_list *categories, const char *name) {
    for (uint32_t i = 0; i < categories->count; i++)
        if (strcmp(categories->items[i], name) == 0) return i;
    if (categories->count < MAX_CATEGORIES)
        plot->out_of_memory |= !ag_string_list_append(categories, name);
    return categories->count - 1.0;
}

static bool add_data_point(Plot *plot, ag_curve *curve, double x, const ag_design_point *point) {
    ag_data_point data = {x, ag_estimate_mean(&point->sample),
                          ag_runs_ended(point->counts) > point->counts.ended[AG_RUN_OK]};
    if (curve) plot->out_of_memory |= !ag_array_append(&curve->points, data);
    return !plot->out_of_memory;
}

static void set_label(ag_curve *curve, const char *label) {
    if (curve) snprintf(curve->label, sizeof curve->label, "%s", label);
}

/* Appends "name = value" for each of the first `count` factors, except `excluded`. */
static void extend_label(const Plot *plot, ag_curve *curve, const ag_design_point *point,
                         size_t count, size_t excluded) {
    for (size_t i = 0; i < count; i++) {
        if (i == excluded) continue;
        size_t length = strlen(curve->label);
        char number[AG_VALUE_TEXT];
        snprintf(number, sizeof number, "%.6g", point->numbers[i]);
        snprintf(curve->label + length, sizeof curve->label - length, "%s%s = %s",
                 length ? ", " : "", plot->experiment->factors[i].name,
                 isnan(point->numbers[i]) ? point->values[i] : number);
    }
}

/* A grid has one curve for each combination of the factors other than `x_factor`. */
static ag_curve *get_grid_curve(Plot *plot, const ag_design_point *point) {
    int64_t index = point->point - 1, stride = plot->x_stride;
    int64_t level_count = plot->experiment->factors[plot->x_factor].levels;
    if (index < 0 || index >= plot->point_count) return nullptr;
    return ensure_curve(plot, index / stride / level_count * stride + index % stride);
}

static bool add_to_line(void *context, const ag_design_point *point) {
    Plot *plot = context;
    ag_curve *curve = get_grid_curve(plot, point);
    if (curve && curve->points.count == 0)
        extend_label(plot, curve, point, plot->experiment->factor_count, plot->x_factor);
    double x = point->numbers[plot->x_factor];
    if (isnan(x))
        x = intern_category(plot, &plot->figure.categories, point->values[plot->x_factor]);
    return add_data_point(plot, curve, x, point);
}

static bool add_to_heat_map(void *context, const ag_design_point *point) {
    Plot *plot = context;
    ag_curve *curve = get_grid_curve(plot, point);
    set_label(curve, point->values[1 - plot->x_factor]);
    double x = intern_category(plot, &plot->figure.categories, point->values[plot->x_factor]);
    return add_data_point(plot, curve, x, point);
}

static bool add_only_point(void *context, const ag_design_point *point) {
    Plot *plot = context;
    double x = intern_category(plot, &plot->figure.categories, "");
    return add_data_point(plot, ensure_curve(plot, 0), x, point);
}

/* The selection is random, because a regular stride could alias with the grid. */
static bool is_selected(const Plot *plot, const ag_design_point *point) {
    if (plot->point_count <= plot->max_point_count) return true;
    return point->point > 0 && point->point <= plot->point_count &&
           ag_permute(0, point->point - 1, plot->point_count) < (uint64_t)plot->max_point_count;
}

static void limit_points(Plot *plot, int64_t max_count) {
    plot->max_point_count = max_count;
    if (plot->point_count > max_count)
        snprintf(plot->figure.note, sizeof plot->figure.note,
                 "A random %" PRId64 " of the %" PRId64 " points.", max_count, plot->point_count);
}

static bool add_to_panels(void *context, const ag_design_point *point) {
    Plot *plot = context;
    for (size_t i = 0; i < plot->experiment->factor_count && is_selected(plot, point); i++) {
        ag_curve *curve = &plot->figure.curves.items[i];
        double x = point->numbers[i];
        if (isnan(x)) x = intern_category(plot, &curve->categories, point->values[i]);
        add_data_point(plot, curve, x, point);
    }
    return !plot->out_of_memory;
}

static bool add_to_series(void *context, const ag_design_point *point) {
    Plot *plot = context;
    if (!is_selected(plot, point)) return true;
    bool is_new = point->point != plot->series_point;
    ag_curve *curve = ensure_curve(plot, plot->figure.curves.count + is_new - 1);
    if (!curve) return false;
    if (is_new) {
        extend_label(plot, curve, point, plot->experiment->factor_count, SIZE_MAX);
        plot->series_point = point->point;
        plot->step_count = 0;
        plot->step_stride = 1;
    }
    if (plot->step_count++ % plot->step_stride) return true;
    if (curve->points.count == MAX_STEPS) {
        ag_data_point *points = curve->points.items;
        curve->points.count /= 2;
        for (size_t i = 0; i < curve->points.count; i++) points[i] = points[2 * i];
        plot->step_stride *= 2;
    }
    double unit = plot->experiment->period ? (double)plot->experiment->period / AG_SECOND : 1;
    return add_data_point(plot, curve, (double)point->step * unit, point);
}

/* Appends a row of the bar chart, with no values. Null if there are too many. */
static ag_curve *add_bar_row(Plot *plot, const char *name, const ag_design_point *cell) {
    if (plot->figure.curves.count == MAX_CATEGORIES) {
        snprintf(plot->figure.note, sizeof plot->figure.note, "The first %d.", MAX_CATEGORIES);
        return nullptr;
    }
    ag_curve *curve = ensure_curve(plot, plot->figure.curves.count);
    set_label(curve, name);
    if (curve) extend_label(plot, curve, cell, plot->experiment->varied_count, SIZE_MAX);
    return curve;
}

static void add_bar(Plot *plot, ag_curve *row, ag_bar_type type, ag_estimate index) {
    plot->out_of_memory |= !ag_array_append(&row->points, (ag_data_point){type, index});
}

/* Each cell's last range is followed by a row for its noise. */
static bool add_bars(void *context, const ag_sensitivity *indices) {
    Plot *plot = context;
    ag_curve *row =
        add_bar_row(plot, plot->experiment->factors[indices->factor].name, indices->cell);
    if (!row) return false;
    row->note = indices->note;
    add_bar(plot, row, AG_BAR_FIRST_ORDER, indices->first);
    add_bar(plot, row, AG_BAR_TOTAL, indices->total);
    if (indices->factor + 1 == plot->experiment->factor_count && !isnan(indices->noise.value)) {
        row = add_bar_row(plot, "(noise)", indices->cell);
        if (row) add_bar(plot, row, AG_BAR_NOISE, indices->noise);
    }
    return row && !plot->out_of_memory;
}

/* Puts the factor with the most levels on the x axis. Returns the number of curves, or zero if the
 * design is not a grid or is too large. */
static int64_t choose_x_factor(Plot *plot) {
    const ag_variable *factors = plot->experiment->factors;
    size_t count = plot->experiment->factor_count;
    if (plot->experiment->varied_count != count || plot->point_count > MAX_DATA_POINTS) return 0;
    int64_t stride = 1;
    for (size_t i = count; i-- > 0;) {
        if (factors[i].levels < 1 || factors[i].levels > plot->point_count / stride) return 0;
        if (i == count - 1 || factors[i].levels >= factors[plot->x_factor].levels) {
            plot->x_factor = i;
            plot->x_stride = stride;
        }
        stride *= factors[i].levels;
    }
    plot->figure.x_title = factors[plot->x_factor].name;
    return stride / factors[plot->x_factor].levels;
}

/* For a plot of final values: sets `draw`, and returns the visitor that collects its data. */
static ag_design_point_visitor *choose_layout(Plot *plot) {
    const ag_variable *factors = plot->experiment->factors;
    size_t count = plot->experiment->factor_count;
    plot->draw = ag_figure_draw_lines;
    if (count == 0) return add_only_point;
    int64_t curve_count = choose_x_factor(plot);
    if (curve_count > 0 && curve_count <= MAX_LINES) return add_to_line;
    if (curve_count > 0 && count == 2 && plot->point_count / curve_count <= MAX_CATEGORIES) {
        plot->draw = ag_figure_draw_heat_map;
        plot->figure.series_title = factors[1 - plot->x_factor].name;
        return add_to_heat_map;
    }
    plot->draw = ag_figure_draw_panels;
    limit_points(plot, MAX_DATA_POINTS / 2 / (int64_t)count + 1);
    for (size_t i = 0; i < count; i++) set_label(ensure_curve(plot, i), factors[i].name);
    return add_to_panels;
}

static ag_status collect_data(Plot *plot, ag_results *results, size_t metric,
                              ag_plot_subject subject, ag_error *error) {
    if (subject == AG_PLOT_SERIES) {
        plot->draw = ag_figure_draw_time_series;
        plot->figure.x_title = plot->experiment->period ? "time (s)" : "step";
        limit_points(plot, MAX_SERIES);
        return ag_results_series(results, metric, add_to_series, plot, error);
    }
    if (subject == AG_PLOT_SENSITIVITY) {
        plot->draw = ag_figure_draw_bars;
        return ag_results_sensitivity(results, metric, add_bars, plot, error);
    }
    ag_design_point_visitor *visit = choose_layout(plot);
    return plot->out_of_memory ? AG_OK : ag_results_points(results, metric, visit, plot, error);
}

ag_status ag_results_plot(ag_results *results, size_t metric, ag_plot_subject subject, FILE *stream,
                          ag_error *error) {
    const ag_experiment *experiment = &results->experiment;
    AG_TRY(ag_results_validate_query(results, metric, false, error));
    Plot plot = {.figure = {stream, experiment, experiment->metrics[metric].name},
                 .experiment = experiment,
                 .point_count = experiment->counts.planned / experiment->replicates};
    ag_status status = collect_data(&plot, results, metric, subject, error);
    if (plot.out_of_memory) status = ag_set_out_of_memory(error);
    if (status == AG_OK) plot.draw(&plot.figure);
    AG_FOR_EACH(curve, plot.figure.curves) {
        ag_array_free(&curve->points);
        ag_string_list_free(&curve->categories);
    }
    ag_array_free(&plot.figure.curves);
    ag_string_list_free(&plot.figure.categories);
    return status;
}
