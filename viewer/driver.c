/* The driver thread, which moves a session's actual state towards its requested state.
 *
 * It holds the session's mutex except while it waits or does slow work. Unless its comment says
 * otherwise, each function is entered and left with the mutex held. Session state read before a
 * function releases the mutex may be stale afterwards. */
#include "driver.h"

#include <agency/status.h>

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* A saturated run limits reads, and separately metrics, to 1 / BUDGET_DIVISOR of its time. Unused
 * budget accumulates for at most MAX_BURST_NS, and one long job, such as a download, delays the
 * next by at most MAX_DELAY_NS. Metrics that cost under MIN_CHARGED_NS use no budget. */
constexpr int BUDGET_DIVISOR = 25;
constexpr ag_time MAX_BURST_NS = 50 * AG_MILLISECOND;
constexpr ag_time MAX_DELAY_NS = AG_SECOND;
constexpr ag_time MIN_CHARGED_NS = AG_MILLISECOND / 10;

constexpr ag_time ASYNC_SLICE_NS = 16 * AG_MILLISECOND; /* Between an async run's suspensions. */
constexpr ag_time MAX_LAG_NS = 20 * AG_MILLISECOND;     /* Lag beyond this is not caught up. */
constexpr ag_time RATE_WINDOW_NS = 500 * AG_MILLISECOND;

typedef struct {
    ag_time start; /* Zero while no window is open. */
    ag_time stepping_time;
    int64_t step_count;
} RateWindow;

struct ag_driver {
    ag_session *session;
    ag_runner *runner;
    ag_facilitator *facilitator;
    pthread_t thread;
    bool is_set_up;
    bool has_async_run; /* One has been started, and is suspended between slices. */
    ag_run_data run;
    int64_t next_change_step; /* Of the schedule. */
    int64_t published_warning_count;
    ag_time last_step_deadline;
    ag_time next_read_time, next_metrics_time; /* The earliest that each budget allows. */
    RateWindow rate_window;
};

static ag_time read_clock(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * AG_SECOND + time.tv_nsec;
}

static ag_time get_wall_time(void) { return read_clock(CLOCK_MONOTONIC); }

/* Budgets are charged in CPU time, so that preemption does not count against a job. */
static ag_time get_cpu_time(void) { return read_clock(CLOCK_THREAD_CPUTIME_ID); }

static void consume_budget(ag_time *next_allowed_time, ag_time now, ag_time cost) {
    if (*next_allowed_time < now - MAX_BURST_NS) *next_allowed_time = now - MAX_BURST_NS;
    *next_allowed_time += cost * BUDGET_DIVISOR;
    if (*next_allowed_time > now + MAX_DELAY_NS) *next_allowed_time = now + MAX_DELAY_NS;
}

/* Does not need the mutex. */
static void record_metrics(ag_driver *driver, bool is_saturated) {
    if (!ag_metrics_history_advance(&driver->run.history)) return;
    ag_time now = get_wall_time();
    if (is_saturated && driver->next_metrics_time > now) return;
    ag_time cpu_start = get_cpu_time();
    ag_metrics_history_add_sample(&driver->run.history, driver->facilitator);
    ag_time cost = get_cpu_time() - cpu_start;
    if (is_saturated && cost > MIN_CHARGED_NS)
        consume_budget(&driver->next_metrics_time, now, cost);
}

static void publish_error(ag_session *session, const ag_error *error) {
    session->last_error = *error;
    session->actual.version++;
}

/* Sets each parameter in `values`, an object of strings. */
static ag_status set_parameters(ag_runner *runner, json_t *values, ag_error *error) {
    const char *name;
    json_t *value;
    json_object_foreach(values, name, value) {
        AG_TRY(ag_runner_set_parameter(runner, name, json_string_value(value), error));
    }
    return AG_OK;
}

/* Applies the scheduled changes that are due, then those from the page. */
static void apply_changes(ag_driver *driver) {
    ag_session *session = driver->session;
    if (session->actual.progress.steps < driver->next_change_step &&
        json_object_size(session->pending_changes) == 0)
        return;
    ag_error error;
    if (ag_runner_apply_changes(driver->runner, &error) != AG_OK ||
        set_parameters(driver->runner, session->pending_changes, &error) != AG_OK)
        publish_error(session, &error);
    json_object_clear(session->pending_changes);
    driver->next_change_step = ag_runner_get_next_change_step(driver->runner);
    ag_session_display_parameters(session, driver->facilitator, nullptr);
}

/* Publishes what the runner knows of the run, after a set-up or a step. */
static void publish_runner_state(ag_driver *driver) {
    ag_session *session = driver->session;
    ag_time limit = ag_runner_get_time_limit(driver->runner);
    session->actual.is_at_time_limit =
        limit && driver->is_set_up &&
        (session->spec->is_free ? session->actual.progress.time
                                : ag_facilitator_next_time(driver->facilitator)) > limit;
    int64_t warning_count = ag_runner_count_warnings(driver->runner);
    if (warning_count == driver->published_warning_count) return;
    json_t *warnings = ag_runner_list_warnings(driver->runner);
    if (!warnings) return;
    json_decref(session->warnings);
    session->warnings = warnings;
    driver->published_warning_count = warning_count;
}

/* Called without the mutex. */
static ag_status stop_async_run(ag_driver *driver, ag_error *error) {
    if (!driver->has_async_run) return AG_OK;
    driver->has_async_run = false;
    ag_facilitator_stop(driver->facilitator);
    ag_facilitator_resume(driver->facilitator);
    return ag_facilitator_join(driver->facilitator, error);
}

/* Called without the mutex. */
static ag_status run_async_slice(ag_driver *driver, ag_error *error) {
    if (driver->has_async_run) {
        ag_facilitator_resume(driver->facilitator);
    } else {
        ag_run options = {.free = true, .speed = driver->session->spec->speed};
        AG_TRY(ag_facilitator_start(driver->facilitator, options, error));
        driver->has_async_run = true;
    }
    nanosleep(&(struct timespec){.tv_nsec = ASYNC_SLICE_NS}, nullptr);
    ag_facilitator_suspend(driver->facilitator);
    bool has_ended = ag_facilitator_progress(driver->facilitator).outcome != AG_UNFINISHED;
    return has_ended ? stop_async_run(driver, error) : AG_OK;
}

/* Does not need the mutex. */
static void clear_run_data(ag_run_data *run) {
    ag_layout_clear(&run->layout);
    ag_metrics_history_clear(&run->history);
    if (run->event_log) ag_event_log_clear(run->event_log);
}

static void publish_set_up(ag_driver *driver, int64_t run_number, bool succeeded) {
    ag_session *session = driver->session;
    ag_actual_state *actual = &session->actual;
    driver->is_set_up = succeeded;
    driver->next_change_step = 0;
    driver->published_warning_count = -1;
    driver->rate_window.start = 0;
    driver->run.run_number = actual->run_number = run_number;
    actual->has_failed = !succeeded;
    actual->throughput = 0;
    actual->progress = succeeded ? ag_facilitator_progress(driver->facilitator) : (ag_progress){};
    actual->version++;
    publish_runner_state(driver);

    /* If a newer set-up has been requested meanwhile, the controls describe that one. */
    if (session->requested.run_number != run_number) return;
    if (succeeded) {
        session->last_error.message[0] = '\0';
        session->requested.seed = actual->progress.seed;
        ag_session_display_parameters(session, driver->facilitator, nullptr);
    } else {
        session->requested.is_started = false;
        json_object_clear(session->pending_changes);
    }
}

static ag_status set_up_run(ag_driver *driver, ag_error *error) {
    ag_session *session = driver->session;
    ag_runner *runner = driver->runner;
    pthread_mutex_unlock(&session->mutex);
    stop_async_run(driver, nullptr);
    ag_runner_reset(runner);
    clear_run_data(&driver->run);
    ag_runner_set_sinks(runner, ag_event_log_get_sinks(driver->run.event_log));

    pthread_mutex_lock(&session->mutex);
    ag_requested_state requested = session->requested;
    ag_status status = set_parameters(runner, session->overrides, error);
    pthread_mutex_unlock(&session->mutex);

    if (requested.has_seed) ag_runner_set_seed(runner, requested.seed);
    if (status == AG_OK) status = ag_runner_start(runner, error);
    if (status == AG_OK) record_metrics(driver, false);
    pthread_mutex_lock(&session->mutex);
    publish_set_up(driver, requested.run_number, status == AG_OK);
    return status;
}

static ag_status apply_execution(ag_driver *driver, ag_error *error) {
    ag_session *session = driver->session;
    ag_execution execution = session->requested.execution;
    int64_t version = session->requested.execution_version;
    if (execution.engine == AG_ENGINE_SEQUENTIAL) execution.threads = 1;

    pthread_mutex_unlock(&session->mutex);
    ag_status status = stop_async_run(driver, error);
    if (status == AG_OK)
        status = ag_facilitator_set_execution(driver->facilitator, execution, error);
    pthread_mutex_lock(&session->mutex);

    session->actual.execution_version = version;
    session->actual.throughput = 0;
    driver->rate_window.start = 0;
    if (status != AG_OK && session->requested.execution_version == version)
        session->requested.execution = ag_facilitator_execution(driver->facilitator);
    return status;
}

static void update_rates(ag_driver *driver, ag_time step_start, ag_time step_end) {
    ag_actual_state *actual = &driver->session->actual;
    RateWindow *window = &driver->rate_window;
    /* An engine's first step includes its start-up cost, so the first window opens after it. */
    if (window->start != 0) {
        window->stepping_time += step_end - step_start;
        window->step_count++;
        if (step_end - window->start < RATE_WINDOW_NS) return;
        double step_count = (double)window->step_count;
        actual->step_rate = step_count * AG_SECOND / (double)(step_end - window->start);
        actual->throughput = step_count * AG_SECOND / (double)(window->stepping_time + 1);
        actual->measured_execution = ag_facilitator_execution(driver->facilitator);
    }
    *window = (RateWindow){.start = step_end};
}

/* Whether the run has little idle time: it has no speed limit, or can barely reach it. */
static bool is_run_saturated(const ag_session *session) {
    double limit = session->requested.speed_limit;
    double throughput = session->actual.throughput;
    return session->requested.is_running &&
           (limit == 0 || (throughput > 0 && throughput < 1.5 * limit));
}

/* Runs one step, or one time slice of an asynchronous run. */
static ag_status advance_run(ag_driver *driver, ag_time start_time, ag_error *error) {
    ag_session *session = driver->session;
    ag_facilitator *facilitator = driver->facilitator;
    bool is_async = session->spec->is_free;
    bool is_saturated = is_run_saturated(session);
    int64_t previous_step = session->actual.progress.steps;
    if (session->requested.pending_step_count > 0) session->requested.pending_step_count--;
    session->actual.is_stepping = true;
    pthread_mutex_unlock(&session->mutex);

    ag_runner_set_sinks(driver->runner,
                        ag_event_log_begin_step(driver->run.event_log, is_saturated));
    ag_status status = is_async ? run_async_slice(driver, error)
                                : ag_runner_advance(driver->runner, (ag_run){.steps = 1}, error);
    ag_time end_time = get_wall_time();
    ag_progress progress = ag_facilitator_progress(facilitator);
    if (status == AG_OK && (is_async || progress.steps > previous_step))
        record_metrics(driver, is_saturated);

    pthread_mutex_lock(&session->mutex);
    session->actual.is_stepping = false;
    session->actual.progress = progress;
    session->actual.has_failed = status != AG_OK;
    session->actual.version++;
    publish_runner_state(driver);
    if (status != AG_OK) session->last_changed = nullptr;
    if (!is_async) update_rates(driver, start_time, end_time);
    return status;
}

static void serve_reads(ag_driver *driver, ag_time now) {
    ag_session *session = driver->session;
    ag_read_request *requests = session->read_requests;
    bool is_readable = driver->is_set_up && !session->is_closing;
    session->read_requests = nullptr;
    driver->run.version = session->actual.version;
    driver->run.is_running =
        session->requested.is_running || session->requested.pending_step_count > 0;

    pthread_mutex_unlock(&session->mutex);
    ag_time cpu_start = get_cpu_time();
    for (ag_read_request *request = requests; is_readable && request; request = request->next)
        request->callback(&driver->run, request->context);
    consume_budget(&driver->next_read_time, now, get_cpu_time() - cpu_start);
    pthread_mutex_lock(&session->mutex);

    for (ag_read_request *request = requests; request; request = request->next)
        request->state = is_readable ? AG_READ_DONE : AG_READ_UNAVAILABLE;
    pthread_cond_broadcast(&session->reads_completed);
}

/* Returns when the next step is due, or AG_FOREVER. Suspends a run that has finished. */
static ag_time schedule_next_step(ag_driver *driver, ag_time now) {
    ag_requested_state *requested = &driver->session->requested;
    if (ag_session_is_finished(driver->session)) {
        requested->is_running = false;
        requested->pending_step_count = 0;
    }
    if (!requested->is_running) {
        driver->rate_window.start = 0;
        driver->session->actual.step_rate = 0;
        return requested->pending_step_count > 0 ? now : AG_FOREVER;
    }
    if (requested->speed_limit == 0) return now;
    return driver->last_step_deadline + ag_seconds(1 / requested->speed_limit);
}

static void wait_for_work(ag_session *session, ag_time deadline) {
    if (deadline == AG_FOREVER) {
        pthread_cond_wait(&session->work_available, &session->mutex);
        return;
    }
    struct timespec time = {.tv_sec = deadline / AG_SECOND, .tv_nsec = deadline % AG_SECOND};
    pthread_cond_clockwait(&session->work_available, &session->mutex, CLOCK_MONOTONIC, &time);
}

/* Performs the pending action with the highest priority, or waits for one. */
static ag_status run_iteration(ag_driver *driver, ag_error *error) {
    ag_session *session = driver->session;
    if (session->actual.execution_version != session->requested.execution_version)
        return apply_execution(driver, error);
    if (session->actual.run_number != session->requested.run_number)
        return set_up_run(driver, error);
    if (driver->is_set_up) apply_changes(driver);

    ag_time now = get_wall_time();
    ag_time deadline = schedule_next_step(driver, now);
    if (session->read_requests && (deadline > now || driver->next_read_time <= now)) {
        serve_reads(driver, now);
    } else if (deadline > now) {
        wait_for_work(session, deadline);
    } else {
        driver->last_step_deadline = deadline > now - MAX_LAG_NS ? deadline : now;
        return advance_run(driver, now, error);
    }
    return AG_OK;
}

/* The functions from here on are called without the mutex. */

static void *run_driver_thread(void *argument) {
    ag_driver *driver = argument;
    ag_session *session = driver->session;
    ag_error error;
    pthread_mutex_lock(&session->mutex);
    while (!session->is_closing)
        if (run_iteration(driver, &error) != AG_OK) publish_error(session, &error);
    serve_reads(driver, get_wall_time());
    pthread_mutex_unlock(&session->mutex);
    stop_async_run(driver, nullptr);
    return nullptr;
}

/* The new thread blocks asynchronous signals, so that SIGINT reaches one of the host's threads. */
static ag_status start_thread(ag_driver *driver, ag_error *error) {
    static const int unblocked[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGPROF};
    sigset_t mask, previous_mask;
    sigfillset(&mask);
    for (size_t i = 0; i < AG_COUNT(unblocked); i++) sigdelset(&mask, unblocked[i]);
    pthread_sigmask(SIG_BLOCK, &mask, &previous_mask);
    int code = pthread_create(&driver->thread, nullptr, run_driver_thread, driver);
    pthread_sigmask(SIG_SETMASK, &previous_mask, nullptr);
    if (code == 0) return AG_OK;
    return ag_error_set(error, AG_FAILED, "cannot create the viewer's thread: %s", strerror(code));
}

static ag_status init_first_run(ag_driver *driver, ag_error *error) {
    ag_session *session = driver->session;
    ag_run_data *run = &driver->run;
    run->event_log = ag_event_log_create(session->model);
    if (!run->event_log ||
        !ag_metrics_history_init(&run->history, session->model, session->spec->is_free))
        return ag_set_out_of_memory(error);
    ag_runner_set_sinks(driver->runner, ag_event_log_get_sinks(run->event_log));

    ag_status status = AG_OK;
    pthread_mutex_lock(&session->mutex);
    if (ag_runner_is_started(driver->runner)) {
        record_metrics(driver, false);
        publish_set_up(driver, session->requested.run_number, true);
    } else {
        status = set_up_run(driver, error);
    }
    pthread_mutex_unlock(&session->mutex);
    return status;
}

static void destroy_driver(ag_driver *driver) {
    ag_runner_set_sinks(driver->runner, (ag_sinks){});
    clear_run_data(&driver->run);
    ag_event_log_destroy(driver->run.event_log);
    ag_metrics_history_free(&driver->run.history);
    free(driver);
}

ag_driver *ag_driver_start(ag_session *session, ag_runner *runner, ag_error *error) {
    ag_driver *driver = calloc(1, sizeof *driver);
    if (!driver) {
        ag_set_out_of_memory(error);
        return nullptr;
    }
    driver->session = session;
    driver->facilitator = driver->run.facilitator = ag_runner_get_facilitator(runner);
    driver->runner = driver->run.runner = runner;
    if (init_first_run(driver, error) == AG_OK && start_thread(driver, error) == AG_OK)
        return driver;
    destroy_driver(driver);
    return nullptr;
}

bool ag_driver_stop(ag_driver *driver) {
    ag_session_close(driver->session);
    pthread_join(driver->thread, nullptr);
    bool is_set_up = driver->is_set_up;
    destroy_driver(driver);
    return is_set_up;
}
