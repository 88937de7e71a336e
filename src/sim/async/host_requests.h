/* The workers' side of the host's request queue. */
#pragma once

#include "sim/async/runtime.h"

/* Requires the host lock. Applies the queued requests, except that unless `is_forced` it does
 * nothing while the previous ones have left a receiver congested. */
void ag_async_apply_host_requests(ag_async_worker *worker, bool is_forced);
