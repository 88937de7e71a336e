/* Samples empty cells and counts tags on an exclusive grid. */
#include "spatial/occupancy.h"
#include "spatial/cell_memory.h"

#include <agency/random.h>

/* Rejection sampling is faster while at least one cell in this many is empty. */
constexpr size_t MAX_EXPECTED_SAMPLES = 16;

bool ag_occupancy_create(ag_occupancy *occupancy, size_t cell_count) {
    *occupancy = (ag_occupancy){.tags = ag_allocate_cell_array(cell_count + AG_TAGS_PER_VECTOR, 1)};
    for (size_t count = cell_count; count > 1 << AG_FANOUT_LOG2;) {
        count = ((count - 1) >> AG_FANOUT_LOG2) + 1;
        occupancy->counts[occupancy->level_count] = ag_allocate_cell_array(count, sizeof(uint32_t));
        if (!occupancy->counts[occupancy->level_count++]) return false;
    }
    return occupancy->tags != nullptr;
}

void ag_occupancy_free(ag_occupancy *occupancy) {
    free(occupancy->tags);
    for (int level = 0; level < occupancy->level_count; level++) free(occupancy->counts[level]);
    *occupancy = (ag_occupancy){};
}

/* The empty cell with `rank` empty cells before it. The last count of a level may cover cells past
 * the end of the grid, but `rank` never reaches them. */
static uint32_t select_empty_cell(const ag_occupancy *occupancy, uint64_t rank) {
    size_t index = 0;
    for (int level = occupancy->level_count; level-- > 0; index <<= AG_FANOUT_LOG2) {
        uint64_t size = (uint64_t)1 << (AG_FANOUT_LOG2 * (level + 1));
        for (const uint32_t *counts = occupancy->counts[level]; size - counts[index] <= rank;
             index++)
            rank -= size - counts[index];
    }
    for (uint64_t remaining = rank + 1; (remaining -= !occupancy->tags[index]);) index++;
    return (uint32_t)index;
}

bool ag_occupancy_sample_empty(const ag_occupancy *occupancy, size_t cell_count, uint64_t *stream,
                               uint32_t *cell) {
    size_t empty_count = cell_count - occupancy->occupied_count;
    if (!empty_count) return false;
    uint32_t index = 0;
    if (empty_count * MAX_EXPECTED_SAMPLES < cell_count)
        index = select_empty_cell(occupancy, ag_stream_below(stream, empty_count));
    else
        do index = (uint32_t)ag_stream_below(stream, cell_count);
        while (occupancy->tags[index]);
    *cell = index;
    return true;
}

static int count_tag_in_row(const uint8_t *tags, int64_t length, uint8_t tag) {
    int total = 0;
    for (int64_t x = 0; x < length; x += AG_TAGS_PER_VECTOR) {
        int64_t column_count = length - x < AG_TAGS_PER_VECTOR ? length - x : AG_TAGS_PER_VECTOR;
        total += ag_count_tag_in_block(tags + x, 0, column_count, 1, tag);
    }
    return total;
}

int ag_count_tag_in_plane_slow(const uint8_t *tags, const ag_lattice *lattice, ag_cell centre,
                               int64_t radius, uint8_t tag) {
    int64_t width = lattice->extents[AG_X];
    auto rows = ag_lattice_clip(lattice, AG_Y, centre.y, (ag_offset_range){-radius, radius});
    if (lattice->shape == AG_SQUARE && !lattice->is_periodic && 2 * radius < AG_TAGS_PER_VECTOR) {
        ag_offset_range columns = ag_lattice_get_columns(lattice, centre, radius, 0);
        int64_t corner = (centre.y + rows.low) * width + centre.x + columns.low;
        return ag_count_tag_in_block(tags + corner, width, columns.high - columns.low + 1,
                                     rows.high - rows.low + 1, tag);
    }
    int total = 0;
    for (int64_t dy = rows.low; dy <= rows.high; dy++) {
        ag_offset_range columns = ag_lattice_get_columns(lattice, centre, radius, dy);
        const uint8_t *row = tags + ag_lattice_wrap(lattice, AG_Y, centre.y + dy) * width;
        int64_t x = ag_lattice_wrap(lattice, AG_X, centre.x + columns.low);
        int64_t length = columns.high - columns.low + 1;
        int64_t unwrapped_length = length < width - x ? length : width - x;
        total += count_tag_in_row(row + x, unwrapped_length, tag);
        total += count_tag_in_row(row, length - unwrapped_length, tag);
    }
    return total;
}

int ag_count_tag_in_volume(const uint8_t *tags, const ag_volume *volume, ag_cell_3d centre,
                           int64_t radius, uint8_t tag) {
    int total = 0;
    ag_offset_range planes = ag_volume_get_planes(volume, centre.z, radius);
    for (int64_t dz = planes.low; dz <= planes.high; dz++) {
        ag_volume_slice slice = ag_volume_get_slice(volume, centre.z, radius, dz);
        total += ag_count_tag_in_plane(tags + (size_t)slice.z * volume->plane_size, &volume->plane,
                                       ag_project_cell(centre), slice.radius, tag);
    }
    return total;
}
