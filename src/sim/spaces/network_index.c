/* Kinds on a network. The index has a list of agents for each node, as a grid has for each cell. */
#include "sim/spaces/network.h"
#include "sim/spaces/queries.h"

typedef struct {
    ag_space_binding binding;
    ag_cell_lists lists;
    bool is_reusable; /* `lists` was built in lockstep, so it is valid unless an agent has moved. */

    /* Slot i is on node i, and the ids are contiguous. That saves three cache misses a neighbour.
     */
    bool is_identity;
} NetworkSpace;

AG_INLINE NetworkSpace *as_network(const ag_space_binding *binding) {
    return (NetworkSpace *)binding;
}

AG_INLINE const ag_graph *get_graph(const ag_space_binding *binding) {
    return &binding->environment->network.graph;
}

AG_INLINE int32_t get_node(const ag_space_binding *binding, const void *state) {
    return *(const int32_t *)((const char *)state + binding->offsets[AG_X]);
}

static void destroy_space(ag_space_binding *binding) {
    ag_cell_lists_free(&as_network(binding)->lists);
}

static ag_status validate_state(const ag_space_binding *binding, const void *state,
                                ag_error *error) {
    int32_t node = get_node(binding, state);
    if (ag_graph_has_node(get_graph(binding), node)) return AG_OK;
    return ag_error_set(error, AG_BAD_INPUT, "there is no node %d: the network has %d, from 0",
                        node, get_graph(binding)->node_count);
}

static bool require_valid_node(ag_space_binding *binding, void *state, ag_id id) {
    return ag_graph_has_node(get_graph(binding), get_node(binding, state)) ||
           ag_fail_invalid_position(binding, state, id);
}

/* The node of a slot in the column `states`; or -1, having failed the run. */
AG_INLINE int32_t locate_slot(ag_space_binding *binding, const char *states, size_t slot) {
    const ag_columns *columns = &binding->population->columns;
    const char *state = states + slot * columns->size;
    int32_t node = get_node(binding, state);
    if (AG_LIKELY(ag_graph_has_node(get_graph(binding), node))) return node;
    ag_fail_invalid_position(binding, state, columns->ids[slot]);
    return -1;
}

static bool is_each_node_its_slot(const ag_space_binding *binding) {
    const ag_population *population = binding->population;
    uint32_t differences = 0;
    for (uint32_t slot = 0; slot < population->columns.count; slot++)
        differences |=
            slot ^ (uint32_t)get_node(binding, ag_population_get_state(population, slot));
    return !differences;
}

/* Agents often never change node, and then the index stays valid. */
static void refresh_nodes(ag_space_binding *binding) {
    NetworkSpace *space = as_network(binding);
    const ag_columns *columns = &binding->population->columns;
    bool is_valid =
        space->is_reusable && !binding->slots_dirty && space->lists.nodes.count == columns->count;
    bool is_verified = is_valid && space->is_identity && is_each_node_its_slot(binding);
    for (uint32_t slot = 0; !is_verified && slot < columns->count; slot++) {
        int32_t node = locate_slot(binding, columns->states, slot);
        is_valid = is_valid && space->lists.nodes.items[slot].cell == (uint32_t)node + 1;
    }
    space->is_reusable = is_valid;
    ag_set_indexed(binding, is_valid);
}

static bool build_index(ag_space_binding *binding, const ag_agent *querier) {
    NetworkSpace *space = as_network(binding);
    const ag_columns *columns = &binding->population->columns;
    if (!ag_cell_lists_reset(&space->lists, (size_t)get_graph(binding)->node_capacity + 1) ||
        !ag_cell_lists_extend(&space->lists, columns->count))
        return false;
    bool is_identity = !querier;
    bool includes_all = !binding->uninitialized_count && !binding->population->dead_count;
    for (size_t slot = columns->count; slot-- > 0;) {
        bool is_included = includes_all || ag_is_slot_initialized(binding, slot, querier);
        int32_t node = is_included ? locate_slot(binding, columns->previous, slot) : -1;
        if (node >= 0) ag_cell_lists_insert(&space->lists, (uint32_t)slot, (uint32_t)node);
        is_identity &= (size_t)node == slot && columns->ids[slot] == columns->ids[0] + node;
    }
    space->is_identity = is_identity;
    space->is_reusable = !querier;
    return true;
}

bool ag_network_extend_indexes(ag_environment *environment) {
    size_t count = (size_t)environment->network.graph.node_capacity + 1;
    AG_FOR_EACH_BINDING(binding, environment) {
        if (binding->space != AG_NETWORK) continue;
        ag_cell_lists *lists = &as_network(binding)->lists;
        if (!lists->heads || lists->cell_count >= count) continue;
        uint32_t *heads = ag_reallocate_array(lists->heads, count, sizeof *heads);
        if (!heads) return false;
        memset(heads + lists->cell_count, 0, (count - lists->cell_count) * sizeof *heads);
        lists->heads = heads;
        lists->cell_count = count;
    }
    return true;
}

static void update_agent(ag_space_binding *binding, size_t slot) {
    ag_cell_lists *lists = &as_network(binding)->lists;
    int32_t node = locate_slot(binding, binding->population->columns.states, slot);
    if (node < 0 || !ag_is_indexed(binding)) return;
    if (ag_cell_lists_extend(lists, slot + 1))
        ag_cell_lists_move(lists, (uint32_t)slot, (uint32_t)node);
    else
        ag_run_fail_out_of_memory(binding->population->run);
}

static void remove_agent(ag_space_binding *binding, size_t slot) {
    ag_cell_lists *lists = &as_network(binding)->lists;
    if (ag_is_indexed(binding) && slot < lists->nodes.count)
        ag_cell_lists_remove(lists, (uint32_t)slot);
}

/* The other nodes within `radius` links. None, having failed the run, if `node` does not exist. */
static ag_links find_nodes_within(ag_agent *self, int32_t node, double radius) {
    ag_links links = ag_links_from(self, node);
    if (radius < 2 || links.count == 0) return radius < 1 ? (ag_links){} : links;
    ag_query_buffers *buffers = ag_get_query_buffers(self);
    const ag_graph *graph = &self->worker->environment->network.graph;
    if (buffers &&
        ag_graph_find_within(graph, node, (int)fmin(radius, AG_MAX_NODES), &buffers->bfs))
        return (ag_links){buffers->bfs.nodes.items + 1, nullptr, buffers->bfs.nodes.count - 1};
    ag_fail_out_of_memory(self);
    return (ag_links){};
}

AG_INLINE bool append_result(const ag_spatial_query *query, uint32_t slot, ag_id id) {
    if (slot == query->excluded_slot) return true;
    ag_neighbour *result = ag_array_push(query->results);
    if (!result) return false;
    *result = (ag_neighbour){id, ag_position_view_get_state(&query->positions, slot),
                             .kind = query->kind};
    __builtin_prefetch(result->state);
    return true;
}

AG_INLINE bool append_node_agents(const ag_spatial_query *query, const ag_cell_lists *lists,
                                  bool is_identity, int32_t node) {
    if (is_identity)
        return (uint32_t)node >= lists->nodes.count ||
               append_result(query, (uint32_t)node, query->ids[0] + node);
    AG_FOR_EACH_IN_CELL(link, lists, node)
        if (!append_result(query, link - 1, query->ids[link - 1])) return false;
    return true;
}

static bool search_index(ag_agent *self, const ag_space_binding *binding, ag_spatial_query *query) {
    const ag_cell_lists *lists = &as_network(binding)->lists;
    int32_t centre = (int32_t)query->centre.coordinates[AG_X];
    ag_links nearby = find_nodes_within(self, centre, query->radius);
    if (!ag_graph_has_node(get_graph(binding), centre)) return true;
    bool is_identity = as_network(binding)->is_identity;
    if (is_identity) ag_adjacency_prefetch_next(&get_graph(binding)->out, centre);
    for (size_t i = 0; !is_identity && i < nearby.count; i++)
        __builtin_prefetch(&lists->heads[nearby.nodes[i]]);
    bool succeeded = append_node_agents(query, lists, is_identity, centre);
    for (size_t i = 0; succeeded && i < nearby.count; i++)
        succeeded = append_node_agents(query, lists, is_identity, nearby.nodes[i]);
    return succeeded;
}

bool ag_move_to_node(ag_agent *self, int32_t node) {
    const ag_space_binding *binding = self->population->space;
    if (!binding || binding->space != AG_NETWORK) {
        ag_fail(self, "ag_move_to_node: the agent's kind is not on a network");
        return false;
    }
    if (!ag_graph_has_node(get_graph(binding), node)) return false;
    *(int32_t *)((char *)self->state + binding->offsets[AG_X]) = node;
    return true;
}

static bool reject_move_to(ag_agent *self, double, double) {
    ag_fail(self, "kind '%s' is on a network, which has no coordinates: use ag_move_to_node",
            self->population->kind->name);
    return false;
}

static bool move_anywhere(ag_agent *self) {
    return ag_move_to_node(self, (int32_t)ag_random_below(self, ag_node_count(self)));
}

static bool move_nearby(ag_agent *self, double radius) {
    if (!ag_begin_move(self, radius, radius)) return false;
    ag_links nearby =
        find_nodes_within(self, get_node(self->population->space, self->state), radius);
    return nearby.count &&
           ag_move_to_node(self, nearby.nodes[ag_random_below(self, (int64_t)nearby.count)]);
}

static const ag_space_ops network_ops = {
    .size = sizeof(NetworkSpace),
    .destroy = destroy_space,
    .validate = validate_state,
    .apply_boundary = require_valid_node,
    .refresh = refresh_nodes,
    .build_index = build_index,
    .update_agent = update_agent,
    .remove_agent = remove_agent,
    .search = search_index,
    .sample_neighbour = ag_sample_from_neighbours,
    .move_to = reject_move_to,
    .move_anywhere = move_anywhere,
    .move_nearby = move_nearby,
};

ag_status ag_bind_to_network(ag_environment *environment, ag_population *population,
                             ag_error *error) {
    const ag_record *state = &population->kind->state;
    int index = ag_name_find(AG_NAMES(state->fields, state->count), "node", "field", nullptr);
    const ag_field *node = index < 0 ? nullptr : &state->fields[index];
    if (!node || node->type != AG_INT32 || ag_field_length(node) != 1)
        return ag_error_set(error, AG_BAD_INPUT,
                            "kind '%s' needs an int32_t field `node` to be on a network",
                            population->kind->name);
    ag_space_binding binding = {
        .ops = &network_ops, .mark_offset = SIZE_MAX, .coordinate_type = AG_INT32};
    AG_FOR_EACH_AXIS(axis) binding.offsets[axis] = node->offset;
    return ag_bind_kind(environment, population, binding) ? AG_OK : ag_set_out_of_memory(error);
}
