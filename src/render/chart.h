/* Draws chart axes, and data against them, in SVG. */
#pragma once

#include "base/array.h"

#include <agency/statistics.h>
#include <agency/svg.h>

typedef struct {
    const char *title; /* May be null. */
    double min, max;
    bool is_logarithmic;
    const char *const *categories; /* If not null, labels for the values 0, 1, 2... */
    size_t category_count;
    double min_pixel, max_pixel;
} ag_chart_axis;

typedef struct {
    FILE *file;
    ag_chart_axis x, y;
} ag_chart;

typedef struct {
    double x;
    ag_estimate y;
    bool has_failures;
} ag_data_point;

typedef AG_ARRAY(ag_data_point) ag_data_series;

/* The margins that the labels need, in pixels, and the number of distinct colours. */
enum { AG_CHART_LEFT_MARGIN = 84, AG_CHART_BOTTOM_MARGIN = 52, AG_CHART_COLOUR_COUNT = 8 };

/* A numeric axis starts with an empty range. */
ag_chart_axis ag_make_numeric_axis(const char *title);
ag_chart_axis ag_make_category_axis(const char *title, const char *const *categories, size_t count);

/* Extends the range to include `value`, if that is finite. */
void ag_axis_include(ag_chart_axis *axis, double value);
double ag_axis_to_pixel(const ag_chart_axis *axis, double value);

/* Pads the ranges of the axes, maps them to the rectangle, and draws them. */
void ag_chart_draw_axes(ag_chart *chart, double left, double top, double width, double height);

uint32_t ag_chart_get_colour(size_t index);

/* Dots with error bars, and a cross on the x axis for each point that has failures. */
void ag_chart_draw_dots(const ag_chart *chart, const ag_data_series *points, uint32_t colour);

/* Both leave a gap where a value is missing. */
void ag_chart_draw_line(const ag_chart *chart, const ag_data_series *points, uint32_t colour);
void ag_chart_draw_band(const ag_chart *chart, const ag_data_series *points, uint32_t colour);

/* For these, `x` and `y` are pixels. */
void ag_chart_draw_cross(FILE *file, double x, double y);
void ag_chart_draw_legend_entry(FILE *file, double x, double y, uint32_t colour, const char *label);
