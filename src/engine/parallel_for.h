/* The parallel loop. It times each job, and asks the engine's tuner how many workers the next one
 * should get. Only speed depends on the answer, so it may depend on the clock. */
#pragma once

#include "engine/engine.h"

/* The measured cost of one call site's items. Zero-initialise it, and keep it between calls. */
typedef struct {
    double item_cost; /* Nanoseconds, summed over the workers. Zero is unknown. */
    unsigned untimed_count;
} ag_cost_estimate;

/* Runs each item of `job` once, and returns when all are done. Fails if a thread or fiber cannot be
 * created, or if a fiber overflows its stack. */
ag_status ag_parallel_for(ag_engine *engine, ag_job job, ag_cost_estimate *estimate,
                          ag_error *error);

/* Whether `count` items are too cheap even to time, so that the caller may run them as worker 0
 * without building a job. Periodically returns false, to keep `estimate` current. A job with keys
 * must go through ag_parallel_for regardless if ag_engine_has_key_threads. */
AG_INLINE bool ag_should_run_inline(ag_engine *engine, size_t count, ag_cost_estimate *estimate) {
    constexpr double MIN_TIMED_DURATION_NS = 3000;
    constexpr unsigned TIMING_PERIOD = 16;
    return count <= 1 || engine->thread_count == 1 ||
           (estimate->item_cost > 0 &&
            estimate->item_cost * (double)count < MIN_TIMED_DURATION_NS &&
            ++estimate->untimed_count % TIMING_PERIOD != 0);
}

/* Reading the clock would slow the shortest steps, so only this many are timed after each job that
 * is long enough to parallelise. */
constexpr int AG_TIMED_STEP_COUNT = 16;

/* Call these around each step. Within it, the tuner limits every job to the worker count that has
 * given the fastest steps. `work_count` is the number of updates and messages in this step. */
AG_INLINE void ag_engine_begin_step(ag_engine *engine) {
    if (!engine->steps_to_time) return;
    engine->steps_to_time--;
    engine->is_timing_step = true;
    engine->step_start = ag_get_monotonic_time();
}

AG_INLINE void ag_engine_end_step(ag_engine *engine, int64_t work_count) {
    if (!engine->is_timing_step) return;
    engine->is_timing_step = false;
    if (engine->steps_to_time == AG_TIMED_STEP_COUNT)
        ag_tuner_record(&engine->tuner, ag_get_monotonic_time() - engine->step_start, work_count);
}
