/* The latch monitor. */
#include "sync/latch.h"

void ag_latch_count_down(ag_latch *latch) {
    AG_LOCK_GUARD(&latch->lock);
    size_t remaining_count = ag_atomic_load(&latch->count, relaxed) - 1;
    ag_atomic_store(&latch->count, remaining_count, relaxed);
    if (remaining_count == 0) ag_condition_broadcast(&latch->opened);
}

void ag_latch_wait(ag_latch *latch, ag_waiter *waiter) {
    AG_LOCK_GUARD(&latch->lock);
    while (!ag_latch_is_open(latch))
        ag_condition_wait(&latch->opened, &latch->lock, waiter, AG_FOREVER);
}
