/* Builds and searches a graph.
 *
 * Building is two counting sorts: edges are bucketed by target in input order, and that adjacency
 * is then transposed, which leaves every row sorted. */
#include "spatial/graph.h"

#include "base/memory.h"

#include <stdlib.h>

static void free_adjacency(ag_adjacency *adjacency) {
    free(adjacency->rows);
    free(adjacency->targets);
    free(adjacency->weights);
}

void ag_graph_free(ag_graph *graph) {
    free_adjacency(&graph->out);
    free_adjacency(&graph->in);
    *graph = (ag_graph){};
}

bool ag_adjacency_reserve(ag_adjacency *adjacency, size_t capacity, bool is_weighted) {
    int32_t *targets = ag_reallocate_array(adjacency->targets, capacity + 1, sizeof *targets);
    if (!targets) return false;
    adjacency->targets = targets;
    if (is_weighted) {
        double *weights = ag_reallocate_array(adjacency->weights, capacity + 1, sizeof *weights);
        if (!weights) return false;
        adjacency->weights = weights;
    }
    adjacency->capacity = capacity;
    return true;
}

/* Zeroed. Building accesses rows and pools at random, so both use huge pages. */
static ag_graph_row *allocate_rows(const ag_graph *graph) {
    size_t count = (size_t)graph->node_count + 1;
    ag_graph_row *rows = ag_reallocate_array(nullptr, count, sizeof *rows);
    return rows ? memset(rows, 0, count * sizeof *rows) : nullptr;
}

/* Allocates the pool, given the `capacity` of each row. */
static bool allocate_pool(ag_adjacency *adjacency, const ag_graph *graph) {
    for (int32_t node = 0; node < graph->node_count; node++) {
        adjacency->rows[node].start = adjacency->size;
        adjacency->size += adjacency->rows[node].capacity;
    }
    return ag_adjacency_reserve(adjacency, adjacency->size, graph->is_weighted);
}

static void append_link(ag_adjacency *adjacency, int32_t node, int32_t target, double weight) {
    ag_graph_row *row = &adjacency->rows[node];
    size_t index = row->start + row->count++;
    adjacency->targets[index] = target;
    if (adjacency->weights) adjacency->weights[index] = weight;
}

static bool build_reverse_adjacency(const ag_graph *graph, const ag_edge_array *edges,
                                    const double *weights, ag_adjacency *reverse) {
    reverse->rows = allocate_rows(graph);
    if (!reverse->rows) return false;
    AG_FOR_EACH(edge, *edges) {
        reverse->rows[edge->to].capacity++;
        reverse->rows[edge->from].capacity += !graph->is_directed;
    }
    if (!allocate_pool(reverse, graph)) return false;
    AG_FOR_EACH(edge, *edges) {
        double weight = weights ? weights[edge - edges->items] : 1;
        if (edge->from == edge->to || weight == 0) continue;
        append_link(reverse, edge->to, edge->from, weight);
        if (!graph->is_directed) append_link(reverse, edge->from, edge->to, weight);
    }
    return true;
}

static bool transpose_adjacency(const ag_graph *graph, const ag_adjacency *from, ag_adjacency *to) {
    to->rows = allocate_rows(graph);
    if (!to->rows) return false;
    for (int32_t node = 0; node < graph->node_count; node++) {
        ag_links links = ag_adjacency_get_links(from, node);
        if (!graph->is_directed) to->rows[node].capacity = (uint32_t)links.count;
        for (size_t i = 0; graph->is_directed && i < links.count; i++)
            to->rows[links.nodes[i]].capacity++;
    }
    if (!allocate_pool(to, graph)) return false;
    for (int32_t node = 0; node < graph->node_count; node++) {
        ag_links links = ag_adjacency_get_links(from, node);
        for (size_t i = 0; i < links.count; i++)
            append_link(to, links.nodes[i], node, links.weights ? links.weights[i] : 1);
    }
    return true;
}

/* False if duplicates differ in weight. */
static bool remove_duplicates(ag_graph *graph, ag_edge *conflict) {
    for (int32_t node = 0; node < graph->node_count; node++) {
        ag_links links = ag_adjacency_get_links(&graph->out, node);
        graph->out.rows[node].count = 0;
        for (size_t i = 0; i < links.count; i++) {
            double weight = links.weights ? links.weights[i] : 1;
            if (i == 0 || links.nodes[i] != links.nodes[i - 1]) {
                append_link(&graph->out, node, links.nodes[i], weight);
            } else if (links.weights && weight != links.weights[i - 1]) {
                *conflict = (ag_edge){node, links.nodes[i]};
                return false;
            }
        }
        graph->link_count += graph->out.rows[node].count;
    }
    if (!graph->is_directed) graph->link_count /= 2;
    return true;
}

ag_status ag_graph_build(ag_graph *graph, int32_t node_count, const ag_edge_array *edges,
                         const double *weights, ag_edge *conflict) {
    graph->node_count = graph->node_capacity = node_count;
    ag_adjacency reverse = {};
    bool succeeded = build_reverse_adjacency(graph, edges, weights, &reverse) &&
                     transpose_adjacency(graph, &reverse, &graph->out);
    free_adjacency(&reverse);
    if (!succeeded) return AG_NO_MEMORY;
    if (!remove_duplicates(graph, conflict)) return AG_BAD_INPUT;
    if (!graph->is_directed) return AG_OK;
    return transpose_adjacency(graph, &graph->out, &graph->in) ? AG_OK : AG_NO_MEMORY;
}

/* A new epoch clears the visited set in constant time. */
static bool begin_search(ag_bfs_state *bfs, const ag_graph *graph) {
    bfs->nodes.count = 0;
    if (bfs->capacity >= graph->node_count && ++bfs->epoch != 0) return true;
    free(bfs->visit_epochs);
    bfs->visit_epochs = calloc((size_t)graph->node_capacity, sizeof *bfs->visit_epochs);
    bfs->capacity = bfs->visit_epochs ? graph->node_capacity : 0;
    bfs->epoch = 1;
    return bfs->visit_epochs;
}

static bool visit_node(ag_bfs_state *bfs, int32_t node) {
    if (bfs->visit_epochs[node] == bfs->epoch) return true;
    bfs->visit_epochs[node] = bfs->epoch;
    return ag_array_append(&bfs->nodes, node);
}

bool ag_graph_find_within(const ag_graph *graph, int32_t start, int radius, ag_bfs_state *bfs) {
    if (!begin_search(bfs, graph) || !visit_node(bfs, start)) return false;
    for (size_t next = 0; radius > 0 && next < bfs->nodes.count; radius--) {
        for (size_t level_end = bfs->nodes.count; next < level_end; next++) {
            ag_links links = ag_adjacency_get_links(&graph->out, bfs->nodes.items[next]);
            for (size_t i = 0; i < links.count; i++)
                if (!visit_node(bfs, links.nodes[i])) return false;
        }
    }
    return true;
}

void ag_bfs_state_free(ag_bfs_state *bfs) {
    ag_array_free(&bfs->nodes);
    free(bfs->visit_epochs);
    *bfs = (ag_bfs_state){};
}
