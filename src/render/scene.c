/* Captures a scene from a facilitator, using the model's table and drawing hints. */
#include "render/colouring.h"
#include "render/layout.h"

#include <agency/network.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

constexpr int MAX_LAYER_SIDE = 2048;  /* The texture size that WebGL2 guarantees. */
constexpr int MAX_LINK_COUNT = 50000; /* More lines than this cannot be distinguished. */

static ag_column get_column(const ag_markers *markers, const ag_kind *kind, const char *name) {
    return (ag_column){ag_record_find_numeric_field(&kind->state, name), markers->agents.states,
                       kind->state.size, markers->agents.count};
}

/* Approximates atan2 in 256ths of a turn, to within 0.2. It is branchless, so it vectorises. */
static inline uint8_t compute_heading(float x, float y) {
    float abs_x = fabsf(x), abs_y = fabsf(y);
    float ratio = (abs_x < abs_y ? abs_x : abs_y) / (abs_x < abs_y ? abs_y : abs_x);
    ratio = ratio > 0 ? ratio : 0;
    float angle = ratio * (32 + 11.12F * (1 - ratio));
    angle = abs_x < abs_y ? 64 - angle : angle;
    angle = x < 0 ? 128 - angle : angle;
    angle = y < 0 ? 256 - angle : angle;
    return (uint8_t)(int)(angle + 0.5F);
}

static void compute_headings(ag_markers *markers, ag_column x_column, ag_column y_column) {
    float x[AG_COLUMN_BLOCK_SIZE], y[AG_COLUMN_BLOCK_SIZE];
    for (size_t first = 0; first < x_column.count; first += AG_COLUMN_BLOCK_SIZE) {
        uint8_t *restrict headings = markers->headings + first;
        size_t count = ag_column_read(x_column, first, x);
        ag_column_read(y_column, first, y);
        for (size_t i = 0; i < count; i++) headings[i] = compute_heading(x[i], y[i]);
    }
}

static void read_positions(const ag_scene *scene, ag_markers *markers, const ag_kind *kind) {
    ag_column x = get_column(markers, kind, "x"), y = get_column(markers, kind, "y");
    for (size_t first = 0; first < x.count; first += AG_COLUMN_BLOCK_SIZE) {
        ag_column_read(x, first, markers->x + first);
        ag_column_read(y, first, markers->y + first);
    }
    if (kind->space != AG_GRID) return;
    for (size_t i = 0; i < x.count; i++) {
        markers->x[i] += scene->staggered && ((int32_t)markers->y[i] & 1) ? 1 : 0.5F;
        markers->y[i] += 0.5F;
    }
}

static void arrange_in_world(ag_scene *scene, const ag_model *model, const ag_world *world) {
    scene->staggered = world->shape == AG_HEXAGON;
    scene->width = world->width + (scene->staggered ? 0.5 : 0);
    scene->height = world->height;
    AG_FOR_EACH(markers, scene->markers) {
        const ag_kind *kind = &model->kinds.items[markers->kind];
        double size = kind->space == AG_GRID ? 0.8 : fmin(world->width, world->height) / 100;
        if (kind->space == AG_GRID && world->exclusive && world->layers.count == 0) {
            markers->shape = AG_MARKER_TILE;
            size = 1;
        }
        markers->size = (float)(kind->look.size > 0 ? kind->look.size : size);
        read_positions(scene, markers, kind);
    }
}

static void apply_style(ag_markers *markers, const ag_kind *kind, const char *colour_field) {
    size_t count = markers->agents.count;
    ag_column heading_x = get_column(markers, kind, kind->look.heading_x);
    ag_column heading_y = get_column(markers, kind, kind->look.heading_y);
    ag_column colour = get_column(markers, kind, colour_field);
    if (!colour.field) colour = get_column(markers, kind, kind->look.colour);

    if (heading_x.field && heading_y.field) {
        markers->shape = AG_MARKER_ARROW;
        compute_headings(markers, heading_x, heading_y);
    } else {
        memset(markers->headings, 0, count);
    }

    markers->colouring.name = kind->name;
    if (colour.field)
        ag_colour_by_field(&markers->colouring, colour);
    else if (markers->shape == AG_MARKER_ARROW && !kind->look.tint)
        ag_colour_by_heading(&markers->colouring, markers->headings, count);
    else
        ag_colour_solid(&markers->colouring, count, kind->look.tint, (size_t)markers->kind);
}

static bool capture_layer(ag_scene_layer *target, ag_facilitator *facilitator) {
    const ag_world *world = ag_facilitator_world(facilitator);
    const ag_layer *layer = &world->layers.items[target->index];
    ag_field field = {.name = layer->name, .type = layer->type};
    size_t width = (size_t)world->width, height = (size_t)world->height;
    size_t cell_size = ag_field_stride(&field);
    ag_column cells = {&field, ag_facilitator_layer(facilitator, (int)target->index), cell_size,
                       target->columns * target->rows};
    char *samples = nullptr;
    if (cells.count < width * height) {
        char *next = samples = malloc(cells.count * cell_size);
        if (!samples) return false;
        for (size_t y = 0; y < target->rows; y++) {
            const char *row = cells.rows + y * height / target->rows * width * cell_size;
            for (size_t x = 0; x < target->columns; x++)
                next = mempcpy(next, row + x * width / target->columns * cell_size, cell_size);
        }
        cells.rows = samples;
    }
    ag_colour_layer(&target->colouring, cells, layer, target->index);
    free(samples);
    return true;
}

/* Bump-allocates from `scene->bytes`, with float alignment and zeroed padding. */
static void *allocate_array(ag_scene *scene, size_t size) {
    unsigned char *array = scene->bytes ? scene->bytes + scene->size : nullptr;
    size_t padding = -size % sizeof(float);
    scene->size += size + padding;
    if (array) memset(array + size, 0, padding);
    return array;
}

static void allocate_colouring(ag_scene *scene, ag_colouring *colouring, size_t count) {
    colouring->palette = allocate_array(scene, AG_PALETTE_SIZE * sizeof(ag_colour));
    colouring->palette_indices = allocate_array(scene, count);
}

/* While `scene->bytes` is null, this only computes `scene->size`. */
static void assign_buffers(ag_scene *scene) {
    scene->size = 0;
    scene->links = allocate_array(scene, scene->link_count * sizeof *scene->links);
    AG_FOR_EACH(layer, scene->layers)
        allocate_colouring(scene, &layer->colouring, layer->columns * layer->rows);
    AG_FOR_EACH(markers, scene->markers) {
        size_t count = markers->agents.count;
        markers->x = allocate_array(scene, count * sizeof(float));
        markers->y = allocate_array(scene, count * sizeof(float));
        markers->headings = allocate_array(scene, count);
        allocate_colouring(scene, &markers->colouring, count);
    }
}

/* Selects the kinds in the world if there is one, else those on the network, else all kinds. */
static void select_kinds(ag_scene *scene, ag_facilitator *facilitator, const ag_world *world,
                         bool has_network) {
    const ag_model *model = ag_facilitator_model(facilitator);
    for (int kind = 0; kind < (int)model->kinds.count; kind++) {
        ag_space space = model->kinds.items[kind].space;
        if (world ? space == AG_CONTINUOUS || space == AG_GRID
                  : !has_network || space == AG_NETWORK)
            scene->markers.items[scene->markers.count++] =
                (ag_markers){.kind = kind, .agents = ag_facilitator_agents(facilitator, kind)};
    }
}

/* Selects the layers that have a tint, or all layers if none has. */
static void select_layers(ag_scene *scene, const ag_world *world) {
    bool any_tint = false;
    AG_FOR_EACH(layer, world->layers) any_tint |= layer->tint != nullptr;
    for (size_t i = 0; i < world->layers.count; i++)
        if (!any_tint || world->layers.items[i].tint)
            scene->layers.items[scene->layers.count++] =
                (ag_scene_layer){.index = i,
                                 .columns = (size_t)fmin(world->width, MAX_LAYER_SIDE),
                                 .rows = (size_t)fmin(world->height, MAX_LAYER_SIDE)};
}

bool ag_scene_capture(ag_scene *scene, ag_facilitator *facilitator, ag_layout *layout,
                      const char *colour_field) {
    const ag_model *model = ag_facilitator_model(facilitator);
    const ag_world *world = ag_facilitator_world(facilitator);
    ag_network_size network = ag_facilitator_network(facilitator);
    *scene = (ag_scene){};
    select_kinds(scene, facilitator, world, network.nodes > 0);
    if (world)
        select_layers(scene, world);
    else
        scene->link_count = network.nodes ? (size_t)fmin((double)network.links, MAX_LINK_COUNT)
                                          : AG_RING_SEGMENT_COUNT;
    assign_buffers(scene);
    scene->bytes = malloc(scene->size + 1);
    if (!scene->bytes) return false;
    assign_buffers(scene);

    if (world)
        arrange_in_world(scene, model, world);
    else if (network.nodes == 0)
        ag_layout_unpositioned(scene, layout);
    else if (!ag_layout_network(scene, layout, facilitator))
        return false;
    AG_FOR_EACH(markers, scene->markers)
        apply_style(markers, &model->kinds.items[markers->kind], colour_field);
    AG_FOR_EACH(layer, scene->layers)
        if (!capture_layer(layer, facilitator)) return false;
    return true;
}

ag_id ag_scene_find_nearest(const ag_scene *scene, double x, double y, double tolerance) {
    ag_id nearest = AG_NOBODY;
    double min_squared = INFINITY;
    AG_FOR_EACH(markers, scene->markers) {
        double radius = tolerance + markers->size / 2;
        for (size_t i = 0; i < markers->agents.count; i++) {
            double dx = markers->x[i] - x, dy = markers->y[i] - y;
            double distance_squared = dx * dx + dy * dy;
            /* A tie selects the later marker, which is drawn on top. */
            if (distance_squared <= min_squared && distance_squared <= radius * radius) {
                min_squared = distance_squared;
                nearest = markers->agents.ids[i];
            }
        }
    }
    return nearest;
}
