/* Divides continuous space into cells, and finds the cells that a query must visit.
 *
 * Cells are one search radius high and deep, and up to four times narrower. The size of the cell
 * table is proportional to the agent count: a world with more cells than that is aliased onto the
 * table, modulo a power of two, so that distant cells share an entry. */
#pragma once

#include "spatial/axes.h"

#include <agency/space.h>
#include <string.h>

/* Bounds the rounding error of a coordinate, as a fraction of a cell. */
constexpr double AG_CELL_ROUNDING = 0x1p-10;

typedef struct {
    double extent;       /* Rounded to the precision of the coordinates. */
    double scale;        /* Cells per unit of length. */
    double last_cell;    /* Of the world, before aliasing. */
    double tolerance;    /* Bounds the rounding of a displacement across the periodic boundary. */
    uint32_t cell_count; /* Of the table. It divides the world's, so their boundaries coincide. */
    uint32_t alias_mask; /* Maps a cell of the world to a cell of the table. */
    int32_t radius_in_cells;
} ag_cell_axis;

typedef struct {
    ag_cell_axis axes[AG_DIMENSIONS];
    double radius;  /* The search radius that the cells are sized for. */
    bool has_depth; /* Otherwise the z axis has one cell, and an extent of zero. */
    bool is_periodic;
    bool is_double; /* Coordinates are doubles, not floats. */

} ag_cell_layout;

/* A pure function of its arguments, because the storage order of agents depends on it. */
ag_cell_layout ag_cell_layout_create(const ag_world *world, bool is_double, size_t agent_count);

AG_INLINE size_t ag_cell_layout_count_cells(const ag_cell_layout *layout) {
    size_t count = 1;
    AG_FOR_EACH_AXIS(axis) count *= layout->axes[axis].cell_count;
    return count;
}

AG_INLINE ag_point ag_cell_layout_get_extents(const ag_cell_layout *layout) {
    return (ag_point){
        {layout->axes[AG_X].extent, layout->axes[AG_Y].extent, layout->axes[AG_Z].extent}};
}

/* Adding 1.5 * 2^52 leaves the rounded integer in the low bits. Unlike a conversion to a 64-bit
 * integer, this vectorises on every instruction set. */
AG_INLINE uint32_t ag_axis_get_cell(const ag_cell_axis *axis, double coordinate) {
    double cell = coordinate * axis->scale - 0.5;
    cell = (cell < axis->last_cell ? cell : axis->last_cell) + 0x1.8p52;
    uint64_t bits = 0;
    memcpy(&bits, &cell, sizeof bits);
    return (uint32_t)bits & axis->alias_mask;
}

/* The table index of a point inside the world. The x axis varies fastest. */
AG_INLINE uint32_t ag_cell_layout_get_cell(const ag_cell_layout *layout, ag_point point) {
    uint32_t cell = 0, stride = 1;
    AG_FOR_EACH_WORLD_AXIS(axis, layout->has_depth) {
        cell += ag_axis_get_cell(&layout->axes[axis], point.coordinates[axis]) * stride;
        stride *= layout->axes[axis].cell_count;
    }
    return cell;
}

AG_INLINE bool ag_cell_layout_contains(const ag_cell_layout *layout, ag_point point) {
    bool is_inside = true;
    AG_FOR_EACH_WORLD_AXIS(axis, layout->has_depth)
    is_inside &=
        (point.coordinates[axis] >= 0) & (point.coordinates[axis] < layout->axes[axis].extent);
    return is_inside;
}

double ag_apply_boundary_slow(const ag_cell_layout *layout, int axis, double coordinate);

/* Wraps a finite coordinate into a periodic world, or clamps it to a bounded one. */
AG_INLINE double ag_apply_boundary(const ag_cell_layout *layout, int axis, double coordinate) {
    double rounded = layout->is_double ? coordinate : (float)coordinate;
    if (coordinate > 0 && rounded < layout->axes[axis].extent) return rounded;
    return ag_apply_boundary_slow(layout, axis, coordinate);
}

/* The same for every axis. If `point` is not finite, fails with an error that names agent `id`. */
ag_status ag_point_apply_boundary(const ag_cell_layout *layout, ag_point *point, ag_id id,
                                  ag_error *error);

/* Up to two half-open intervals of table cells along one axis, in ascending order. */
typedef struct {
    struct {
        uint32_t begin, end;
        bool is_wrapped; /* The cells lie across the periodic boundary. */
    } items[2];
    int count;
} ag_cell_intervals;

/* The z axis of a world without depth. */
constexpr ag_cell_intervals AG_SINGLE_PLANE = {{{0, 1}}, 1};

/* Iterates over the cells of `intervals`. `interval` points to the one that contains `cell`. */
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declarators.
#define AG_FOR_EACH_INTERVAL_CELL(cell, interval, intervals)                                       \
    for (auto interval = (intervals).items; interval < (intervals).items + (intervals).count;      \
         interval++)                                                                               \
        for (uint32_t cell = interval->begin; cell < interval->end; cell++)
// NOLINTEND(bugprone-macro-parentheses)

/* Covers the world's cells `low` to `high` inclusive, which may lie outside the world. */
AG_INLINE ag_cell_intervals ag_axis_find_intervals(const ag_cell_axis *axis, bool is_periodic,
                                                   int64_t low, int64_t high) {
    int64_t count = axis->cell_count, length = high - low + 1;
    if (low >= 0 && high < count)
        return (ag_cell_intervals){{{(uint32_t)low, (uint32_t)high + 1}}, 1};
    bool is_aliased = axis->alias_mask != UINT32_MAX;
    if (!is_aliased && !is_periodic) {
        low = low < 0 ? 0 : low;
        high = high < count ? high : count - 1;
        return (ag_cell_intervals){{{(uint32_t)low, (uint32_t)high + 1}}, low <= high};
    }
    if (length >= count) return (ag_cell_intervals){{{0, axis->cell_count, is_periodic}}, 1};
    uint32_t begin =
        is_aliased ? (uint32_t)low & axis->alias_mask : (uint32_t)(low < 0 ? low + count : low);
    uint32_t end = begin + (uint32_t)length;
    if (end <= count) return (ag_cell_intervals){{{begin, end}}, 1};
    return (ag_cell_intervals){{{0, end - axis->cell_count, is_periodic && low >= 0},
                                {begin, axis->cell_count, is_periodic && low < 0}},
                               2};
}

/* Covers every coordinate closer than `radius` to `centre`. */
AG_INLINE ag_cell_intervals ag_axis_find_intervals_near(const ag_cell_axis *axis, bool is_periodic,
                                                        double centre, double radius) {
    double span = (radius + axis->tolerance) * axis->scale + AG_CELL_ROUNDING;
    double low = centre * axis->scale - span, high = centre * axis->scale + span;
    if (low >= 0 && high < axis->cell_count)
        return (ag_cell_intervals){{{(uint32_t)low, (uint32_t)high + 1}}, 1};
    double limit = axis->last_cell + 2;
    low = low > -limit ? low : -limit;
    high = high < 2 * limit ? high : 2 * limit;
    if (!(low <= high)) return (ag_cell_intervals){};
    return ag_axis_find_intervals(axis, is_periodic, (int64_t)low - (low < 0), (int64_t)high);
}
