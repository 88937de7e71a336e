/* A hash of a run's trajectory, which distinguishes runs whose final states are equal.
 *
 * Hashing the state can cost as much as several steps, so the trajectory is sampled. The sampled
 * steps and values are part of the file format. */
#pragma once

#include <agency/facilitator.h>

typedef struct {
    uint64_t hash;
    int64_t next_step; /* At which ag_trajectory_sample is due. */
} ag_trajectory;

#define AG_TRAJECTORY_START ((ag_trajectory){.next_step = 1})

/* Adds the counters at steps 1, 2, 4, 8..., and the state's hash at steps 1, 256, 65,536... */
void ag_trajectory_sample(ag_trajectory *trajectory, ag_facilitator *facilitator,
                          const ag_progress *progress);

/* Adds the final counters and `state_hash`, and returns the result. */
uint64_t ag_trajectory_finish(ag_trajectory *trajectory, const ag_facilitator *facilitator,
                              const ag_progress *progress, uint64_t state_hash);
