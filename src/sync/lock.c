/* Locks and condition variables, implemented with futexes. */
#include "sync/lock.h"

enum { UNLOCKED, LOCKED, CONTENDED };  /* The states of a mutex. */
enum { SPINNING, BLOCKED, SIGNALLED }; /* The states of a waiter. */

static bool try_lock(ag_mutex *mutex) {
    return ag_atomic_compare_exchange(&mutex->state, &(uint32_t){UNLOCKED}, LOCKED);
}

void ag_mutex_lock(ag_mutex *mutex) {
    if (try_lock(mutex)) return;
    for (ag_spin spin = {.timeout = 2000}; ag_spin_once(&spin);)
        if (ag_atomic_load(&mutex->state, relaxed) == UNLOCKED && try_lock(mutex)) return;
    while (ag_atomic_exchange(&mutex->state, CONTENDED, acquire) != UNLOCKED)
        ag_futex_wait(&mutex->state, CONTENDED, AG_FOREVER);
}

void ag_mutex_unlock(ag_mutex *mutex) {
    if (ag_atomic_exchange(&mutex->state, UNLOCKED, release) == CONTENDED)
        ag_futex_wake(&mutex->state);
}

void ag_spin_lock_acquire_slow(ag_spin_lock *lock) {
    unsigned attempt = 0;
    do ag_back_off(attempt++);
    while (ag_atomic_load(&lock->held, relaxed) || ag_atomic_exchange(&lock->held, true, acquire));
}

static void park_thread(ag_waiter *waiter, ag_time deadline) {
    for (ag_spin spin = {.timeout = waiter->spin_timeout}; ag_spin_once(&spin);)
        if (ag_atomic_load(&waiter->state, relaxed) == SIGNALLED) return;
    if (ag_atomic_compare_exchange(&waiter->state, &(uint32_t){SPINNING}, BLOCKED))
        ag_futex_wait(&waiter->state, BLOCKED, deadline);
}

static void remove_waiter(ag_condition *condition, const ag_waiter *waiter) {
    ag_waiter *previous = nullptr;
    for (ag_waiter *other = condition->first; other != waiter; other = other->next)
        previous = other;
    *(previous ? &previous->next : &condition->first) = waiter->next;
    if (condition->last == waiter) condition->last = previous;
}

bool ag_condition_wait(ag_condition *condition, ag_mutex *mutex, ag_waiter *waiter,
                       ag_time deadline) {
    ag_waiter default_waiter = {};
    if (!waiter) waiter = &default_waiter;
    waiter->next = nullptr;
    ag_atomic_store(&waiter->state, SPINNING, relaxed);
    *(condition->last ? &condition->last->next : &condition->first) = waiter;
    condition->last = waiter;

    ag_mutex_unlock(mutex);
    if (waiter->park)
        waiter->park(waiter);
    else
        park_thread(waiter, deadline);
    ag_mutex_lock(mutex);
    bool is_signalled = ag_atomic_load(&waiter->state, relaxed) == SIGNALLED;
    if (!is_signalled) remove_waiter(condition, waiter);
    return is_signalled;
}

void ag_condition_signal(ag_condition *condition) {
    ag_waiter *waiter = condition->first;
    if (!waiter) return;
    remove_waiter(condition, waiter);
    /* The waiter outlives this call, because it needs the mutex to return. */
    if (ag_atomic_exchange(&waiter->state, SIGNALLED, relaxed) == BLOCKED)
        ag_futex_wake(&waiter->state);
    if (waiter->unpark) waiter->unpark(waiter);
}

void ag_condition_broadcast(ag_condition *condition) {
    while (condition->first) ag_condition_signal(condition);
}
