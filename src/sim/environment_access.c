/* The host's access to the world and the network. */
#include "sim/spaces/environment.h"
#include "sim/step/simulation.h"

const ag_world *ag_facilitator_world(const ag_facilitator *facilitator) {
    return facilitator->environment->has_world ? &facilitator->environment->world : nullptr;
}

const void *ag_facilitator_layer(const ag_facilitator *facilitator, int layer) {
    const ag_environment *environment = facilitator->environment;
    return (size_t)layer < environment->layer_count ? environment->layers[layer].cells : nullptr;
}

static ag_status prepare_edges(const ag_environment *environment, ag_edges *edges,
                               ag_error *error) {
    if (environment->run->is_set_up)
        return ag_error_set(error, AG_BAD_INPUT, "edges are supplied before set-up");
    AG_FOR_EACH(population, environment->agents->kinds)
        if (population->kind->space == AG_NETWORK)
            return ag_edges_sort(edges) ? AG_OK : ag_set_out_of_memory(error);
    return ag_error_set(error, AG_BAD_INPUT, "%s has no agents on a network",
                        environment->workers->config->model->name);
}

ag_status ag_facilitator_supply_edges(ag_facilitator *facilitator, ag_edges *edges,
                                      ag_error *error) {
    ag_status status = prepare_edges(facilitator->environment, edges, error);
    if (status == AG_OK) AG_SWAP(facilitator->environment->network.edges, edges);
    ag_edges_destroy(edges);
    return status;
}

ag_network_size ag_facilitator_network(const ag_facilitator *facilitator) {
    const ag_graph *graph = &facilitator->environment->network.graph;
    const ag_edges *edges = facilitator->environment->network.edges;
    return (ag_network_size){graph->node_count, graph->link_count, graph->is_directed,
                             graph->is_weighted, edges ? edges->merged_count : 0};
}

ag_links ag_facilitator_links(const ag_facilitator *facilitator, int32_t from) {
    const ag_graph *graph = &facilitator->environment->network.graph;
    return ag_graph_has_node(graph, from) ? ag_adjacency_get_links(&graph->out, from)
                                          : (ag_links){};
}

const char *ag_facilitator_node_name(const ag_facilitator *facilitator, int32_t node) {
    const ag_edges *edges = facilitator->environment->network.edges;
    return edges ? ag_string_table_get(&edges->names, node) : nullptr;
}

int32_t ag_facilitator_node_find(const ag_facilitator *facilitator, const char *name) {
    const ag_edges *edges = facilitator->environment->network.edges;
    return edges ? ag_string_table_find(&edges->names, name) : -1;
}
