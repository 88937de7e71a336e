/* The HTTP threads' side of a session: commands, reads and the status. */
#include "session.h"

#include "json.h"

#include <agency/parameters.h>
#include <agency/status.h>

#include <string.h>

/* Continuous motion needs a step per animation frame. Other models must be slow enough to read. */
static double get_default_speed_limit(const ag_model *model) {
    for (size_t i = 0; i < model->kinds.count; i++)
        if (model->kinds.items[i].space == AG_CONTINUOUS) return 60;
    return 10;
}

void ag_session_display_parameters(ag_session *session, const ag_facilitator *source,
                                   const char *name) {
    for (size_t i = 0; i < session->model->parameters.count; i++) {
        const ag_field *field = &session->model->parameters.items[i].field;
        if (name && strcasecmp(name, field->name) != 0) continue;
        json_object_set_new(session->displayed_parameters, field->name,
                            ag_json_string_from_field(field, ag_facilitator_parameters(source)));
    }
}

ag_status ag_session_init(ag_session *session, ag_runner *runner, ag_error *error) {
    const ag_run_spec *spec = ag_runner_get_spec(runner);
    ag_facilitator *facilitator = ag_runner_get_facilitator(runner);
    *session = (ag_session){
        .model = spec->model,
        .spec = spec,
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .work_available = PTHREAD_COND_INITIALIZER,
        .reads_completed = PTHREAD_COND_INITIALIZER,
        .validator = ag_runner_create(spec, error),
        .overrides = json_object(),
        .pending_changes = json_object(),
        .warnings = json_array(),
        .displayed_parameters = json_object(),
    };
    bool is_started = ag_runner_is_started(runner);
    session->requested = (ag_requested_state){
        .run_number = 1,
        .seed = is_started ? ag_facilitator_progress(facilitator).seed : spec->seed,
        .has_seed = is_started,
        .is_started = is_started,
        .last_step = spec->has_steps ? spec->steps : 0,
        .speed_limit = spec->is_free ? 0 : get_default_speed_limit(spec->model),
        .execution = ag_facilitator_execution(facilitator),
    };
    if (!session->validator) return AG_FAILED;
    bool is_allocated = session->overrides && session->pending_changes && session->warnings &&
                        session->displayed_parameters;
    return is_allocated ? AG_OK : ag_set_out_of_memory(error);
}

void ag_session_free(ag_session *session) {
    ag_runner_destroy(session->validator);
    json_decref(session->overrides);
    json_decref(session->pending_changes);
    json_decref(session->warnings);
    json_decref(session->displayed_parameters);
    pthread_cond_destroy(&session->reads_completed);
    pthread_cond_destroy(&session->work_available);
    pthread_mutex_destroy(&session->mutex);
}

void ag_session_close(ag_session *session) {
    pthread_mutex_lock(&session->mutex);
    session->is_closing = true;
    pthread_cond_signal(&session->work_available);
    pthread_mutex_unlock(&session->mutex);
}

bool ag_session_read(ag_session *session, ag_read_callback *callback, void *context) {
    ag_read_request request = {.callback = callback, .context = context};
    pthread_mutex_lock(&session->mutex);
    request.state = session->is_closing ? AG_READ_UNAVAILABLE : AG_READ_PENDING;
    if (request.state == AG_READ_PENDING) {
        request.next = session->read_requests;
        session->read_requests = &request;
        pthread_cond_signal(&session->work_available);
    }
    while (request.state == AG_READ_PENDING)
        pthread_cond_wait(&session->reads_completed, &session->mutex);
    pthread_mutex_unlock(&session->mutex);
    return request.state == AG_READ_DONE;
}

bool ag_session_is_finished(const ag_session *session) {
    const ag_actual_state *actual = &session->actual;
    int64_t last_step = session->requested.last_step;
    return actual->run_number == session->requested.run_number &&
           (actual->has_failed || actual->is_at_time_limit ||
            actual->progress.outcome != AG_UNFINISHED ||
            (last_step > 0 && actual->progress.steps >= last_step));
}

void ag_session_send_command(ag_session *session, ag_control_command command) {
    ag_requested_state *requested = &session->requested;
    pthread_mutex_lock(&session->mutex);
    if (command == AG_CONTROL_STOP) {
        requested->run_number++;
        requested->is_started = requested->is_running = false;
        requested->pending_step_count = 0;
        json_object_clear(session->pending_changes);
        ag_session_display_parameters(session, ag_runner_get_facilitator(session->validator),
                                      nullptr);
    } else if (command == AG_CONTROL_SUSPEND) {
        requested->is_running = false;
        requested->pending_step_count = 0;
    } else if (!ag_session_is_finished(session) &&
               (command != AG_CONTROL_RESUME || requested->is_started)) {
        bool adds_step = command == AG_CONTROL_STEP && !session->spec->is_free;
        requested->is_started = true;
        requested->is_running = command != AG_CONTROL_STEP;
        requested->pending_step_count = adds_step ? requested->pending_step_count + 1 : 0;
    }
    session->actual.version++;
    pthread_cond_signal(&session->work_available);
    pthread_mutex_unlock(&session->mutex);
}

int64_t ag_session_get_version(ag_session *session) {
    pthread_mutex_lock(&session->mutex);
    int64_t version = session->actual.version;
    pthread_mutex_unlock(&session->mutex);
    return version;
}

static const char *get_state_name(const ag_session *session) {
    if (ag_session_is_finished(session)) return session->actual.has_failed ? "failed" : "finished";
    if (session->requested.is_running) return "running";
    return session->requested.is_started ? "suspended" : "ready";
}

static const char *describe_outcome(ag_outcome outcome) {
    switch (outcome) {
    case AG_ENDED: return "The model has ended the run";
    case AG_EXTINCT: return "No agent is alive";
    case AG_STALLED: return "No messages or timers remain";
    default: return "";
    }
}

static json_t *format_thread_count(int thread_count) {
    if (thread_count == AG_THREAD_PER_AGENT) return json_string("per-agent");
    return ag_json_string_from_integer(thread_count);
}

static json_t *format_speed_limit(double speed_limit) {
    if (speed_limit == 0) return json_string("flat out");
    return ag_json_string_from_field(ag_of_double.fields, &speed_limit);
}

static json_t *format_last_step(int64_t last_step) {
    return last_step > 0 ? ag_json_string_from_integer(last_step) : json_string("none");
}

static bool has_pending_requests(const ag_session *session) {
    const ag_requested_state *requested = &session->requested;
    const ag_actual_state *actual = &session->actual;
    return actual->run_number != requested->run_number ||
           actual->execution_version != requested->execution_version ||
           requested->pending_step_count > 0 || json_object_size(session->pending_changes) > 0 ||
           (actual->is_stepping && !requested->is_running);
}

json_t *ag_session_get_status(ag_session *session) {
    const ag_requested_state *requested = &session->requested;
    const ag_actual_state *actual = &session->actual;
    pthread_mutex_lock(&session->mutex);
    // clang-format off
    json_t *settings = json_pack("{so so so ss so}",
        "seed", ag_json_string_from_integer(requested->seed),
        "speed_limit", format_speed_limit(requested->speed_limit),
        "last_step", format_last_step(requested->last_step),
        "engine", ag_engine_names[requested->execution.engine],
        "threads", format_thread_count(requested->execution.threads));
    json_t *measured = json_pack("{ss so sf}",
        "engine", ag_engine_names[actual->measured_execution.engine],
        "threads", format_thread_count(actual->measured_execution.threads),
        "throughput", actual->throughput);
    json_t *status = json_pack("{ss sb sb sI sI sI sf sI sf so ss so ss? so so so}",
        "state", get_state_name(session),
        "started", requested->is_started,
        "busy", has_pending_requests(session),
        "version", (json_int_t)actual->version,
        "run", (json_int_t)actual->run_number,
        "step", (json_int_t)actual->progress.steps,
        "seconds", (double)actual->progress.time / AG_SECOND,
        "agents", (json_int_t)actual->progress.agents,
        "rate", actual->step_rate,
        "measured", measured,
        "outcome", describe_outcome(actual->progress.outcome),
        "error", ag_json_of_text(session->last_error.message),
        "error_source", session->last_error.message[0] ? session->last_changed : nullptr,
        "warnings", json_deep_copy(session->warnings),
        "parameters", json_deep_copy(session->displayed_parameters),
        "settings", settings);
    // clang-format on
    pthread_mutex_unlock(&session->mutex);
    return status;
}
