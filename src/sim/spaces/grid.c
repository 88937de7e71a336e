/* Kinds on a grid: the operations that maintain the index. */
#include "sim/spaces/grid.h"

/* `index` may be outside the array, so the address is not computed by pointer arithmetic. */
AG_INLINE void prefetch_element(const void *array, size_t size, size_t index) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    __builtin_prefetch((const void *)((uintptr_t)array + index * size));
}

AG_INLINE ag_cell_3d get_cell(const ag_position_view *view, size_t slot) {
    return ag_read_cell(view->offsets, view->has_depth, ag_position_view_get_state(view, slot));
}

static void destroy_grid(ag_space_binding *binding) {
    ag_cell_lists_free(&ag_as_grid(binding)->lists);
    ag_array_free(&ag_as_grid(binding)->occupied_cells);
}

static ag_status validate_state(const ag_space_binding *binding, const void *state,
                                ag_error *error) {
    const ag_volume *volume = &ag_as_grid(binding)->volume;
    const uint8_t *tags = binding->environment->occupancy.tags;
    ag_cell_3d cell = ag_grid_get_position(ag_as_grid(binding), state);
    if (!ag_volume_contains(volume, cell))
        return ag_error_set(error, AG_BAD_INPUT, "(%s) is off the grid, which is %s",
                            ag_volume_format_cell(volume, cell).text,
                            ag_volume_format_size(volume).text);
    if (tags && tags[ag_volume_get_index(volume, cell)])
        return ag_error_set(error, AG_BAD_INPUT, "cell (%s) is already full",
                            ag_volume_format_cell(volume, cell).text);
    return AG_OK;
}

static bool apply_boundary(ag_space_binding *binding, void *state, ag_id id) {
    const ag_grid *grid = ag_as_grid(binding);
    ag_cell_3d cell = ag_grid_get_position(grid, state);
    if (AG_LIKELY(ag_volume_contains(&grid->volume, cell))) return true;
    if (!ag_volume_locate(&grid->volume, cell.x, cell.y, cell.z, &cell))
        return ag_fail_invalid_position(binding, state, id);
    ag_grid_set_position(grid, state, cell);
    return true;
}

static void refresh_positions(ag_space_binding *binding) {
    if (binding->is_exclusive) ag_rebuild_occupancy(ag_as_grid(binding));
    if (binding->is_exclusive || !binding->positions_dirty) return;
    const ag_columns *columns = &binding->population->columns;
    const ag_volume volume = ag_as_grid(binding)->volume;
    const ag_position_view view = ag_get_positions(binding, columns->states);
    for (size_t slot = 0; slot < view.count; slot++) {
        ag_cell_3d cell = get_cell(&view, slot);
        if (AG_UNLIKELY(!ag_volume_contains(&volume, cell)))
            apply_boundary(binding, ag_position_view_get_state(&view, slot), columns->ids[slot]);
    }
}

/* Inserts in descending slot order, so that each cell's list ascends. */
static bool build_index(ag_space_binding *binding, const ag_agent *querier) {
    enum { PREFETCH_DISTANCE = 32, MAX_CACHED_CELLS = 1 << 17 };
    ag_grid *grid = ag_as_grid(binding);
    const ag_columns *columns = &binding->population->columns;
    const ag_volume volume = grid->volume;
    if (!ag_cell_lists_reset(&grid->lists, ag_volume_count_cells(&volume)) ||
        !ag_cell_lists_extend(&grid->lists, columns->count))
        return false;
    const ag_position_view view = ag_get_positions(binding, columns->previous);
    ag_cell_lists lists = grid->lists;
    bool includes_all = !binding->uninitialized_count && !binding->population->dead_count;
    for (size_t slot = view.count; slot-- > 0;) {
        if (lists.cell_count > MAX_CACHED_CELLS && slot >= PREFETCH_DISTANCE)
            prefetch_element(
                lists.heads, sizeof *lists.heads,
                ag_volume_get_index(&volume, get_cell(&view, slot - PREFETCH_DISTANCE)));
        if (!includes_all && !ag_is_slot_initialized(binding, slot, querier)) continue;
        ag_cell_3d cell = get_cell(&view, slot);
        if (AG_LIKELY(ag_volume_contains(&volume, cell)) ||
            apply_boundary(binding, ag_position_view_get_state(&view, slot), columns->ids[slot]))
            ag_cell_lists_insert(&lists, (uint32_t)slot,
                                 ag_volume_get_index(&volume, get_cell(&view, slot)));
    }
    return true;
}

[[gnu::noinline]] static void update_agent(ag_space_binding *binding, size_t slot) {
    ag_grid *grid = ag_as_grid(binding);
    const ag_population *population = binding->population;
    void *state = ag_population_get_state(population, slot);
    uint32_t index = 0;
    if (!ag_grid_locate(grid, state, population->columns.ids[slot], &index)) return;
    if (binding->is_exclusive && !ag_is_occupancy_current(grid, slot, state, index))
        ag_occupy_cell(grid, slot, state, index);
    if (!ag_is_indexed(binding)) return;
    if (slot < grid->lists.nodes.count || ag_cell_lists_extend(&grid->lists, slot + 1))
        ag_cell_lists_move(&grid->lists, (uint32_t)slot, index);
    else
        ag_run_fail_out_of_memory(population->run);
}

/* Most turns on an exclusive grid need no update, because the move functions have made it. */
static void update_agent_if_changed(ag_space_binding *binding, size_t slot) {
    const ag_grid *grid = ag_as_grid(binding);
    if (!ag_is_indexed(binding)) {
        const void *state = ag_population_get_state(binding->population, slot);
        ag_cell_3d cell = ag_read_cell(binding->offsets, false, state);
        if (ag_lattice_contains(&grid->fast_plane, cell.x, cell.y) &&
            ag_is_occupancy_current(grid, slot, state, ag_volume_get_index(&grid->volume, cell)))
            return;
    }
    update_agent(binding, slot);
}

static void remove_agent(ag_space_binding *binding, size_t slot) {
    ag_cell_lists *lists = &ag_as_grid(binding)->lists;
    if (binding->is_exclusive) ag_release_cell(binding, slot);
    if (ag_is_indexed(binding) && slot < lists->nodes.count)
        ag_cell_lists_remove(lists, (uint32_t)slot);
}

/* Includes the adjacent rows, since an agent often moves before it queries. */
AG_INLINE void prefetch_rows(const void *cells, size_t size, size_t width, size_t index) {
    prefetch_element(cells, size, index - width);
    prefetch_element(cells, size, index);
    prefetch_element(cells, size, index + width);
}

AG_INLINE void prefetch_cell(const ag_grid *grid, size_t slot, ag_cell_3d cell) {
    constexpr size_t MAX_PREFETCHED_LAYERS = 2;
    const ag_environment *environment = grid->binding.environment;
    size_t index = ag_volume_get_index(&grid->volume, cell),
           width = (size_t)grid->volume.plane.extents[AG_X];
    if (slot < grid->occupied_cells.count) {
        __builtin_prefetch(&grid->occupied_cells.items[slot]);
        prefetch_rows(environment->occupancy.tags, 1, width, index);
        if (ag_is_indexed(&grid->binding)) __builtin_prefetch(&grid->lists.nodes.items[slot]);
    }
    for (size_t i = 0; i < environment->layer_count && i < MAX_PREFETCHED_LAYERS; i++)
        prefetch_rows(environment->layers[i].cells,
                      ag_layer_get_cell_size(environment->layers[i].type), width, index);
    AG_FOR_EACH_BINDING(other, environment)
        if (other->space == AG_GRID && ag_is_indexed(other))
            prefetch_rows(ag_as_grid(other)->lists.heads, sizeof(uint32_t), width, index);
}

AG_INLINE void prefetch_occupant(void *context, ag_cell cell, int64_t, int64_t) {
    const ag_grid *grid = context;
    const ag_columns *columns = &grid->binding.population->columns;
    uint32_t head = grid->lists.heads[ag_lattice_get_index(&grid->fast_plane, cell)];
    prefetch_element(columns->states, columns->size, (size_t)head - 1);
}

/* Depth 0 fetches cells. Depth 1 fetches the adjacent agents of an indexed exclusive kind. */
static void prefetch_queries(const ag_space_binding *binding, ag_slot_range range, int depth) {
    ag_grid *grid = ag_as_grid(binding);
    if (binding->has_depth || depth > (ag_is_indexed(binding) && binding->is_exclusive)) return;
    for (size_t i = range.begin; i < range.end; i++) {
        size_t slot = range.order ? range.order[i] : i;
        ag_cell_3d cell = ag_read_cell(binding->offsets, false,
                                       ag_population_get_state(binding->population, slot));
        if (depth == 0)
            prefetch_cell(grid, slot, cell);
        else if (ag_volume_contains(&grid->volume, cell))
            ag_lattice_visit_within(&grid->fast_plane, ag_project_cell(cell), 1, grid,
                                    prefetch_occupant);
    }
}

static const ag_space_ops grid_ops = {
    .size = sizeof(ag_grid),
    .destroy = destroy_grid,
    .validate = validate_state,
    .apply_boundary = apply_boundary,
    .refresh = refresh_positions,
    .build_index = build_index,
    .update_agent = update_agent_if_changed,
    .remove_agent = remove_agent,
    .release_cell = ag_release_cell,
    .search = ag_grid_search,
    .sample_neighbour = ag_grid_sample_neighbour,
    .move_to = ag_grid_move_to,
    .move_to_3d = ag_grid_move_to_3d,
    .move_anywhere = ag_grid_move_anywhere,
    .move_nearby = ag_grid_move_nearby,
    .prefetch = prefetch_queries,
};

bool ag_bind_to_grid(ag_environment *environment, ag_population *population,
                     ag_space_binding binding) {
    binding.ops = &grid_ops;
    binding.is_exclusive = environment->world.exclusive;
    ag_grid *grid = ag_as_grid(ag_bind_kind(environment, population, binding));
    if (!grid) return false;
    grid->volume = environment->volume;
    if (binding.has_depth) return true;
    grid->fast_plane = grid->volume.plane;
    grid->neighbours = ag_lattice_get_neighbour_offsets(&grid->fast_plane);
    return true;
}
