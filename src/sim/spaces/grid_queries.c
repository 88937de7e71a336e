/* Neighbour queries on a grid.
 *
 * A search uses its result array as a queue, in which an entry's `id` is at first its slot plus
 * one. No branch depends on a cell's contents, so the cache misses overlap. */
#include "sim/spaces/grid.h"
#include "sim/spaces/queries.h"

typedef struct {
    const uint32_t *heads;
    ag_lattice lattice;
    ag_neighbour *end;
    bool has_depth;
    double dz;
} Queue;

AG_INLINE void enqueue_head(void *context, ag_cell cell, int64_t dx, int64_t dy) {
    Queue *queue = context;
    uint32_t head = queue->heads[ag_lattice_get_index(&queue->lattice, cell)];
    queue->end->id = head;
    queue->end->dx = (double)dx;
    queue->end->dy = (double)dy;
    if (queue->has_depth) queue->end->dz = queue->dz;
    queue->end += head != 0;
}

/* Enqueues the successor of each entry from `begin` on. False if allocation fails. */
AG_INLINE bool enqueue_successors(const ag_cell_lists *lists, ag_neighbour_array *results,
                                  size_t begin, bool has_depth) {
    size_t count = results->count;
    for (size_t i = begin; i < count; i++) {
        if (count == results->capacity && !ag_array_reserve(results, count + 1)) return false;
        ag_neighbour *items = results->items;
        uint32_t next = lists->nodes.items[(uint32_t)items[i].id - 1].next;
        items[count].id = next;
        items[count].dx = items[i].dx;
        items[count].dy = items[i].dy;
        if (has_depth) items[count].dz = items[i].dz;
        __builtin_prefetch(ag_cell_lists_get_node_or(lists, next, 0));
        count += next != 0;
    }
    results->count = (uint32_t)count;
    return true;
}

/* Turns the entries from `begin` on into results, and drops the excluded slot. */
AG_INLINE void complete_results(const ag_spatial_query query, size_t begin, bool has_contiguous_ids,
                                bool has_depth) {
    ag_neighbour *items = query.results->items, *end = items + query.results->count;
    ag_neighbour *next = items + begin;
    for (const ag_neighbour *entry = next; entry < end; entry++) {
        uint32_t slot = (uint32_t)entry->id - 1;
        ag_id id = has_contiguous_ids ? query.ids[0] + slot : query.ids[slot];
        *next = (ag_neighbour){id,         ag_position_view_get_state(&query.positions, slot),
                               entry->dx,  entry->dy,
                               query.kind, has_depth ? entry->dz : 0};
        next += slot != query.excluded_slot;
    }
    query.results->count = (uint32_t)(next - items);
}

/* On an exclusive grid only the querying agent can share a list: it may be indexed in a cell that
 * it has assigned to itself, or has since given to another agent. */
AG_INLINE bool may_share_cells(const ag_grid *grid, uint32_t querier_slot) {
    if (!grid->binding.is_exclusive) return true;
    if (querier_slot >= grid->lists.nodes.count) return false;
    const ag_cell_list_node *node = &grid->lists.nodes.items[querier_slot];
    return node->next | node->previous;
}

AG_INLINE bool search_grid(ag_agent *self, const ag_space_binding *binding, ag_spatial_query *query,
                           bool has_depth) {
    const ag_grid *grid = ag_as_grid(binding);
    ag_volume volume = grid->volume;
    volume.has_depth = has_depth;
    ag_cell_3d centre;
    if (!ag_find_cell(&volume, query->centre, &centre)) {
        ag_fail(self, "the query's centre (%s) is off the grid",
                ag_format_point(query->centre, has_depth, ", ").text);
        return true;
    }
    ag_neighbour_array *results = query->results;
    int64_t radius = ag_to_step_count(query->radius);
    size_t begin = results->count;
    size_t max_end =
        begin + AG_MIN(ag_volume_count_max_within(&volume, radius), query->positions.count);
    if (max_end >= results->capacity && !ag_array_reserve(results, max_end + 1)) return false;
    Queue queue = {.lattice = volume.plane, .end = results->items + begin, .has_depth = has_depth};
    ag_offset_range planes = ag_volume_get_planes(&volume, centre.z, radius);
    for (int64_t dz = planes.low; dz <= planes.high; dz++) {
        ag_volume_slice slice = ag_volume_get_slice(&volume, centre.z, radius, dz);
        queue.heads = grid->lists.heads + (size_t)slice.z * volume.plane_size;
        queue.dz = (double)dz;
        ag_lattice_visit_within(&volume.plane, ag_project_cell(centre), slice.radius, &queue,
                                enqueue_head);
    }
    results->count = (uint32_t)(queue.end - results->items);

    bool has_successors = may_share_cells(grid, query->excluded_slot);
    bool has_contiguous_ids = ag_population_has_contiguous_ids(binding->population);
    for (size_t i = begin; query->positions.count > AG_MAX_CACHED_AGENTS && i < results->count;
         i++) {
        uint32_t slot = (uint32_t)results->items[i].id - 1;
        if (!has_contiguous_ids) __builtin_prefetch(query->ids + slot);
        if (has_successors) __builtin_prefetch(&grid->lists.nodes.items[slot]);
    }
    bool succeeded = !has_successors || enqueue_successors(&grid->lists, results, begin, has_depth);
    complete_results(*query, begin, has_contiguous_ids, has_depth);
    return succeeded;
}

[[gnu::noinline]] static bool search_with_depth(ag_agent *self, const ag_space_binding *binding,
                                                ag_spatial_query *query) {
    return search_grid(self, binding, query, true);
}

bool ag_grid_search(ag_agent *self, const ag_space_binding *binding, ag_spatial_query *query) {
    return binding->has_depth ? search_with_depth(self, binding, query)
                              : search_grid(self, binding, query, false);
}

/* Sampling from the agent's own cell needs no result array, and gives the same agent. */
ag_id ag_grid_sample_neighbour(ag_agent *self, int kind, double radius) {
    const ag_populations *kinds = &self->worker->kinds;
    const ag_grid *grid = ag_as_grid(self->population->space);
    ag_cell_3d cell;
    if (AG_UNLIKELY(radius != 0 || (size_t)kind >= kinds->count ||
                    !ag_grid_can_use_fast_path(grid, self, &cell)))
        return ag_sample_from_neighbours(self, kind, radius);
    ag_population *population = &kinds->items[kind];
    const ag_space_binding *target = population->space;
    if (AG_UNLIKELY(!target || target->space != AG_GRID || !ag_is_indexed(target)))
        return ag_sample_from_neighbours(self, kind, radius);
    uint32_t slot = ag_cell_lists_sample(
        &ag_as_grid(target)->lists, ag_volume_get_index(&grid->volume, cell),
        population == self->population ? self->slot : AG_NO_SLOT, &self->random);
    if (slot == AG_NO_SLOT) return AG_NOBODY;
    self->worker->cached_location = (ag_agent_location){population, slot};
    return population->columns.ids[slot];
}

/* Counts around `centre`, the cell that the agent occupies, and excludes that cell. */
AG_INLINE int count_marked(const ag_grid *grid, ag_cell_3d centre, int radius, int mark,
                           bool has_depth) {
    if (radius < 0 || (unsigned)mark >= UINT8_MAX) return 0;
    const ag_occupancy *occupancy = &grid->binding.environment->occupancy;
    bool is_centre_marked = occupancy->tags[ag_volume_get_index(&grid->volume, centre)] == mark + 1;
    uint8_t tag = (uint8_t)(mark + 1);
    int count = has_depth
                    ? ag_count_tag_in_volume(occupancy->tags, &grid->volume, centre, radius, tag)
                    : ag_count_tag_in_plane(occupancy->tags, &grid->fast_plane,
                                            ag_project_cell(centre), radius, tag);
    return count - is_centre_marked;
}

/* First applies this turn's assignments to positions. */
[[gnu::noinline]] static int count_marked_slow(ag_agent *self, int radius, int mark) {
    ag_grid *grid = ag_as_grid(self->population->space);
    uint32_t index = 0;
    if (ag_is_immediate(self)) {
        ag_sync_writes(grid->binding.environment);
        if (ag_grid_locate(grid, self->state, self->id, &index))
            ag_occupy_cell(grid, self->slot, self->state, index);
    }
    uint32_t occupied = ag_get_occupied_cell(grid, self->slot);
    return occupied ? count_marked(grid, ag_volume_get_cell(&grid->volume, occupied - 1), radius,
                                   mark, grid->volume.has_depth)
                    : 0;
}

int ag_nearby_marked(ag_agent *self, int radius, int mark) {
    const ag_space_binding *binding = self->population->space;
    if (AG_UNLIKELY(!binding || binding->mark_offset == SIZE_MAX)) {
        ag_fail(self, "ag_nearby_marked needs an agent on a grid, in a world with a `mark`");
        return 0;
    }
    const ag_grid *grid = ag_as_grid(binding);
    ag_cell_3d cell;
    if (AG_LIKELY(ag_grid_can_use_fast_path(grid, self, &cell) &&
                  ag_get_occupied_cell(grid, self->slot) ==
                      ag_volume_get_index(&grid->volume, cell) + 1))
        return count_marked(grid, cell, radius, mark, false);
    return count_marked_slow(self, radius, mark);
}
