/* Diffuses a layer in place, using a sliding window of three rows of old values. */
#include "spatial/layer.h"
#include "base/memory.h"

#include <stdlib.h>

/* Copies row `y` with a ghost cell at each end: the periodic image, or zero outside a boundary. */
static void read_row(ag_layer_data layer, const ag_lattice *lattice, int64_t y, double *row) {
    size_t width = (size_t)lattice->extents[AG_X];
    if (!lattice->is_periodic && !ag_lattice_contains(lattice, 0, y)) {
        memset(row - 1, 0, (width + 2) * sizeof *row);
        return;
    }
    size_t first = (size_t)ag_lattice_wrap(lattice, AG_Y, y) * width;
    if (layer.type == AG_FLOAT)
        for (size_t x = 0; x < width; x++) row[x] = ((const float *)layer.cells)[first + x];
    else
        memcpy(row, (const double *)layer.cells + first, width * sizeof *row);
    row[-1] = lattice->is_periodic ? row[width - 1] : 0;
    row[width] = lattice->is_periodic ? row[0] : 0;
}

/* Sums the net inflow of each cell in row `y`. `rows` holds rows y - 1, y and y + 1. */
static void sum_flows(const ag_lattice *lattice, int32_t y, double *const rows[3],
                      double *restrict flows) {
    ptrdiff_t width = lattice->extents[AG_X];
    bool is_bounded = !lattice->is_periodic;
    memset(flows, 0, (size_t)width * sizeof *flows);
    for (int dy = -1; dy <= 1; dy++) {
        if (is_bounded && !ag_lattice_contains(lattice, 0, y + dy)) continue;
        ag_offset_range columns = ag_shape_get_column_range(lattice->shape, (ag_cell){0, y}, 1, dy);
        for (int64_t dx = columns.low; dx <= columns.high; dx++) {
            if (!dx && !dy) continue;
            const double *centre = rows[1], *other = rows[1 + dy] + dx;
            ptrdiff_t end = width - (is_bounded && dx > 0);
            for (ptrdiff_t x = is_bounded && dx < 0; x < end; x++) flows[x] += other[x] - centre[x];
        }
    }
}

bool ag_layer_data_diffuse(ag_layer_data layer, const ag_lattice *lattice, double fraction) {
    static const int neighbour_counts[] = {[AG_SQUARE] = 8, [AG_DIAMOND] = 4, [AG_HEXAGON] = 6};
    size_t width = (size_t)lattice->extents[AG_X], stride = width + 2;
    int32_t height = lattice->extents[AG_Y];
    double *buffer = ag_reallocate_array(nullptr, 5 * stride, sizeof *buffer);
    if (!buffer) return false;
    double *rows[3] = {buffer + 1, buffer + 1 + stride, buffer + 1 + 2 * stride};
    double *ghost_row = buffer + 1 + 3 * stride, *flows = buffer + 4 * stride;
    double rate = fraction / neighbour_counts[lattice->shape];
    read_row(layer, lattice, -1, rows[1]);
    read_row(layer, lattice, 0, rows[2]);
    read_row(layer, lattice, height, ghost_row);
    for (int32_t y = 0; y < height; y++) {
        double *oldest = rows[0];
        rows[0] = rows[1];
        rows[1] = rows[2];
        rows[2] = y + 1 < height ? oldest : ghost_row;
        if (rows[2] == oldest) read_row(layer, lattice, y + 1, oldest);
        sum_flows(lattice, y, rows, flows);
        size_t first = (size_t)y * width;
        if (layer.type == AG_FLOAT)
            for (size_t x = 0; x < width; x++)
                ((float *)layer.cells)[first + x] = (float)(rows[1][x] + rate * flows[x]);
        else
            for (size_t x = 0; x < width; x++)
                ((double *)layer.cells)[first + x] = rows[1][x] + rate * flows[x];
    }
    free(buffer);
    return true;
}
