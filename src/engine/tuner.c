/* The tuner's cost model, and its search for the fastest worker limit. */
#include "engine/tuner.h"

#include <math.h>

constexpr double MIN_DURATION_PER_WORKER_NS = 6000;

/* Threads beyond the CPU count only add overhead, so each must get enough work to hide it. */
constexpr double MIN_OVERSUBSCRIBED_DURATION_NS = 2 * AG_MILLISECOND;

constexpr ag_time MIN_SAMPLE_DURATION_NS = 500'000;
constexpr int MIN_SAMPLE_INTERVALS = 2;

/* Longer intervals overflow the caches, so no limit helps. Costlier work hides its communication,
 * so a single worker is not tried. */
constexpr ag_time MAX_TUNED_INTERVAL_NS = 5 * AG_MILLISECOND;
constexpr double MAX_SINGLE_WORKER_COST_NS = 400;

/* Costs relative to `best_cost`. */
constexpr double MAX_WINNING_RATIO = 0.95;
constexpr double MIN_ABORT_RATIO = 1.4;
constexpr double MIN_OUTLIER_RATIO = 4;

constexpr ag_time MAX_OUTLIER_DURATION_NS = 50 * AG_MILLISECOND;
constexpr int OUTLIER_COOLDOWN_INTERVALS = 16;

/* Samples between probes. The first period is per unit of possible slowdown. A probe that loses
 * quadruples its period, or waits until its loss is under 1% of the run time if that is longer. */
constexpr int INITIAL_PROBE_PERIOD = 4;
constexpr int MAX_QUADRUPLED_PERIOD = 128;
constexpr double PERIOD_PER_UNIT_LOSS = 200;

ag_tuner ag_tuner_create(int thread_count, int cpu_count) {
    if (cpu_count > thread_count) cpu_count = thread_count;
    return (ag_tuner){.thread_count = thread_count,
                      .cpu_count = cpu_count,
                      .worker_limit = cpu_count,
                      .best_limit = cpu_count};
}

static int round_down_to_power_of_two(int count) {
    return count > 1 ? 1 << (31 - __builtin_clz((unsigned)count)) : 1;
}

int ag_tuner_choose_worker_count(const ag_tuner *tuner, double duration) {
    if (duration < MIN_DURATION_PER_WORKER_NS * tuner->cpu_count)
        return round_down_to_power_of_two((int)(duration / MIN_DURATION_PER_WORKER_NS));
    bool can_oversubscribe =
        duration >= MIN_OVERSUBSCRIBED_DURATION_NS * tuner->cpu_count * tuner->thread_count;
    return can_oversubscribe ? tuner->thread_count : tuner->cpu_count;
}

/* Returns `best_limit` if the probe does not apply, or would duplicate another. */
static int get_probe_limit(const ag_tuner *tuner, ag_probe probe) {
    int best = tuner->best_limit;
    switch (probe) {
    case AG_PROBE_ONE: return tuner->best_cost > MAX_SINGLE_WORKER_COST_NS ? best : 1;
    case AG_PROBE_FEWER: return best > 2 ? round_down_to_power_of_two(best - 1) : best;
    case AG_PROBE_MORE: return 2 * best < tuner->cpu_count ? 2 * best : best;
    default: return tuner->cpu_count;
    }
}

static void set_limit(ag_tuner *tuner, int limit) {
    tuner->worker_limit = limit;
    tuner->is_warm = false;
}

static void start_due_probe(ag_tuner *tuner) {
    for (ag_probe probe = 0; probe < AG_PROBE_COUNT; probe++) {
        auto schedule = &tuner->probes[probe];
        int limit = get_probe_limit(tuner, probe);
        int slowdown = tuner->best_limit > 2 * limit ? tuner->best_limit / limit : 2;
        if (!schedule->period) schedule->period = INITIAL_PROBE_PERIOD * slowdown;
        if (limit == tuner->best_limit || ++schedule->sample_count < schedule->period) continue;
        schedule->sample_count = 0;
        tuner->probe = probe;
        set_limit(tuner, limit);
        return;
    }
}

static void reject_probe(ag_tuner *tuner, double cost_ratio) {
    /* A ratio above the CPU count is probably a preemption, which must not stop probing for long.
     */
    double loss = fmin(cost_ratio, tuner->cpu_count) - 1;
    int *period = &tuner->probes[tuner->probe].period;
    *period = (int)fmax(fmin(4 * *period, MAX_QUADRUPLED_PERIOD), PERIOD_PER_UNIT_LOSS * loss);
    set_limit(tuner, tuner->best_limit);
}

/* Makes `limit` the best, and forgets all measurements. */
static void restart_search(ag_tuner *tuner, int limit) {
    *tuner = ag_tuner_create(tuner->thread_count, tuner->cpu_count);
    tuner->best_limit = tuner->worker_limit = limit;
}

static void evaluate_sample(ag_tuner *tuner, double cost) {
    if (tuner->best_limit == 1 && tuner->worker_limit == 1 && cost > MAX_SINGLE_WORKER_COST_NS) {
        restart_search(tuner, tuner->cpu_count);
    } else if (tuner->worker_limit == tuner->best_limit) {
        tuner->best_cost = tuner->best_cost ? (tuner->best_cost + cost) / 2 : cost;
        start_due_probe(tuner);
    } else if (cost < MAX_WINNING_RATIO * tuner->best_cost) {
        restart_search(tuner, tuner->worker_limit);
    } else {
        reject_probe(tuner, cost / tuner->best_cost);
    }
}

/* One slow interval is probably a preemption or a page fault. A second one soon after is real. */
static bool discard_outlier(ag_tuner *tuner, ag_time elapsed, double cost_ratio) {
    if (tuner->outlier_cooldown) {
        tuner->outlier_cooldown--;
        return false;
    }
    if (cost_ratio < MIN_OUTLIER_RATIO || elapsed > MAX_OUTLIER_DURATION_NS) return false;
    tuner->outlier_cooldown = OUTLIER_COOLDOWN_INTERVALS;
    return true;
}

void ag_tuner_record(ag_tuner *tuner, ag_time elapsed, int64_t work_count) {
    double cost = (double)elapsed / (double)(work_count + 1);
    double cost_ratio = tuner->best_cost ? cost / tuner->best_cost : 1;

    /* Removing workers needs little warm-up, so a clear loss shows in the first interval. */
    if (!tuner->is_warm && tuner->worker_limit < tuner->best_limit &&
        cost_ratio > MIN_ABORT_RATIO) {
        reject_probe(tuner, cost_ratio);
        return;
    }
    if (discard_outlier(tuner, elapsed, cost_ratio)) return;
    if (elapsed > MAX_TUNED_INTERVAL_NS && tuner->worker_limit == tuner->best_limit) {
        restart_search(tuner, tuner->cpu_count);
        return;
    }
    if (!tuner->is_warm) {
        tuner->is_warm = true;
        return;
    }
    auto sample = &tuner->sample;
    sample->interval_count++;
    sample->elapsed += elapsed;
    sample->work_count += work_count;
    if (sample->interval_count < MIN_SAMPLE_INTERVALS || sample->elapsed < MIN_SAMPLE_DURATION_NS)
        return;
    double sample_cost = (double)sample->elapsed / (double)(sample->work_count + 1);
    *sample = (typeof(*sample)){};
    evaluate_sample(tuner, sample_cost);
}
