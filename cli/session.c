/* Connects a runner to the log, the outputs, the progress bar and interrupts. */
#include "session.h"

#include "log.h"
#include "outputs.h"
#include "signals.h"
#include "terminal.h"

#include <inttypes.h>

typedef struct {
    cli_session *session;
    cli_log log;
    cli_outputs outputs;
    cli_progress progress;
    ag_status record_status;
    ag_error record_error;
} session_state;

static bool record_step(void *context, ag_facilitator *facilitator) {
    session_state *run = context;
    cli_log_update(&run->log);
    run->record_status = ag_run_outputs_record(run->outputs.files, &run->record_error);
    if (run->progress.is_enabled)
        cli_progress_update(&run->progress, ag_runner_get_spec(run->session->runner)->is_free
                                                ? ag_facilitator_mail(facilitator).sent
                                                : ag_facilitator_progress(facilitator).steps);
    return run->record_status == AG_OK && !ag_is_interrupted();
}

static void stop_facilitator(void *facilitator) { ag_facilitator_stop(facilitator); }

static ag_status run_steps(session_state *run, ag_error *error) {
    cli_session *session = run->session;
    ag_runner *runner = session->runner;
    ag_facilitator *facilitator = ag_runner_get_facilitator(runner);
    ag_progress start = ag_facilitator_progress(facilitator);
    int64_t step_limit = ag_runner_get_step_limit(runner);
    cli_set_crash_seed(start.seed);
    if (!session->is_benchmark)
        run->progress =
            cli_progress_start(ag_runner_get_spec(runner)->is_free ? "messages" : "steps",
                               start.steps, step_limit > 0 ? step_limit : 0);
    bool needs_watch =
        run->log.stream || run->outputs.files || run->progress.is_enabled || ag_is_interrupted();
    double start_seconds = cli_get_monotonic_seconds();
    ag_interrupt_set_callback(stop_facilitator, facilitator);
    ag_status status = ag_runner_run(runner, needs_watch ? record_step : nullptr, run, error);
    ag_interrupt_set_callback(nullptr, nullptr);
    session->seconds += cli_get_monotonic_seconds() - start_seconds;
    cli_progress_clear(&run->progress);
    if (run->record_status != AG_OK) {
        *error = run->record_error;
        status = run->record_status;
    }
    if (status == AG_FAILED) ag_error_prefix(error, "with seed %" PRId64, start.seed);
    return status;
}

static ag_status execute_session(session_state *run, ag_error *error) {
    cli_session *session = run->session;
    ag_runner *runner = session->runner;
    cli_log_attach(&run->log, runner, session->arguments, !session->is_benchmark);
    AG_TRY(cli_outputs_open(&run->outputs, session->arguments, runner, error));
    cli_set_crash_seed(ag_runner_get_seed(runner));
    double start_seconds = cli_get_monotonic_seconds();
    AG_TRY(ag_runner_start(runner, error));
    session->seconds =
        cli_get_monotonic_seconds() - start_seconds - ag_runner_get_input_seconds(runner);
    AG_TRY(ag_run_outputs_start(run->outputs.files, error));
    AG_TRY(run_steps(run, error));
    cli_log_finish(&run->log);
    session->has_result = true;
    return ag_run_outputs_finish(run->outputs.files, error);
}

ag_status cli_session_run(cli_session *session, ag_error *error) {
    session_state run = {.session = session};
    ag_status status = execute_session(&run, error);
    ag_run_outputs_close(run.outputs.files);
    ag_runner_set_sinks(session->runner, (ag_sinks){});
    return status;
}
