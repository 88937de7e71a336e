/* Loads a network from text in memory, and compares it with a description. */
#include "io/network_text.h"

#include "spatial/edges.h"

#include <agency/io.h>
#include <stdlib.h>

static ag_edges *read_edges(const char *bytes, size_t size, const char *columns,
                            ag_input_summary *summary, ag_error *error) {
    char path[64];
    FILE *file = tmpfile();
    assert_true(fwrite(bytes, 1, size, file) == size && fflush(file) == 0);
    snprintf(path, sizeof path, "/dev/fd/%d", fileno(file));
    ag_edges *edges = ag_edges_read_with(path, (ag_edges_options){columns}, summary, error);
    fclose(file);
    return edges;
}

static void write_graph(FILE *stream, const ag_graph *graph, const ag_string_table *names) {
    for (int32_t from = 0; from < graph->node_count; from++) {
        ag_links links = ag_adjacency_get_links(&graph->out, from);
        for (size_t i = 0; i < links.count; i++) {
            fprintf(stream, "%s>%s", ag_string_table_get(names, from),
                    ag_string_table_get(names, links.nodes[i]));
            if (links.weights) fprintf(stream, ":%g", links.weights[i]);
            fputc(' ', stream);
        }
    }
    fprintf(stream, "(%d)", graph->node_count);
}

const char *load_network_text(const char *bytes, size_t size, bool weighted, const char *columns) {
    static ag_error result;
    ag_edges *edges = read_edges(bytes, size, columns, nullptr, &result);
    ag_graph graph = {true, weighted};
    if (edges && ag_edges_sort(edges) && ag_edges_build_graph(edges, &graph, &result) == AG_OK) {
        FILE *stream = fmemopen(result.message, sizeof result.message, "w");
        write_graph(stream, &graph, &edges->names);
        fclose(stream);
    }
    ag_graph_free(&graph);
    ag_edges_destroy(edges);
    return result.message;
}

void assert_columns_load_as(const char *text, const char *columns, bool weighted,
                            const char *expected) {
    const char *actual = load_network_text(text, strlen(text), weighted, columns);
    bool is_graph = strchr(expected, '(');
    if (is_graph ? strcmp(actual, expected) != 0 : !strstr(actual, expected))
        fail_msg("\n%.500s\nactual: %s\nexpected: %s", text, actual, expected);
}

void assert_loads_as(const char *text, bool weighted, const char *expected) {
    assert_columns_load_as(text, nullptr, weighted, expected);
}

void assert_summary(const char *text, const char *expected) {
    ag_input_summary summary = {};
    ag_error error;
    ag_edges *edges = read_edges(text, strlen(text), nullptr, &summary, &error);
    if (!edges) fail_msg("%s", error.message);
    char *actual = ag_input_summary_format(&summary);
    assert_string_equal(actual, expected);
    free(actual);
    ag_input_summary_free(&summary);
    ag_edges_destroy(edges);
}
