/* ag_world_create: validates the world, allocates its cells, and binds the kinds to it. */
#include "sim/model/validation.h"
#include "sim/spaces/continuous.h"
#include "sim/spaces/grid.h"
#include "spatial/cell_memory.h"

#include <inttypes.h>

/* Squared distances stay finite, even as floats. */
constexpr double MAX_SIDE = 1e15;

static bool has_grid_kind(const ag_environment *environment) {
    AG_FOR_EACH(population, environment->agents->kinds)
        if (population->kind->space == AG_GRID) return true;
    return false;
}

static ag_status validate_grid_depth(const ag_world *world, ag_error *error) {
    if (world->depth != floor(world->depth) ||
        world->width * world->height * world->depth > AG_MAX_CELLS)
        return ag_error_set(
            error, AG_BAD_INPUT,
            "the world is %g by %g by %g, but a grid needs integer sides and at most %d cells",
            world->width, world->height, world->depth, AG_MAX_CELLS);
    if (world->depth && world->shape == AG_HEXAGON)
        return ag_error_set(error, AG_BAD_INPUT, "a grid of hexagons cannot have a depth");
    return AG_OK;
}

static ag_status validate_layer(const ag_layer *layer, size_t index, ag_error *error) {
    if (!layer->name || !ag_layer_get_cell_size(layer->type))
        return ag_error_set(error, AG_BAD_INPUT,
                            "layer %zu needs a name, and the type AG_UINT8, AG_UINT16, AG_INT32, "
                            "AG_FLOAT or AG_DOUBLE",
                            index);
    return ag_validate_tint(layer->tint, error) ? ag_error_prefix(error, "layer '%s'", layer->name)
                                                : AG_OK;
}

static ag_status validate_world(const ag_world *world, bool has_cells, ag_error *error) {
    double width = world->width, height = world->height;
    if (!(width >= 1 / MAX_SIDE && width <= MAX_SIDE && height >= 1 / MAX_SIDE &&
          height <= MAX_SIDE))
        return ag_error_set(error, AG_BAD_INPUT,
                            "the world is %g by %g, but each side must be from %g to %g", width,
                            height, 1 / MAX_SIDE, MAX_SIDE);
    if (world->depth != 0 && !(world->depth >= 1 / MAX_SIDE && world->depth <= MAX_SIDE))
        return ag_error_set(error, AG_BAD_INPUT,
                            "the world's depth is %g, but must be 0, or from %g to %g",
                            world->depth, 1 / MAX_SIDE, MAX_SIDE);
    if (!(world->radius >= 0))
        return ag_error_set(error, AG_BAD_INPUT, "the world's radius is %g, but must be 0 or more",
                            world->radius);
    if (!has_cells) return AG_OK;
    if (width != floor(width) || height != floor(height) || width * height > AG_MAX_CELLS)
        return ag_error_set(error, AG_BAD_INPUT,
                            "the world is %g by %g, but one with a grid or layers needs integer "
                            "sides and at most %d cells",
                            width, height, AG_MAX_CELLS);
    if (world->shape > AG_HEXAGON)
        return ag_error_set(error, AG_BAD_INPUT, "invalid world shape %d", world->shape);
    if (world->shape == AG_HEXAGON && world->wrap && fmod(height, 2) != 0)
        return ag_error_set(error, AG_BAD_INPUT, "a torus of hexagons needs an even height, not %g",
                            height);
    if (world->layers.count > AG_MAX_LAYERS)
        return ag_error_set(error, AG_BAD_INPUT, "a world has at most %d layers", AG_MAX_LAYERS);
    for (size_t i = 0; i < world->layers.count; i++)
        AG_TRY(validate_layer(&world->layers.items[i], i, error));
    return AG_OK;
}

static ag_status allocate_cells(ag_environment *environment, ag_error *error) {
    const ag_world *world = &environment->world;
    environment->lattice =
        (ag_lattice){{(int32_t)world->width, (int32_t)world->height}, world->wrap, world->shape};
    environment->volume = ag_volume_create(environment->lattice,
                                           has_grid_kind(environment) ? (int32_t)world->depth : 0);
    size_t cell_count = ag_lattice_count_cells(&environment->lattice);
    double bytes = 0;
    AG_FOR_EACH(layer, world->layers)
        bytes += (double)(cell_count * ag_layer_get_cell_size(layer->type));
    bool succeeded = bytes < 0x1p25 || bytes < ag_get_physical_memory_bytes();
    if (succeeded && world->exclusive)
        succeeded = ag_occupancy_create(&environment->occupancy,
                                        ag_volume_count_cells(&environment->volume));
    for (size_t i = 0; succeeded && i < world->layers.count; i++) {
        ag_type type = world->layers.items[i].type;
        environment->layers[i] =
            (ag_layer_data){ag_allocate_cell_array(cell_count, ag_layer_get_cell_size(type)), type};
        succeeded = environment->layers[i].cells;
        environment->layer_count += succeeded;
    }
    return succeeded
               ? AG_OK
               : ag_error_set(error, AG_NO_MEMORY, "not enough memory for %zu cells", cell_count);
}

/* A scalar field that has either type, or null. */
static const ag_field *find_field(const ag_kind *kind, const char *name, ag_type type,
                                  ag_type other_type) {
    for (size_t i = 0; i < kind->state.count; i++) {
        const ag_field *field = &kind->state.fields[i];
        if (field->name && strcmp(field->name, name) == 0 && ag_field_length(field) == 1 &&
            (field->type == type || field->type == other_type))
            return field;
    }
    return nullptr;
}

static ag_status bind_kind(ag_environment *environment, ag_population *population,
                           ag_error *error) {
    const ag_kind *kind = population->kind;
    bool is_on_grid = kind->space == AG_GRID;
    const ag_field *x = is_on_grid ? find_field(kind, "x", AG_INT32, AG_INT32)
                                   : find_field(kind, "x", AG_FLOAT, AG_DOUBLE);
    const ag_field *y = x ? find_field(kind, "y", x->type, x->type) : nullptr;
    if (!y)
        return ag_error_set(error, AG_BAD_INPUT, "kind '%s' needs fields `x` and `y`, %s",
                            kind->name,
                            is_on_grid ? "both int32_t, to be on a grid"
                                       : "both float or both double, to be in continuous space");
    bool has_depth = environment->world.depth > 0;
    const ag_field *z = has_depth ? find_field(kind, "z", x->type, x->type) : x;
    if (!z)
        return ag_error_set(
            error, AG_BAD_INPUT,
            "the world has a depth, so kind '%s' needs a field `z` of the same type as `x`",
            kind->name);
    const char *mark_name = is_on_grid ? environment->world.mark : nullptr;
    const ag_field *mark = mark_name ? find_field(kind, mark_name, AG_UINT8, AG_BOOL) : nullptr;
    if (mark_name && (!mark || !environment->world.exclusive))
        return ag_error_set(error, AG_BAD_INPUT,
                            "the world's mark needs an exclusive grid, and a uint8_t or bool field "
                            "`%s` in kind '%s'",
                            mark_name, kind->name);
    ag_space_binding binding = {.offsets = {x->offset, y->offset, z->offset},
                                .mark_offset = mark ? mark->offset : SIZE_MAX,
                                .coordinate_type = x->type,
                                .has_depth = has_depth};
    auto bind = is_on_grid ? ag_bind_to_grid : ag_bind_to_continuous_space;
    return bind(environment, population, binding) ? AG_OK : ag_set_out_of_memory(error);
}

static ag_status validate_supplied_agents(ag_space_binding *binding, ag_error *error) {
    const ag_population *population = binding->population;
    for (size_t slot = 0; slot < population->columns.count; slot++) {
        if (binding->ops->validate(binding, ag_population_get_state(population, slot), error))
            return ag_error_prefix(error, "%s %" PRId64, population->kind->name,
                                   population->columns.ids[slot]);
        if (binding->tracks_turns) binding->ops->update_agent(binding, slot);
    }
    return AG_OK;
}

static ag_status create_world(ag_environment *environment, ag_world world, ag_error *error) {
    if (environment->has_world)
        return ag_error_set(error, AG_BAD_INPUT, "a model calls ag_world_create only once");
    /* `create` may have derived the geometry from supplied agents, which a restore does not have.
     */
    if (environment->has_saved_world && environment->was_supplied) {
        ag_world saved = environment->saved_world;
        saved.mark = world.mark;
        saved.layers = world.layers;
        world = saved;
    }
    bool has_grid = has_grid_kind(environment), has_cells = has_grid || world.layers.count;
    AG_TRY(validate_world(&world, has_cells, error));
    if (has_grid) AG_TRY(validate_grid_depth(&world, error));
    for (size_t i = 0; i < world.layers.count; i++)
        environment->layer_definitions[i] = world.layers.items[i];
    world.layers.items = environment->layer_definitions;
    environment->world = world;
    environment->has_world = true;
    if (has_cells) AG_TRY(allocate_cells(environment, error));
    AG_FOR_EACH(population, environment->agents->kinds) {
        if (population->kind->space != AG_CONTINUOUS && population->kind->space != AG_GRID)
            continue;
        AG_TRY(bind_kind(environment, population, error));
        if (environment->agents->is_supplied)
            AG_TRY(validate_supplied_agents(population->space, error));
    }
    return AG_OK;
}

void ag_world_create(ag_agent *facilitator, ag_world world) {
    ag_environment *environment = facilitator->worker->environment;
    ag_error error;
    if (ag_require_setup_context(facilitator, __func__) && create_world(environment, world, &error))
        ag_environment_fail(environment, &error);
}
