/* Reads a network from a file, choosing the reader by the file's content. */
#include "io/edge_columns.h"
#include "io/edge_reader.h"

/* Enough for the header and rows of the largest adjacency matrix. */
enum { SAMPLE_ROWS = AG_CSV_MAX_COLUMNS + 2 };

static void close_reader(ag_edge_reader *reader) {
    ag_table_close(&reader->table);
    ag_table_row_free(&reader->requested_columns);
    ag_edges_destroy(reader->edges);
    ag_input_summary_free(&reader->summary);
}

static ag_status parse_requested_columns(ag_edge_reader *reader, const char *text,
                                         ag_error *error) {
    if (!text || !*text) return AG_OK;
    AG_TRY(ag_table_split_column_list(text, &reader->requested_columns, error));
    uint32_t count = reader->requested_columns.cells.count;
    if (count == 2 || count == 3) return AG_OK;
    return ag_error_set(error, AG_BAD_INPUT,
                        "expected SOURCE,TARGET or SOURCE,TARGET,WEIGHT, but found '%.80s'", text);
}

static bool is_other_markup(const char *text) {
    text += strspn(text, " \t\r\n");
    size_t length = strcspn(text, "\r\n");
    return *text && strchr("*<{[", *text) &&
           (!memchr(text, ',', length) || strncmp(text, "{\"", 2) == 0 ||
            strncmp(text, "[[", 2) == 0 || strncmp(text, "[{", 2) == 0);
}

static ag_status read_table(ag_edge_reader *reader, ag_error *error) {
    ag_table_options options = {ag_edge_header_count_known_names, &reader->requested_columns,
                                .is_edge_list = true};
    AG_TRY(ag_table_detect_dialect(&reader->table, options, error));
    [[gnu::cleanup(ag_table_sample_free)]] ag_table_sample sample = {};
    AG_TRY(ag_table_peek(&reader->table, SAMPLE_ROWS, &sample, error));
    ag_matrix_layout layout = {};
    if (!reader->table.names.count && !reader->requested_columns.cells.count)
        layout = ag_adjacency_matrix_detect(&sample);
    return layout.size ? ag_adjacency_matrix_read(reader, layout, error)
                       : ag_edge_list_read(reader, &sample, error);
}

static ag_status read_network(ag_edge_reader *reader, ag_error *error) {
    const char *text = reader->table.input.text + reader->table.input.offset;
    if (ag_matrix_market_matches(text)) return ag_matrix_market_read(reader, error);
    if (ag_konect_matches(text)) return ag_konect_read(reader, error);
    ag_graph_format format = ag_graph_format_detect(text);
    if (format) return ag_graph_format_read(reader, format, error);
    if (!is_other_markup(text)) return read_table(reader, error);
    return ag_error_set(error, AG_BAD_INPUT,
                        "this is not an edge list, an adjacency matrix, or a Matrix Market, "
                        "GraphML, GML or Pajek file");
}

static ag_status read_file(ag_edge_reader *reader, ag_edges_options options, ag_error *error) {
    ag_status status = parse_requested_columns(reader, options.edge_columns, error);
    AG_TRY(AG_WITH_CONTEXT(status, error, "--edge-columns"));
    reader->edges = ag_edges_create();
    if (!reader->edges) return ag_set_out_of_memory(error);
    AG_TRY(ag_table_open(&reader->table, reader->path, error));
    status = read_network(reader, error);
    if (reader->table.line)
        AG_TRY(AG_WITH_CONTEXT(status, error, "%s, line %zu", reader->path, reader->table.line));
    AG_TRY(AG_WITH_CONTEXT(status, error, "%s", reader->path));
    reader->summary.node_count = reader->edges->names.starts.count;
    return reader->summary.node_count
               ? AG_OK
               : ag_error_set(error, AG_BAD_INPUT, "%s has no edges", reader->path);
}

ag_edges *ag_edges_read_with(const char *path, ag_edges_options options, ag_input_summary *summary,
                             ag_error *error) {
    [[gnu::cleanup(close_reader)]] ag_edge_reader reader = {path};
    ag_edges *edges = nullptr;
    if (read_file(&reader, options, error) != AG_OK) return nullptr;
    if (summary) AG_SWAP(*summary, reader.summary);
    AG_SWAP(edges, reader.edges);
    return edges;
}

ag_edges *ag_edges_read(const char *path, ag_error *error) {
    return ag_edges_read_with(path, (ag_edges_options){}, nullptr, error);
}
