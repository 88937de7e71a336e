/* A fork-join pool of long-lived threads, which join the calling thread for one call at a time. */
#pragma once

#include "engine/engine.h"

typedef struct ag_thread_pool ag_thread_pool;

/* Both counts include the caller, which is worker 0, and `cpu_count` is at most `thread_count`.
 * Returns null if allocation fails. */
ag_thread_pool *ag_thread_pool_create(int thread_count, int cpu_count);
void ag_thread_pool_destroy(ag_thread_pool *pool);

/* Calls `run` as worker 0, and on each worker below `worker_count` that arrives before that call
 * returns; then waits for those. None may arrive, so worker 0 must be able to do all the work.
 * Fails only if a thread cannot be started. */
ag_status ag_thread_pool_run(ag_thread_pool *pool, void (*run)(void *context, int worker),
                             void *context, int worker_count, ag_error *error);
