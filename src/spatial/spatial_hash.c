/* Hashes cell coordinates. They are integral doubles, because they may exceed 64 bits. */
#include "spatial/spatial_hash.h"

#include <math.h>

typedef struct {
    const ag_spatial_hash *hash;
    const ag_cell_layout *layout;
    ag_point centre;
    double radius;
    ag_uint32_array *slots;
} HashQuery;

static uint64_t combine_hash(uint64_t key, double cell) {
    uint64_t bits = 0;
    cell += 0.0; /* Normalises negative zero. */
    memcpy(&bits, &cell, sizeof bits);
    return ag_mix(key + bits) + 1;
}

bool ag_spatial_hash_reset(ag_spatial_hash *hash, double radius, size_t bucket_count) {
    hash->scale = ldexp(1, -1 - ilogb(fmax(radius, 0x1p-900)));
    return ag_cell_lists_reset(&hash->buckets, bucket_count);
}

bool ag_spatial_hash_update(ag_spatial_hash *hash, uint32_t slot, ag_point point) {
    uint64_t key = 0;
    AG_FOR_EACH_AXIS(axis) key = combine_hash(key, floor(point.coordinates[axis] * hash->scale));
    if (!ag_cell_lists_extend(&hash->buckets, (size_t)slot + 1)) return false;
    ag_cell_lists_move(&hash->buckets, slot, (uint32_t)(key % hash->buckets.cell_count));
    return true;
}

/* Visits the query's cells and their periodic images along `axis` and the axes after it. */
static bool visit_cells(const HashQuery *query, int axis, uint64_t key) {
    const ag_spatial_hash *hash = query->hash;
    if (axis == AG_Z && !query->layout->has_depth)
        return visit_cells(query, axis + 1, combine_hash(key, 0));
    if (axis == AG_DIMENSIONS) {
        AG_FOR_EACH_IN_CELL(link, &hash->buckets, key % hash->buckets.cell_count)
            if (!ag_array_append(query->slots, link - 1)) return false;
        return true;
    }
    const ag_cell_axis *cells = &query->layout->axes[axis];
    double margin = (query->radius + cells->tolerance) * (1 + AG_CELL_ROUNDING);
    double centre = query->centre.coordinates[axis];
    for (int image = -query->layout->is_periodic; image <= query->layout->is_periodic; image++) {
        double low = fmax(centre + image * cells->extent - margin, 0);
        double high = fmin(centre + image * cells->extent + margin, cells->extent);
        double cell = floor(low * hash->scale);
        while (low <= high && cell <= high * hash->scale) {
            if (!visit_cells(query, axis + 1, combine_hash(key, cell))) return false;
            cell = cell < 0x1p53 ? cell + 1 : nextafter(cell, INFINITY);
        }
    }
    return true;
}

bool ag_spatial_hash_find(const ag_spatial_hash *hash, const ag_cell_layout *layout,
                          ag_point centre, double radius, ag_uint32_array *slots) {
    return visit_cells(&(HashQuery){hash, layout, centre, radius, slots}, 0, 0);
}
