/* The entry point of a worker process. */
#pragma once

#include "experiment/sweep/design.h"

#include <signal.h>

/* Terminates a worker whose run exceeds the timeout. Models have no reason to handle it. */
#define AG_TIMEOUT_SIGNAL (SIGRTMIN + 7)

/* Call immediately after fork. Executes `*current_run` if it is not negative, then repeatedly reads
 * a run index from `queue_fd` into `*current_run`. Writes ag_run_result records to `result_fd`. */
[[noreturn]] void ag_worker_main(const ag_design *design, pid_t parent, int queue_fd,
                                 int64_t *current_run, int result_fd);
