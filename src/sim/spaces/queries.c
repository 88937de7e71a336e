/* The public queries and moves, which check their arguments and dispatch to a space. */
#include "sim/spaces/queries.h"

/* On a network, every coordinate is the node. */
AG_INLINE ag_point get_position(const ag_space_binding *binding, const void *state,
                                bool has_depth) {
    ag_position_view view = ag_get_positions(binding, state);
    view.has_depth = has_depth;
    if (binding->coordinate_type != AG_INT32)
        return ag_position_view_get(&view, binding->coordinate_type == AG_DOUBLE, 0);
    ag_point point = {};
    AG_FOR_EACH_WORLD_AXIS(axis, view.has_depth)
    point.coordinates[axis] = *(const int32_t *)(view.states + view.offsets[axis]);
    return point;
}

[[gnu::noinline]] static bool fail_without_space(ag_agent *self, const char *function) {
    ag_fail(self, "%s: kind '%s' has no .space", function,
            self->id == AG_FACILITATOR ? "facilitator" : self->population->kind->name);
    return false;
}

bool ag_move_to(ag_agent *self, double x, double y) {
    const ag_space_binding *binding = self->population->space;
    return binding ? binding->ops->move_to(self, x, y) : fail_without_space(self, __func__);
}

bool ag_move_by(ag_agent *self, double dx, double dy) {
    const ag_space_binding *binding = self->population->space;
    if (!binding) return fail_without_space(self, __func__);
    if (!ag_begin_move(self, dx, dy)) return false;
    ag_point from = get_position(binding, self->state, false);
    return binding->ops->move_to(self, from.coordinates[AG_X] + dx, from.coordinates[AG_Y] + dy);
}

static bool move_in_depth(ag_agent *self, const char *function, ag_point point, bool is_relative) {
    const ag_space_binding *binding = self->population->space;
    if (!binding) return fail_without_space(self, function);
    if (!binding->has_depth) {
        ag_fail(self, "%s needs a kind on a grid or in continuous space, in a world with a depth",
                function);
        return false;
    }
    ag_sync_writes(binding->environment);
    ag_point from = is_relative ? get_position(binding, self->state, true) : (ag_point){};
    AG_FOR_EACH_AXIS(axis) point.coordinates[axis] += from.coordinates[axis];
    AG_FOR_EACH_AXIS(axis)
        if (!isfinite(point.coordinates[axis])) {
            ag_fail(self, "%s: the destination (%s) is not finite", function,
                    ag_format_point(point, true, ", ").text);
            return false;
        }
    return binding->ops->move_to_3d(self, point);
}

bool ag_move_to_3d(ag_agent *self, double x, double y, double z) {
    return move_in_depth(self, __func__, (ag_point){{x, y, z}}, false);
}

bool ag_move_by_3d(ag_agent *self, double dx, double dy, double dz) {
    return move_in_depth(self, __func__, (ag_point){{dx, dy, dz}}, true);
}

bool ag_move_anywhere(ag_agent *self) {
    const ag_space_binding *binding = self->population->space;
    if (!binding) return fail_without_space(self, __func__);
    ag_sync_writes(binding->environment);
    return binding->ops->move_anywhere(self);
}

bool ag_move_nearby(ag_agent *self, double radius) {
    const ag_space_binding *binding = self->population->space;
    return binding ? binding->ops->move_nearby(self, radius) : fail_without_space(self, __func__);
}

/* In lockstep, the first worker to arrive builds the index while any others wait. */
static bool build_shared_index(ag_agent *self, ag_space_binding *binding) {
    if (!ag_can_allocate(self->worker)) return false;
    pthread_mutex_lock(&binding->environment->index_lock);
    bool is_built = ag_is_indexed(binding) || binding->ops->build_index(binding, nullptr);
    ag_set_indexed(binding, is_built);
    pthread_mutex_unlock(&binding->environment->index_lock);
    if (!is_built) ag_fail_out_of_memory(self);
    return is_built;
}

[[gnu::noinline]] static bool build_index(ag_agent *self, ag_space_binding *binding) {
    if (!ag_is_immediate(self)) return build_shared_index(self, binding);
    ag_run_state *run = self->worker->run;
    if (!run->failure.status && !binding->ops->build_index(binding, self))
        ag_run_fail_out_of_memory(run);
    if (run->failure.status) return false;
    ag_set_indexed(binding, true);
    binding->tracks_turns = true;
    self->needs_flush |= self->population == binding->population;
    return true;
}

AG_INLINE void search_kind(ag_agent *self, ag_population *population, ag_point centre,
                           double radius, ag_neighbour_array *results) {
    ag_space_binding *binding = population->space;
    if (AG_UNLIKELY(!ag_is_indexed(binding)) && !build_index(self, binding)) return;
    ag_spatial_query query = {.positions = ag_get_positions(binding, population->columns.previous),
                              .ids = population->columns.ids,
                              .kind = population->index,
                              .excluded_slot =
                                  population == self->population ? self->slot : AG_NO_SLOT,
                              .centre = centre,
                              .radius = radius,
                              .results = results};
    if (!binding->ops->search(self, binding, &query)) ag_fail_out_of_memory(self);
}

/* Grids and continuous space share the world's coordinates, so one query may cover both. */
AG_INLINE bool is_searchable(const ag_population *population, bool is_on_network) {
    return population->space && (population->space->space == AG_NETWORK) == is_on_network;
}

AG_INLINE ag_neighbours find_neighbours(ag_agent *self, int kind, bool is_on_network,
                                        ag_point centre, double radius) {
    ag_query_buffers *buffers = ag_get_query_buffers(self);
    if (!buffers) return (ag_neighbours){};
    ag_neighbour_array *results = &buffers->neighbours;
    results->count = 0;
    double x = centre.coordinates[AG_X], y = centre.coordinates[AG_Y], z = centre.coordinates[AG_Z];
    if (!isfinite(x) || !isfinite(y) || !isfinite(z) || !(radius >= 0)) {
        ag_fail(
            self, "a query needs a finite centre and radius >= 0, not (%s) and %g",
            ag_format_point((ag_point){{x, y, z}}, self->worker->environment->world.depth > 0, ", ")
                .text,
            radius);
        return (ag_neighbours){};
    }
    ag_sync_writes(self->worker->environment);
    const ag_populations *kinds = &self->worker->kinds;
    if (kind == AG_ANY) {
        AG_FOR_EACH(population, *kinds)
            if (is_searchable(population, is_on_network))
                search_kind(self, population, centre, radius, results);
    } else if ((size_t)kind < kinds->count || ag_require_kind(self, kind)) {
        ag_population *population = &kinds->items[kind];
        if (is_searchable(population, is_on_network))
            search_kind(self, population, centre, radius, results);
        else
            ag_fail(self, "the queried kind '%s' is not %s", population->kind->name,
                    is_on_network ? "on a network" : "on a grid or in continuous space");
    }
    return (ag_neighbours){results->items, results->count};
}

ag_neighbours ag_nearby_point(ag_agent *self, int kind, double x, double y, double radius) {
    if (!ag_require_depth(self, __func__, false)) return (ag_neighbours){};
    return find_neighbours(self, kind, false, (ag_point){{x, y}}, radius);
}

[[gnu::noinline]] ag_neighbours ag_nearby_point_3d(ag_agent *self, int kind, double x, double y,
                                                   double z, double radius) {
    if (!ag_require_depth(self, __func__, true)) return (ag_neighbours){};
    return find_neighbours(self, kind, false, (ag_point){{x, y, z}}, radius);
}

ag_neighbours ag_nearby_node(ag_agent *self, int kind, int32_t node, int radius) {
    return find_neighbours(self, kind, true, (ag_point){{node}}, radius);
}

ag_neighbours ag_nearby(ag_agent *self, int kind, double radius) {
    const ag_space_binding *binding = self->population->space;
    if (!binding) {
        fail_without_space(self, __func__);
        return (ag_neighbours){};
    }
    if (AG_UNLIKELY(binding->has_depth)) {
        ag_point point = get_position(binding, self->state, true);
        const double *centre = point.coordinates;
        return ag_nearby_point_3d(self, kind, centre[AG_X], centre[AG_Y], centre[AG_Z], radius);
    }
    return find_neighbours(self, kind, binding->space == AG_NETWORK,
                           get_position(binding, self->state, false), radius);
}

ag_id ag_sample_from_neighbours(ag_agent *self, int kind, double radius) {
    ag_neighbours neighbours = ag_nearby(self, kind, radius);
    if (!neighbours.count) return AG_NOBODY;
    const ag_neighbour *chosen =
        &neighbours.items[ag_random_below(self, (int64_t)neighbours.count)];
    ag_population *population = &self->worker->kinds.items[chosen->kind];
    size_t offset = (size_t)((const char *)chosen->state - population->columns.previous);
    self->worker->cached_location =
        (ag_agent_location){population, offset / population->columns.size};
    return chosen->id;
}

ag_id ag_nearby_random(ag_agent *self, int kind, double radius) {
    const ag_space_binding *binding = self->population->space;
    if (binding) return binding->ops->sample_neighbour(self, kind, radius);
    fail_without_space(self, __func__);
    return AG_NOBODY;
}
