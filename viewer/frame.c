/* Serves scenes as frames, pictures and hit tests. The driver thread only captures the scene and
 * reads the agents' ids. Encoding and rasterising happen on the connection's thread. */
#include "frame.h"

#include "json.h"

#include <agency/status.h>

#include <stdlib.h>
#include <string.h>

/* Outside a spatial world, a frame carries ids for up to this many agents. The page needs them to
 * draw labels and message arrows. */
constexpr size_t MAX_LABELLED_AGENTS = 2000;

typedef struct {
    ag_http_request *request;
    ag_scene scene;
    int64_t version, run_number, step;
    json_t *ids;      /* An array for each set of markers. */
    json_t *selected; /* The inspected agent's x, y and size, or null. */
} FrameCapture;

static void capture_scene(ag_run_data *run, void *context) {
    FrameCapture *capture = context;
    const char *colour_field = ag_query_get_string(capture->request, "colour");
    if (!ag_scene_capture(&capture->scene, run->facilitator, &run->layout, colour_field))
        ag_set_out_of_memory(&capture->request->error);
}

static json_t *find_marker(const ag_scene *scene, ag_id id) {
    for (size_t set = 0; set < scene->markers.count; set++) {
        const ag_markers *markers = &scene->markers.items[set];
        for (size_t i = 0; i < markers->agents.count; i++)
            if (markers->agents.ids[i] == id)
                return json_pack("[f f f]", markers->x[i], markers->y[i], markers->size);
    }
    return nullptr;
}

static json_t *encode_ids(const ag_scene *scene) {
    size_t agent_count = 0;
    for (size_t set = 0; set < scene->markers.count; set++)
        agent_count += scene->markers.items[set].agents.count;
    bool is_labelled =
        scene->arrangement != AG_ARRANGEMENT_SPACE && agent_count <= MAX_LABELLED_AGENTS;

    json_t *id_arrays = json_array();
    for (size_t set = 0; set < scene->markers.count; set++) {
        const ag_agents *agents = &scene->markers.items[set].agents;
        json_t *ids = json_array();
        for (size_t i = 0; is_labelled && i < agents->count; i++)
            json_array_append_new(ids, ag_json_string_from_integer(agents->ids[i]));
        json_array_append_new(id_arrays, ids);
    }
    return id_arrays;
}

static void capture_frame(ag_run_data *run, void *context) {
    FrameCapture *capture = context;
    capture_scene(run, capture);
    if (capture->request->error.status) return;
    ag_id selected_id = ag_query_get_integer(capture->request, "agent", AG_NOBODY);
    capture->version = run->version;
    capture->run_number = run->run_number;
    capture->step = ag_facilitator_progress(run->facilitator).steps;
    capture->ids = encode_ids(&capture->scene);
    capture->selected = selected_id > 0 ? find_marker(&capture->scene, selected_id) : nullptr;
}

static json_int_t get_offset(const ag_scene *scene, const void *array) {
    return (const unsigned char *)array - scene->bytes;
}

static json_t *encode_labels(const ag_colouring *colouring) {
    const ag_field *field = colouring->choices;
    if (!field) return json_pack("[o]", ag_json_of_text(colouring->name));
    if (!field->choices) return json_pack("[s+ s]", "not ", field->name, field->name);
    json_t *labels = json_array();
    for (size_t i = 0; i < AG_PALETTE_SIZE && field->choices[i]; i++)
        json_array_append_new(labels, ag_json_of_text(field->choices[i]));
    return labels;
}

static json_t *encode_colouring(const ag_scene *scene, const ag_colouring *colouring) {
    json_t *range = colouring->is_continuous ? json_pack("[f f]", colouring->low, colouring->high)
                                             : json_null();
    // clang-format off
    return json_pack("{so so so sI sI}",
        "name", ag_json_of_text(colouring->name),
        "labels", encode_labels(colouring),
        "range", range,
        "palette", get_offset(scene, colouring->palette),
        "indices", get_offset(scene, colouring->palette_indices));
    // clang-format on
}

static json_t *encode_markers(const ag_scene *scene, const ag_markers *markers, json_t *ids) {
    static const char *const shapes[] = {
        [AG_MARKER_DISC] = "disc", [AG_MARKER_TILE] = "tile", [AG_MARKER_ARROW] = "arrow"};
    // clang-format off
    return json_pack("{ss sf sI sI sI sI sO so}",
        "shape", shapes[markers->shape],
        "size", markers->size,
        "count", (json_int_t)markers->agents.count,
        "x", get_offset(scene, markers->x),
        "y", get_offset(scene, markers->y),
        "headings", get_offset(scene, markers->headings),
        "ids", ids,
        "colouring", encode_colouring(scene, &markers->colouring));
    // clang-format on
}

static json_t *encode_layer(const ag_scene *scene, const ag_scene_layer *layer) {
    return json_pack("{sI sI so}", "columns", (json_int_t)layer->columns, "rows",
                     (json_int_t)layer->rows, "colouring",
                     encode_colouring(scene, &layer->colouring));
}

static json_t *encode_header(const FrameCapture *capture) {
    static const char *const arrangements[] = {[AG_ARRANGEMENT_SPACE] = "space",
                                               [AG_ARRANGEMENT_NETWORK] = "network",
                                               [AG_ARRANGEMENT_RING] = "ring",
                                               [AG_ARRANGEMENT_ROWS] = "rows"};
    const ag_scene *scene = &capture->scene;
    json_t *markers = json_array();
    for (size_t i = 0; i < scene->markers.count; i++)
        json_array_append_new(markers, encode_markers(scene, &scene->markers.items[i],
                                                      json_array_get(capture->ids, i)));
    json_t *layers = json_array();
    for (size_t i = 0; i < scene->layers.count; i++)
        json_array_append_new(layers, encode_layer(scene, &scene->layers.items[i]));
    // clang-format off
    json_t *links = json_pack("{sI sI sf}",
        "count", (json_int_t)scene->link_count,
        "endpoints", get_offset(scene, scene->links),
        "opacity", scene->link_opacity);
    return json_pack("{sI sI sI sf sf sb ss so so so sO?}",
        "version", (json_int_t)capture->version,
        "run", (json_int_t)capture->run_number,
        "step", (json_int_t)capture->step,
        "width", scene->width,
        "height", scene->height,
        "staggered", scene->staggered,
        "arrangement", arrangements[scene->arrangement],
        "markers", markers,
        "layers", layers,
        "links", links,
        "selected", capture->selected);
    // clang-format on
}

/* Ends the header line, padded so that the floats which follow it are aligned. */
static void end_header(FILE *response) {
    size_t misalignment = ((size_t)ftell(response) + 1) % sizeof(float);
    fprintf(response, "%*s\n", misalignment ? (int)(sizeof(float) - misalignment) : 0, "");
}

void ag_handle_frame(ag_http_request *request) {
    int64_t client_version = ag_query_get_integer(request, "after", -1);
    if (client_version == ag_session_get_version(request->session)) return;
    FrameCapture capture = {.request = request};
    if (ag_session_read(request->session, capture_frame, &capture) && !request->error.status) {
        ag_respond_with_json(request, encode_header(&capture));
        end_header(request->response);
        request->suffix_size = capture.scene.size;
    }
    request->suffix = capture.scene.bytes;
    json_decref(capture.ids);
    json_decref(capture.selected);
}

void ag_handle_picture(ag_http_request *request) {
    bool is_light = strcmp(ag_query_get_string(request, "theme"), "light") == 0;
    ag_picture_style style = {.size = 2 * AG_PICTURE_USUAL, .light = is_light};
    FrameCapture capture = {.request = request};
    ag_picture picture = {};
    if (ag_session_read(request->session, capture_scene, &capture) && !request->error.status &&
        ag_scene_draw(&capture.scene, &picture, style, &request->error) == AG_OK)
        ag_picture_write_png(request->response, &picture, &request->error);
    ag_picture_free(&picture);
    free(capture.scene.bytes);
}

void ag_read_nearest_agent(ag_run_data *run, void *context) {
    ag_http_request *request = context;
    FrameCapture capture = {.request = request};
    capture_scene(run, &capture);
    if (!request->error.status) {
        ag_id id = ag_scene_find_nearest(&capture.scene, ag_query_get_double(request, "x", 0),
                                         ag_query_get_double(request, "y", 0),
                                         ag_query_get_double(request, "tolerance", 0));
        if (id != AG_NOBODY) fprintf(request->response, "%" PRId64, id);
    }
    free(capture.scene.bytes);
}
