/* Jobs whose items each run on their key's thread. Errors go to the table's `first_error`. */
#pragma once

#include "engine/engine.h"
#include "engine/key_threads.h"

typedef struct {
    ag_key_thread_table *table;
    const ag_job *job;
} ag_per_key_job;

/* The `run` of a job for carrier threads. `context` is an ag_per_key_job. */
void ag_run_range_on_fibers(void *context, size_t begin, size_t end, int worker);

/* Submits each item to its key's OS thread, and waits for all of them. */
void ag_run_job_on_threads(ag_key_thread_table *table, const ag_job *job);
