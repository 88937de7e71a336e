/* The geometry of a plane of cells: which cells lie within a radius of another, each counted once.
 */
#pragma once

#include "base/array.h"
#include "spatial/axes.h"

#include <agency/space.h>

typedef AG_ARRAY(ag_cell) ag_cell_array;

typedef struct {
    int32_t extents[2]; /* Along x and y. */
    bool is_periodic;
    ag_shape shape;
} ag_lattice;

AG_INLINE size_t ag_lattice_count_cells(const ag_lattice *lattice) {
    return (size_t)lattice->extents[AG_X] * (size_t)lattice->extents[AG_Y];
}

AG_INLINE uint32_t ag_lattice_get_index(const ag_lattice *lattice, ag_cell cell) {
    return (uint32_t)cell.y * (uint32_t)lattice->extents[AG_X] + (uint32_t)cell.x;
}

AG_INLINE ag_cell ag_lattice_get_cell(const ag_lattice *lattice, uint32_t index) {
    uint32_t width = (uint32_t)lattice->extents[AG_X];
    return (ag_cell){(int32_t)(index % width), (int32_t)(index / width)};
}

AG_INLINE bool ag_lattice_contains(const ag_lattice *lattice, int64_t x, int64_t y) {
    return (uint64_t)x < (uint32_t)lattice->extents[AG_X] &&
           (uint64_t)y < (uint32_t)lattice->extents[AG_Y];
}

/* Wraps (x, y) into a periodic lattice. False if it is outside a bounded one. */
AG_INLINE bool ag_lattice_locate(const ag_lattice *lattice, int64_t x, int64_t y, ag_cell *cell) {
    if (__builtin_expect(!ag_lattice_contains(lattice, x, y), 0)) {
        if (!lattice->is_periodic) return false;
        x = (x % lattice->extents[AG_X] + lattice->extents[AG_X]) % lattice->extents[AG_X];
        y = (y % lattice->extents[AG_Y] + lattice->extents[AG_Y]) % lattice->extents[AG_Y];
    }
    *cell = (ag_cell){(int32_t)x, (int32_t)y};
    return true;
}

/* Offsets from a cell along one axis, inclusive. */
typedef struct {
    int64_t low, high;
} ag_offset_range;

/* Clips offsets from `origin` at the boundary or, if periodic, where a cell would repeat. */
AG_INLINE ag_offset_range ag_lattice_clip(const ag_lattice *lattice, int axis, int64_t origin,
                                          ag_offset_range range) {
    int64_t last = lattice->extents[axis] - 1;
    if (lattice->is_periodic)
        return range.high - range.low < last ? range
                                             : (ag_offset_range){-(last / 2), (last + 1) / 2};
    return (ag_offset_range){range.low > -origin ? range.low : -origin,
                             range.high < last - origin ? range.high : last - origin};
}

/* Wraps the sum of a coordinate and a clipped offset. */
AG_INLINE int32_t ag_lattice_wrap(const ag_lattice *lattice, int axis, int64_t sum) {
    int64_t extent = lattice->extents[axis];
    if (!lattice->is_periodic) return (int32_t)sum;
    return (int32_t)(sum < 0 ? sum + extent : sum >= extent ? sum - extent : sum);
}

/* The column offsets within `radius` in the row at offset `dy`, before clipping. */
AG_INLINE ag_offset_range ag_shape_get_column_range(ag_shape shape, ag_cell centre, int64_t radius,
                                                    int64_t dy) {
    int64_t row_distance = dy < 0 ? -dy : dy;
    if (shape == AG_SQUARE) return (ag_offset_range){-radius, radius};
    if (shape == AG_DIAMOND) return (ag_offset_range){row_distance - radius, radius - row_distance};
    int64_t low = (row_distance + (centre.y & 1)) / 2 - radius;
    return (ag_offset_range){low, low + 2 * radius - row_distance};
}

AG_INLINE ag_offset_range ag_lattice_get_columns(const ag_lattice *lattice, ag_cell centre,
                                                 int64_t radius, int64_t dy) {
    return ag_lattice_clip(lattice, AG_X, centre.x,
                           ag_shape_get_column_range(lattice->shape, centre, radius, dy));
}

/* An upper bound on the number of cells within `radius` of any cell. */
AG_INLINE size_t ag_lattice_count_max_within(const ag_lattice *lattice, int64_t radius) {
    int64_t side = 2 * radius + 1, count = 1;
    AG_FOR_EACH_WORLD_AXIS(axis, false)
    count *= side < lattice->extents[axis] ? side : lattice->extents[axis];
    return (size_t)count;
}

typedef void ag_cell_visitor(void *context, ag_cell cell, int64_t dx, int64_t dy);

/* Visits each cell within `radius`, including the centre, row by row. */
AG_INLINE void ag_lattice_visit_within(const ag_lattice *lattice, ag_cell centre, int64_t radius,
                                       void *context, ag_cell_visitor *visit) {
    if (radius == 1 && lattice->shape == AG_SQUARE && centre.x > 0 && centre.y > 0 &&
        ag_lattice_contains(lattice, centre.x + 1, centre.y + 1)) { /* The common case. */
#pragma GCC unroll 9
        for (int32_t i = 0; i < 9; i++)
            visit(context, (ag_cell){centre.x + i % 3 - 1, centre.y + i / 3 - 1}, i % 3 - 1,
                  i / 3 - 1);
        return;
    }
    ag_offset_range rows =
        ag_lattice_clip(lattice, AG_Y, centre.y, (ag_offset_range){-radius, radius});
    for (int64_t dy = rows.low; dy <= rows.high; dy++) {
        ag_offset_range columns = ag_lattice_get_columns(lattice, centre, radius, dy);
        int32_t y = ag_lattice_wrap(lattice, AG_Y, centre.y + dy);
        for (int64_t dx = columns.low; dx <= columns.high; dx++)
            visit(context, (ag_cell){ag_lattice_wrap(lattice, AG_X, centre.x + dx), y}, dx, dy);
    }
}

typedef struct {
    ag_cell offsets[2][8]; /* To the adjacent cells, from an even row and from an odd row. */
    uint32_t count;        /* Zero on a torus so small that two offsets may give the same cell. */
} ag_neighbour_offsets;

ag_neighbour_offsets ag_lattice_get_neighbour_offsets(const ag_lattice *lattice);

/* Sets `cells` to those within `radius`, except the centre. False if allocation fails. */
bool ag_lattice_list_within(const ag_lattice *lattice, ag_cell centre, int64_t radius,
                            ag_cell_array *cells);
