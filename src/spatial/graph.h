/* A mutable graph, stored as a sorted adjacency row for each node.
 *
 * The order depends only on the current links, not on past changes. Concurrent reads are safe.
 * Functions that return bool return false if allocation fails, unless they are predicates. */
#pragma once

#include "base/sort.h"

#include <agency/network.h>

typedef struct {
    int32_t from, to;
} ag_edge;

typedef AG_ARRAY(ag_edge) ag_edge_array;

typedef struct {
    size_t start;
    uint32_t count, capacity;
} ag_graph_row;

/* The rows share one pool. A full row moves to the end of the pool, with twice the capacity. */
typedef struct {
    ag_graph_row *rows;
    int32_t *targets;
    double *weights; /* Null unless the graph is weighted. */
    size_t size, capacity;
} ag_adjacency;

/* Zero-initialised, apart from the first two flags, is empty. */
typedef struct {
    bool is_directed, is_weighted;
    bool is_modified; /* A node or link has changed since the graph was built. */
    int32_t node_count, node_capacity;
    int64_t link_count;
    ag_adjacency out, in; /* An undirected graph keeps both directions in `out`. */
} ag_graph;

/* Fills an empty graph, omitting self-loops, duplicates and zero weights. Null `weights` are all 1.
 * AG_BAD_INPUT means that `*conflict` has two weights. The caller frees `graph` in any case. */
ag_status ag_graph_build(ag_graph *graph, int32_t node_count, const ag_edge_array *edges,
                         const double *weights, ag_edge *conflict);
void ag_graph_free(ag_graph *graph);
bool ag_adjacency_reserve(ag_adjacency *adjacency, size_t capacity, bool is_weighted);

/* Fills an empty graph from `parameters`, which must have been validated. */
ag_status ag_graph_validate_parameters(const ag_network *parameters, ag_error *error);
ag_status ag_graph_generate(ag_graph *graph, const ag_network *parameters, uint64_t stream,
                            ag_error *error);

bool ag_graph_add_node(ag_graph *graph);

/* A weight of zero removes the link. `edge` must not be a self-loop. */
bool ag_graph_set_link(ag_graph *graph, ag_edge edge, double weight);

/* Sets distinct links, moving each row once. `changes` is sorted by ag_edge_get_key, and each item
 * points to a weight. In an undirected graph `from` is the lower node. Overwrites both arrays. */
bool ag_graph_set_links(ag_graph *graph, ag_sort_entry *changes, ag_sort_entry *scratch,
                        size_t count);

/* Zero if there is no such link. */
double ag_graph_get_weight(const ag_graph *graph, ag_edge edge);

static inline uint64_t ag_edge_get_key(ag_edge edge) {
    return (uint64_t)edge.from << 32 | (uint32_t)edge.to;
}

static inline bool ag_graph_has_node(const ag_graph *graph, int32_t node) {
    return (uint32_t)node < (uint32_t)graph->node_count;
}

static inline ag_links ag_adjacency_get_links(const ag_adjacency *adjacency, int32_t node) {
    ag_graph_row row = adjacency->rows[node];
    if (row.count == 0) return (ag_links){};
    return (ag_links){adjacency->targets + row.start,
                      adjacency->weights ? adjacency->weights + row.start : nullptr, row.count};
}

/* Prefetches the rows after `node`, for an ascending traversal that skips most nodes. */
AG_INLINE void ag_adjacency_prefetch_next(const ag_adjacency *adjacency, int32_t node) {
    const ag_graph_row *row = &adjacency->rows[node];
    for (size_t offset = 64; row->count && offset <= 512; offset += 64) {
        __builtin_prefetch((const char *)row + offset);
        __builtin_prefetch((const char *)(adjacency->targets + row->start) + offset);
    }
}

/* The memory of a breadth-first search. Zero-initialised is empty. */
typedef struct {
    AG_ARRAY(int32_t) nodes;
    uint32_t *visit_epochs, epoch;
    int32_t capacity;
} ag_bfs_state;

/* Sets `bfs->nodes` to `start` and then the nodes within `radius` links of it, nearest first. */
bool ag_graph_find_within(const ag_graph *graph, int32_t start, int radius, ag_bfs_state *bfs);
void ag_bfs_state_free(ag_bfs_state *bfs);
