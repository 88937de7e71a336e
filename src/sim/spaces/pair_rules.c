/* The queries of pair rules. */
#include "sim/spaces/continuous.h"

static ag_agent make_first_turn(const ag_range *range) {
    ag_agent self = range->agent;
    ag_range_enter(range, range->order ? range->order[range->begin] : range->begin, &self);
    return self;
}

/* Fails the run, and empties the range. Returns false. */
[[gnu::cold]] static bool reject_rule(ag_range *range, const char *message) {
    if (range->begin == range->end) return false;
    ag_agent self = make_first_turn(range);
    ag_fail(&self, "%s", message);
    range->end = range->begin;
    return false;
}

bool ag_lane_group_begin(ag_range *range, size_t state_size, int dimension_count,
                         ag_lane_group *group) {
    const ag_population *population = range->agent.population;
    if (population->kind->space != AG_CONTINUOUS || population->columns.size != state_size)
        return reject_rule(
            range, "a pair rule needs a kind in continuous space, with the rule's State type");
    const ag_cell_layout *layout = ag_get_cell_layout(population->space);
    if (dimension_count != AG_Z + layout->has_depth)
        return reject_rule(range,
                           layout->has_depth
                               ? "the world has a depth, so define the rule with AG_PAIR_RULE_3D"
                               : "AG_PAIR_RULE_3D needs a world with a depth");
    group->radius = population->space->environment->world.radius;
    group->width = layout->axes[AG_X].extent;
    group->height = layout->axes[AG_Y].extent;
    group->depth = layout->axes[AG_Z].extent;
    group->candidates = population->columns.previous;
    group->next_index = range->begin;
    group->spans = group->span_storage;
    group->span_count = 0;
    return !ag_is_immediate(&range->agent);
}

void ag_pair_rule_validate_kind(ag_range *range, int kind, size_t state_size,
                                size_t coordinate_size, double radius) {
    const ag_populations *kinds = &range->agent.worker->agents->kinds;
    const ag_population *other = (size_t)kind < kinds->count ? &kinds->items[kind] : nullptr;
    ag_error error;
    if (!other)
        ag_error_set(&error, AG_FAILED, "there is no kind %d", kind);
    else if (other->kind->space != AG_CONTINUOUS || other->columns.size != state_size ||
             ag_get_cell_layout(other->space)->is_double != (coordinate_size == sizeof(double)))
        ag_error_set(&error, AG_FAILED,
                     "kind '%s' must be in continuous space, with the entry's state type",
                     other->kind->name);
    else if (!(radius >= 0))
        ag_error_set(&error, AG_FAILED, "the radius for kind '%s' is %g, but must be 0 or more",
                     other->kind->name, radius);
    else
        return;
    ag_error_prefix(&error, "AG_NEIGHBOUR_KINDS");
    reject_rule(range, error.message);
}

[[gnu::noinline]] void ag_lane_group_find_spans(ag_range *range, int kind, double radius,
                                                ag_lane_group *group) {
    const ag_population *own = range->agent.population;
    const ag_population *other = &range->agent.worker->agents->kinds.items[kind];
    ag_query_buffers *buffers = range->agent.worker->queries;
    group->span_count = 0;
    if (AG_UNLIKELY(!buffers)) {
        ag_agent self = make_first_turn(range);
        buffers = ag_create_query_buffers(&self);
    }
    if (!buffers || !other->columns.count) return;
    ag_group_query query = {
        .members =
            ag_get_positions(own->space, own->columns.previous + group->first * own->columns.size),
        .first_member = other == own ? group->first : AG_NO_SLOT,
        .positions = ag_get_positions(other->space, other->columns.previous),
        .radius = radius,
        .scratch = &buffers->candidates,
        .spans = &buffers->spans};
    query.members.count = group->count;
    if (!ag_group_query_find_spans(&query, &ag_as_continuous(other->space)->index)) {
        ag_agent self = make_first_turn(range);
        ag_fail_out_of_memory(&self);
        return;
    }
    group->candidates = other->columns.previous;
    group->is_other_kind = other != own;
    group->spans = buffers->spans.items;
    group->span_count = buffers->spans.count;
}

AG_INLINE void form_group(ag_range *range, ag_lane_group *group, size_t first, size_t count,
                          bool has_depth) {
    const ag_population *population = range->agent.population;
    const ag_spatial_index *index = &ag_as_continuous(population->space)->index;
    ag_position_view members = ag_get_positions(population->space, range->columns->previous);
    members.has_depth = has_depth;
    ag_query_group query = ag_query_group_create(&index->table, &members, first, count);
    group->first = query.first;
    group->count = query.count;
    group->next_index += query.count;
    if (AG_LIKELY(group->radius >= index->max_hashed_radius))
        group->span_count = ag_query_group_find_spans(query, &index->table, group->span_storage);
    else if (group->radius)
        ag_lane_group_find_spans(range, population->index, group->radius, group);
}

bool ag_lane_group_advance(ag_range *range, uint32_t lane_count, ag_lane_group *group) {
    const uint32_t *order = range->order;
    const uint8_t *dead_flags = range->columns->gone;
    size_t index = group->next_index;
    for (; index < range->end && dead_flags[order ? order[index] : index]; index++)
        range->skipped++;
    if (index >= range->end) return false;
    size_t first = order ? order[index] : index;
    size_t count = order ? 1 : AG_MIN(range->end - index, lane_count);

    /* Before its update, an agent can have died only in a message handler. */
    if (range->agent.worker->set->router->inbox_bucket_count)
        for (size_t lane = 1; lane < count; lane++)
            if (dead_flags[first + lane]) count = lane;

    group->next_index = index;
    range->agent.population->space->has_depth ? form_group(range, group, first, count, true)
                                              : form_group(range, group, first, count, false);
    return true;
}

ag_neighbours ag_pair_rule_find_neighbours(ag_agent *self) {
    const ag_space_binding *binding = self->population->space;
    ag_spatial_index *index = &ag_as_continuous(binding)->index;
    ag_query_buffers *buffers = self->worker->queries;
    ag_spatial_query query = {.positions =
                                  ag_get_positions(binding, self->population->columns.states),
                              .excluded_slot = self->slot,
                              .radius = binding->environment->world.radius};
    query.centre =
        ag_position_view_get(&query.positions, index->table.layout.is_double, self->slot);
    if (AG_UNLIKELY(!buffers || !ag_is_indexed(binding) ||
                    binding->environment->modified_agents.count ||
                    !ag_cell_layout_contains(&index->table.layout, query.centre)))
        return ag_nearby(self, self->population->index, query.radius);
    query.results = &buffers->neighbours;
    query.results->count = 0;
    if (!ag_spatial_index_search(index, &query, &buffers->candidates)) ag_fail_out_of_memory(self);
    return (ag_neighbours){buffers->neighbours.items, buffers->neighbours.count};
}
