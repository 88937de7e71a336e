/* Draws axes with ticks at round values, and dots, lines and bands against them. */
#include "render/chart.h"

#include <math.h>

static const char grid_style[] = "stroke='#e4e4e4'", axis_style[] = "stroke='#555'";

ag_chart_axis ag_make_numeric_axis(const char *title) {
    return (ag_chart_axis){.title = title, .min = INFINITY, .max = -INFINITY};
}

ag_chart_axis ag_make_category_axis(const char *title, const char *const *categories,
                                    size_t count) {
    return (ag_chart_axis){title, .min = -0.5, .max = fmax((double)count, 1) - 0.5,
                           .categories = categories, .category_count = count};
}

void ag_axis_include(ag_chart_axis *axis, double value) {
    if (!isfinite(value)) return;
    axis->min = fmin(axis->min, value);
    axis->max = fmax(axis->max, value);
}

double ag_axis_to_pixel(const ag_chart_axis *axis, double value) {
    /* Halving first keeps the differences from overflowing. */
    double fraction = (value / 2 - axis->min / 2) / (axis->max / 2 - axis->min / 2);
    if (axis->is_logarithmic) fraction = log(value / axis->min) / log(axis->max / axis->min);
    return axis->min_pixel + fraction * (axis->max_pixel - axis->min_pixel);
}

static void fit_axis(ag_chart_axis *axis, double min_pixel, double max_pixel) {
    constexpr double PADDING_FRACTION = 0.04;
    axis->min_pixel = min_pixel;
    axis->max_pixel = max_pixel;
    if (axis->categories) return;
    if (axis->min > axis->max) axis->min = axis->max = 0;
    if (axis->is_logarithmic) {
        double factor = pow(axis->max / axis->min, PADDING_FRACTION);
        axis->min /= factor;
        axis->max *= factor;
        return;
    }
    double padding = axis->max * PADDING_FRACTION - axis->min * PADDING_FRACTION;
    if (padding <= fabs(axis->max) * 1e-13) padding = axis->max != 0 ? fabs(axis->max) / 10 : 1;
    axis->min -= padding;
    axis->max += padding;
}

static void draw_tick(const ag_chart *chart, const ag_chart_axis *axis, double value,
                      const char *label) {
    double pixel = ag_axis_to_pixel(axis, value);
    double left = chart->x.min_pixel, bottom = chart->y.min_pixel;
    ag_svg_text_position position = {left - 7, pixel, AG_SVG_END};
    if (axis == &chart->x) {
        position = (ag_svg_text_position){pixel, bottom + 15, AG_SVG_MIDDLE};
        ag_svg_draw_line(chart->file, pixel, bottom, pixel, chart->y.max_pixel, grid_style);
    } else {
        ag_svg_draw_line(chart->file, left, pixel, chart->x.max_pixel, pixel, grid_style);
    }
    ag_svg_draw_text(chart->file, position, "%s", label);
}

/* Skips categories at a regular stride if their labels would overlap. */
static void draw_category_ticks(const ag_chart *chart, const ag_chart_axis *axis) {
    double spacing = AG_SVG_FONT_SIZE + 2, length = fabs(axis->max_pixel - axis->min_pixel);
    for (size_t i = 0; i < axis->category_count && axis == &chart->x; i++)
        spacing = fmax(spacing, ag_svg_estimate_text_width(axis->categories[i]) + 6);
    size_t stride = (size_t)ceil(spacing * (double)axis->category_count / length);
    for (size_t i = 0; i < axis->category_count; i += stride)
        draw_tick(chart, axis, (double)i, axis->categories[i]);
}

static void draw_numeric_ticks(const ag_chart *chart, const ag_chart_axis *axis) {
    constexpr int MAX_TICKS = 20;
    double min = axis->is_logarithmic ? log10(axis->min) : axis->min;
    double max = axis->is_logarithmic ? log10(axis->max) : axis->max;
    double spacing = axis == &chart->x ? 56 : 36;
    double min_step = (max - min) * spacing / fabs(axis->max_pixel - axis->min_pixel);
    double unit = pow(10, floor(log10(min_step))), ratio = min_step / unit;
    double step = unit * (ratio > 5 ? 10 : ratio > 2 ? 5 : ratio > 1 ? 2 : 1);
    if (axis->is_logarithmic) step = ceil(step);
    for (int i = 0; i < MAX_TICKS; i++) {
        double tick = (ceil(min / step) + i) * step + 0.0; /* Adding zero turns -0 into 0. */
        if (!(tick <= max)) break;
        double value = axis->is_logarithmic ? pow(10, tick) : tick;
        char label[32];
        snprintf(label, sizeof label,
                 fabs(value) < 1e7 || step < fabs(value) / 1e5 ? "%.12g" : "%g", value);
        draw_tick(chart, axis, value, label);
    }
}

void ag_chart_draw_axes(ag_chart *chart, double left, double top, double width, double height) {
    double right = left + width, bottom = top + height;
    fit_axis(&chart->x, left, right);
    fit_axis(&chart->y, bottom, top);
    (chart->x.categories ? draw_category_ticks : draw_numeric_ticks)(chart, &chart->x);
    (chart->y.categories ? draw_category_ticks : draw_numeric_ticks)(chart, &chart->y);
    ag_svg_draw_line(chart->file, left, bottom, right, bottom, axis_style);
    ag_svg_draw_line(chart->file, left, bottom, left, top, axis_style);
    ag_svg_text_position below = {left + width / 2, bottom + 36, AG_SVG_MIDDLE};
    ag_svg_text_position beside = {left - AG_CHART_LEFT_MARGIN + 14, top + height / 2,
                                   AG_SVG_MIDDLE, -90};
    if (chart->x.title) ag_svg_draw_text(chart->file, below, "%s", chart->x.title);
    if (chart->y.title) ag_svg_draw_text(chart->file, beside, "%s", chart->y.title);
}

/* The Okabe-Ito palette, which colour-blind readers can distinguish. */
uint32_t ag_chart_get_colour(size_t index) {
    static const uint32_t colours[AG_CHART_COLOUR_COUNT] = {0x0072b2, 0xe69f00, 0x009e73, 0xcc79a7,
                                                            0x56b4e9, 0xd55e00, 0x000000, 0xf0e442};
    return colours[index % AG_CHART_COLOUR_COUNT];
}

void ag_chart_draw_cross(FILE *file, double x, double y) {
    fprintf(file, "<path d='M%.1f %.1fl8 8m0 -8l-8 8' stroke='#d00' stroke-width='2'/>\n", x - 4,
            y - 4);
}

static bool has_interval(const ag_data_point *point) {
    return isfinite(point->y.low) && isfinite(point->y.high);
}

void ag_chart_draw_dots(const ag_chart *chart, const ag_data_series *points, uint32_t colour) {
    bool is_dense = points->count > 100;
    fprintf(chart->file, "<g fill='#%06x' fill-opacity='%g' stroke='#%06x' stroke-opacity='%g'>\n",
            colour, is_dense ? 0.5 : 1, colour, is_dense ? 0.2 : 0.8);
    AG_FOR_EACH(point, *points) {
        double x = ag_axis_to_pixel(&chart->x, point->x);
        if (!isfinite(x)) continue;
        if (has_interval(point))
            ag_svg_draw_line(chart->file, x, ag_axis_to_pixel(&chart->y, point->y.low), x,
                             ag_axis_to_pixel(&chart->y, point->y.high), "");
        if (isfinite(point->y.value))
            fprintf(chart->file, "<circle cx='%.1f' cy='%.1f' r='%g' stroke='none'/>\n", x,
                    ag_axis_to_pixel(&chart->y, point->y.value), is_dense ? 2 : 3.5);
    }
    fputs("</g>\n", chart->file);
    AG_FOR_EACH(point, *points) {
        if (!point->has_failures || !isfinite(point->x)) continue;
        ag_chart_draw_cross(chart->file, ag_axis_to_pixel(&chart->x, point->x), chart->y.min_pixel);
    }
}

static void write_vertex(const ag_chart *chart, bool is_connected, double x, double y) {
    fprintf(chart->file, "%c%.1f %.1f", is_connected ? 'L' : 'M', ag_axis_to_pixel(&chart->x, x),
            ag_axis_to_pixel(&chart->y, y));
}

void ag_chart_draw_line(const ag_chart *chart, const ag_data_series *points, uint32_t colour) {
    fprintf(chart->file, "<path fill='none' stroke='#%06x' stroke-width='1.6' d='", colour);
    AG_FOR_EACH(point, *points) {
        bool is_connected = point > points->items && isfinite(point[-1].y.value);
        if (isfinite(point->y.value)) write_vertex(chart, is_connected, point->x, point->y.value);
    }
    fputs("'/>\n", chart->file);
}

void ag_chart_draw_band(const ag_chart *chart, const ag_data_series *points, uint32_t colour) {
    const ag_data_point *items = points->items;
    fprintf(chart->file, "<path fill='#%06x' fill-opacity='0.18' d='", colour);
    for (size_t begin = 0, end; begin < points->count; begin = end + 1) {
        for (end = begin; end < points->count && has_interval(&items[end]); end++)
            write_vertex(chart, end > begin, items[end].x, items[end].y.high);
        for (size_t i = end; i-- > begin;) write_vertex(chart, true, items[i].x, items[i].y.low);
    }
    fputs("'/>\n", chart->file);
}

void ag_chart_draw_legend_entry(FILE *file, double x, double y, uint32_t colour,
                                const char *label) {
    ag_svg_draw_rectangle(file, x, y - 6, 12, 12, colour, nullptr);
    ag_svg_draw_text(file, (ag_svg_text_position){x + 18, y}, "%s", label);
}
