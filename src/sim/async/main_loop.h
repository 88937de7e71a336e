/* The main loop's part in scheduling. */
#pragma once

#include "sim/async/runtime.h"

/* The scheduler's `poll` callback: checks limits, events, pairing and the host's requests. */
void ag_async_poll(void *context, ag_time wall_time, ag_task_output *output);
