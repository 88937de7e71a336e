/* Loading, describing, stepping and viewing a model. */
#include "native.h"

#include <agency/bundled.h>
#include <agency/loader.h>
#include <agency/space.h>
#include <agency/status.h>
#include <agency/tournament.h>
#include <stdlib.h>
#include <time.h>

char *native_format_json(json_t *json, ag_error *error) {
    char *text = json ? ag_json_format(json) : nullptr;
    json_decref(json);
    if (!text) ag_set_out_of_memory(error);
    return text;
}

void native_free(void *block) { free(block); }

ag_run_spec *native_create_spec(ag_host_answer *answer, ag_error *error) {
    ag_loader loader = {.builtin_models = ag_bundled_models, .diagnostics = stderr};
    return ag_run_spec_create((ag_run_host){.loader = loader, .answer = answer}, error);
}

char *native_make_report(const ag_runner *runner, ag_error *error) {
    return native_format_json(ag_runner_make_report(runner), error);
}

char *native_list_node_names(const ag_facilitator *facilitator, ag_error *error) {
    json_t *names = json_array();
    bool has_names = ag_facilitator_node_name(facilitator, 0);
    for (int32_t node = 0; has_names && node < ag_facilitator_network(facilitator).nodes; node++) {
        const char *name = ag_facilitator_node_name(facilitator, node);
        json_array_append_new(names, name ? ag_json_of_text(name) : json_null());
    }
    return native_format_json(names, error);
}

static json_t *describe_kind(const ag_kind *kind) {
    json_t *fields = json_array();
    for (size_t i = 0; i < kind->state.count; i++) {
        const ag_field *field = &kind->state.fields[i];
        json_t *choices = json_array();
        for (const char *const *choice = field->choices; choice && *choice; choice++)
            json_array_append_new(choices, ag_json_of_text(*choice));
        json_array_append_new(fields,
                              json_pack("{so si sI sI so si}", "name", ag_json_of_text(field->name),
                                        "type", field->type, "offset", (json_int_t)field->offset,
                                        "size", (json_int_t)field->size, "choices", choices,
                                        "decimals", field->decimals));
    }
    return json_pack("{so sI so}", "name", ag_json_of_text(kind->name), "size",
                     (json_int_t)kind->state.size, "fields", fields);
}

char *native_describe_model(const ag_model *model, ag_error *error) {
    json_t *layouts = json_array();
    for (size_t i = 0; i < model->kinds.count; i++)
        json_array_append_new(layouts, describe_kind(&model->kinds.items[i]));
    return native_format_json(json_pack("{so so ss?}", "table", ag_json_of_model(model), "kinds",
                                        layouts, "lineup",
                                        model->tournament ? model->tournament->lineup : nullptr),
                              error);
}

char *native_get_parameters(const ag_facilitator *facilitator, ag_error *error) {
    return native_format_json(ag_json_of_parameters(facilitator), error);
}

char *native_describe_layers(const ag_facilitator *facilitator, ag_error *error) {
    const ag_world *world = ag_facilitator_world(facilitator);
    json_t *layers = json_array();
    for (size_t i = 0; world && i < world->layers.count; i++) {
        const ag_layer *layer = &world->layers.items[i];
        json_array_append_new(layers, json_pack("[oiii]", ag_json_of_text(layer->name), layer->type,
                                                (int)world->width, (int)world->height));
    }
    return native_format_json(layers, error);
}

static ag_time get_coarse_time(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return now.tv_sec * AG_SECOND + now.tv_nsec;
}

typedef struct {
    int64_t remaining_count;
    ag_time deadline;
    bool has_expired;
} TimeSlice;

static bool check_time_slice(void *context, ag_facilitator *facilitator) {
    TimeSlice *slice = context;
    slice->remaining_count--;
    slice->has_expired = get_coarse_time() > slice->deadline;
    /* The caller measures the last step before the changes that follow it are applied. */
    return !slice->has_expired && slice->remaining_count > 0;
}

int64_t native_run_steps(ag_runner *runner, int64_t count, ag_time until, ag_error *error) {
    TimeSlice slice = {count, get_coarse_time() + 40 * AG_MILLISECOND};
    ag_run run = {.steps = count, .until = until, .watch = check_time_slice, .context = &slice};
    if (ag_runner_advance(runner, run, error)) return -1;
    return slice.has_expired ? slice.remaining_count : 0;
}

void native_set_warning_sink(ag_runner *runner, typeof((ag_sinks){}.warn) warn) {
    ag_runner_set_sinks(runner, (ag_sinks){.warn = warn});
}

ag_viewer *native_open_viewer(ag_runner *runner, int port, ag_error *error) {
    return ag_viewer_open(runner, (ag_viewer_options){.port = port}, error);
}
