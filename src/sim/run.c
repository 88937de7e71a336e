/* Running a simulation, on the caller's thread or in the background, and input to it from hosts. */
#include "sim/async/async.h"
#include "sim/step/apply.h"
#include "sim/step/step.h"

#include <stdlib.h>

/* A run from ag_facilitator_start until it is joined. */
typedef struct ag_background_run {
    ag_facilitator *simulation;
    ag_run options;
    ag_thread thread;
} ag_background_run;

ag_status ag_facilitator_step(ag_facilitator *facilitator, int64_t count, ag_error *error) {
    if (facilitator->workers.async_run)
        return ag_error_set(error, AG_BAD_INPUT, "a free run has no steps");
    for (; count > 0; count--) {
        ag_time time = ag_get_next_step_time(facilitator);
        if (time == AG_FOREVER) break;
        ag_run_step(facilitator, time);
    }
    return ag_run_get_status(&facilitator->run, error);
}

static ag_status begin_run(ag_facilitator *simulation, const ag_run *options, ag_error *error) {
    if (options->steps < 0 || options->until < 0 || options->interval < 0)
        return ag_error_set(error, AG_BAD_INPUT, "steps, until and interval cannot be negative");
    if (simulation->background_run || !ag_run_control_begin(&simulation->control))
        return ag_error_set(error, AG_BAD_INPUT, "a run is in progress, or has not been joined");
    ag_status status = ag_run_get_status(&simulation->run, error);
    if (!status && options->free) status = ag_async_open(simulation, options, error);
    if (status) ag_run_control_end(&simulation->control);
    return status;
}

static void end_run(ag_facilitator *simulation) {
    if (simulation->workers.async_run) ag_async_close(simulation);
    ag_run_control_end(&simulation->control);
}

static void run_steps(ag_facilitator *simulation, const ag_run *options) {
    ag_run_control *control = &simulation->control;
    for (int64_t count = 0; !options->steps || count < options->steps; count++) {
        if ((count == 0 || ag_run_control_is_safepoint_requested(control)) &&
            !ag_run_control_enter_safepoint(control))
            return;
        ag_time time = ag_get_next_step_time(simulation);
        if (time == AG_FOREVER || (options->until && time > options->until)) return;
        ag_run_step(simulation, time);
        if (simulation->run.failure.status) return;
        if (options->watch && !options->watch(options->context, simulation)) return;
    }
}

static void *execute_run(void *argument) {
    const ag_background_run *run = argument;
    if (run->options.free)
        ag_async_run_loop(run->simulation->workers.async_run);
    else
        run_steps(run->simulation, &run->options);
    end_run(run->simulation);
    return nullptr;
}

ag_status ag_facilitator_run(ag_facilitator *facilitator, ag_run run, ag_error *error) {
    AG_TRY(begin_run(facilitator, &run, error));
    execute_run(&(ag_background_run){facilitator, run});
    return ag_run_get_status(&facilitator->run, error);
}

ag_status ag_facilitator_start(ag_facilitator *facilitator, ag_run run, ag_error *error) {
    AG_TRY(begin_run(facilitator, &run, error));
    ag_background_run *background = malloc(sizeof *background);
    if (background) *background = (ag_background_run){facilitator, run};
    ag_status status = background
                           ? ag_thread_start(&background->thread, execute_run, background, error)
                           : ag_set_out_of_memory(error);
    if (status == AG_OK) {
        facilitator->background_run = background;
        return AG_OK;
    }
    end_run(facilitator);
    free(background);
    return status;
}

ag_status ag_facilitator_join(ag_facilitator *facilitator, ag_error *error) {
    if (!facilitator->background_run)
        return ag_error_set(error, AG_BAD_INPUT, "no run has been started");
    ag_thread_join(facilitator->background_run->thread);
    free(facilitator->background_run);
    facilitator->background_run = nullptr;
    return ag_run_get_status(&facilitator->run, error);
}

void ag_facilitator_suspend(ag_facilitator *facilitator) {
    ag_run_control_suspend(&facilitator->control);
}

void ag_facilitator_resume(ag_facilitator *facilitator) {
    ag_run_control_resume(&facilitator->control);
}

void ag_facilitator_stop(ag_facilitator *facilitator) {
    ag_run_control_stop(&facilitator->control);
}

/* Outside a free run, the host's input is a turn of agent 0. */
static ag_status end_host_turn(ag_facilitator *simulation, ag_agent *self, ag_error *error) {
    ag_end_facilitator_turn(simulation, self);
    ag_apply_commands(simulation);
    return ag_run_get_status(&simulation->run, error);
}

ag_status ag_facilitator_add(ag_facilitator *facilitator, int kind, const void *state, ag_id *id,
                             ag_error *error) {
    if ((size_t)kind >= facilitator->agents.kinds.count)
        return ag_error_set(error, AG_BAD_INPUT, "there is no kind %d", kind);
    AG_LOCK_GUARD(&facilitator->host_lock);
    struct ag_async_run *async_run = ag_async_wait_for_capacity(facilitator);
    if (async_run) return ag_async_request_spawn(async_run, kind, state, id, error);

    AG_TRY(ag_run_get_status(&facilitator->run, error));
    ag_population *population = &facilitator->agents.kinds.items[kind];
    ag_agent self = ag_begin_facilitator_turn(facilitator, AG_STREAM_MESSAGES);
    AG_TRY(ag_space_validate_state(population, state ?: ag_get_fallback_buffer(&self), error));
    void *new_state = ag_spawn(&self, kind);
    if (state && !ag_record_copy(&population->kind->state, new_state, state))
        ag_fail_out_of_memory(&self);
    ag_status status = end_host_turn(facilitator, &self, error);
    if (id) *id = facilitator->run.counters.last_id;
    return status;
}

ag_status ag_facilitator_send(ag_facilitator *facilitator, ag_id to, int type, const void *content,
                              ag_error *error) {
    if ((size_t)type >= facilitator->config.model->messages.count)
        return ag_error_set(error, AG_BAD_INPUT, "there is no message type %d", type);
    AG_LOCK_GUARD(&facilitator->host_lock);
    struct ag_async_run *async_run = ag_async_wait_for_capacity(facilitator);
    if (async_run) return ag_async_request_send(async_run, to, type, content, error);

    AG_TRY(ag_run_get_status(&facilitator->run, error));
    ag_agent self = ag_begin_facilitator_turn(facilitator, AG_STREAM_MESSAGES);
    ag_send(&self, to, type, content);
    return end_host_turn(facilitator, &self, error);
}
