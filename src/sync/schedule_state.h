/* The scheduling state of an actor, which is never queued twice and never misses a notification.
 * Every call requires `lock`, which also guards the work itself, such as a mailbox. */
#pragma once

#include "sync/lock.h"

/* Zero-initialised is idle. */
typedef struct {
    ag_spin_lock lock;
    bool is_scheduled;     /* Queued or running. */
    bool has_pending_work; /* Notified since the last turn began. */
} ag_schedule_state;

/* Call after adding work. True if the caller must schedule the actor. */
AG_INLINE bool ag_schedule_state_notify(ag_schedule_state *state) {
    bool was_idle = !state->is_scheduled;
    state->is_scheduled = state->has_pending_work = true;
    return was_idle;
}

AG_INLINE void ag_schedule_state_begin_turn(ag_schedule_state *state) {
    state->has_pending_work = false;
}

/* True if the caller must schedule the actor again. */
AG_INLINE bool ag_schedule_state_end_turn(ag_schedule_state *state, bool has_more_work) {
    state->is_scheduled = has_more_work || state->has_pending_work;
    return state->is_scheduled;
}
