/* A round robin's pairwise totals as a heat map. */
#include "results.h"
#include <agency/svg.h>

#include <math.h>

static constexpr int MARGIN = 16;
static constexpr int HEADING_HEIGHT = 44;
static constexpr int LEGEND_WIDTH = 90;
static constexpr int LEGEND_SHADES = 50;
static constexpr int LEGEND_TICKS = 4;
static const char TITLE[] = "Mean total of each row's strategy against each column's";

typedef struct {
    double left, top, cell_size;
    double min_total, max_total;
} matrix_layout;

static matrix_layout compute_layout(const ag_ranking *ranking) {
    size_t count = ranking->entrants.count;
    matrix_layout layout = {
        .cell_size = count <= 12 ? 52 : 18, .min_total = INFINITY, .max_total = -INFINITY};
    double label_width = 0;
    for (size_t i = 0; i < count; i++)
        label_width =
            fmax(label_width, ag_svg_estimate_text_width(cli_get_entrant_name(ranking, i)));
    layout.left = MARGIN + label_width + 6;
    layout.top = HEADING_HEIGHT + label_width + 6;
    for (size_t cell = 0; cell < count * count; cell++) {
        layout.min_total = fmin(layout.min_total, ranking->pairs[cell][0]);
        layout.max_total = fmax(layout.max_total, ranking->pairs[cell][0]);
    }
    return layout;
}

static void draw_cell(FILE *stream, const ag_ranking *ranking, const matrix_layout *layout,
                      size_t row, size_t column) {
    size_t row_entrant = (size_t)cli_get_standing(ranking, row)->entrant,
           column_entrant = (size_t)cli_get_standing(ranking, column)->entrant;
    double total = ranking->pairs[row_entrant * ranking->entrants.count + column_entrant][0];
    double fraction = layout->max_total > layout->min_total
                          ? (total - layout->min_total) / (layout->max_total - layout->min_total)
                          : 0.5;
    double x = layout->left + (double)column * layout->cell_size,
           y = layout->top + (double)row * layout->cell_size;
    char tooltip[2 * AG_ENTRANT_NAME + 64];
    snprintf(tooltip, sizeof tooltip, "%s against %s: %.6g",
             cli_get_entrant_name(ranking, row_entrant),
             cli_get_entrant_name(ranking, column_entrant), total);
    ag_svg_draw_rectangle(stream, x, y, layout->cell_size - 1, layout->cell_size - 1,
                          ag_svg_sample_viridis(fraction), tooltip);
    if (layout->cell_size < 4 * AG_SVG_FONT_SIZE) return;
    ag_svg_text_position middle = {x + layout->cell_size / 2, y + layout->cell_size / 2,
                                   AG_SVG_MIDDLE,
                                   .style = fraction < 0.55 ? "fill='white'" : nullptr};
    ag_svg_draw_text(stream, middle, fabs(total) < 1e6 && fabs(total) >= 100 ? "%.0f" : "%.2g",
                     total);
}

static void draw_legend(FILE *stream, const matrix_layout *layout, double x, double height) {
    for (int i = 0; i < LEGEND_SHADES; i++)
        ag_svg_draw_rectangle(stream, x, layout->top + height * i / LEGEND_SHADES, 14,
                              height / LEGEND_SHADES + 1,
                              ag_svg_sample_viridis(1 - i / (LEGEND_SHADES - 1.0)), nullptr);
    for (int i = 0; i <= LEGEND_TICKS; i++)
        ag_svg_draw_text(
            stream, (ag_svg_text_position){x + 20, layout->top + height * i / LEGEND_TICKS}, "%.4g",
            layout->max_total + (layout->min_total - layout->max_total) * i / LEGEND_TICKS);
}

void cli_draw_payoff_matrix(FILE *stream, const ag_ranking *ranking) {
    size_t count = ranking->entrants.count;
    matrix_layout layout = compute_layout(ranking);
    double matrix_size = layout.cell_size * (double)count,
           legend_height = fmin(fmax(matrix_size, 100), 300);
    ag_svg_begin(stream,
                 fmax(layout.left + matrix_size + MARGIN + LEGEND_WIDTH,
                      2 * MARGIN + ag_svg_estimate_text_width(TITLE)),
                 layout.top + fmax(matrix_size, legend_height) + MARGIN, TITLE);
    ag_svg_draw_text(
        stream, (ag_svg_text_position){MARGIN, HEADING_HEIGHT / 2.0, .style = "font-weight='bold'"},
        TITLE);
    for (size_t row = 0; row < count; row++) {
        const char *name =
            cli_get_entrant_name(ranking, (size_t)cli_get_standing(ranking, row)->entrant);
        double offset = ((double)row + 0.5) * layout.cell_size;
        ag_svg_draw_text(stream,
                         (ag_svg_text_position){layout.left - 6, layout.top + offset, AG_SVG_END},
                         "%s", name);
        ag_svg_draw_text(
            stream,
            (ag_svg_text_position){layout.left + offset, layout.top - 6, .rotation_degrees = -90},
            "%s", name);
        for (size_t column = 0; column < count; column++)
            draw_cell(stream, ranking, &layout, row, column);
    }
    draw_legend(stream, &layout, layout.left + matrix_size + MARGIN, legend_height);
    ag_svg_end(stream);
}
