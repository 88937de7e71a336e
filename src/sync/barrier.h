/* A cyclic barrier between one leader and its workers, in which participation is optional.
 *
 * The leader opens a generation, works, and closes it. Closing waits only for the workers that
 * entered, so a blocked or descheduled worker delays nothing. Opening happens before each entry,
 * and each exit happens before closing returns. */
#pragma once

#include "sync/lock.h"

/* Zero-initialise all but the first two members. */
typedef struct {
    int worker_count;
    int max_spinning_workers; /* While more workers than this are awake, none spins. */

    /* The generation, two flags, and the number of workers inside. */
    alignas(AG_CACHE_LINE) _Atomic uint64_t state;

    alignas(AG_CACHE_LINE) _Atomic int blocked_count;
    ag_mutex lock;
    bool is_shut_down;
    ag_condition opened, emptied;
} ag_barrier;

/* For the leader. Opening wakes no worker. Shutting down is allowed only while closed. */
void ag_barrier_open(ag_barrier *barrier);
void ag_barrier_wake_workers(ag_barrier *barrier, int min_awake_count);
void ag_barrier_close(ag_barrier *barrier);
void ag_barrier_shut_down(ag_barrier *barrier);

typedef struct {
    uint64_t generation; /* The last one that this worker entered. */
    ag_time delay;       /* The worker skips generations shorter than this. */
} ag_barrier_participant;

/* For a worker: blocks until it has entered a new generation. False after shutdown. */
bool ag_barrier_enter(ag_barrier *barrier, ag_barrier_participant *self);
void ag_barrier_leave(ag_barrier *barrier);
