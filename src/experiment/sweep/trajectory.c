/* Hashes samples of a run's trajectory. */
#include "experiment/sweep/trajectory.h"

#include <agency/random.h>

static void add_value(ag_trajectory *trajectory, uint64_t value) {
    trajectory->hash = ag_mix((trajectory->hash ^ value) + AG_GOLDEN_);
}

/* Updates and tallies are cumulative, so they reflect the steps between samples too. */
static void add_counters(ag_trajectory *trajectory, const ag_facilitator *facilitator,
                         const ag_progress *progress) {
    add_value(trajectory, progress->steps);
    add_value(trajectory, progress->time);
    add_value(trajectory, progress->updates);
    add_value(trajectory, progress->agents);
    for (int i = 0; i < (int)ag_facilitator_model(facilitator)->metrics.count; i++)
        add_value(trajectory, ag_facilitator_tally(facilitator, i));
}

void ag_trajectory_sample(ag_trajectory *trajectory, ag_facilitator *facilitator,
                          const ag_progress *progress) {
    add_counters(trajectory, facilitator, progress);
    if (__builtin_ctzll(progress->steps) % 8 == 0)
        add_value(trajectory, ag_facilitator_hash(facilitator));
    trajectory->next_step = progress->steps <= INT64_MAX / 2 ? 2 * progress->steps : INT64_MAX;
}

uint64_t ag_trajectory_finish(ag_trajectory *trajectory, const ag_facilitator *facilitator,
                              const ag_progress *progress, uint64_t state_hash) {
    add_counters(trajectory, facilitator, progress);
    add_value(trajectory, state_hash);
    return trajectory->hash;
}
