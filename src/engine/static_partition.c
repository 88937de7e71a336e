/* A worker gets the same partition in every job, so its data stays in that worker's cache. Another
 * worker claims a partition only if its owner has not arrived. */
#include "engine/static_partition.h"

typedef struct {
    ag_job job;
    size_t grain_count, partition_count;
    _Atomic bool claimed[AG_MAX_THREADS];
} partitioned_job;

static size_t get_partition_start(const partitioned_job *self, size_t partition) {
    /* Rounding up gives any extra grain to worker 0, which starts first. */
    size_t count = self->partition_count;
    size_t start = (self->grain_count * partition + count - 1) / count * self->job.grain;
    return start < self->job.count ? start : self->job.count;
}

static void run_partitions(void *context, int worker) {
    partitioned_job *self = context;
    for (size_t i = 0; i < self->partition_count; i++) {
        size_t partition = ((size_t)worker + i) % self->partition_count;
        _Atomic bool *claimed = &self->claimed[partition];
        if (ag_atomic_load(claimed, relaxed) || ag_atomic_exchange(claimed, true, relaxed))
            continue;
        self->job.run(self->job.context, get_partition_start(self, partition),
                      get_partition_start(self, partition + 1), worker);
    }
}

ag_status ag_run_static_partitions(ag_thread_pool *pool, const ag_job *job, int worker_count,
                                   ag_error *error) {
    alignas(AG_CACHE_LINE) partitioned_job self; /* An initialiser would clear all of `claimed`. */
    self.job = *job;
    self.grain_count = (job->count + job->grain - 1) / job->grain;
    self.partition_count = (size_t)worker_count;
    for (int i = 0; i < worker_count; i++) atomic_init(&self.claimed[i], false);
    return ag_thread_pool_run(pool, run_partitions, &self, worker_count, error);
}
