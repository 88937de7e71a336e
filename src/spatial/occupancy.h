/* The occupied cells of an exclusive grid: a tag byte for each cell, and a tree of counts for
 * sampling an empty one.
 *
 * Every result depends only on the current tags, not on past moves, so none of this is saved. */
#pragma once

#include "spatial/volume.h"

#include <string.h>

enum { AG_FANOUT_LOG2 = 6, AG_MAX_COUNT_LEVELS = 5, AG_TAGS_PER_VECTOR = 16 };

typedef struct {
    uint8_t *tags; /* Zero for an empty cell, and otherwise its agent's mark plus one. */
    size_t occupied_count;

    /* A count at level 0 covers 64 cells, one at level 1 covers 64 of those counts, and so on. */
    uint32_t *counts[AG_MAX_COUNT_LEVELS];
    int level_count;
} ag_occupancy;

/* False if allocation fails. The caller frees `occupancy` in either case. */
bool ag_occupancy_create(ag_occupancy *occupancy, size_t cell_count);
void ag_occupancy_free(ag_occupancy *occupancy);

AG_INLINE void ag_occupancy_set(ag_occupancy *occupancy, uint32_t cell, uint8_t tag) {
    int change = (tag != 0) - (occupancy->tags[cell] != 0);
    occupancy->tags[cell] = tag;
    if (!change) return;
    occupancy->occupied_count += (size_t)change;
    for (int level = 0; level < occupancy->level_count; level++)
        occupancy->counts[level][cell >>= AG_FANOUT_LOG2] += (uint32_t)change;
}

/* Samples an empty cell uniformly, in bounded expected time. False if the grid is full. */
bool ag_occupancy_sample_empty(const ag_occupancy *occupancy, size_t cell_count, uint64_t *stream,
                               uint32_t *cell);

/* Counts `tag` in a rectangle of fewer than 256 cells whose rows each fit one vector. */
AG_INLINE int ag_count_tag_in_block(const uint8_t *corner, size_t stride, int64_t column_count,
                                    int64_t row_count, uint8_t tag) {
    static const uint8_t ones[2 * AG_TAGS_PER_VECTOR] = {1, 1, 1, 1, 1, 1, 1, 1,
                                                         1, 1, 1, 1, 1, 1, 1, 1};
    uint8_t __attribute__((vector_size(AG_TAGS_PER_VECTOR))) mask, row, counts = {};
    memcpy(&mask, ones + AG_TAGS_PER_VECTOR - column_count, sizeof mask);
    for (int64_t i = 0; i < row_count; i++) {
        memcpy(&row, corner + i * stride, sizeof row);
        counts += (typeof(row))(row == tag) & mask;
    }
    uint64_t halves[2];
    memcpy(halves, &counts, sizeof halves);
    return (int)((halves[0] + halves[1]) * 0x0101010101010101U >> 56);
}

int ag_count_tag_in_plane_slow(const uint8_t *tags, const ag_lattice *lattice, ag_cell centre,
                               int64_t radius, uint8_t tag);

/* Counts the cells within `radius` that hold `tag`, including the centre. The fast path is a small
 * square that does not cross a boundary. */
AG_INLINE int ag_count_tag_in_plane(const uint8_t *tags, const ag_lattice *lattice, ag_cell centre,
                                    int64_t radius, uint8_t tag) {
    int64_t left = centre.x - radius, top = centre.y - radius, side = 2 * radius + 1;
    int64_t width = lattice->extents[AG_X];
    if (lattice->shape != AG_SQUARE || side > AG_TAGS_PER_VECTOR || (left | top) < 0 ||
        left + side > width || top + side > lattice->extents[AG_Y])
        return ag_count_tag_in_plane_slow(tags, lattice, centre, radius, tag);
    return ag_count_tag_in_block(tags + top * width + left, width, side, side, tag);
}

/* The same in every plane within `radius`. */
int ag_count_tag_in_volume(const uint8_t *tags, const ag_volume *volume, ag_cell_3d centre,
                           int64_t radius, uint8_t tag);
