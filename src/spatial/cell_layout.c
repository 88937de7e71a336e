/* Chooses the cells of continuous space, and applies its boundary conditions. */
#include "spatial/cell_layout.h"

#include <agency/maths.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>

constexpr int MAX_CELLS_PER_RADIUS = 4;
constexpr double MIN_TABLE_SIZE = 512;
constexpr double MAX_CELLS_PER_AXIS = 0x1p40; /* Keeps rounding below AG_CELL_ROUNDING. */

static double count_cells(const ag_cell_axis *axis, double radius, int radius_in_cells) {
    double side = (radius + axis->tolerance) * (1 + 2 * AG_CELL_ROUNDING) / radius_in_cells;
    return fmin(fmax(floor(axis->extent / side), 1), MAX_CELLS_PER_AXIS);
}

/* The table holds all the cells if they fit `capacity`, and otherwise a power of two. Aliasing
 * fewer than four cells to an entry would stretch them too much. */
static void divide_axis(ag_cell_axis *axis, double cell_count, double capacity,
                        int radius_in_cells) {
    axis->cell_count = (uint32_t)fmin(cell_count, capacity);
    if (cell_count > capacity) {
        axis->cell_count = 1U << ilogb(fmax(fmin(capacity, cell_count / 4), 1));
        if (axis->cell_count < cell_count) axis->alias_mask = axis->cell_count - 1;
        cell_count = floor(cell_count / axis->cell_count) * axis->cell_count;
    }
    axis->scale = cell_count / axis->extent;
    axis->last_cell = cell_count - 1;
    axis->radius_in_cells = radius_in_cells;
}

/* A square or cube of this side holds two uniformly distributed agents. With depth, a side that is
 * shorter than the result does not count. */
static double choose_default_radius(const ag_world *world, size_t agent_count) {
    double width = world->width, height = world->height, depth = world->depth;
    double count = (double)agent_count + 1;
    if (!depth) return sqrt(2 * width * height / count);
    double length = fmax(width, fmax(height, depth));
    double area = fmax(width * height, depth * fmax(width, height));
    return fmax(ag_math_pow(2 * width * height * depth / count, 1.0 / 3),
                fmax(sqrt(2 * area / count), 2 * length / count));
}

ag_cell_layout ag_cell_layout_create(const ag_world *world, bool is_double, size_t agent_count) {
    const double extents[AG_DIMENSIONS] = {world->width, world->height, world->depth};
    double radius = world->radius > 0 ? world->radius : choose_default_radius(world, agent_count);
    ag_cell_layout layout = {.radius = radius,
                             .has_depth = world->depth > 0,
                             .is_periodic = world->wrap,
                             .is_double = is_double};
    AG_FOR_EACH_AXIS(axis) {
        /* A displacement across the periodic boundary is a multiple of the extent's ulp, so a
         * smaller radius finds no agent there, and needs no more tolerance. */
        double extent = extents[axis], ulp = extent * (is_double ? DBL_EPSILON : FLT_EPSILON);
        layout.axes[axis] = (ag_cell_axis){.extent = is_double ? extent : (float)extent,
                                           .tolerance = world->wrap ? fmin(ulp, radius) : 0,
                                           .cell_count = 1,
                                           .alias_mask = UINT32_MAX};
    }
    ag_cell_axis *x = &layout.axes[AG_X], *y = &layout.axes[AG_Y], *z = &layout.axes[AG_Z];
    double capacity = 1.25 * (double)agent_count + MIN_TABLE_SIZE;
    double row_count = count_cells(y, radius, 1), plane_count = count_cells(z, radius, 1);
    int divisor = MAX_CELLS_PER_RADIUS;
    while (divisor > 1 && plane_count * row_count * count_cells(x, radius, divisor) > capacity)
        divisor /= 2;
    double column_count = count_cells(x, radius, divisor);

    /* Square cells get a larger table, because aliasing costs more than the extra entries. */
    if (divisor == 1) capacity *= 2;
    if (layout.has_depth) {
        /* An equal share of the capacity, and whatever one or both of the other axes leave. */
        double share =
            fmax(ag_math_pow(capacity, 1.0 / 3), sqrt(capacity / fmin(row_count, column_count)));
        divide_axis(z, plane_count, fmax(capacity / (row_count * column_count), share), 1);
        capacity /= z->cell_count;
    }
    divide_axis(y, row_count, fmax(capacity / column_count, sqrt(capacity)), 1);
    divide_axis(x, column_count, capacity / y->cell_count, divisor);
    return layout;
}

double ag_apply_boundary_slow(const ag_cell_layout *layout, int axis, double coordinate) {
    double extent = layout->axes[axis].extent;
    if (layout->is_periodic) {
        if (fabs(coordinate) >= extent) coordinate = fmod(coordinate, extent);
        if (coordinate < 0) coordinate += extent;
    } else {
        coordinate = fmin(fmax(coordinate, 0), extent);
    }
    if (!layout->is_double) coordinate = (float)coordinate;
    if (coordinate < extent) return coordinate;
    if (layout->is_periodic) return 0;
    return layout->is_double ? nextafter(extent, 0) : nextafterf((float)extent, 0);
}

ag_status ag_point_apply_boundary(const ag_cell_layout *layout, ag_point *point, ag_id id,
                                  ag_error *error) {
    double *position = point->coordinates;
    AG_FOR_EACH_AXIS(axis)
        if (!isfinite(position[axis]))
            return ag_error_set(error, AG_FAILED,
                                "agent %" PRId64 " is at (%s), but a position must be finite", id,
                                ag_format_point(*point, layout->has_depth, ", ").text);
    AG_FOR_EACH_WORLD_AXIS(axis, layout->has_depth)
    position[axis] = ag_apply_boundary(layout, axis, position[axis]);
    return AG_OK;
}
