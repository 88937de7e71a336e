/* The asynchronous runtime, which the public API calls a free run: agents run whenever they have
 * work, on the real clock, with no steps. */
#pragma once

#include "sim/step/simulation.h"

typedef struct ag_async_run ag_async_run;

/* Set and clear `workers.async_run`. In between, the host's input is queued. */
ag_status ag_async_open(ag_facilitator *simulation, const ag_run *options, ag_error *error);
void ag_async_close(ag_facilitator *simulation);

/* Runs until a limit, a stop or the end. A failure is recorded in the run. */
void ag_async_run_loop(ag_async_run *async);

/* The rest requires the host lock. This one blocks while the request queue is full, and returns the
 * free run, or null if there is none. */
ag_async_run *ag_async_wait_for_capacity(ag_facilitator *simulation);

ag_status ag_async_request_spawn(ag_async_run *async, int kind, const void *state, ag_id *id,
                                 ag_error *error);
ag_status ag_async_request_send(ag_async_run *async, ag_id receiver, int type, const void *content,
                                ag_error *error);
