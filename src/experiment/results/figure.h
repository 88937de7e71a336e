/* The data of a plot, and the layouts that can draw it. */
#pragma once

#include "base/string_list.h"
#include "render/chart.h"

#include <agency/results.h>

/* A line of a chart, a row of a heat map or of a bar chart, or a panel of a scatter plot. */
typedef struct {
    char label[96];
    const char *note; /* Of a row of bars, or null. */
    ag_data_series points;
    ag_string_list categories; /* If not empty, each point's `x` is an index into these. */
} ag_curve;

typedef struct {
    FILE *file;
    const ag_experiment *experiment;
    const char *metric, *x_title, *series_title;
    AG_ARRAY(ag_curve) curves;
    ag_string_list categories; /* Like a curve's, but shared by all curves. */
    char note[128];            /* Appended to the caption. */
} ag_figure;

void ag_figure_draw_lines(const ag_figure *figure);       /* Dots with error bars, connected. */
void ag_figure_draw_time_series(const ag_figure *figure); /* Lines in confidence bands. */
void ag_figure_draw_heat_map(const ag_figure *figure);    /* The categories are the columns. */
void ag_figure_draw_panels(const ag_figure *figure);      /* A scatter plot for each curve. */

/* A row of bars for each curve. A point's `x` is its ag_bar_type. */
typedef enum { AG_BAR_FIRST_ORDER, AG_BAR_TOTAL, AG_BAR_NOISE, AG_BAR_TYPE_COUNT } ag_bar_type;
void ag_figure_draw_bars(const ag_figure *figure);
