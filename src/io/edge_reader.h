/* The state that the readers of all network formats share, and those readers. */
#pragma once

#include "io/table.h"
#include "spatial/edges.h"

typedef struct {
    const char *path;
    ag_table table;
    ag_table_row requested_columns; /* The items of --edge-columns, or none. */
    ag_edges *edges;
    ag_input_summary summary;
} ag_edge_reader;

/* Adds an edge and counts it. */
static inline ag_status ag_edge_reader_add(ag_edge_reader *reader, const char *source,
                                           const char *target, double weight, ag_error *error) {
    AG_TRY(ag_edges_add(reader->edges, source, target, weight, error));
    ag_edge edge = reader->edges->links.items[reader->edges->links.count - 1];
    reader->summary.row_count++;
    reader->summary.link_count += edge.from != edge.to && weight != 0;
    return AG_OK;
}

/* Adds a node that may have no links. */
static inline ag_status ag_edge_reader_add_node(ag_edge_reader *reader, const char *name,
                                                ag_error *error) {
    return ag_string_table_intern(&reader->edges->names, name) >= 0 ? AG_OK
                                                                    : ag_set_out_of_memory(error);
}

/* In a bipartite file each side numbers its nodes from 1, so names need these prefixes. */
#define AG_LEFT_NODE_PREFIX "left "
#define AG_RIGHT_NODE_PREFIX "right "

/* Each reader starts at the table's position, and leaves the line of any error in `table.line`, or
 * zero if it has none. */

/* Reads rows of edges. `sample` holds the first of them, and of any header that is still unread. */
ag_status ag_edge_list_read(ag_edge_reader *reader, const ag_table_sample *sample, ag_error *error);

/* Whether the file starts with the "% sym", "% asym" or "% bip" of the KONECT collection. */
bool ag_konect_matches(const char *text);
ag_status ag_konect_read(ag_edge_reader *reader, ag_error *error);

typedef struct {
    size_t size; /* Zero if the table is not an adjacency matrix. */
    bool has_header, has_row_labels;
} ag_matrix_layout;

ag_matrix_layout ag_adjacency_matrix_detect(const ag_table_sample *sample);
ag_status ag_adjacency_matrix_read(ag_edge_reader *reader, ag_matrix_layout layout,
                                   ag_error *error);

bool ag_matrix_market_matches(const char *text);
ag_status ag_matrix_market_read(ag_edge_reader *reader, ag_error *error);

typedef enum { AG_NO_GRAPH_FORMAT, AG_GRAPHML, AG_GML, AG_PAJEK } ag_graph_format;

ag_graph_format ag_graph_format_detect(const char *text);
ag_status ag_graph_format_read(ag_edge_reader *reader, ag_graph_format format, ag_error *error);
