/* An actor's turn. */
#pragma once

#include "sim/async/runtime.h"

/* The scheduler's `run_task` callback. The context is the ag_async_run, and the task an actor. */
void ag_async_run_task(void *context, ag_task *task, ag_task_output *output);
