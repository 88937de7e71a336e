/* Moves on a grid, and the queries that choose a cell to move to. */
#include "sim/spaces/grid.h"

/* Whether the cell is empty, shareable, or occupied by the agent itself. */
AG_INLINE bool is_available(const ag_agent *self, const ag_environment *environment,
                            ag_cell_3d cell) {
    const ag_space_binding *binding = self->population->space;
    uint32_t index = ag_volume_get_index(&environment->volume, cell);
    return !environment->occupancy.tags || !environment->occupancy.tags[index] ||
           (binding && binding->is_exclusive &&
            ag_get_occupied_cell(ag_as_grid(binding), self->slot) == index + 1);
}

/* `cell` must be available. In lockstep it is claimed when the phase ends. Returns true. */
AG_INLINE bool enter_cell(ag_agent *self, ag_grid *grid, ag_cell_3d cell) {
    ag_grid_set_position(grid, self->state, cell);
    if (grid->binding.is_exclusive && ag_is_immediate(self))
        ag_occupy_cell(grid, self->slot, self->state, ag_volume_get_index(&grid->volume, cell));
    return true;
}

AG_INLINE bool try_enter_cell(ag_agent *self, ag_grid *grid, int64_t x, int64_t y, int64_t z) {
    ag_cell_3d cell;
    return ag_volume_locate(&grid->volume, x, y, z, &cell) &&
           is_available(self, grid->binding.environment, cell) && enter_cell(self, grid, cell);
}

AG_INLINE bool try_enter_point(ag_agent *self, ag_point point) {
    ag_grid *grid = ag_as_grid(self->population->space);
    ag_cell_3d cell;
    return ag_find_cell(&grid->volume, point, &cell) &&
           is_available(self, grid->binding.environment, cell) && enter_cell(self, grid, cell);
}

[[gnu::noinline]] bool ag_grid_move_to_3d(ag_agent *self, ag_point point) {
    return try_enter_point(self, point);
}

bool ag_grid_move_to(ag_agent *self, double x, double y) {
    const ag_grid *grid = ag_as_grid(self->population->space);
    if (!ag_begin_move(self, x, y)) return false;
    if (!grid->volume.has_depth) return try_enter_point(self, (ag_point){{x, y}});
    return ag_grid_move_to_3d(self, (ag_point){{x, y, ag_grid_get_position(grid, self->state).z}});
}

bool ag_grid_move_anywhere(ag_agent *self) {
    ag_grid *grid = ag_as_grid(self->population->space);
    const ag_volume *volume = &grid->volume;
    uint32_t index = 0;
    if (grid->binding.is_exclusive)
        return ag_occupancy_sample_empty(&grid->binding.environment->occupancy,
                                         ag_volume_count_cells(volume), &self->random, &index) &&
               enter_cell(self, grid, ag_volume_get_cell(volume, index));
    ag_cell_3d cell = {};
    cell.x = (int32_t)ag_random_below(self, volume->plane.extents[AG_X]);
    cell.y = (int32_t)ag_random_below(self, volume->plane.extents[AG_Y]);
    if (volume->has_depth) cell.z = (int32_t)ag_random_below(self, volume->plane_count);
    return enter_cell(self, grid, cell);
}

[[gnu::noinline]] static bool move_by_enumeration(ag_agent *self, ag_grid *grid, ag_cell_3d from,
                                                  int64_t radius) {
    ag_query_buffers *buffers = ag_get_query_buffers(self);
    if (!buffers) return false;
    ag_cell_3d_array *targets = &buffers->move_targets;
    if (!ag_volume_list_within(&grid->volume, from, radius, targets)) ag_fail_out_of_memory(self);
    uint32_t count = 0;
    AG_FOR_EACH(cell, *targets)
        if (is_available(self, grid->binding.environment, *cell)) targets->items[count++] = *cell;
    return count && enter_cell(self, grid, targets->items[ag_random_below(self, count)]);
}

/* Rejection sampling in the enclosing square or cube, and then enumeration. The attempts are
 * independent, so every available cell is equally likely. */
[[gnu::noinline]] static bool move_by_sampling(ag_agent *self, double real_radius) {
    enum {
        MAX_ATTEMPTS = 8,
        MAX_SQUARE_SIDE = 65535,
        MAX_CUBE_SIDE = 1625
    }; /* For 32-bit counts. */
    if (!ag_begin_move(self, real_radius, real_radius)) return false;
    ag_grid *grid = ag_as_grid(self->population->space);
    const ag_volume *volume = &grid->volume;
    ag_cell_3d from = ag_grid_get_position(grid, self->state);
    int64_t radius = ag_to_step_count(real_radius), side = 2 * radius + 1;
    if (radius < 1 || !ag_volume_locate(volume, from.x, from.y, from.z, &from)) return false;
    const ag_lattice *plane = &volume->plane;
    uint32_t plane_count = volume->has_depth ? (uint32_t)side : 1;
    bool can_sample =
        side <= (volume->has_depth ? MAX_CUBE_SIDE : MAX_SQUARE_SIDE) &&
        !(plane->is_periodic && (side > plane->extents[AG_X] || side > plane->extents[AG_Y] ||
                                 plane_count > (uint32_t)volume->plane_count));
    for (int attempt = 0; attempt < MAX_ATTEMPTS && can_sample; attempt++) {
        uint32_t area = (uint32_t)(side * side), target_count = area * plane_count - 1;
        uint32_t target = (uint32_t)ag_random_below(self, target_count);
        target += target >= target_count / 2; /* Skips the centre. */
        int64_t dz = volume->has_depth ? target / area - radius : 0;
        if (volume->has_depth) target %= area;
        int64_t dx = target % (uint32_t)side - radius, dy = target / (uint32_t)side - radius;
        ag_offset_range columns =
            ag_shape_get_column_range(plane->shape, ag_project_cell(from),
                                      ag_volume_get_slice(volume, from.z, radius, dz).radius, dy);
        if (dx >= columns.low && dx <= columns.high &&
            try_enter_cell(self, grid, from.x + dx, from.y + dy, from.z + dz))
            return true;
    }
    return move_by_enumeration(self, grid, from, radius);
}

[[gnu::noinline]] static bool step_slow(ag_agent *self, ag_grid *grid, int64_t x, int64_t y) {
    return try_enter_cell(self, grid, x, y, 0) || move_by_sampling(self, 1);
}

/* The fast path is one step, to a cell inside a grid that is not exclusive. */
bool ag_grid_move_nearby(ag_agent *self, double radius) {
    ag_grid *grid = ag_as_grid(self->population->space);
    ag_cell_3d from;
    if (AG_UNLIKELY(radius != 1 || !ag_grid_can_use_fast_path(grid, self, &from) ||
                    !grid->neighbours.count))
        return move_by_sampling(self, radius);
    ag_cell offset =
        grid->neighbours.offsets[from.y & 1][ag_random_below(self, grid->neighbours.count)];
    ag_cell_3d to = {from.x + offset.x, from.y + offset.y};
    if (AG_UNLIKELY(grid->binding.is_exclusive || !ag_volume_contains(&grid->volume, to)))
        return step_slow(self, grid, to.x, to.y);
    *(int32_t *)((char *)self->state + grid->binding.offsets[AG_X]) = to.x;
    *(int32_t *)((char *)self->state + grid->binding.offsets[AG_Y]) = to.y;
    return true;
}

static bool require_cells(ag_agent *self, const char *function) {
    bool has_cells = self->worker->environment->lattice.extents[AG_X];
    if (!has_cells) ag_fail(self, "%s: the model has no grid or layers", function);
    return has_cells;
}

static bool require_volume(ag_agent *self, const char *function) {
    bool has_depth = self->worker->environment->volume.has_depth;
    if (!has_depth) ag_fail(self, "%s needs a kind on a grid, in a world with a depth", function);
    return has_depth;
}

ag_cells ag_cells_around(ag_agent *self, int32_t x, int32_t y, int radius) {
    const ag_lattice *lattice = &self->worker->environment->lattice;
    ag_query_buffers *buffers =
        require_cells(self, __func__) ? ag_get_query_buffers(self) : nullptr;
    if (!buffers) return (ag_cells){};
    ag_cell centre;
    buffers->cells.count = 0;
    if (!ag_lattice_locate(lattice, x, y, &centre))
        ag_fail(self, "ag_cells_around: (%d, %d) is off the grid", x, y);
    else if (!ag_lattice_list_within(lattice, centre, radius, &buffers->cells))
        ag_fail_out_of_memory(self);
    return (ag_cells){buffers->cells.items, buffers->cells.count};
}

ag_cells_3d ag_cells_around_3d(ag_agent *self, int32_t x, int32_t y, int32_t z, int radius) {
    const ag_volume *volume = &self->worker->environment->volume;
    ag_query_buffers *buffers =
        require_volume(self, __func__) ? ag_get_query_buffers(self) : nullptr;
    if (!buffers) return (ag_cells_3d){};
    ag_cell_3d centre;
    buffers->cells_3d.count = 0;
    if (!ag_volume_locate(volume, x, y, z, &centre))
        ag_fail(self, "ag_cells_around_3d: (%d, %d, %d) is off the grid", x, y, z);
    else if (!ag_volume_list_within(volume, centre, radius, &buffers->cells_3d))
        ag_fail_out_of_memory(self);
    return (ag_cells_3d){buffers->cells_3d.items, buffers->cells_3d.count};
}

AG_INLINE bool has_room(ag_agent *self, int32_t x, int32_t y, int32_t z) {
    ag_environment *environment = self->worker->environment;
    ag_sync_writes(environment);
    ag_cell_3d cell;
    return ag_volume_locate(&environment->volume, x, y, z, &cell) &&
           is_available(self, environment, cell);
}

bool ag_cell_has_room(ag_agent *self, int32_t x, int32_t y) {
    return require_cells(self, __func__) && ag_require_depth(self, __func__, false) &&
           has_room(self, x, y, 0);
}

bool ag_cell_has_room_3d(ag_agent *self, int32_t x, int32_t y, int32_t z) {
    return require_volume(self, __func__) && has_room(self, x, y, z);
}
