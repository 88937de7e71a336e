/* Writes and reads the environment's definition and layers, and compares a saved definition with
 * the one that the model creates. */
#include "sim/spaces/world_serialize.h"

#include "sim/spaces/environment.h"
#include "sim/spaces/network.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { WORLD_FLAG = 1, SUPPLIED_FLAG = 2, DEPTH_FLAG = 4 };

/* The numeric members of ag_world, in stored order. The depth is stored only with DEPTH_FLAG. */
static const char *const geometry_names[] = {"width", "height",    "radius", "wrap",
                                             "shape", "exclusive", "depth"};
typedef struct {
    double values[AG_COUNT(geometry_names)];
} Geometry;

static Geometry get_geometry(const ag_world *world) {
    return (Geometry){{world->width, world->height, world->radius, world->wrap, world->shape,
                       world->exclusive, world->depth}};
}

void ag_write_environment_definition(ag_writer *writer, const ag_environment *environment) {
    ag_write_network(writer, &environment->network);
    if (writer->is_hash) return;
    bool is_supplied = environment->agents->is_supplied || environment->was_supplied;
    bool has_depth = environment->world.depth > 0;
    ag_write_int64(writer, environment->has_world * WORLD_FLAG | is_supplied * SUPPLIED_FLAG |
                               has_depth * DEPTH_FLAG);
    if (!environment->has_world) return;
    const ag_world *world = &environment->world;
    Geometry geometry = get_geometry(world);
    ag_write_records(writer, &ag_of_double, geometry.values,
                     AG_COUNT(geometry.values) - !has_depth);
    ag_write_string(writer, world->mark ?: "");
    ag_write_int64(writer, (int64_t)world->layers.count);
    AG_FOR_EACH(layer, world->layers) {
        ag_write_string(writer, layer->name);
        ag_write_int64(writer, layer->type);
    }
}

/* The caller frees the result, even after a failure. */
static char *read_owned_string(ag_reader *reader) {
    ag_string_buffer buffer = {};
    ag_read_string(reader, &buffer);
    return buffer.items;
}

void ag_free_saved_world(ag_environment *environment) {
    ag_world *world = &environment->saved_world;
    for (size_t i = 0; i < world->layers.count; i++) free((char *)world->layers.items[i].name);
    free((ag_layer *)world->layers.items);
    free((char *)world->mark);
    *world = (ag_world){};
    environment->has_saved_world = false;
}

/* ag_world_create validates the sides and the radius, if it uses them. */
static void read_world(ag_reader *reader, ag_world *world, bool has_depth) {
    Geometry geometry = {};
    ag_read_records(reader, &ag_of_double, geometry.values, AG_COUNT(geometry.values) - !has_depth);
    const double *values = geometry.values;
    ag_shape shape = values[4] >= 0 && values[4] <= UINT32_MAX ? (ag_shape)values[4] : AG_SQUARE;
    *world = (ag_world){values[0], values[1],      values[3] == 1,    values[2],
                        shape,     values[5] == 1, .depth = values[6]};
    for (size_t i = 0; i < AG_COUNT(geometry.values); i++)
        ag_reader_check(reader, get_geometry(world).values[i] == values[i], "invalid world.%s %g",
                        geometry_names[i], values[i]);
    world->mark = read_owned_string(reader);
    size_t count = ag_read_count(reader);
    if (!ag_reader_check(reader, count <= AG_MAX_LAYERS, "%zu layers exceed AG_MAX_LAYERS", count))
        return;
    ag_layer *layers = calloc(count + 1, sizeof *layers);
    world->layers.items = layers;
    if (!ag_reader_check_allocation(reader, layers)) return;
    world->layers.count = count;
    for (size_t i = 0; i < count; i++) {
        layers[i].name = read_owned_string(reader);
        int64_t type = ag_read_int64(reader);
        layers[i].type = (ag_type)type;
        ag_reader_check(reader, layers[i].type == type && ag_layer_get_cell_size(layers[i].type),
                        "layer %zu has the invalid type %" PRId64, i, type);
    }
}

void ag_read_environment_definition(ag_reader *reader, ag_environment *environment) {
    ag_read_network(reader, &environment->saved_network);
    if (reader->format == 1) return;
    uint64_t flags = (uint64_t)ag_read_int64(reader);
    ag_reader_check(reader, flags <= (WORLD_FLAG | SUPPLIED_FLAG | DEPTH_FLAG),
                    "invalid world flags %#" PRIx64, flags);
    environment->was_supplied = flags & SUPPLIED_FLAG;
    environment->has_saved_world = flags & WORLD_FLAG;
    if (environment->has_saved_world)
        read_world(reader, &environment->saved_world, flags & DEPTH_FLAG);
}

/* Fails the reader unless `matches`. The message says how the checkpoint and the model differ. */
AG_PRINTF(3, 4)
static bool require_match(ag_reader *reader, bool matches, const char *format, ...) {
    if (matches || reader->error.status) return !reader->error.status;
    char difference[sizeof reader->error.message];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(difference, sizeof difference, format, arguments);
    va_end(arguments);
    ag_error_set(&reader->error, AG_BAD_INPUT, "the model has changed since the checkpoint: %s",
                 difference);
    return false;
}

static void compare_geometry(ag_reader *reader, const double *saved, const ag_world *world,
                             size_t count) {
    Geometry created = get_geometry(world);
    for (size_t i = 0; i < count; i++)
        require_match(reader, saved[i] == created.values[i], "world.%s was %.17g, and is now %.17g",
                      geometry_names[i], saved[i], created.values[i]);
}

static const char *get_type_name(ag_type type) {
    static const char *const names[] = {[AG_UINT8] = "AG_UINT8",
                                        [AG_UINT16] = "AG_UINT16",
                                        [AG_INT32] = "AG_INT32",
                                        [AG_FLOAT] = "AG_FLOAT",
                                        [AG_DOUBLE] = "AG_DOUBLE"};
    return names[type];
}

static void compare_worlds(ag_reader *reader, const ag_environment *environment) {
    const ag_world *saved = &environment->saved_world, *world = &environment->world;
    if (!require_match(reader, environment->has_saved_world == environment->has_world,
                       "it %s calls ag_world_create",
                       environment->has_world ? "now" : "no longer") ||
        !environment->has_world)
        return;
    Geometry geometry = get_geometry(saved);
    compare_geometry(reader, geometry.values, world, AG_COUNT(geometry.values));
    const char *mark = world->mark ?: "";
    require_match(reader, strcmp(saved->mark, mark) == 0, "world.mark was '%s', and is now '%s'",
                  saved->mark, mark);
    require_match(reader, saved->layers.count == world->layers.count,
                  "world.layers.count was %zu, and is now %zu", saved->layers.count,
                  world->layers.count);
    for (size_t i = 0; !reader->error.status && i < world->layers.count; i++) {
        const ag_layer *old = &saved->layers.items[i], *layer = &world->layers.items[i];
        require_match(reader, strcmp(old->name, layer->name) == 0 && old->type == layer->type,
                      "layer %zu was '%s' of %s, and is now '%s' of %s", i, old->name,
                      get_type_name(old->type), layer->name, get_type_name(layer->type));
    }
}

/* `create` has already swapped in an unmodified graph, leaving an empty one with the model's flags.
 */
static void finish_network(ag_reader *reader, ag_network_state *network, ag_network_state *saved) {
    if (!require_match(reader, saved->exists == network->exists, "it %s calls ag_network_create",
                       network->exists ? "now" : "no longer"))
        return;
    require_match(reader, saved->graph.is_directed == network->graph.is_directed,
                  "network.directed is now %s",
                  (saved->graph.is_modified ? network : saved)->graph.is_directed ? "true"
                                                                                  : "false");
    require_match(reader, saved->graph.is_weighted == network->graph.is_weighted,
                  "network.weighted is now %s",
                  (saved->graph.is_modified ? network : saved)->graph.is_weighted ? "true"
                                                                                  : "false");
    if (saved->graph.is_modified) AG_SWAP(*network, *saved);
    ag_network_state_free(saved);
}

void ag_finish_environment_definition(ag_reader *reader, ag_environment *environment) {
    finish_network(reader, &environment->network, &environment->saved_network);
    if (reader->format > 1) compare_worlds(reader, environment);
    ag_free_saved_world(environment);
}

static ag_field describe_cell(ag_layer_data layer) {
    return (ag_field){.name = "", .type = layer.type, .size = ag_layer_get_cell_size(layer.type)};
}

void ag_write_layers(ag_writer *writer, const ag_environment *environment) {
    for (size_t i = 0; i < environment->layer_count; i++) {
        ag_field field = describe_cell(environment->layers[i]);
        ag_write_records(writer, &(ag_record){field.size, &field, 1}, environment->layers[i].cells,
                         ag_lattice_count_cells(&environment->lattice));
    }
}

void ag_read_layers(ag_reader *reader, ag_environment *environment) {
    if (reader->format == 1)
        require_match(reader, !environment->world.depth, "the world now has a depth");
    double sides[2] = {}; /* All that format 1 stores of the world's definition. */
    if (reader->format == 1 && environment->has_world &&
        ag_read_records(reader, &ag_of_double, sides, 2))
        compare_geometry(reader, sides, &environment->world, 2);
    for (size_t i = 0; i < environment->layer_count; i++) {
        ag_field field = describe_cell(environment->layers[i]);
        ag_read_records(reader, &(ag_record){field.size, &field, 1}, environment->layers[i].cells,
                        ag_lattice_count_cells(&environment->lattice));
    }
}
