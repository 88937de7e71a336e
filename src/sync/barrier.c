/* The barrier. Spinning threads use only the atomic state word, and the mutex is for blocking. */
#include "sync/barrier.h"

enum : uint64_t {
    INSIDE_MASK = 0xffff,
    OPEN = 1 << 16,
    LEADER_BLOCKED = 1 << 17,
    GENERATION = 1 << 18
};

static bool can_enter(uint64_t state, const ag_barrier_participant *self) {
    return state & OPEN && state / GENERATION != self->generation;
}

static int count_awake(ag_barrier *barrier) {
    return barrier->worker_count - ag_atomic_load(&barrier->blocked_count, seq_cst);
}

void ag_barrier_open(ag_barrier *barrier) {
    ag_atomic_fetch_add(&barrier->state, GENERATION + OPEN, seq_cst);
}

/* A worker increments `blocked_count` and then reads `state`, and the leader writes `state` and
 * then reads `blocked_count`. So at least one sees the other's write, and no wake-up is lost. */
void ag_barrier_wake_workers(ag_barrier *barrier, int min_awake_count) {
    if (count_awake(barrier) >= min_awake_count) return;
    AG_LOCK_GUARD(&barrier->lock);
    while (count_awake(barrier) < min_awake_count) {
        ag_atomic_fetch_add(&barrier->blocked_count, -1, relaxed);
        ag_condition_signal(&barrier->opened);
    }
}

void ag_barrier_close(ag_barrier *barrier) {
    if (!(ag_atomic_fetch_add(&barrier->state, -OPEN, acq_rel) & INSIDE_MASK)) return;
    for (ag_spin spin = {.timeout = AG_SPIN_TIMEOUT_NS}; ag_spin_once(&spin);)
        if (!(ag_atomic_load(&barrier->state, acquire) & INSIDE_MASK)) return;

    AG_LOCK_GUARD(&barrier->lock);
    ag_atomic_fetch_add(&barrier->state, LEADER_BLOCKED, acq_rel);
    while (ag_atomic_load(&barrier->state, acquire) & INSIDE_MASK)
        ag_condition_wait(&barrier->emptied, &barrier->lock, nullptr, AG_FOREVER);
    ag_atomic_fetch_add(&barrier->state, -LEADER_BLOCKED, relaxed);
}

void ag_barrier_shut_down(ag_barrier *barrier) {
    AG_LOCK_GUARD(&barrier->lock);
    barrier->is_shut_down = true;
    ag_condition_broadcast(&barrier->opened);
}

static bool try_enter(ag_barrier *barrier, ag_barrier_participant *self) {
    uint64_t state = ag_atomic_load(&barrier->state, relaxed);
    if (!can_enter(state, self)) return false;
    for (ag_spin spin = {.timeout = self->delay}; ag_spin_once(&spin);) continue;

    uint64_t generation = state / GENERATION;
    while (state & OPEN && state / GENERATION == generation) {
        if (!ag_atomic_compare_exchange(&barrier->state, &state, state + 1)) continue;
        self->generation = generation;
        return true;
    }
    return false;
}

/* Returns on any signal, even if that generation has closed, since another is likely to follow. */
static bool block_until_woken(ag_barrier *barrier, const ag_barrier_participant *self) {
    AG_LOCK_GUARD(&barrier->lock);
    ag_atomic_fetch_add(&barrier->blocked_count, 1, seq_cst);
    if (can_enter(ag_atomic_load(&barrier->state, seq_cst), self))
        ag_atomic_fetch_add(&barrier->blocked_count, -1, relaxed);
    else if (!barrier->is_shut_down)
        while (!ag_condition_wait(&barrier->opened, &barrier->lock, nullptr, AG_FOREVER)) continue;
    return !barrier->is_shut_down;
}

bool ag_barrier_enter(ag_barrier *barrier, ag_barrier_participant *self) {
    do {
        bool may_spin = count_awake(barrier) <= barrier->max_spinning_workers;
        ag_spin spin = {.timeout = may_spin ? AG_SPIN_TIMEOUT_NS : 0};
        do {
            if (try_enter(barrier, self)) return true;
        } while (ag_spin_once(&spin));
    } while (block_until_woken(barrier, self));
    return false;
}

void ag_barrier_leave(ag_barrier *barrier) {
    uint64_t state = ag_atomic_fetch_add(&barrier->state, -(uint64_t)1, acq_rel);
    if ((state & INSIDE_MASK) != 1 || !(state & LEADER_BLOCKED)) return;
    AG_LOCK_GUARD(&barrier->lock);
    ag_condition_signal(&barrier->emptied);
}
