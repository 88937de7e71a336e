/* A sweep's design: the parameter values and the seed of each run, computed from its index.
 *
 * Runs, points and replicates count from 0 here. A point's replicates are consecutive runs. Points
 * enumerate the grid of varied factors in row-major order and, within each cell, the design's rows.
 */
#pragma once

#include "experiment/sweep/factor.h"

#include <agency/experiment.h>

typedef enum { AG_DESIGN_GRID, AG_DESIGN_LHS, AG_DESIGN_SOBOL, AG_DESIGN_FILE } ag_design_method;

typedef struct {
    const ag_sweep *sweep;
    ag_design_method method;
    ag_factor *factors; /* The `varied_count` factors of the grid, then the sampled ones. */
    size_t factor_count, varied_count;
    int64_t row_count, replicate_count, run_count;
    /* The points of a Saltelli block share a seed, so that differences between them are due to the
     * parameters alone. It is false in a file that 0.1.0 began. */
    bool has_block_seeds;
    int job_count;
    int64_t thread_count; /* Of all jobs. */
    bool unbinds_workers; /* They do not inherit the host's CPU affinity. */
    int64_t seed;         /* -1 until the file or rank 0 supplies it. */
} ag_design;

/* Validates the sweep's options. Free the design even on failure. `error` must not be null. */
ag_status ag_design_init(ag_design *design, const ag_sweep *sweep, ag_error *error);
void ag_design_free(ag_design *design);

/* A factor's value in a run, in the syntax of ag_facilitator_set. */
const char *ag_design_get_value(const ag_design *design, size_t factor_index, int64_t run,
                                char buffer[AG_VALUE_TEXT]);

/* The seed is independent of `replicate_count`, so that a sweep can be extended. */
int64_t ag_design_get_seed(const ag_design *design, int64_t run);

/* An object of strings that holds everything the results depend on, except the seed. Two sweeps may
 * share a file only if their identities are equal. Null if allocation fails. */
json_t *ag_design_build_identity(const ag_design *design);
