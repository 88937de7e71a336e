/* The tuner chooses worker counts, for parallel loops and for the work-stealing scheduler.
 *
 * A job's estimated duration bounds its worker count, because a worker must get enough to amortise
 * its start. Measured throughput bounds it too, because moving messages between CPU caches can cost
 * more than another CPU gains, and no estimate predicts that. So the tuner keeps the limit that has
 * been fastest, and probes other limits periodically, with exponential back-off.
 *
 * It never reads the clock, and it is not thread-safe. */
#pragma once

#include <agency/base.h>

/* Throughput can peak at both ends of the range, so probes try the ends as well as neighbours. */
typedef enum { AG_PROBE_ONE, AG_PROBE_FEWER, AG_PROBE_MORE, AG_PROBE_ALL, AG_PROBE_COUNT } ag_probe;

typedef struct {
    int thread_count;
    int cpu_count;    /* At most `thread_count`. As a limit, it means no limit. */
    int worker_limit; /* For the next interval. It differs from `best_limit` during a probe. */
    int best_limit;
    double best_cost; /* Nanoseconds per unit of work at `best_limit`. Zero is unknown. */

    ag_probe probe; /* The current or latest one. */
    struct {
        int sample_count; /* At `best_limit`, since this probe last ran. */
        int period;       /* Samples between probes. Zero selects the initial period. */
    } probes[AG_PROBE_COUNT];

    bool is_warm;         /* An interval has passed since `worker_limit` changed. */
    int outlier_cooldown; /* Intervals until another may be discarded as an outlier. */
    struct {
        int interval_count;
        ag_time elapsed;
        int64_t work_count;
    } sample;
} ag_tuner;

/* Returns a tuner with no limit. */
ag_tuner ag_tuner_create(int thread_count, int cpu_count);

/* The worker count for a job that would take one worker `duration` nanoseconds, without the limit.
 * It is a power of two, `cpu_count` or `thread_count`, so that partitions seldom change. */
int ag_tuner_choose_worker_count(const ag_tuner *tuner, double duration);

AG_INLINE int ag_tuner_apply_limit(const ag_tuner *tuner, int worker_count) {
    bool is_limited = tuner->worker_limit < tuner->cpu_count && tuner->worker_limit < worker_count;
    return is_limited ? tuner->worker_limit : worker_count;
}

/* Records an interval, such as a step, that ran under the current limit, and may change the limit.
 * A unit of `work_count` is about one cheap update or message. */
void ag_tuner_record(ag_tuner *tuner, ag_time elapsed, int64_t work_count);
