/* Lists the neighbourhood of a cell. */
#include "spatial/lattice.h"

static void append_unless_centre(void *context, ag_cell cell, int64_t dx, int64_t dy) {
    ag_cell_array *cells = context;
    if (dx || dy) cells->items[cells->count++] = cell;
}

bool ag_lattice_list_within(const ag_lattice *lattice, ag_cell centre, int64_t radius,
                            ag_cell_array *cells) {
    const ag_lattice copy = *lattice; /* Which the stores to `cells` cannot alias. */
    cells->count = 0;
    if (radius < 0) return true;
    if (!ag_array_reserve(cells, ag_lattice_count_max_within(&copy, radius))) return false;
    ag_lattice_visit_within(&copy, centre, radius, cells, append_unless_centre);
    return true;
}

ag_neighbour_offsets ag_lattice_get_neighbour_offsets(const ag_lattice *lattice) {
    ag_neighbour_offsets result = {};
    AG_FOR_EACH_WORLD_AXIS(axis, false)
    if (lattice->is_periodic && lattice->extents[axis] < 3) return result;
    for (int32_t parity = 0; parity < 2; parity++) {
        result.count = 0;
        for (int32_t dy = -1; dy <= 1; dy++) {
            auto columns = ag_shape_get_column_range(lattice->shape, (ag_cell){0, parity}, 1, dy);
            for (int32_t dx = (int32_t)columns.low; dx <= columns.high; dx++)
                if (dx || dy) result.offsets[parity][result.count++] = (ag_cell){dx, dy};
        }
    }
    return result;
}
