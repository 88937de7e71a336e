/* How the threads engine runs a job: each worker owns one contiguous partition of it. */
#pragma once

#include "engine/thread_pool.h"

/* `job` must have at least `worker_count` grains. */
ag_status ag_run_static_partitions(ag_thread_pool *pool, const ag_job *job, int worker_count,
                                   ag_error *error);
