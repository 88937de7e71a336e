/* Creates the network, and reads and changes its links. In lockstep a change is a command. */
#include "sim/spaces/network.h"

void ag_network_state_free(ag_network_state *network) {
    ag_graph_free(&network->graph);
    ag_edges_destroy(network->edges);
    *network = (ag_network_state){};
}

static ag_status build_graph(ag_environment *environment, const ag_network *parameters,
                             uint64_t stream, ag_error *error) {
    ag_network_state *network = &environment->network, *saved = &environment->saved_network;
    /* Unused parameters are validated too, since restoring a checkpoint may use them. */
    AG_TRY(ag_graph_validate_parameters(parameters, error));
    network->graph = (ag_graph){parameters->directed, parameters->weighted};
    if (saved->exists && !saved->graph.is_modified) {
        /* It is the graph that `create` built in the original run. */
        AG_SWAP(network->graph, saved->graph);
        AG_SWAP(network->edges, saved->edges);
        return AG_OK;
    }
    if (!network->edges) return ag_graph_generate(&network->graph, parameters, stream, error);
    ag_status status = ag_edges_build_graph(network->edges, &network->graph, error);
    ag_array_free(&network->edges->links);
    ag_array_free(&network->edges->weights);
    return status;
}

static ag_status create_network(ag_agent *self, const ag_network *parameters, ag_error *error) {
    ag_environment *environment = self->worker->environment;
    if (environment->network.exists)
        return ag_error_set(error, AG_BAD_INPUT, "a model calls ag_network_create only once");
    if (build_graph(environment, parameters, ag_random_bits(self), error)) {
        ag_graph_free(&environment->network.graph);
        return error->status;
    }
    environment->network.exists = true;
    AG_FOR_EACH(population, environment->agents->kinds)
        if (population->kind->space == AG_NETWORK)
            AG_TRY(ag_bind_to_network(environment, population, error));
    return AG_OK;
}

void ag_network_create(ag_agent *facilitator, ag_network network) {
    ag_error error;
    if (ag_require_setup_context(facilitator, __func__) &&
        create_network(facilitator, &network, &error))
        ag_environment_fail(facilitator->worker->environment, &error);
}

static uint64_t get_change_priority(const ag_targeted_command *change, uint64_t stream_key) {
    uint64_t link_key = ag_stream_derive(stream_key, change->target);
    return ~ag_stream_derive(link_key, (uint64_t)change->header.source_id);
}

void ag_apply_link_changes(ag_environment *environment) {
    const ag_merged_commands changes =
        ag_merge_commands(environment->workers, AG_LINK_CHANGE_COMMAND);
    if (!changes.count) return;
    uint64_t stream_key = ag_mix(ag_run_get_stream_key(environment->run, AG_STREAM_SPACE));
    size_t link_count = 0;
    for (ag_merged_commands remaining = changes; remaining.count;) {
        ag_targeted_command *winner =
            ag_resolve_conflict(ag_take_command_group(&remaining), stream_key, get_change_priority);
        changes.items[link_count++] = (ag_sort_entry){winner->target, .item = &winner->value};
    }
    if (!ag_graph_set_links(&environment->network.graph, changes.items,
                            changes.items + changes.count, link_count))
        ag_run_fail_out_of_memory(environment->run);
}

/* The graph; or null, having failed the run. The facilitator must first see the changes of the
 * turns before its own. */
static ag_graph *require_graph(ag_agent *self) {
    ag_environment *environment = self->worker->environment;
    if (!environment->network.exists) {
        if (!environment->run->failure.status)
            ag_fail(self, "there is no network: ag_network_create was not called");
        return nullptr;
    }
    if (self->id == AG_FACILITATOR && environment->run->mode == AG_DEFERRED_MODE)
        ag_apply_link_changes(environment);
    return &environment->network.graph;
}

/* The same, but it also fails unless both nodes exist. */
static ag_graph *require_nodes(ag_agent *self, int32_t first, int32_t second) {
    ag_graph *graph = require_graph(self);
    if (!graph || (ag_graph_has_node(graph, first) && ag_graph_has_node(graph, second)))
        return graph;
    ag_fail(self, "there is no node %d: the network has %d",
            ag_graph_has_node(graph, first) ? second : first, graph->node_count);
    return nullptr;
}

int32_t ag_node_count(const ag_agent *self) {
    return self->worker->environment->network.graph.node_count;
}

const char *ag_node_name(const ag_agent *self, int32_t node) {
    const ag_edges *edges = self->worker->environment->network.edges;
    return edges ? ag_string_table_get(&edges->names, node) : nullptr;
}

int32_t ag_node_add(ag_agent *self) {
    ag_graph *graph = require_graph(self);
    if (!graph) return 0;
    if (!ag_has_exclusive_access(self))
        ag_fail(self, "in lockstep, only the facilitator may add a node");
    else if (graph->node_count == AG_MAX_NODES)
        ag_fail(self, "a network has at most %d nodes", AG_MAX_NODES);
    else if (ag_graph_add_node(graph) && ag_network_extend_indexes(self->worker->environment))
        return graph->node_count - 1;
    else
        ag_fail_out_of_memory(self);
    return 0;
}

ag_links ag_links_from(ag_agent *self, int32_t node) {
    const ag_graph *graph = require_nodes(self, node, node);
    return graph ? ag_adjacency_get_links(&graph->out, node) : (ag_links){};
}

ag_links ag_links_to(ag_agent *self, int32_t node) {
    const ag_graph *graph = require_nodes(self, node, node);
    if (!graph) return (ag_links){};
    return ag_adjacency_get_links(graph->is_directed ? &graph->in : &graph->out, node);
}

double ag_link_weight(ag_agent *self, int32_t from, int32_t to) {
    const ag_graph *graph = require_nodes(self, from, to);
    return graph ? ag_graph_get_weight(graph, (ag_edge){from, to}) : 0;
}

void ag_link_set(ag_agent *self, int32_t from, int32_t to, double weight) {
    ag_graph *graph = require_nodes(self, from, to);
    if (!graph) return;
    ag_edge edge = graph->is_directed || from < to ? (ag_edge){from, to} : (ag_edge){to, from};
    if (!isfinite(weight) || (!graph->is_weighted && weight != 0 && weight != 1)) {
        ag_fail(self, "ag_link_set: the weight is %g, but %s", weight,
                graph->is_weighted ? "it must be finite" : "the network is not weighted");
    } else if (ag_is_async(self)) {
        ag_fail(self, "in a free run, links cannot be changed");
    } else if (from == to) {
        return;
    } else if (!ag_has_exclusive_access(self)) {
        AG_PUSH_COMMAND(self, link_changes,
                        (ag_targeted_command){ag_make_command_header(self, 0),
                                              ag_edge_get_key(edge), .value = weight});
    } else if (!ag_graph_set_link(graph, edge, weight)) {
        ag_fail_out_of_memory(self);
    }
}
