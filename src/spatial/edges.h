/* An edge list with named nodes, as a host supplies it. */
#pragma once

#include "spatial/graph.h"

/* Interned strings, indexed in order of insertion. Zero-initialised is empty. */
typedef struct {
    char *text; /* The null-terminated strings, concatenated. */
    size_t size, capacity;
    AG_ARRAY(size_t) starts; /* Each string's offset in `text`. */
    struct ag_string_bucket *buckets;
    size_t bucket_count;
} ag_string_table;

/* The index of `name`, which is inserted if it is new. -1 if allocation fails. */
int32_t ag_string_table_intern(ag_string_table *table, const char *name);

/* These return -1 and null if there is no such string. */
int32_t ag_string_table_find(const ag_string_table *table, const char *name);
const char *ag_string_table_get(const ag_string_table *table, int32_t index);

/* Prefetches the bucket of `name`. */
void ag_string_table_prefetch(const ag_string_table *table, const char *name);
void ag_string_table_free(ag_string_table *table);

struct ag_edges {
    ag_string_table names;
    ag_edge_array links;
    AG_ARRAY(double) weights; /* Empty while every weight is 1. */

    bool is_undirected; /* A directed graph gets each link in both directions. */

    int64_t merged_count; /* Of repeated links. Building the graph sets it. */

    /* Faults of the input that matter only to a weighted graph, and only to a directed one. */
    ag_error weight_error, direction_error;
};

/* Renumbers the nodes by name, in shortlex order. False if allocation fails. */
bool ag_edges_sort(ag_edges *edges);

/* Fills an empty graph. It may append reversed links to `edges`. */
ag_status ag_edges_build_graph(ag_edges *edges, ag_graph *graph, ag_error *error);
