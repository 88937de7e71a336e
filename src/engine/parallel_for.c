/* Sizes a job from its cost estimate, runs it, and updates the estimate. */
#include "engine/parallel_for.h"

constexpr double DEFAULT_ITEM_COST_NS = 20;
constexpr double MIN_RANGE_DURATION_NS = 3000; /* Amortises a steal and two clock reads. */

typedef struct {
    ag_engine *engine;
    ag_job job;
} timed_job;

static void run_timed_range(void *context, size_t begin, size_t end, int worker) {
    const timed_job *timed = context;
    ag_time start = ag_get_monotonic_time();
    timed->job.run(timed->job.context, begin, end, worker);
    timed->engine->workers[worker].busy_time += ag_get_monotonic_time() - start;
}

static int choose_worker_count(ag_engine *engine, double duration) {
    int worker_count = ag_tuner_choose_worker_count(&engine->tuner, duration);
    if (worker_count == 1) return 1;
    engine->steps_to_time = AG_TIMED_STEP_COUNT;
    return engine->is_timing_step ? ag_tuner_apply_limit(&engine->tuner, worker_count)
                                  : worker_count;
}

/* Timing each item would cost as much as the item, so this estimates from the elapsed time. */
static ag_status run_keyed_job(ag_engine *engine, ag_job job, ag_cost_estimate *estimate,
                               ag_error *error) {
    double duration =
        estimate->item_cost ? estimate->item_cost * (double)job.count : AG_MILLISECOND;
    int worker_count = choose_worker_count(engine, duration);
    ag_time start = ag_get_monotonic_time();
    ag_status status = ag_engine_run_job(engine, job, worker_count, error);
    int used_cpu_count =
        worker_count < engine->tuner.cpu_count ? worker_count : engine->tuner.cpu_count;
    ag_time busy_time = (ag_get_monotonic_time() - start) * used_cpu_count + 1;
    estimate->item_cost = (double)busy_time / (double)job.count;
    return status;
}

ag_status ag_parallel_for(ag_engine *engine, ag_job job, ag_cost_estimate *estimate,
                          ag_error *error) {
    if (!job.count) return AG_OK;
    if (job.keys && engine->key_threads) return run_keyed_job(engine, job, estimate, error);
    if (job.count <= job.grain || ag_should_run_inline(engine, job.count, estimate)) {
        job.run(job.context, 0, job.count, 0);
        return AG_OK;
    }
    double item_cost = estimate->item_cost     ? estimate->item_cost
                       : job.initial_item_cost ? (double)job.initial_item_cost
                                               : DEFAULT_ITEM_COST_NS;
    int worker_count = choose_worker_count(engine, item_cost * (double)job.count);
    size_t grain = job.grain ? job.grain : 1;
    ag_job ranges = {.run = run_timed_range,
                     .context = &(timed_job){engine, job},
                     .count = job.count,
                     .grain = ((size_t)(MIN_RANGE_DURATION_NS / item_cost) / grain + 1) * grain};
    ag_status status = ag_engine_run_job(engine, ranges, worker_count, error);

    ag_time busy_time = 1; /* An estimate of zero would mean unknown. */
    for (int worker = 0; worker < worker_count; worker++) {
        busy_time += engine->workers[worker].busy_time;
        engine->workers[worker].busy_time = 0;
    }
    estimate->item_cost = (double)busy_time / (double)job.count;
    return status;
}
