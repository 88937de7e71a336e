/* Assembles each engine type from its parts, and dispatches each operation to the right part. */
#include "engine/executor.h"
#include "engine/per_key_job.h"
#include "engine/scheduler.h"
#include "engine/static_partition.h"

#include <agency/status.h>
#include <stdlib.h>
#include <string.h>

static ag_status resolve_defaults(ag_engine_type *type, int *threads, ag_error *error) {
    if (*type >= AG_ENGINE_COUNT)
        return ag_error_set(error, AG_BAD_INPUT, "invalid execution.engine %d", (int)*type);
    if (*type == AG_ENGINE_DEFAULT) *type = AG_ENGINE_THREADS;
    if (*threads == AG_THREAD_PER_AGENT) {
        if (*type == AG_ENGINE_THREADS) return AG_OK;
        return ag_error_set(error, AG_BAD_INPUT, "a thread per agent needs the threads engine");
    }
    if (*threads < 0 || *threads > AG_MAX_THREADS)
        return ag_error_set(error, AG_BAD_INPUT, "threads must be from 1 to %d, not %d",
                            AG_MAX_THREADS, *threads);
    if (*type == AG_ENGINE_SEQUENTIAL) *threads = 1;
    if (*threads == 0) *threads = ag_get_cpu_count();
    return AG_OK;
}

static bool create_parts(ag_engine *engine, ag_engine_type type, ag_error *error) {
    engine->pool = ag_thread_pool_create(engine->thread_count, engine->tuner.cpu_count);
    if (!engine->pool) return false;
    if (type == AG_ENGINE_TASKS || type == AG_ENGINE_FIBERS) {
        engine->executor = ag_executor_create(engine->pool, engine->thread_count);
        if (!engine->executor) return false;
    }
    if (type != AG_ENGINE_FIBERS && !engine->has_thread_per_key) return true;
    engine->key_threads = ag_key_thread_table_create(type == AG_ENGINE_FIBERS, error);
    return engine->key_threads;
}

ag_engine *ag_engine_create(ag_engine_type *type, int *threads, ag_error *error) {
    if (resolve_defaults(type, threads, error) != AG_OK) return nullptr;
    int cpu_count = ag_get_cpu_count();
    int thread_count = *threads;
    if (*threads == AG_THREAD_PER_AGENT)
        thread_count = cpu_count < AG_WORKER_SLOT_COUNT ? cpu_count : AG_WORKER_SLOT_COUNT;

    size_t size = sizeof(ag_engine) + (size_t)thread_count * sizeof(ag_worker_timer);
    ag_engine *engine = aligned_alloc(AG_CACHE_LINE, size);
    if (engine) {
        memset(engine, 0, size);
        engine->thread_count = thread_count;
        engine->has_thread_per_key = *threads == AG_THREAD_PER_AGENT;
        engine->tuner = ag_tuner_create(thread_count, cpu_count);
        if (create_parts(engine, *type, error)) return engine;
    }
    ag_engine_destroy(engine);
    ag_error_set(error, AG_NO_MEMORY, "out of memory for the engine");
    return nullptr;
}

void ag_engine_destroy(ag_engine *engine) {
    if (!engine) return;
    ag_thread_pool_destroy(engine->pool);
    ag_executor_destroy(engine->executor);
    ag_key_thread_table_destroy(engine->key_threads);
    free(engine);
}

/* With a thread per key, the index after the worker slots belongs to the polling thread. */
int ag_engine_get_worker_count(const ag_engine *engine) {
    return engine->has_thread_per_key ? AG_WORKER_SLOT_COUNT + 1 : engine->thread_count;
}

bool ag_engine_has_key_threads(const ag_engine *engine) { return engine->key_threads; }

static ag_status run_ranges(ag_engine *engine, ag_job job, int worker_count, ag_error *error) {
    if (job.grain == 0) job.grain = 1;
    if (worker_count == 1 || job.count <= job.grain) {
        job.run(job.context, 0, job.count, 0);
        return AG_OK;
    }
    size_t grain_count = (job.count + job.grain - 1) / job.grain;
    if ((size_t)worker_count > grain_count) worker_count = (int)grain_count;
    return engine->executor ? ag_executor_run(engine->executor, &job, worker_count, error)
                            : ag_run_static_partitions(engine->pool, &job, worker_count, error);
}

ag_status ag_engine_run_job(ag_engine *engine, ag_job job, int worker_count, ag_error *error) {
    if (job.count == 0) return AG_OK;
    if (!job.keys || !engine->key_threads) return run_ranges(engine, job, worker_count, error);
    if (engine->has_thread_per_key) {
        ag_run_job_on_threads(engine->key_threads, &job);
    } else {
        ag_job carrier_job = {.run = ag_run_range_on_fibers,
                              .context = &(ag_per_key_job){engine->key_threads, &job},
                              .count = job.count,
                              .grain = job.grain};
        AG_TRY(run_ranges(engine, carrier_job, worker_count, error));
    }
    return ag_first_error_take(&engine->key_threads->first_error, error);
}

ag_status ag_engine_schedule(ag_engine *engine, ag_scheduler_callbacks *callbacks,
                             ag_task_list *ready, ag_error *error) {
    if (engine->has_thread_per_key)
        ag_schedule_thread_per_task(engine->key_threads, callbacks, ready);
    else
        AG_TRY(ag_schedule_work_stealing(engine, callbacks, ready, error));
    return engine->key_threads ? ag_first_error_take(&engine->key_threads->first_error, error)
                               : AG_OK;
}

void ag_engine_release_key(ag_engine *engine, int64_t key) {
    if (!engine->key_threads) return;
    ag_concurrent_map_entry *entry = ag_concurrent_map_find(&engine->key_threads->map, key);
    if (!entry) return;
    ag_concurrent_map_remove(&engine->key_threads->map, entry);
    ag_key_thread_destroy((ag_key_thread *)entry, 0);
}

void ag_engine_release_all_keys(ag_engine *engine) {
    if (engine->key_threads) ag_key_thread_table_clear(engine->key_threads);
}
