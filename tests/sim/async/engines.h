/* Runs a model asynchronously on each engine. */
#pragma once

#include "sim/fixture.h"

static const ag_execution engines[] = {
    {AG_ENGINE_SEQUENTIAL},
    {AG_ENGINE_THREADS, 2},
    {AG_ENGINE_TASKS, 8},
    {AG_ENGINE_FIBERS, 3},
    {AG_ENGINE_THREADS, AG_THREAD_PER_AGENT},
};

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is declared.
#define FOR_EACH_ENGINE(engine)                                                                    \
    for (const ag_execution *engine = engines; (engine) < engines + AG_COUNT(engines); (engine)++)
// NOLINTEND(bugprone-macro-parentheses)

static inline ag_outcome run_async(ag_facilitator *facilitator, ag_run run) {
    ag_error error;
    run.free = true;
    if (ag_facilitator_run(facilitator, run, &error)) fail_msg("%s", error.message);
    return ag_facilitator_progress(facilitator).outcome;
}

static inline void send_number(ag_agent *self, ag_id to, int type, int64_t number) {
    ag_send(self, to, type, &number);
}
