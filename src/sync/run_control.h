/* The monitor through which other threads suspend, resume and stop a run. Zero-initialise it. */
#pragma once

#include "sync/lock.h"

typedef struct {
    _Atomic bool safepoint_requested;
    ag_mutex lock;
    ag_condition changed;
    int suspend_count;
    bool is_running, at_safepoint, stop_requested;
    void (*wake_callback)(void *context);
    void *context;
} ag_run_control;

/* False if another run is active. A run begins at a safepoint, so it must call
 * ag_run_control_enter_safepoint first. A stop request applies only to the active run. */
bool ag_run_control_begin(ag_run_control *control);
void ag_run_control_end(ag_run_control *control);

/* `wake` may be null. It is called under the mutex, to wake a blocked run for a safepoint. */
void ag_run_control_set_wake_callback(ag_run_control *control, void (*wake)(void *), void *context);

AG_INLINE bool ag_run_control_is_safepoint_requested(ag_run_control *control) {
    return ag_atomic_load(&control->safepoint_requested, acquire);
}

/* For the run: blocks while it is suspended. False if it must stop. */
bool ag_run_control_enter_safepoint(ag_run_control *control);

/* For other threads. Suspending blocks until the active run, if any, is at a safepoint. */
void ag_run_control_suspend(ag_run_control *control);
void ag_run_control_resume(ag_run_control *control);
void ag_run_control_stop(ag_run_control *control);
