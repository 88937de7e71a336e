/* Points in the unit cube, each computed from its index, so that no design is held in memory. */
#pragma once

#include <agency/base.h>

enum { AG_SOBOL_DIMENSIONS = 128, AG_SOBOL_BITS = 32 };

/* The image of `index` under the permutation of [0, count) with this `key`. `count` is below 2^62.
 */
uint64_t ag_permute(uint64_t key, uint64_t index, uint64_t count);

/* One coordinate of a Latin hypercube: the `count` samples fall one in each of `count` strata. */
double ag_sample_latin(uint64_t key, uint64_t index, uint64_t count);

typedef struct {
    uint32_t directions[AG_SOBOL_BITS];
} ag_sobol_dimension;

/* `index` counts from 0. */
ag_sobol_dimension ag_sobol_get_dimension(int index);

/* One coordinate of the Sobol sequence. Owen scrambling makes it uniform, at no cost in
 * discrepancy. */
double ag_sample_sobol(const ag_sobol_dimension *dimension, uint64_t key, uint32_t index);
