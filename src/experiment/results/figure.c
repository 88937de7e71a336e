/* Lays out and draws each type of plot. */
#include "experiment/results/figure.h"

#include <inttypes.h>
#include <math.h>

/* Pixels. */
enum { LEFT = AG_CHART_LEFT_MARGIN, TOP = 76, WIDTH = 560, HEIGHT = 340, GAP = 20 };
enum { LEGEND_LEFT = LEFT + WIDTH + GAP, LINE_HEIGHT = 20 };

static double get_max_label_width(const ag_figure *figure) {
    double width = 0;
    AG_FOR_EACH(curve, figure->curves) {
        width = fmax(width, ag_svg_estimate_text_width(curve->label));
    }
    return width;
}

static void draw_run_counts(FILE *file, const ag_experiment *experiment) {
    ag_run_counts runs = experiment->counts;
    ag_svg_text_position position = {14, 57, .style = "fill='#555'"};
    char warnings[64] = "";
    if (experiment->warned_run_count)
        snprintf(warnings, sizeof warnings, " %" PRId64 " with warnings.",
                 experiment->warned_run_count);
    if (runs.ended[AG_RUN_OK] == runs.planned) {
        ag_svg_draw_text(file, position, "%" PRId64 " runs, %" PRId64 " at each point.%s",
                         runs.planned, experiment->replicates, warnings);
        return;
    }
    static const char *const labels[] = {"failed", "timed out", "yet to run"};
    int64_t counts[] = {runs.ended[AG_RUN_FAILED], runs.ended[AG_RUN_TIMEOUT],
                        runs.planned - ag_runs_ended(runs)};
    char missing[128] = "", *end = missing;
    for (size_t i = 0; i < AG_COUNT(counts); i++)
        if (counts[i]) end += sprintf(end, ", %" PRId64 " %s", counts[i], labels[i]);
    position.style = "fill='#d00'";
    ag_svg_draw_text(file, position, "%" PRId64 " runs: %" PRId64 " ok%s.%s", runs.planned,
                     runs.ended[AG_RUN_OK], missing, warnings);
}

/* `height` is that of the charts alone. A null `caption` gives the one for dots. */
static void begin_figure(const ag_figure *figure, double width, double height,
                         const char *caption) {
    if (!caption)
        caption = figure->experiment->replicates > 1 ? "Means with 95% intervals." : "Single runs.";
    char title[256];
    snprintf(title, sizeof title, "%s: %s", figure->experiment->model, figure->metric);
    FILE *file = figure->file;
    ag_svg_begin(file, fmax(width, LEGEND_LEFT), TOP + height + AG_CHART_BOTTOM_MARGIN, title);
    ag_svg_text_position position = {14, 20, .style = "font-size='16' font-weight='bold'"};
    ag_svg_draw_text(file, position, "%s", title);
    position = (ag_svg_text_position){14, 40, .style = "fill='#555'"};
    ag_svg_draw_text(file, position, "%s %s", caption, figure->note);
    draw_run_counts(file, figure->experiment);
}

/* `x` may be null. */
static void include_curve(ag_chart_axis *x, ag_chart_axis *y, const ag_curve *curve) {
    AG_FOR_EACH(point, curve->points) {
        if (x && !x->categories) ag_axis_include(x, point->x);
        ag_axis_include(y, point->y.value);
        ag_axis_include(y, point->y.low);
        ag_axis_include(y, point->y.high);
    }
}

static ag_chart_axis make_x_axis(const char *title, const ag_string_list *categories) {
    if (categories->count == 0) return ag_make_numeric_axis(title);
    return ag_make_category_axis(title, (const char *const *)categories->items, categories->count);
}

/* An axis with a category for each curve. The caller frees its `categories`. */
static ag_chart_axis make_curve_axis(const ag_figure *figure, bool is_reversed) {
    size_t count = figure->curves.count;
    const char **labels = calloc(count + 1, sizeof *labels);
    for (size_t i = 0; i < count && labels; i++)
        labels[is_reversed ? count - 1 - i : i] = figure->curves.items[i].label;
    return ag_make_category_axis(figure->series_title, labels, count);
}

/* Values such as 1, 10, 100, 1000 would cluster at one end of a linear axis. */
static bool is_geometric(const ag_chart_axis *x, const ag_data_series *points) {
    return !x->categories && x->min > 0 && x->max >= 100 * x->min && points->count > 2 &&
           points->items[(points->count - 1) / 2].x < x->max / 8;
}

static int compare_x(const void *left, const void *right) {
    const ag_data_point *a = left, *b = right;
    return (a->x > b->x) - (a->x < b->x);
}

static void draw_curves(const ag_figure *figure, bool is_time_series) {
    size_t count = figure->curves.count;
    ag_chart chart = {figure->file, make_x_axis(figure->x_title, &figure->categories),
                      ag_make_numeric_axis(figure->metric)};
    AG_FOR_EACH(curve, figure->curves) {
        if (curve->points.count)
            qsort(curve->points.items, curve->points.count, sizeof(ag_data_point), compare_x);
        include_curve(&chart.x, &chart.y, curve);
    }
    chart.x.is_logarithmic =
        !is_time_series && count && is_geometric(&chart.x, &figure->curves.items->points);
    double label_width = get_max_label_width(figure), legend_y = TOP + 8;
    begin_figure(figure, LEGEND_LEFT + (label_width ? label_width + 2 * GAP : 0), HEIGHT, nullptr);
    ag_chart_draw_axes(&chart, LEFT, TOP, WIDTH, HEIGHT);

    size_t legend_stride = count / (HEIGHT / LINE_HEIGHT) + 1;
    for (size_t i = 0; i < count; i++) {
        const ag_curve *curve = &figure->curves.items[i];
        uint32_t colour = count < AG_CHART_COLOUR_COUNT
                              ? ag_chart_get_colour(i)
                              : ag_svg_sample_viridis(0.92 * (double)i / (double)(count - 1));
        /* Offsets the curves within a category, so that their error bars do not overlap. */
        for (size_t j = 0; j < curve->points.count && chart.x.categories; j++)
            curve->points.items[j].x += 0.06 * ((double)i - (double)(count - 1) / 2);
        if (is_time_series) ag_chart_draw_band(&chart, &curve->points, colour);
        if (!chart.x.categories) ag_chart_draw_line(&chart, &curve->points, colour);
        if (!is_time_series) ag_chart_draw_dots(&chart, &curve->points, colour);
        if (label_width == 0 || (i % legend_stride != 0 && i + 1 < count)) continue;
        ag_chart_draw_legend_entry(figure->file, LEGEND_LEFT, legend_y, colour, curve->label);
        legend_y += LINE_HEIGHT;
    }
    ag_svg_end(figure->file);
}

void ag_figure_draw_lines(const ag_figure *figure) { draw_curves(figure, false); }
void ag_figure_draw_time_series(const ag_figure *figure) { draw_curves(figure, true); }

static void draw_colour_bar(FILE *file, const ag_chart_axis *range) {
    enum { BAND_COUNT = 34, INTERVAL_COUNT = 4 };
    for (int i = 0; i < BAND_COUNT; i++)
        ag_svg_draw_rectangle(file, LEGEND_LEFT, TOP + HEIGHT - (i + 1.0) * HEIGHT / BAND_COUNT, 14,
                              1.0 * HEIGHT / BAND_COUNT + 0.5,
                              ag_svg_sample_viridis((i + 0.5) / BAND_COUNT), nullptr);
    for (int i = 0; i <= INTERVAL_COUNT && range->min <= range->max; i++) {
        double y = TOP + HEIGHT - 1.0 * i * HEIGHT / INTERVAL_COUNT;
        ag_svg_draw_text(file, (ag_svg_text_position){LEGEND_LEFT + 20, y}, "%.4g",
                         range->min + (range->max - range->min) * i / INTERVAL_COUNT);
    }
}

static void draw_cell(const ag_chart *chart, const ag_data_point *point, double row,
                      const ag_chart_axis *range) {
    double width = 1.0 * WIDTH / (double)chart->x.category_count;
    double height = 1.0 * HEIGHT / (double)chart->y.category_count;
    double x = ag_axis_to_pixel(&chart->x, point->x), y = ag_axis_to_pixel(&chart->y, row);
    double span = range->max - range->min;
    double fraction = span > 0 ? (point->y.value - range->min) / span : 0.5;
    char tooltip[32];
    snprintf(tooltip, sizeof tooltip, "%.6g", point->y.value);
    if (isfinite(point->y.value))
        ag_svg_draw_rectangle(chart->file, x - width / 2, y - height / 2, width + 0.6, height + 0.6,
                              ag_svg_sample_viridis(fraction), tooltip);
    if (point->has_failures) ag_chart_draw_cross(chart->file, x, y);
}

void ag_figure_draw_heat_map(const ag_figure *figure) {
    ag_chart chart = {figure->file, make_x_axis(figure->x_title, &figure->categories),
                      make_curve_axis(figure, false)};
    ag_chart_axis range = ag_make_numeric_axis(nullptr);
    AG_FOR_EACH(curve, figure->curves) {
        AG_FOR_EACH(point, curve->points) ag_axis_include(&range, point->y.value);
    }
    begin_figure(figure, LEGEND_LEFT + 100, HEIGHT, "Means.");
    ag_chart_draw_axes(&chart, LEFT, TOP, WIDTH, HEIGHT);
    for (uint32_t row = 0; row < figure->curves.count; row++)
        AG_FOR_EACH(point, figure->curves.items[row].points) draw_cell(&chart, point, row, &range);
    draw_colour_bar(figure->file, &range);
    ag_svg_end(figure->file);
    free((void *)chart.y.categories);
}

void ag_figure_draw_panels(const ag_figure *figure) {
    size_t count = figure->curves.count, column_count = count == 4 ? 2 : count < 3 ? count : 3;
    size_t row_count = (count + column_count - 1) / column_count;
    double width = count == 1 ? WIDTH : 290, height = count == 1 ? HEIGHT : 240;
    double x_stride = LEFT + width + GAP, y_stride = height + AG_CHART_BOTTOM_MARGIN + GAP;
    begin_figure(figure, column_count * x_stride, (row_count - 1) * y_stride + height, nullptr);
    for (size_t i = 0; i < count; i++) {
        const ag_curve *curve = &figure->curves.items[i];
        size_t row = i / column_count, column = i % column_count;
        ag_chart chart = {figure->file, make_x_axis(curve->label, &curve->categories),
                          ag_make_numeric_axis(column == 0 ? figure->metric : nullptr)};
        include_curve(&chart.x, &chart.y, curve);
        ag_chart_draw_axes(&chart, LEFT + column * x_stride, TOP + row * y_stride, width, height);
        ag_chart_draw_dots(&chart, &curve->points, ag_chart_get_colour(0));
    }
    ag_svg_end(figure->file);
}

static void draw_bar(const ag_chart *chart, double y, ag_estimate index, uint32_t colour) {
    constexpr double THICKNESS = 14;
    if (!isfinite(index.value)) return;
    double zero = ag_axis_to_pixel(&chart->x, 0), end = ag_axis_to_pixel(&chart->x, index.value);
    char tooltip[32];
    snprintf(tooltip, sizeof tooltip, "%.3f", index.value);
    ag_svg_draw_rectangle(chart->file, fmin(zero, end), y - THICKNESS / 2, fabs(end - zero),
                          THICKNESS, colour, tooltip);
    if (isfinite(index.low))
        ag_svg_draw_line(chart->file, ag_axis_to_pixel(&chart->x, index.low), y,
                         ag_axis_to_pixel(&chart->x, index.high), y,
                         "stroke='black' stroke-width='1.5'");
}

static void draw_bar_row(const ag_chart *chart, double y, const ag_curve *row) {
    static const double offsets[] = {
        [AG_BAR_FIRST_ORDER] = -8, [AG_BAR_TOTAL] = 8, [AG_BAR_NOISE] = 0};
    AG_FOR_EACH(point, row->points)
        draw_bar(chart, y + offsets[(int)point->x], point->y,
                 ag_chart_get_colour((size_t)point->x));
    ag_svg_text_position position = {ag_axis_to_pixel(&chart->x, 0) + 6, y};
    if (row->note) ag_svg_draw_text(chart->file, position, "%s", row->note);
}

void ag_figure_draw_bars(const ag_figure *figure) {
    static const char *const labels[] = {"first order", "total", "noise"};
    size_t count = figure->curves.count;
    ag_chart_axis x = {.title = "share of the variance", .min = 0, .max = 1};
    ag_chart chart = {figure->file, x, make_curve_axis(figure, true)};
    AG_FOR_EACH(curve, figure->curves) include_curve(nullptr, &chart.x, curve);
    double left = get_max_label_width(figure) + 30, height = 44 * fmax((double)count, 1);
    begin_figure(figure, left + WIDTH + 130, height + LINE_HEIGHT,
                 "Sobol indices with 95% intervals.");
    ag_chart_draw_axes(&chart, left, TOP, WIDTH, height);
    for (size_t i = 0; i < count; i++)
        draw_bar_row(&chart, ag_axis_to_pixel(&chart.y, (double)(count - 1 - i)),
                     &figure->curves.items[i]);
    for (int bar = 0; bar < AG_BAR_TYPE_COUNT; bar++)
        ag_chart_draw_legend_entry(figure->file, left + WIDTH + GAP, TOP + 8 + LINE_HEIGHT * bar,
                                   ag_chart_get_colour(bar), labels[bar]);
    ag_svg_text_position position = {14, TOP + height + AG_CHART_BOTTOM_MARGIN + 6,
                                     .style = "fill='#555'"};
    ag_svg_draw_text(figure->file, position, "%s.",
                     ag_experiment_describe_noise(figure->experiment));
    ag_svg_end(figure->file);
    free((void *)chart.y.categories);
}
