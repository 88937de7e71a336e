/* Lists and formats the cells of a volume. */
#include "spatial/volume.h"

typedef struct {
    ag_cell_3d *end;
    int32_t z;
    bool is_centre_plane;
} CellWriter;

AG_INLINE void append_unless_centre(void *context, ag_cell cell, int64_t dx, int64_t dy) {
    CellWriter *writer = context;
    if (dx || dy || !writer->is_centre_plane)
        *writer->end++ = (ag_cell_3d){cell.x, cell.y, writer->z};
}

bool ag_volume_list_within(const ag_volume *volume, ag_cell_3d centre, int64_t radius,
                           ag_cell_3d_array *cells) {
    const ag_volume copy = *volume; /* Which the stores to `cells` cannot alias. */
    cells->count = 0;
    if (radius < 0) return true;
    if (!ag_array_reserve(cells, ag_volume_count_max_within(&copy, radius))) return false;
    ag_offset_range planes = ag_volume_get_planes(&copy, centre.z, radius);
    for (int64_t dz = planes.low; dz <= planes.high; dz++) {
        ag_volume_slice slice = ag_volume_get_slice(&copy, centre.z, radius, dz);
        CellWriter writer = {cells->items + cells->count, slice.z, dz == 0};
        ag_lattice_visit_within(&copy.plane, ag_project_cell(centre), slice.radius, &writer,
                                append_unless_centre);
        cells->count = (uint32_t)(writer.end - cells->items);
    }
    return true;
}

ag_point_text ag_volume_format_cell(const ag_volume *volume, ag_cell_3d cell) {
    return ag_format_point((ag_point){{cell.x, cell.y, cell.z}}, volume->has_depth, ", ");
}

ag_point_text ag_volume_format_size(const ag_volume *volume) {
    const int32_t *extents = volume->plane.extents;
    return ag_format_point((ag_point){{extents[AG_X], extents[AG_Y], volume->plane_count}},
                           volume->has_depth, " by ");
}
