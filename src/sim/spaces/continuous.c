/* Kinds in continuous space. */
#include "sim/spaces/continuous.h"

#include "sim/spaces/queries.h"

static void destroy_space(ag_space_binding *binding) {
    ag_spatial_index_free(&ag_as_continuous(binding)->index);
    ag_array_free(&ag_as_continuous(binding)->id_back_buffer);
}

/* A point on the upper boundary is accepted, since rounding in a file can put it there. */
static ag_status validate_state(const ag_space_binding *binding, const void *state,
                                ag_error *error) {
    const ag_cell_layout *layout = ag_get_cell_layout(binding);
    ag_position_view view = ag_get_positions(binding, state);
    ag_point point = ag_position_view_get(&view, layout->is_double, 0);
    AG_FOR_EACH_AXIS(axis)
        if (!(point.coordinates[axis] >= 0 && point.coordinates[axis] <= layout->axes[axis].extent))
            return ag_error_set(
                error, AG_BAD_INPUT, "(%s) is outside the world, which is %s",
                ag_format_point(point, layout->has_depth, ", ").text,
                ag_format_point(ag_cell_layout_get_extents(layout), layout->has_depth, " by ")
                    .text);
    return AG_OK;
}

/* Applies the boundary conditions to `state`, and sets `point` to the result. */
AG_INLINE bool locate_state(ag_space_binding *binding, void *state, ag_id id, ag_point *point) {
    const ag_cell_layout *layout = ag_get_cell_layout(binding);
    ag_position_view view = ag_get_positions(binding, state);
    *point = ag_position_view_get(&view, layout->is_double, 0);
    if (AG_LIKELY(ag_cell_layout_contains(layout, *point))) return true;
    ag_error error;
    ag_point bounded = *point;
    if (ag_point_apply_boundary(layout, &bounded, id, &error)) {
        ag_environment_fail(binding->environment, &error);
        return false;
    }
    ag_position_view_set(&view, layout->is_double, 0, bounded);
    *point = bounded;
    return true;
}

static bool apply_boundary(ag_space_binding *binding, void *state, ag_id id) {
    return locate_state(binding, state, id, &(ag_point){});
}

static ag_cell_sort plan_sort(const ag_space_binding *binding) {
    const ag_environment *environment = binding->environment;
    const ag_columns *columns = &binding->population->columns;
    return (ag_cell_sort){.engine = environment->workers->engine,
                          .isa = environment->workers->config->execution.isa,
                          .layout = ag_cell_layout_create(&environment->world,
                                                          ag_get_cell_layout(binding)->is_double,
                                                          columns->count),
                          .positions = ag_get_positions(binding, columns->states),
                          .ids = columns->ids,
                          .max_id = environment->run->counters.last_id};
}

static bool run_sort(ag_space_binding *binding, const ag_cell_sort *sort) {
    ag_error error;
    ag_status status = ag_spatial_index_build(&ag_as_continuous(binding)->index, sort, &error);
    if (status) ag_environment_fail(binding->environment, &error);
    return !status;
}

/* Permutes the columns into (cell, id) order, which also builds the index. */
static void sort_storage(ag_space_binding *binding) {
    ag_population *population = binding->population;
    ag_columns *columns = &population->columns;
    auto id_buffer = &ag_as_continuous(binding)->id_back_buffer;
    if (!ag_array_reserve(id_buffer, population->capacity)) {
        ag_run_fail_out_of_memory(population->run);
        return;
    }
    ag_disable_huge_pages(id_buffer->items, id_buffer->capacity * sizeof(ag_id));
    ag_cell_sort sort = plan_sort(binding);
    sort.sorted_states = population->back_buffer;
    sort.sorted_ids = id_buffer->items;
    if (!run_sort(binding, &sort)) return;
    AG_SWAP(columns->ids, id_buffer->items);
    id_buffer->capacity = (uint32_t)population->capacity;
    AG_SWAP(columns->states, population->back_buffer);
    columns->previous = columns->states;
    if (ag_population_has_components(population)) {
        /* The old ids are no longer needed, and their buffer holds as many pointers. */
        struct ag_components **sorted = (struct ag_components **)id_buffer->items;
        const uint32_t *order = ag_as_continuous(binding)->index.table.order.items;
        for (size_t slot = 0; slot < columns->count; slot++)
            sorted[slot] = columns->components[order[slot]];
        memcpy(columns->components, sorted, columns->count * sizeof *sorted);
    }
    ag_population_mark_permuted(population);
    ag_set_indexed(binding, true);
}

bool ag_has_lockstep_phase(const ag_population *population) {
    AG_FOR_EACH(phase, population->run->phases)
        if (phase->order == AG_LOCKSTEP && !phase->mail_only &&
            (!phase->only || phase->only & AG_KIND(population->index)))
            return true;
    return false;
}

static void refresh_positions(ag_space_binding *binding) {
    const ag_population *population = binding->population;
    ag_point point;
    if (population->columns.count && ag_has_lockstep_phase(population))
        sort_storage(binding);
    else if (binding->positions_dirty)
        for (size_t slot = 0; slot < population->columns.count; slot++)
            locate_state(binding, ag_population_get_state(population, slot),
                         population->columns.ids[slot], &point);
}

static void update_agent(ag_space_binding *binding, size_t slot) {
    const ag_population *population = binding->population;
    ag_point point;
    if (locate_state(binding, ag_population_get_state(population, slot),
                     population->columns.ids[slot], &point) &&
        !ag_spatial_index_update(&ag_as_continuous(binding)->index, (uint32_t)slot,
                                 point.coordinates[AG_X], point.coordinates[AG_Y],
                                 point.coordinates[AG_Z]))
        ag_run_fail_out_of_memory(population->run);
}

static void remove_agent(ag_space_binding *binding, size_t slot) {
    ag_spatial_index_remove(&ag_as_continuous(binding)->index, (uint32_t)slot);
}

/* During set-up, uninitialised agents are all at the origin. The sorted table then stays empty, and
 * the initialised agents go in the overflow lists. */
static bool build_index(ag_space_binding *binding, const ag_agent *querier) {
    const ag_population *population = binding->population;
    ag_cell_sort sort = plan_sort(binding);
    if (binding->uninitialized_count) sort.positions.count = 0;
    if (!run_sort(binding, &sort) || !querier) return true;
    if (!ag_spatial_index_begin_updates(&ag_as_continuous(binding)->index, &sort.positions))
        return false;
    if (!binding->uninitialized_count && !population->dead_count) return true;
    for (size_t slot = 0; slot < population->columns.count; slot++)
        (ag_is_slot_initialized(binding, slot, querier) ? update_agent : remove_agent)(binding,
                                                                                       slot);
    return true;
}

static bool search_index(ag_agent *self, const ag_space_binding *binding, ag_spatial_query *query) {
    const ag_cell_layout *layout = ag_get_cell_layout(binding);
    if (layout->is_periodic && !ag_cell_layout_contains(layout, query->centre))
        ag_point_apply_boundary(layout, &query->centre, 0, nullptr);
    size_t first = query->results->count;
    if (!ag_spatial_index_search(&ag_as_continuous(binding)->index, query,
                                 &self->worker->queries->candidates))
        return false;
    ag_neighbour *results = query->results->items;
    for (size_t i = first, end = query->results->count; i < end; i++) {
        results[i].id = query->ids[results[i].id];
        results[i].kind = query->kind;
        if (!layout->has_depth) results[i].dz = 0;
    }
    return true;
}

AG_INLINE bool set_position(ag_agent *self, ag_point point, bool has_depth) {
    if (!ag_begin_move(self, point.coordinates[AG_X], point.coordinates[AG_Y])) return false;
    const ag_space_binding *binding = self->population->space;
    const ag_cell_layout *layout = ag_get_cell_layout(binding);
    AG_FOR_EACH_WORLD_AXIS(axis, has_depth)
    point.coordinates[axis] = ag_apply_boundary(layout, axis, point.coordinates[axis]);
    ag_position_view view = ag_get_positions(binding, self->state);
    view.has_depth = has_depth;
    ag_position_view_set(&view, layout->is_double, 0, point);
    return true;
}

static bool move_to(ag_agent *self, double x, double y) {
    return set_position(self, (ag_point){{x, y}}, false);
}

static bool move_to_3d(ag_agent *self, ag_point point) { return set_position(self, point, true); }

static bool move_anywhere(ag_agent *self) {
    const ag_cell_layout *layout = ag_get_cell_layout(self->population->space);
    double x = ag_random(self) * layout->axes[AG_X].extent;
    double y = ag_random(self) * layout->axes[AG_Y].extent;
    if (!layout->has_depth) return move_to(self, x, y);
    return move_to_3d(self, (ag_point){{x, y, ag_random(self) * layout->axes[AG_Z].extent}});
}

/* Rejection sampling in the unit disc or ball. */
static bool move_nearby(ag_agent *self, double radius) {
    if (!ag_begin_move(self, radius, radius)) return false;
    bool has_depth = self->population->space->has_depth;
    double x = 1, y = 1, z = 0;
    while (x * x + y * y + z * z >= 1) {
        x = ag_random_between(self, -1, 1);
        y = ag_random_between(self, -1, 1);
        if (has_depth) z = ag_random_between(self, -1, 1);
    }
    return has_depth ? ag_move_by_3d(self, x * radius, y * radius, z * radius)
                     : ag_move_by(self, x * radius, y * radius);
}

/* Finding the addresses costs half as much as a query, which only a last-level miss justifies. */
static void prefetch_queries(const ag_space_binding *binding, ag_slot_range range, int depth) {
    ag_position_view positions = ag_get_positions(binding, binding->population->columns.states);
    if (!ag_is_indexed(binding) || positions.count < 8 * AG_MAX_CACHED_AGENTS) return;
    for (size_t i = range.begin; i < range.end; i++)
        ag_spatial_index_prefetch(&ag_as_continuous(binding)->index, &positions,
                                  range.order ? range.order[i] : (uint32_t)i, depth);
}

static const ag_space_ops continuous_ops = {
    .size = sizeof(ag_continuous_space),
    .destroy = destroy_space,
    .validate = validate_state,
    .apply_boundary = apply_boundary,
    .refresh = refresh_positions,
    .build_index = build_index,
    .builds_in_parallel = true,
    .update_agent = update_agent,
    .remove_agent = remove_agent,
    .search = search_index,
    .sample_neighbour = ag_sample_from_neighbours,
    .move_to = move_to,
    .move_to_3d = move_to_3d,
    .move_anywhere = move_anywhere,
    .move_nearby = move_nearby,
    .prefetch = prefetch_queries,
};

bool ag_bind_to_continuous_space(ag_environment *environment, ag_population *population,
                                 ag_space_binding binding) {
    binding.ops = &continuous_ops;
    if (!ag_bind_kind(environment, population, binding)) return false;
    ag_as_continuous(population->space)->index.table.layout =
        ag_cell_layout_create(&environment->world, binding.coordinate_type == AG_DOUBLE, 0);
    return true;
}
