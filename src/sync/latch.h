/* A single-use countdown latch. */
#pragma once

#include "sync/lock.h"

/* Initialise as `{.count = n}`. It may be freed as soon as its only waiter has returned. */
typedef struct {
    _Atomic size_t count;
    ag_mutex lock;
    ag_condition opened;
} ag_latch;

void ag_latch_count_down(ag_latch *latch);
void ag_latch_wait(ag_latch *latch, ag_waiter *waiter);

/* A relaxed read: only ag_latch_wait synchronises with the threads that counted down. */
AG_INLINE bool ag_latch_is_open(ag_latch *latch) { return !ag_atomic_load(&latch->count, relaxed); }
