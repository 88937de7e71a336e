/* A secondary index for queries much smaller than a cell, in which a whole cluster may lie.
 *
 * It hashes cells of about the query's radius. It only narrows a query's candidates, which the
 * caller then visits in the primary index's order, so it never changes a result. */
#pragma once

#include "spatial/cell_layout.h"
#include "spatial/cell_lists.h"

/* Zero-initialised is empty. Functions that return bool return false if allocation fails. */
typedef struct {
    double scale; /* Cells per unit of length: a power of two, so that scaling is exact. */
    ag_cell_lists buckets;
} ag_spatial_hash;

/* Empties the hash, and sizes its cells for queries of `radius`. */
[[nodiscard]] bool ag_spatial_hash_reset(ag_spatial_hash *hash, double radius, size_t bucket_count);

/* Whether the cells are of about the right size for a query of `radius`. */
AG_INLINE bool ag_spatial_hash_suits_radius(const ag_spatial_hash *hash, double radius) {
    return radius * hash->scale >= 0.125 && radius * hash->scale <= 2;
}

/* Inserts or moves a slot. */
[[nodiscard]] bool ag_spatial_hash_update(ag_spatial_hash *hash, uint32_t slot, ag_point point);

/* Appends every slot that may be closer than `radius` to `centre`, possibly more than once. */
[[nodiscard]] bool ag_spatial_hash_find(const ag_spatial_hash *hash, const ag_cell_layout *layout,
                                        ag_point centre, double radius, ag_uint32_array *slots);
