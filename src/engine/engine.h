/* An engine decides which thread runs what. It has two operations, ag_parallel_for (parallel_for.h)
 * and ag_engine_schedule, and knows nothing of agents. One thread at a time may call an engine. */
#pragma once

#include "engine/task.h"
#include "engine/tuner.h"

#include <agency/facilitator.h>

/* A loop over the items 0 to `count` - 1, which may run in any order and concurrently. */
typedef struct {
    void (*run)(void *context, size_t begin, size_t end, int worker);
    void *context;
    size_t count;
    size_t grain; /* Ranges begin at multiples of this. Zero means 1. */

    /* Optional: a distinct key for each item. An engine with key threads then runs each item alone,
     * on its key's fiber or thread. `has_own_stacks` says that `run` switches to a fiber itself. */
    const int64_t *keys;
    bool has_own_stacks;

    /* Optional: nanoseconds to assume for an item until one has been timed. The default suits an
     * agent's update, so set it if a few items are worth running in parallel. */
    ag_time initial_item_cost;
} ag_job;

typedef struct {
    alignas(AG_CACHE_LINE) ag_time busy_time; /* In the current job. */
} ag_worker_timer;

/* The members are private to src/engine; they are declared here for parallel_for.h's inline code.
 */
typedef struct ag_engine {
    int thread_count;  /* Of the pool, including the caller. */
    int steps_to_time; /* Set by each job long enough to parallelise, and decremented by steps. */
    bool is_timing_step;
    bool has_thread_per_key;
    ag_time step_start;
    ag_tuner tuner;

    struct ag_thread_pool *pool;
    struct ag_executor *executor;            /* For the tasks and fibers engines. */
    struct ag_key_thread_table *key_threads; /* For the fibers engine and a thread per key. */
    ag_worker_timer workers[];
} ag_engine;

/* Resolves the defaults in `type` and `threads`. Threads start when a job first needs them. */
ag_engine *ag_engine_create(ag_engine_type *type, int *threads, ag_error *error);
void ag_engine_destroy(ag_engine *engine);

/* Callbacks get a `worker` index below this count, and no two run concurrently with the same index.
 * Between jobs, the caller may use index 0. */
int ag_engine_get_worker_count(const ag_engine *engine);

/* Whether the engine gives each key its own fiber or thread. */
bool ag_engine_has_key_threads(const ag_engine *engine);

/* Between jobs: frees the fiber or thread of one key, if it has one, or of all keys. */
void ag_engine_release_key(ag_engine *engine, int64_t key);
void ag_engine_release_all_keys(ag_engine *engine);

/* The mechanism under ag_parallel_for: runs `job` on up to `worker_count` threads of the pool. */
ag_status ag_engine_run_job(ag_engine *engine, ag_job job, int worker_count, ag_error *error);

/* Runs the `ready` tasks and all that they make ready, fairly, until none is left or a halt is
 * requested. Tasks that are still ready are then in `ready`, the longest waiting first. */
ag_status ag_engine_schedule(ag_engine *engine, ag_scheduler_callbacks *callbacks,
                             ag_task_list *ready, ag_error *error);
