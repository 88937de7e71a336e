/* Loads igraph on first use, since it and its dependencies take tens of milliseconds to start. */
#pragma once

#include <agency/status.h>
#include <igraph/igraph.h>

/* Each has the prefix igraph_ in the library. */
// clang-format off
#define AG_IGRAPH_FUNCTIONS(X)                                                                     \
    X(read_graph_graphml) X(read_graph_gml) X(read_graph_pajek) X(destroy) X(vcount) X(ecount)     \
    X(edge) X(is_directed) X(cattribute_list) X(cattribute_VAN) X(cattribute_VAS)                  \
    X(cattribute_EAN) X(cattribute_EAS) X(strvector_init) X(strvector_destroy) X(strvector_size)   \
    X(strvector_get) X(vector_int_init) X(vector_int_destroy) X(set_attribute_table)               \
    X(set_error_handler) X(set_warning_handler) X(set_fatal_handler)
// clang-format on

typedef struct {
#define AG_DECLARE_FUNCTION(name) typeof(igraph_##name) *name; // NOLINT(bugprone-macro-parentheses)
    AG_IGRAPH_FUNCTIONS(AG_DECLARE_FUNCTION)
#undef AG_DECLARE_FUNCTION
} ag_igraph;

/* Calls `function` with exclusive use of igraph, in the C locale, with attributes enabled and with
 * handlers that neither print nor abort. If igraph reports an error and `function` fails, `error`
 * has igraph's message. After a fatal error `function` does not return, so it must keep what it
 * allocates in `context`. */
ag_status ag_igraph_call(ag_status function(const ag_igraph *igraph, void *context,
                                            ag_error *error),
                         void *context, ag_error *error);
