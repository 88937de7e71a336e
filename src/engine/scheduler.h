/* The two implementations of ag_engine_schedule. Key threads' errors go to their table. */
#pragma once

#include "engine/engine.h"
#include "engine/key_threads.h"

/* Runs tasks on the engine's thread pool, each on its key's fiber if the engine has key threads. */
ag_status ag_schedule_work_stealing(ag_engine *engine, ag_scheduler_callbacks *callbacks,
                                    ag_task_list *ready, ag_error *error);

/* Runs each task on its key's OS thread. */
void ag_schedule_thread_per_task(ag_key_thread_table *table, ag_scheduler_callbacks *callbacks,
                                 ag_task_list *ready);

/* Schedulers destroy key threads concurrently, so this searches under the map's lock. */
AG_INLINE ag_key_thread *ag_ensure_key_thread(ag_key_thread_table *table, int64_t key, int worker) {
    ag_concurrent_map_entry *entry = ag_concurrent_map_find_locked(&table->map, key);
    return entry ? (ag_key_thread *)entry : ag_key_thread_create(table, key, worker);
}
