/* The run control monitor. */
#include "sync/run_control.h"

static void notify_change(ag_run_control *control) {
    bool is_requested = control->suspend_count > 0 || control->stop_requested;
    ag_atomic_store(&control->safepoint_requested, is_requested, release);
    if (is_requested && control->wake_callback) control->wake_callback(control->context);
    ag_condition_broadcast(&control->changed);
}

bool ag_run_control_begin(ag_run_control *control) {
    AG_LOCK_GUARD(&control->lock);
    if (control->is_running) return false;
    control->is_running = control->at_safepoint = true;
    return true;
}

void ag_run_control_end(ag_run_control *control) {
    AG_LOCK_GUARD(&control->lock);
    control->is_running = control->stop_requested = false;
    notify_change(control);
}

void ag_run_control_set_wake_callback(ag_run_control *control, void (*wake)(void *),
                                      void *context) {
    AG_LOCK_GUARD(&control->lock);
    control->wake_callback = wake;
    control->context = context;
    notify_change(control);
}

bool ag_run_control_enter_safepoint(ag_run_control *control) {
    AG_LOCK_GUARD(&control->lock);
    control->at_safepoint = true;
    ag_condition_broadcast(&control->changed);
    while (control->suspend_count > 0 && !control->stop_requested)
        ag_condition_wait(&control->changed, &control->lock, nullptr, AG_FOREVER);
    control->at_safepoint = false;
    return !control->stop_requested;
}

void ag_run_control_suspend(ag_run_control *control) {
    AG_LOCK_GUARD(&control->lock);
    control->suspend_count++;
    notify_change(control);
    while (control->is_running && !control->at_safepoint)
        ag_condition_wait(&control->changed, &control->lock, nullptr, AG_FOREVER);
}

void ag_run_control_resume(ag_run_control *control) {
    AG_LOCK_GUARD(&control->lock);
    if (control->suspend_count > 0) control->suspend_count--;
    notify_change(control);
}

void ag_run_control_stop(ag_run_control *control) {
    AG_LOCK_GUARD(&control->lock);
    control->stop_requested = control->is_running;
    notify_change(control);
}
