/* Builds a model's table from the description of a Python class. */
#include "native.h"

#include <agency/network.h>
#include <agency/parameters.h>
#include <agency/status.h>
#include <stdlib.h>

static const char *get_string(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

static double get_number(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

static bool get_boolean(const json_t *object, const char *key) {
    return json_is_true(json_object_get(object, key));
}

/* A zeroed row for each item of `array`, plus a terminator. They are freed with the model. */
static void *allocate_rows(native_model *adapter, const json_t *array, size_t size) {
    void **block = ag_list_append(&adapter->allocations, sizeof *block);
    return block ? *block = calloc(json_array_size(array) + 1, size) : nullptr;
}

static bool read_field(native_model *adapter, const json_t *json, ag_field *field) {
    const json_t *names = json_object_get(json, "choices");
    const char **choices = allocate_rows(adapter, names, sizeof *choices);
    for (size_t i = 0; choices && i < json_array_size(names); i++)
        choices[i] = json_string_value(json_array_get(names, i));
    *field = (ag_field){get_string(json, "name"), (ag_type)get_number(json, "type"),
                        (size_t)get_number(json, "offset"), (size_t)get_number(json, "size"),
                        .choices = json_array_size(names) ? choices : nullptr};
    return choices;
}

static bool read_record(native_model *adapter, const json_t *json, ag_record *record) {
    const json_t *array = json_object_get(json, "fields");
    ag_field *fields = allocate_rows(adapter, array, sizeof *fields);
    *record = (ag_record){(size_t)get_number(json, "size"), fields, json_array_size(array)};
    for (size_t i = 0; fields && i < record->count; i++)
        if (!read_field(adapter, json_array_get(array, i), &fields[i])) return false;
    return fields;
}

static bool read_parameters(native_model *adapter, const json_t *array) {
    ag_parameter *parameters = allocate_rows(adapter, array, sizeof *parameters);
    adapter->model.parameters.items = parameters;
    adapter->model.parameters.count = json_array_size(array);
    for (size_t i = 0; parameters && i < json_array_size(array); i++) {
        const json_t *json = json_array_get(array, i);
        parameters[i] = (ag_parameter){.initial = get_string(json, "initial"),
                                       .least = get_number(json, "least"),
                                       .most = get_number(json, "most"),
                                       .help = get_string(json, "help"),
                                       .live = get_boolean(json, "live")};
        if (!read_field(adapter, json, &parameters[i].field)) return false;
    }
    return parameters;
}

static bool read_metrics(native_model *adapter, const json_t *array) {
    ag_metric *metrics = allocate_rows(adapter, array, sizeof *metrics);
    adapter->model.metrics.items = metrics;
    adapter->model.metrics.count = json_array_size(array);
    for (size_t i = 0; metrics && i < json_array_size(array); i++)
        metrics[i] = (ag_metric){get_string(json_array_get(array, i), "name"),
                                 get_string(json_array_get(array, i), "help")};
    return metrics;
}

/* The value of `key`, which is either a number or the name of a parameter. */
static double resolve_number(ag_agent *self, const json_t *space, const char *key) {
    const ag_facilitator *facilitator = ag_facilitator_of(self);
    const char *name = get_string(space, key);
    if (!name) return get_number(space, key);
    ag_error error;
    if (ag_parameter_find(ag_facilitator_model(facilitator), name, &error))
        return ag_parameter_get_number(facilitator, name);
    ag_fail(self, "the space's %s: %s", key, error.message);
    return 1;
}

static void create_network(ag_agent *self, const native_model *adapter, const json_t *space) {
    ag_network_create(
        self, (ag_network){
                  (int32_t)resolve_number(self, adapter->description, "count"),
                  (ag_topology)get_number(space, "topology"), resolve_number(self, space, "degree"),
                  resolve_number(self, space, "rewiring"), get_boolean(space, "directed")});
    /* Supplied edges override the node count. `node` is the first field. */
    for (int32_t node = 0; node < ag_node_count(self); node++) *(int32_t *)ag_spawn(self, 0) = node;
}

static void create_space(ag_agent *self) {
    const native_model *adapter = (const void *)ag_facilitator_model(ag_facilitator_of(self));
    const json_t *space = json_object_get(adapter->description, "space");
    if (adapter->kind.space == AG_NETWORK)
        create_network(self, adapter, space);
    else
        ag_world_create(self, (ag_world){.width = resolve_number(self, space, "width"),
                                         .height = resolve_number(self, space, "height"),
                                         .depth = resolve_number(self, space, "depth"),
                                         .wrap = get_boolean(space, "wrap"),
                                         .radius = resolve_number(self, space, "radius"),
                                         .shape = (ag_shape)get_number(space, "shape"),
                                         .exclusive = get_boolean(space, "exclusive")});
}

static void position_agent(ag_agent *self) {
    if (ag_move_anywhere(self)) return;
    const ag_model *model = ag_facilitator_model(ag_facilitator_of(self));
    ag_fail(self, "%s: there are more agents than grid cells", model->kinds.items[0].count);
}

static bool read_model(native_model *adapter) {
    const json_t *json = adapter->description, *look = json_object_get(json, "look");
    ag_model *model = &adapter->model;
    ag_space space = (ag_space)get_number(json_object_get(json, "space"), "space_type");
    adapter->phase = (ag_phase){"step", AG_IN_TURN};
    adapter->kind = (ag_kind){.name = "agent",
                              .count = space == AG_NETWORK ? nullptr : get_string(json, "count"),
                              .create = space ? position_agent : nullptr,
                              .space = space,
                              .look = {get_string(look, "heading_x"), get_string(look, "heading_y"),
                                       get_string(look, "colour")}};
    model->name = get_string(json, "name");
    model->help = get_string(json, "help");
    model->steps = (int64_t)get_number(json, "steps");
    model->kinds.items = &adapter->kind;
    model->phases.items = &adapter->phase;
    model->kinds.count = model->phases.count = 1;
    model->facilitator.create = space ? create_space : nullptr;
    return read_record(adapter, json_object_get(json, "state"), &adapter->kind.state) &&
           read_record(adapter, json_object_get(json, "totals"), &model->facilitator.state) &&
           read_parameters(adapter, json_object_get(json, "parameters")) &&
           read_metrics(adapter, json_object_get(json, "metrics"));
}

native_model *native_create_model(const char *description,
                                  ag_status (*conduct)(ag_facilitator *, ag_error *),
                                  void (*measure)(ag_facilitator *, double *), ag_error *error) {
    native_model *adapter = calloc(1, sizeof *adapter);
    json_error_t parse_error = {.text = "out of memory"};
    if (adapter) {
        adapter->model = (ag_model){.conduct = conduct, .measure = measure};
        adapter->description = json_loads(description, 0, &parse_error);
    }
    if (!adapter || !adapter->description)
        ag_error_set(error, AG_BAD_INPUT, "the model cannot be described: %s", parse_error.text);
    else if (!read_model(adapter))
        ag_set_out_of_memory(error);
    else if (ag_model_check(&adapter->model, error) == AG_OK)
        return adapter;
    native_destroy_model(adapter);
    return nullptr;
}

void native_destroy_model(native_model *adapter) {
    if (!adapter) return;
    for (size_t i = 0; i < adapter->allocations.count; i++)
        free(((void **)adapter->allocations.items)[i]);
    free(adapter->pairs.indexes);
    free(adapter->pairs.dx);
    free(adapter->pairs.dy);
    free(adapter->pairs.dz);
    ag_list_free(&adapter->allocations);
    json_decref(adapter->description);
    free(adapter);
}
