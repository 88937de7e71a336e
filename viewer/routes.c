/* The route table, with the handlers for the controls, the model's description and the data
 * downloads. */
#include "routes.h"

#include "frame.h"
#include "report.h"

#include <string.h>

/* Returns an object used as a set: its keys are the fields that agents can be coloured by. */
static json_t *list_colour_fields(const ag_model *model) {
    json_t *names = json_object();
    for (size_t kind = 0; kind < model->kinds.count; kind++) {
        const ag_record *state = &model->kinds.items[kind].state;
        for (size_t i = 0; i < state->count; i++)
            if (ag_field_is_number(&state->fields[i]))
                json_object_set_new(names, state->fields[i].name, json_true());
    }
    return names;
}

static void handle_model(ag_http_request *request) {
    const ag_model *model = request->session->model;
    json_t *slider_maximums = json_array();
    for (size_t i = 0; i < model->parameters.count; i++)
        json_array_append_new(slider_maximums,
                              ag_json_of_number(model->parameters.items[i].slider_most));
    json_t *engines = json_array();
    for (int engine = AG_ENGINE_SEQUENTIAL; engine < AG_ENGINE_COUNT; engine++)
        json_array_append_new(engines, json_string(ag_engine_names[engine]));
    // clang-format off
    ag_respond_with_json(request, json_pack("{so so so so sb}",
        "model", ag_json_of_model(model),
        "slider_maximums", slider_maximums,
        "engines", engines,
        "colour_fields", list_colour_fields(model),
        "is_async", request->session->spec->is_free));
    // clang-format on
}

static void handle_status(ag_http_request *request) {
    ag_respond_with_json(request, ag_session_get_status(request->session));
}

/* An invalid value is routine input, so `error` is reported in a successful response. */
static void respond_to_control(ag_http_request *request, const ag_error *error) {
    json_t *json = json_pack("{so}", "status", ag_session_get_status(request->session));
    if (json && error->status != AG_OK)
        json_object_set_new(json, "error", ag_json_of_text(error->message));
    ag_respond_with_json(request, json);
}

static void handle_button(ag_http_request *request) {
    static const char *const names[] = {
        [AG_CONTROL_START] = "start",   [AG_CONTROL_SUSPEND] = "suspend",
        [AG_CONTROL_RESUME] = "resume", [AG_CONTROL_STEP] = "step",
        [AG_CONTROL_STOP] = "stop",
    };
    const char *name = ag_query_get_string(request, "name");
    int command = ag_name_find(AG_NAMES(names, AG_COUNT(names)), name, "button", &request->error);
    if (command < 0) return;
    ag_session_send_command(request->session, (ag_control_command)command);
    respond_to_control(request, &(ag_error){});
}

static void handle_parameter(ag_http_request *request) {
    ag_error error = {};
    const char *name = ag_query_get_string(request, "name");
    ag_session_set_parameter(request->session, name, request->body, &error);
    respond_to_control(request, &error);
}

static void handle_setting(ag_http_request *request) {
    ag_error error = {};
    const char *name = ag_query_get_string(request, "name");
    ag_session_set_setting(request->session, name, request->body, &error);
    respond_to_control(request, &error);
}

static void read_history(ag_run_data *run, void *context) {
    ag_http_request *request = context;
    ag_metrics_history *history = &run->history;
    size_t row_count = ag_metrics_history_include_current(history, run->facilitator);
    fwrite(history->rows, history->column_count * sizeof(double), row_count, request->response);
}

static void read_metrics_csv(ag_run_data *run, void *context) {
    ag_http_request *request = context;
    ag_metrics_history_write_csv(request->response, &run->history, run->facilitator);
}

static void read_agents_csv(ag_run_data *run, void *context) {
    ag_http_request *request = context;
    ag_agents_write(request->response, run->facilitator, &request->error);
}

/* Writes a config that reproduces the run so far. */
static void read_run_config(ag_run_data *run, void *context) {
    ag_http_request *request = context;
    json_t *json = ag_runner_make_config(run->runner);
    if (!request->session->spec->is_free)
        json_object_set_new(json, "steps",
                            json_integer(ag_facilitator_progress(run->facilitator).steps));
    json_object_set_new(json, "hash", ag_json_of_hash(ag_facilitator_hash(run->facilitator)));
    ag_respond_with_json(request, json);
    putc('\n', request->response);
}

static const char JSON[] = "application/json";
static const char BINARY[] = "application/octet-stream";
static const char CSV[] = "text/csv; charset=utf-8";

static const ag_route routes[] = {
    {"GET", "model", JSON, .handle = handle_model},
    {"GET", "status", JSON, .handle = handle_status},
    {"POST", "button", JSON, .handle = handle_button},
    {"POST", "parameter", JSON, .handle = handle_parameter},
    {"POST", "setting", JSON, .handle = handle_setting},
    {"GET", "frame", BINARY, .handle = ag_handle_frame},
    {"GET", "report", JSON, .handle = ag_handle_report},
    {"GET", "history", BINARY, .read = read_history},
    {"GET", "nearest", "text/plain", .read = ag_read_nearest_agent},
    {"GET", "run.json", JSON, .read = read_run_config, .is_download = true},
    {"GET", "agents.csv", CSV, .read = read_agents_csv, .is_download = true},
    {"GET", "metrics.csv", CSV, .read = read_metrics_csv, .is_download = true},
    {"GET", "picture.png", "image/png", .handle = ag_handle_picture, .is_download = true},
};

const ag_route *ag_route_find(const char *method, const char *name) {
    for (size_t i = 0; i < AG_COUNT(routes); i++)
        if (strcmp(name, routes[i].name) == 0 && strcmp(method, routes[i].method) == 0)
            return &routes[i];
    return nullptr;
}
