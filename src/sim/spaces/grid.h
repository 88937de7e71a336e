/* Grids: the private state of a kind on one, which grid*.c share. */
#pragma once

#include "sim/spaces/shared_state.h"

typedef struct {
    ag_space_binding binding;
    ag_volume volume;      /* A copy of the environment's, which saves a load. */
    ag_lattice fast_plane; /* Empty if the grid has a depth, which disables the fast paths. */
    ag_cell_lists lists;   /* The index. */
    ag_uint32_array occupied_cells;  /* If exclusive: each slot's cell plus one, or zero. */
    ag_neighbour_offsets neighbours; /* Empty if the grid has a depth. */
} ag_grid;

AG_INLINE ag_grid *ag_as_grid(const ag_space_binding *binding) { return (ag_grid *)binding; }

AG_INLINE ag_cell_3d ag_read_cell(const size_t offsets[AG_DIMENSIONS], bool has_depth,
                                  const char *state) {
    return (ag_cell_3d){*(const int32_t *)(state + offsets[AG_X]),
                        *(const int32_t *)(state + offsets[AG_Y]),
                        has_depth ? *(const int32_t *)(state + offsets[AG_Z]) : 0};
}

AG_INLINE ag_cell_3d ag_grid_get_position(const ag_grid *grid, const void *state) {
    return ag_read_cell(grid->binding.offsets, AG_UNLIKELY(grid->volume.has_depth), state);
}

AG_INLINE void ag_grid_set_position(const ag_grid *grid, void *state, ag_cell_3d cell) {
    if (AG_UNLIKELY(grid->volume.has_depth))
        *(int32_t *)((char *)state + grid->binding.offsets[AG_Z]) = cell.z;
    *(int32_t *)((char *)state + grid->binding.offsets[AG_X]) = cell.x;
    *(int32_t *)((char *)state + grid->binding.offsets[AG_Y]) = cell.y;
}

/* Applies the boundary conditions to `state`, and sets `index` to its cell. False, having failed
 * the run, if it is outside a bounded grid. */
AG_INLINE bool ag_grid_locate(ag_grid *grid, void *state, ag_id id, uint32_t *index) {
    ag_cell_3d cell = ag_grid_get_position(grid, state);
    if (AG_UNLIKELY(!ag_volume_contains(&grid->volume, cell))) {
        if (!grid->binding.ops->apply_boundary(&grid->binding, state, id)) return false;
        cell = ag_grid_get_position(grid, state);
    }
    *index = ag_volume_get_index(&grid->volume, cell);
    return true;
}

/* Gets the agent's cell. True if it is inside a grid without depth, and no ag_write is pending. */
AG_INLINE bool ag_grid_can_use_fast_path(const ag_grid *grid, const ag_agent *self,
                                         ag_cell_3d *cell) {
    *cell = ag_read_cell(grid->binding.offsets, false, self->state);
    return ag_lattice_contains(&grid->fast_plane, cell->x, cell->y) &&
           !grid->binding.environment->modified_agents.count;
}

/* A radius in steps, clamped to the largest distance between cells. -1 if it is negative. */
AG_INLINE int64_t ag_to_step_count(double radius) {
    return radius >= 0 ? (int64_t)AG_MIN(radius, AG_MAX_CELLS + 1.0) : -1;
}

/* The cell that contains a finite point. False outside a bounded grid. */
AG_INLINE bool ag_find_cell(const ag_volume *volume, ag_point point, ag_cell_3d *cell) {
    double x = point.coordinates[AG_X], y = point.coordinates[AG_Y],
           z = volume->has_depth ? point.coordinates[AG_Z] : 0;
    double width = volume->plane.extents[AG_X], height = volume->plane.extents[AG_Y];
    if (x >= 0 && x < width && y >= 0 && y < height &&
        (!volume->has_depth || (z >= 0 && z < volume->plane_count))) {
        *cell = (ag_cell_3d){(int32_t)x, (int32_t)y, (int32_t)z};
        return true;
    }
    return volume->plane.is_periodic &&
           ag_volume_locate(volume, (int64_t)fmod(floor(x), width), (int64_t)fmod(floor(y), height),
                            (int64_t)fmod(floor(z), volume->plane_count), cell);
}

/* grid.c */

/* Binds a kind, given the fields of `binding` that describe its state. False if allocation fails.
 */
bool ag_bind_to_grid(ag_environment *environment, ag_population *population,
                     ag_space_binding binding);

/* grid_queries.c and grid_moves.c: entries of the grid's ag_space_ops. */
bool ag_grid_search(ag_agent *self, const ag_space_binding *binding, ag_spatial_query *query);
ag_id ag_grid_sample_neighbour(ag_agent *self, int kind, double radius);
bool ag_grid_move_to(ag_agent *self, double x, double y);
bool ag_grid_move_to_3d(ag_agent *self, ag_point point);
bool ag_grid_move_anywhere(ag_agent *self);
bool ag_grid_move_nearby(ag_agent *self, double radius);

/* grid_occupancy.c: exclusive grids. */

/* The slot's cell plus one, or zero if it occupies none. */
AG_INLINE uint32_t ag_get_occupied_cell(const ag_grid *grid, size_t slot) {
    return slot < grid->occupied_cells.count ? grid->occupied_cells.items[slot] : 0;
}

/* The tag of a cell that holds an agent with this state. */
AG_INLINE uint8_t ag_get_cell_tag(const ag_grid *grid, const void *state) {
    size_t offset = grid->binding.mark_offset;
    return offset == SIZE_MAX ? 1 : ((const uint8_t *)state)[offset] + 1;
}

/* Whether the slot already occupies cell `index`, with this state's mark. */
AG_INLINE bool ag_is_occupancy_current(const ag_grid *grid, size_t slot, const void *state,
                                       uint32_t index) {
    return ag_get_occupied_cell(grid, slot) == index + 1 &&
           grid->binding.environment->occupancy.tags[index] == ag_get_cell_tag(grid, state);
}

/* Releases the slot's cell and occupies cell `index`. Fails the run if another agent is there. */
void ag_occupy_cell(ag_grid *grid, size_t slot, const void *state, uint32_t index);
void ag_release_cell(ag_space_binding *binding, size_t slot);
void ag_rebuild_occupancy(ag_grid *grid);

/* These resolve the conflicts of a lockstep phase, in this order. */
void ag_resolve_move_claims(ag_environment *environment);
void ag_resolve_spawn_claims(ag_environment *environment, ag_merged_commands spawns);
