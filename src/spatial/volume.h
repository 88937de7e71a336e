/* The geometry of a grid: one plane of cells or, in a world with a depth, a stack of planes.
 *
 * Without depth, every cell has z = 0. A function whose caller has already tested `has_depth`
 * compiles to the code for one plane. */
#pragma once

#include "spatial/lattice.h"

typedef AG_ARRAY(ag_cell_3d) ag_cell_3d_array;

typedef struct {
    ag_lattice plane;
    int32_t plane_count;
    uint32_t plane_size; /* In cells. */
    bool has_depth;
} ag_volume;

/* `depth` is zero for a two-dimensional grid. */
AG_INLINE ag_volume ag_volume_create(ag_lattice plane, int32_t depth) {
    return (ag_volume){plane, depth ?: 1, (uint32_t)ag_lattice_count_cells(&plane), depth > 0};
}

AG_INLINE size_t ag_volume_count_cells(const ag_volume *volume) {
    return (size_t)volume->plane_size * (size_t)volume->plane_count;
}

AG_INLINE ag_cell ag_project_cell(ag_cell_3d cell) { return (ag_cell){cell.x, cell.y}; }

AG_INLINE uint32_t ag_volume_get_index(const ag_volume *volume, ag_cell_3d cell) {
    return ag_lattice_get_index(&volume->plane, ag_project_cell(cell)) +
           (uint32_t)cell.z * volume->plane_size;
}

AG_INLINE ag_cell_3d ag_volume_get_cell(const ag_volume *volume, uint32_t index) {
    uint32_t z = volume->has_depth ? index / volume->plane_size : 0;
    ag_cell cell = ag_lattice_get_cell(&volume->plane, index - z * volume->plane_size);
    return (ag_cell_3d){cell.x, cell.y, (int32_t)z};
}

AG_INLINE bool ag_volume_contains(const ag_volume *volume, ag_cell_3d cell) {
    return ag_lattice_contains(&volume->plane, cell.x, cell.y) &&
           (!cell.z || (uint32_t)cell.z < (uint32_t)volume->plane_count);
}

/* Wraps (x, y, z) into a periodic volume. False if it is outside a bounded one. */
AG_INLINE bool ag_volume_locate(const ag_volume *volume, int64_t x, int64_t y, int64_t z,
                                ag_cell_3d *cell) {
    ag_cell projected;
    if (!ag_lattice_locate(&volume->plane, x, y, &projected)) return false;
    if (z && (uint64_t)z >= (uint32_t)volume->plane_count) {
        if (!volume->plane.is_periodic) return false;
        z = (z % volume->plane_count + volume->plane_count) % volume->plane_count;
    }
    *cell = (ag_cell_3d){projected.x, projected.y, (int32_t)z};
    return true;
}

/* The part of a neighbourhood that lies in one plane. */
typedef struct {
    int32_t z;
    int64_t radius;
} ag_volume_slice;

/* The z axis, as the y axis of a lattice that is one cell wide. */
AG_INLINE ag_lattice ag_volume_get_column(const ag_volume *volume) {
    return (ag_lattice){{1, volume->plane_count}, volume->plane.is_periodic};
}

/* The offsets of the planes within `radius` of plane `z`, each plane once. */
AG_INLINE ag_offset_range ag_volume_get_planes(const ag_volume *volume, int32_t z, int64_t radius) {
    if (!volume->has_depth) return (ag_offset_range){};
    ag_lattice column = ag_volume_get_column(volume);
    return ag_lattice_clip(&column, AG_Y, z, (ag_offset_range){-radius, radius});
}

/* `dz` is in the range from ag_volume_get_planes. */
AG_INLINE ag_volume_slice ag_volume_get_slice(const ag_volume *volume, int32_t z, int64_t radius,
                                              int64_t dz) {
    if (!volume->has_depth) return (ag_volume_slice){0, radius};
    ag_lattice column = ag_volume_get_column(volume);
    return (ag_volume_slice){ag_lattice_wrap(&column, AG_Y, z + dz),
                             volume->plane.shape == AG_DIAMOND ? radius - (dz < 0 ? -dz : dz)
                                                               : radius};
}

/* An upper bound on the number of cells within `radius` of any cell. */
AG_INLINE size_t ag_volume_count_max_within(const ag_volume *volume, int64_t radius) {
    size_t count = ag_lattice_count_max_within(&volume->plane, radius);
    return volume->has_depth ? count * (size_t)AG_MIN(2 * radius + 1, (int64_t)volume->plane_count)
                             : count;
}

/* Sets `cells` to those within `radius`, except the centre. False if allocation fails. */
bool ag_volume_list_within(const ag_volume *volume, ag_cell_3d centre, int64_t radius,
                           ag_cell_3d_array *cells);

/* For messages: the cell's coordinates, and the volume's sides. */
ag_point_text ag_volume_format_cell(const ag_volume *volume, ag_cell_3d cell);
ag_point_text ag_volume_format_size(const ag_volume *volume);
