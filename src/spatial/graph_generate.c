/* Generates random, small-world and scale-free graphs, in time linear in the number of links. */
#include "base/memory.h"
#include "spatial/graph.h"

#include <agency/maths.h>
#include <agency/random.h>
#include <stdlib.h>

/* Peak memory use while a graph is built. */
enum { NODE_BYTES = 32, LINK_BYTES = 24 };

const char *const ag_topology_names[] = {"random", "small_world", "scale_free", nullptr};

static bool add_edge(ag_edge_array *edges, int64_t from, int64_t to) {
    return ag_array_append(edges, (ag_edge){(int32_t)from, (int32_t)to});
}

/* Skips a geometrically distributed number of pairs between links (Batagelj and Brandes). */
static bool generate_erdos_renyi(ag_edge_array *edges, int64_t node_count, double degree,
                                 bool is_directed, uint64_t *stream) {
    double probability = fmin(degree / (double)(node_count - 1), 1);
    /* log(1 - p). The subtraction would round a very small p away. */
    double log_complement =
        probability < 1e-6 ? -probability * (1 + probability / 2) : ag_math_log(1 - probability);
    for (int64_t from = 0, column = -1;;) {
        column +=
            1 + (int64_t)fmin(ag_math_log(1 - ag_stream_uniform(stream)) / log_complement, 0x1p61);
        while (from < node_count && column >= (is_directed ? node_count - 1 : from)) {
            column -= is_directed ? node_count - 1 : from;
            from++;
        }
        if (from == node_count) return true;
        if (!add_edge(edges, from, column + (column >= from))) return false;
    }
}

static bool generate_ring_lattice(ag_edge_array *edges, int64_t node_count,
                                  int64_t links_per_node) {
    for (int64_t step = 1; step <= links_per_node; step++)
        for (int64_t from = 0; from < node_count; from++)
            if (!add_edge(edges, from, (from + step) % node_count)) return false;
    return true;
}

static bool rewire_links(ag_graph *graph, const ag_edge_array *ring, double probability,
                         uint64_t *stream) {
    for (size_t i = 0; i < ring->count; i++) {
        ag_edge original = ring->items[i], rewired = original;
        bool is_full = (int32_t)graph->out.rows[original.from].count == graph->node_count - 1;
        if (ag_stream_uniform(stream) >= probability || is_full) continue;
        while (rewired.to == rewired.from || ag_graph_get_weight(graph, rewired) != 0)
            rewired.to = (int32_t)ag_stream_below(stream, (uint64_t)graph->node_count);
        if (!ag_graph_set_link(graph, original, 0) || !ag_graph_set_link(graph, rewired, 1))
            return false;
    }
    return true;
}

/* The first nodes form a clique. Sampling an endpoint of a link samples a node by degree. */
static bool generate_barabasi_albert(ag_edge_array *edges, int64_t node_count,
                                     int64_t links_per_node, uint64_t *stream) {
    int32_t *last_source = calloc((size_t)node_count, sizeof *last_source);
    bool succeeded = last_source;
    for (int64_t from = 1; from < node_count && succeeded; from++) {
        uint64_t endpoint_count = 2 * (uint64_t)edges->count;
        for (int64_t link_count = 0;
             link_count < links_per_node && link_count < from && succeeded;) {
            int64_t to = link_count;
            if (from > links_per_node) {
                uint64_t endpoint = ag_stream_below(stream, endpoint_count);
                ag_edge edge = edges->items[endpoint / 2];
                to = endpoint % 2 ? edge.to : edge.from;
            }
            if (last_source[to] == from) continue;
            last_source[to] = (int32_t)from;
            succeeded = add_edge(edges, from, to);
            link_count++;
        }
    }
    free(last_source);
    return succeeded;
}

static double get_links_per_node(const ag_network *parameters) {
    return parameters->directed ? parameters->degree : parameters->degree / 2;
}

ag_status ag_graph_validate_parameters(const ag_network *parameters, ag_error *error) {
    double links_per_node = get_links_per_node(parameters), node_count = parameters->nodes;
    if (node_count < 0 || node_count > AG_MAX_NODES)
        return ag_error_set(error, AG_BAD_INPUT, "a network has from 0 to %d nodes, not %d",
                            AG_MAX_NODES, parameters->nodes);
    if ((unsigned)parameters->topology > AG_SCALE_FREE)
        return ag_error_set(error, AG_BAD_INPUT, "invalid network topology %d",
                            (int)parameters->topology);
    if (!(parameters->degree >= 0 && parameters->rewiring >= 0 && parameters->rewiring <= 1))
        return ag_error_set(error, AG_BAD_INPUT,
                            "a network needs degree >= 0 and rewiring from 0 to 1, not %g and %g",
                            parameters->degree, parameters->rewiring);
    if (fmin(links_per_node, node_count) * node_count > AG_MAX_LINKS)
        return ag_error_set(error, AG_BAD_INPUT, "a network has at most %d links", AG_MAX_LINKS);
    double bytes = node_count * (NODE_BYTES + LINK_BYTES * fmin(links_per_node, node_count));
    if (bytes > 0x1p25 && bytes > ag_get_physical_memory_bytes())
        return ag_error_set(error, AG_BAD_INPUT, "not enough memory for %.0f nodes of degree %g",
                            node_count, parameters->degree);
    if (parameters->topology != AG_RANDOM_GRAPH && links_per_node != floor(links_per_node))
        return ag_error_set(error, AG_BAD_INPUT, "a %s network needs %s degree, not %g",
                            ag_topology_names[parameters->topology],
                            parameters->directed ? "an integer" : "an even", parameters->degree);
    return AG_OK;
}

ag_status ag_graph_generate(ag_graph *graph, const ag_network *parameters, uint64_t stream,
                            ag_error *error) {
    int32_t node_count = parameters->nodes;
    int64_t links_per_node = (int64_t)fmin(get_links_per_node(parameters), node_count - 1);
    ag_edge_array edges = {};
    bool succeeded = true;
    if (node_count > 1 && parameters->degree > 0) {
        switch (parameters->topology) {
        case AG_RANDOM_GRAPH:
            succeeded = generate_erdos_renyi(&edges, node_count, parameters->degree,
                                             parameters->directed, &stream);
            break;
        case AG_SMALL_WORLD:
            succeeded = generate_ring_lattice(&edges, node_count, links_per_node);
            break;
        case AG_SCALE_FREE:
            succeeded = generate_barabasi_albert(&edges, node_count, links_per_node, &stream);
            break;
        }
    }
    succeeded = succeeded && ag_graph_build(graph, node_count, &edges, nullptr, nullptr) == AG_OK &&
                (parameters->topology != AG_SMALL_WORLD ||
                 rewire_links(graph, &edges, parameters->rewiring, &stream));
    ag_array_free(&edges);
    return succeeded ? AG_OK : ag_error_set(error, AG_NO_MEMORY, "out of memory for the network");
}
