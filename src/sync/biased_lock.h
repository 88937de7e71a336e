/* Biased locking. The atomic exchange in a spin lock costs as much as a short message handler, so a
 * thread that holds the bias locks with a plain store instead. It can release the bias at no cost,
 * and another thread can revoke it with a system call. Either way, the locks that it holds are then
 * visibly held, and are released as usual. */
#pragma once

#include "sync/lock.h"

/* Owned by one thread. Zero-initialised is unbiased. */
typedef struct {
    _Atomic bool is_biased, is_acquiring;
} ag_lock_bias;

/* For the owner. Grant it only if every other thread will revoke it before taking those locks. */
AG_INLINE void ag_lock_bias_grant(ag_lock_bias *bias) {
    ag_atomic_store(&bias->is_biased, true, relaxed);
}
AG_INLINE void ag_lock_bias_release(ag_lock_bias *bias) {
    ag_atomic_store(&bias->is_biased, false, relaxed);
}

AG_INLINE void ag_biased_lock_acquire(ag_lock_bias *bias, ag_spin_lock *lock) {
    ag_atomic_store(&bias->is_acquiring, true, relaxed);
    atomic_signal_fence(memory_order_seq_cst);
    bool is_biased = ag_atomic_load(&bias->is_biased, relaxed);
    if (is_biased) ag_atomic_store(&lock->held, true, relaxed);
    ag_atomic_store(&bias->is_acquiring, false, release);
    if (__builtin_expect(!is_biased, 0)) ag_spin_lock_acquire(lock);
    atomic_signal_fence(memory_order_seq_cst);
}

/* For other threads. The owner writes `is_acquiring` and then reads `is_biased`. This does the
 * reverse, with a fence on both threads, so at least one sees the other's write. */
AG_INLINE void ag_lock_bias_revoke(ag_lock_bias *bias) {
    ag_lock_bias_release(bias);
    ag_fence_all_threads();
    for (unsigned i = 0; ag_atomic_load(&bias->is_acquiring, acquire); i++) ag_back_off(i);
}
