/* Validates the values entered on the page, and applies them to a session's requested state. */
#include "session.h"

#include <agency/parameters.h>
#include <agency/status.h>

#include <string.h>

constexpr double MIN_SPEED_LIMIT = 0.01;

static ag_status fail_already_started(const char *name, ag_error *error) {
    return ag_error_set(error, AG_BAD_INPUT, "%s cannot change during a run; Stop first", name);
}

/* Before the start, each change requests a new set-up, so that the page always shows step 0. */
static ag_status set_parameter(ag_session *session, const ag_parameter *parameter,
                               const char *value, ag_error *error) {
    const char *name = parameter->field.name;
    if (session->requested.is_started && !parameter->live) return fail_already_started(name, error);
    AG_TRY(ag_run_spec_require_trusted(session->spec, name, value, error));
    AG_TRY(ag_runner_set_parameter(session->validator, name, value, error));
    ag_session_display_parameters(session, ag_runner_get_facilitator(session->validator), name);
    json_t *canonical = json_object_get(session->displayed_parameters, name);
    bool is_started = session->requested.is_started;
    if (json_object_set(session->overrides, name, canonical) != 0 ||
        (is_started && json_object_set(session->pending_changes, name, canonical) != 0))
        return ag_set_out_of_memory(error);
    if (!is_started) session->requested.run_number++;
    return AG_OK;
}

/* The caller holds the mutex. `name` must outlive the session. */
static void publish_change(ag_session *session, const char *name) {
    if (!session->actual.has_failed) session->last_error.message[0] = '\0';
    session->last_changed = name;
    session->actual.version++;
    pthread_cond_signal(&session->work_available);
}

ag_status ag_session_set_parameter(ag_session *session, const char *name, const char *value,
                                   ag_error *error) {
    const ag_parameter *parameter = ag_parameter_find(session->model, name, error);
    if (!parameter) return AG_BAD_INPUT;
    pthread_mutex_lock(&session->mutex);
    ag_status status = set_parameter(session, parameter, value, error);
    if (status == AG_OK) publish_change(session, parameter->field.name);
    pthread_mutex_unlock(&session->mutex);
    return status;
}

static bool parse_integer(const char *text, int64_t minimum, int64_t maximum, int64_t *value) {
    return ag_value_parse(ag_of_int64.fields, text, value, nullptr) == AG_OK && *value >= minimum &&
           *value <= maximum;
}

static bool is_empty_or_keyword(const char *text, const char *keyword) {
    return !text[0] || strcasecmp(text, keyword) == 0;
}

static ag_status set_seed(ag_requested_state *state, const char *value, ag_error *error) {
    if (state->is_started) return fail_already_started("seed", error);
    state->run_number++;
    state->has_seed = true;
    if (parse_integer(value, 0, INT64_MAX, &state->seed)) return AG_OK;
    return ag_error_set(error, AG_BAD_INPUT, "seed must be an integer from 0 to 2^63 - 1");
}

static ag_status set_speed_limit(ag_requested_state *state, const char *value, ag_error *error) {
    state->speed_limit = 0;
    if (is_empty_or_keyword(value, "flat out")) return AG_OK;
    if (ag_value_parse(ag_of_double.fields, value, &state->speed_limit, nullptr) == AG_OK &&
        state->speed_limit >= MIN_SPEED_LIMIT)
        return AG_OK;
    return ag_error_set(error, AG_BAD_INPUT,
                        "speed limit must be at least %g steps per second, or 'flat out'",
                        MIN_SPEED_LIMIT);
}

static ag_status set_last_step(ag_requested_state *state, const char *value, ag_error *error) {
    state->last_step = 0;
    if (is_empty_or_keyword(value, "none") || parse_integer(value, 1, INT64_MAX, &state->last_step))
        return AG_OK;
    return ag_error_set(error, AG_BAD_INPUT, "last step must be a positive integer, or 'none'");
}

static ag_status set_engine(ag_requested_state *state, const char *value, ag_error *error) {
    ag_names engines =
        AG_NAMES(ag_engine_names + AG_ENGINE_SEQUENTIAL, AG_ENGINE_COUNT - AG_ENGINE_SEQUENTIAL);
    int index = ag_name_find(engines, value, "engine", error);
    if (index < 0) return AG_BAD_INPUT;
    state->execution.engine = (ag_engine_type)(AG_ENGINE_SEQUENTIAL + index);
    state->execution_version++;
    return AG_OK;
}

static ag_status set_threads(ag_requested_state *state, const char *value, ag_error *error) {
    int64_t count = AG_THREAD_PER_AGENT;
    if (strcasecmp(value, "per-agent") != 0 && !parse_integer(value, 1, AG_MAX_THREADS, &count))
        return ag_error_set(error, AG_BAD_INPUT,
                            "threads must be an integer from 1 to %d, or 'per-agent'",
                            AG_MAX_THREADS);
    state->execution.threads = (int)count;
    state->execution_version++;
    return AG_OK;
}

/* Each setter modifies a copy of the requested state, which is discarded if it fails. */
static const struct {
    const char *name;
    ag_status (*set)(ag_requested_state *state, const char *value, ag_error *error);
} settings[] = {
    {.name = "seed", .set = set_seed},           {.name = "engine", .set = set_engine},
    {.name = "threads", .set = set_threads},     {.name = "speed_limit", .set = set_speed_limit},
    {.name = "last_step", .set = set_last_step},
};

ag_status ag_session_set_setting(ag_session *session, const char *name, const char *value,
                                 ag_error *error) {
    int index = ag_name_find(AG_NAMES(settings, AG_COUNT(settings)), name, "setting", error);
    if (index < 0) return AG_BAD_INPUT;
    pthread_mutex_lock(&session->mutex);
    ag_requested_state state = session->requested;
    ag_status status = settings[index].set(&state, value, error);
    if (status == AG_OK) {
        session->requested = state;
        publish_change(session, settings[index].name);
    }
    pthread_mutex_unlock(&session->mutex);
    return status;
}
