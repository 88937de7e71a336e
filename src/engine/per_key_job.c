/* Submits a job's items to their key threads. Those are freed only between jobs, so the map can be
 * searched without its lock. */
#include "engine/per_key_job.h"

#include "sync/latch.h"

constexpr size_t BATCH_SIZE = 16;

static ag_key_thread *ensure_thread(ag_key_thread_table *table, int64_t key, int worker) {
    ag_concurrent_map_entry *entry = ag_concurrent_map_find(&table->map, key);
    return entry ? (ag_key_thread *)entry : ag_key_thread_create(table, key, worker);
}

static void run_item(void *context, ag_key_thread *thread, int worker) {
    const ag_job *job = context;
    job->run(job->context, thread->pending.index, thread->pending.index + 1, worker);
}

/* Prefetches the threads of the first batch of `keys`, and the buckets of the second. */
static void prefetch_threads(ag_concurrent_map *map, const int64_t *keys, size_t count) {
    ag_bucket_table *buckets = ag_atomic_load(&map->table, acquire);
    for (size_t i = 0; i < count && i < BATCH_SIZE; i++) {
        auto thread = (const char *)ag_atomic_load(ag_get_bucket(buckets, keys[i]), relaxed);
        constexpr size_t span = sizeof(ag_key_thread) + AG_CACHE_LINE;
        for (size_t offset = 0; thread && offset < span; offset += AG_CACHE_LINE)
            __builtin_prefetch(thread + offset, 1);
        if (i + BATCH_SIZE < count)
            __builtin_prefetch(ag_get_bucket(buckets, keys[i + BATCH_SIZE]));
    }
}

/* A fiber and its stack leave the cache between jobs. Batching overlaps those cache misses. */
void ag_run_range_on_fibers(void *context, size_t begin, size_t end, int worker) {
    const ag_per_key_job *self = context;
    ag_job job = *self->job;
    if (job.has_own_stacks) {
        for (size_t i = begin; i < end; i++) job.run(job.context, i, i + 1, worker);
        return;
    }
    ag_carrier carrier = {.worker = worker};
    for (; begin < end && !ag_first_error_is_set(&self->table->first_error); begin += BATCH_SIZE) {
        size_t count = end - begin < BATCH_SIZE ? end - begin : BATCH_SIZE;
        ag_key_thread *batch[BATCH_SIZE];
        prefetch_threads(&self->table->map, job.keys + begin + count, end - begin - count);
        for (size_t i = 0; i < count; i++) {
            batch[i] = ensure_thread(self->table, job.keys[begin + i], worker);
            if (!batch[i]) return;
        }
        for (size_t i = 0; i < count; i++) {
            ag_thread_task task = {.run = run_item, .context = &job, .index = begin + i};
            ag_key_thread_submit(batch[i], task, &carrier);
        }
        ag_carrier_run(&carrier);
    }
}

typedef struct {
    ag_job job;
    ag_latch done;
} counted_job;

static void run_counted_item(void *context, ag_key_thread *thread, int worker) {
    counted_job *counted = context;
    run_item(&counted->job, thread, worker);
    ag_latch_count_down(&counted->done);
}

void ag_run_job_on_threads(ag_key_thread_table *table, const ag_job *job) {
    counted_job counted = {.job = *job, .done = {.count = job->count}};
    for (size_t i = 0; i < job->count; i++) {
        ag_key_thread *thread = ensure_thread(table, job->keys[i], 0);
        ag_thread_task task = {.run = run_counted_item, .context = &counted, .index = i};
        if (thread)
            ag_key_thread_submit(thread, task, nullptr);
        else
            ag_latch_count_down(&counted.done);
    }
    ag_latch_wait(&counted.done, nullptr);
}
