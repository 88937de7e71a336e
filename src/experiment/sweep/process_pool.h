/* The worker processes on one machine. The pool delivers exactly one final result for each run,
 * even if the run kills its worker. */
#pragma once

#include "experiment/sweep/design.h"
#include "experiment/sweep/run_result.h"

typedef struct ag_process_pool ag_process_pool;

enum { AG_MAX_BATCH_SIZE = 512 };

/* `design` must outlive the pool. Workers close `fd_to_close`, unless it is -1. */
ag_process_pool *ag_process_pool_create(const ag_design *design, int fd_to_close,
                                        ag_result_callback *on_result, void *context,
                                        ag_error *error);

/* Kills the workers, and delivers the results that they had already sent. Accepts null. */
void ag_process_pool_destroy(ag_process_pool *pool);

/* The number of runs to submit now: just enough to keep every worker busy. */
size_t ag_process_pool_get_free_capacity(const ag_process_pool *pool);
ag_status ag_process_pool_submit(ag_process_pool *pool, const int64_t *runs, size_t count,
                                 ag_error *error);

/* Waits for results, and passes them to `on_result`. */
ag_status ag_process_pool_poll(ag_process_pool *pool, int timeout_ms, ag_error *error);
