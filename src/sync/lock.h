/* Locks and condition variables, from which the monitors are built. All are zero-initialised. */
#pragma once

#include "sync/platform.h"

/* Waking a sleeping CPU takes about 30 microseconds, so a wait spins for a few times that first. */
constexpr ag_time AG_SPIN_TIMEOUT_NS = 100'000;

/* Not recursive. A fiber may lock it, provided that it does not park while holding it. */
typedef struct {
    _Atomic uint32_t state;
} ag_mutex;

void ag_mutex_lock(ag_mutex *mutex);
void ag_mutex_unlock(ag_mutex *mutex);

/* Holds `mutex` until the end of the enclosing block. */
#define AG_LOCK_GUARD(mutex)                                                                       \
    [[gnu::cleanup(ag_mutex_unlock_guard)]] ag_mutex *const guard_ = (mutex);                      \
    ag_mutex_lock(guard_)
AG_INLINE void ag_mutex_unlock_guard(ag_mutex *const *guard) { ag_mutex_unlock(*guard); }

/* For a few instructions on a hot path: one byte, released by a plain store. */
typedef struct {
    _Atomic bool held;
} ag_spin_lock;

void ag_spin_lock_acquire_slow(ag_spin_lock *lock);

AG_INLINE void ag_spin_lock_acquire(ag_spin_lock *lock) {
    if (__builtin_expect(ag_atomic_exchange(&lock->held, true, acquire), 0))
        ag_spin_lock_acquire_slow(lock);
}

AG_INLINE void ag_spin_lock_release(ag_spin_lock *lock) {
    ag_atomic_store(&lock->held, false, release);
}

/* A fiber sets `park` and `unpark`. An OS thread spins for `spin_timeout`, and then blocks. */
typedef struct ag_waiter {
    void (*park)(struct ag_waiter *self);
    void (*unpark)(struct ag_waiter *self);
    ag_time spin_timeout;
    struct ag_waiter *next;
    _Atomic uint32_t state;
} ag_waiter;

/* A condition variable that wakes waiters in FIFO order. Every call requires the mutex. */
typedef struct {
    ag_waiter *first, *last;
} ag_condition;

/* Releases `mutex` until a signal or, for an OS thread, `deadline`, and returns true for a signal.
 * Call it in a loop that tests the predicate. A null `waiter` blocks without spinning. */
bool ag_condition_wait(ag_condition *condition, ag_mutex *mutex, ag_waiter *waiter,
                       ag_time deadline);
void ag_condition_signal(ag_condition *condition);
void ag_condition_broadcast(ag_condition *condition);
