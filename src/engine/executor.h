/* How the tasks engine runs a job: as a tree of futures on a work-stealing executor. */
#pragma once

#include "engine/thread_pool.h"

typedef struct ag_executor ag_executor;

/* Does not own `pool`, which has `thread_count` threads. Returns null if allocation fails. */
ag_executor *ag_executor_create(ag_thread_pool *pool, int thread_count);
void ag_executor_destroy(ag_executor *executor);

ag_status ag_executor_run(ag_executor *executor, const ag_job *job, int worker_count,
                          ag_error *error);
