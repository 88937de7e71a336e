/* Reads GraphML, GML and Pajek files through igraph. */
#include "base/ascii.h"
#include "io/edge_columns.h"
#include "io/edge_reader.h"
#include "io/file.h"
#include "io/igraph_library.h"
#include "io/text.h"

#include <math.h>

static const char *skip_line(const char *line) {
    line += strcspn(line, "\r\n");
    return line + strspn(line, " \t\r\n");
}

static bool starts_with(const char *text, const char *prefix) {
    return ag_ascii_prefixes_match(text, prefix, strlen(prefix));
}

ag_graph_format ag_graph_format_detect(const char *text) {
    const char *line = text + strspn(text, " \t\r\n");
    if (*line == '<' && strstr(line, "<graphml")) return AG_GRAPHML;
    while (*line == '%' || *line == '#' || starts_with(line, "creator ") ||
           starts_with(line, "creator\t") || starts_with(line, "version"))
        line = skip_line(line);
    if (starts_with(line, "*vertices") || starts_with(line, "*network")) return AG_PAJEK;
    if (!starts_with(line, "graph")) return AG_NO_GRAPH_FORMAT;
    line += strlen("graph");
    return line[strspn(line, " \t\r\n")] == '[' ? AG_GML : AG_NO_GRAPH_FORMAT;
}

typedef struct {
    igraph_strvector_t names;
    igraph_vector_int_t types;
} Attributes;

typedef struct {
    ag_edge_reader *reader;
    ag_graph_format format;
    FILE *stream;
    const ag_igraph *igraph;
    igraph_t graph;
    Attributes node_attributes, edge_attributes;
    ag_string_table node_names; /* By igraph's vertex index. */
    ag_string_list column_names;
    ag_table_row first_edge; /* Has a number for each numeric attribute. */
} Import;

static int find_attribute_type(const Import *import, const Attributes *attributes,
                               const char *name) {
    for (igraph_integer_t i = 0; i < import->igraph->strvector_size(&attributes->names); i++)
        if (strcmp(import->igraph->strvector_get(&attributes->names, i), name) == 0)
            return (int)VECTOR(attributes->types)[i];
    return IGRAPH_ATTRIBUTE_UNSPECIFIED;
}

/* Names the nodes by an attribute or, if that is null, by their position from 1. Leaves no names if
 * any would be missing or repeated. */
static ag_status try_node_names(Import *import, const char *attribute, ag_error *error) {
    const ag_igraph *igraph = import->igraph;
    int type = attribute ? find_attribute_type(import, &import->node_attributes, attribute)
                         : IGRAPH_ATTRIBUTE_NUMERIC;
    if (type != IGRAPH_ATTRIBUTE_STRING && type != IGRAPH_ATTRIBUTE_NUMERIC) return AG_OK;
    for (igraph_integer_t node = 0; node < igraph->vcount(&import->graph); node++) {
        char buffer[AG_VALUE_TEXT];
        const char *text;
        if (type == IGRAPH_ATTRIBUTE_STRING) {
            text = igraph->cattribute_VAS(&import->graph, attribute, node);
        } else {
            double number = attribute ? igraph->cattribute_VAN(&import->graph, attribute, node)
                                      : (double)node + 1;
            text = isnan(number) ? "" : ag_value_format(ag_of_double.fields, &number, buffer);
        }
        AG_TRY(ag_text_validate(text, strlen(text), error));
        AG_AUTO_FREE char *name = ag_text_normalise(text);
        int32_t index = name ? ag_string_table_intern(&import->node_names, name) : -1;
        if (index < 0) return ag_set_out_of_memory(error);
        if (*name && index == node) continue;
        ag_string_table_free(&import->node_names);
        break;
    }
    return AG_OK;
}

/* NetworkX names a GraphML node by its id. igraph numbers ids from n0, and adds a name. */
static ag_status name_nodes(Import *import, ag_error *error) {
    bool has_named_ids =
        import->format == AG_GRAPHML &&
        find_attribute_type(import, &import->node_attributes, "id") == IGRAPH_ATTRIBUTE_STRING &&
        strcmp(import->igraph->cattribute_VAS(&import->graph, "id", 0), "n0") != 0;
    const char *const attributes[] = {has_named_ids ? "id" : "name", "label", "id", nullptr};
    for (size_t i = 0; i < AG_COUNT(attributes) && !import->node_names.starts.count; i++)
        AG_TRY(try_node_names(import, attributes[i], error));
    const char *name;
    for (int32_t node = 0; (name = ag_string_table_get(&import->node_names, node)); node++)
        AG_TRY(ag_edge_reader_add_node(import->reader, name, error));
    return AG_OK;
}

/* Presents the edge attributes as columns after `source` and `target`. */
static ag_status describe_columns(Import *import, ag_edge_table *table, ag_error *error) {
    const Attributes *attributes = &import->edge_attributes;
    ag_table_row *row = &import->first_edge;
    for (igraph_integer_t i = -2; i < import->igraph->strvector_size(&attributes->names); i++) {
        const char *name = i == -2   ? "source"
                           : i == -1 ? "target"
                                     : import->igraph->strvector_get(&attributes->names, i);
        bool is_numeric = i >= 0 && VECTOR(attributes->types)[i] == IGRAPH_ATTRIBUTE_NUMERIC &&
                          strcmp(name, "id") != 0;
        if (!ag_string_list_append(&import->column_names, name) ||
            !ag_array_append(&row->cells, is_numeric ? "1" : ""))
            return ag_set_out_of_memory(error);
    }
    *table = (ag_edge_table){
        (const char *const *)import->column_names.items, import->column_names.count, {row, 1}};
    return AG_OK;
}

/* An edge that lacks the attribute has the weight 1. */
static double get_weight(Import *import, const char *attribute, int type, igraph_integer_t edge) {
    const char *text = type == IGRAPH_ATTRIBUTE_STRING
                           ? import->igraph->cattribute_EAS(&import->graph, attribute, edge)
                           : "";
    double weight = type == IGRAPH_ATTRIBUTE_NUMERIC
                        ? import->igraph->cattribute_EAN(&import->graph, attribute, edge)
                        : ag_text_parse_number(text);
    if (isfinite(weight)) return weight;
    if (*text || isinf(weight) || type == IGRAPH_ATTRIBUTE_BOOLEAN)
        ag_error_set(&import->reader->edges->weight_error, AG_BAD_INPUT,
                     "%s: the %s of edge %lld is not a valid number", import->reader->path,
                     attribute, (long long)edge + 1);
    return 1;
}

static ag_status add_edges(Import *import, ag_error *error) {
    ag_edge_reader *reader = import->reader;
    ag_edge_table table = {};
    ag_edge_columns columns;
    AG_TRY(describe_columns(import, &table, error));
    AG_TRY(ag_edge_columns_choose(table, &reader->requested_columns, &columns, error));
    if (columns.source > 1 || columns.target > 1)
        return ag_error_set(error, AG_BAD_INPUT,
                            "--edge-columns: the endpoints in this format are source and target");
    if (columns.is_zero_ambiguous) AG_SWAP(columns.weight, columns.undecided_weight);
    const char *attribute = columns.weight == AG_NO_COLUMN ? "" : table.names[columns.weight];
    int type = find_attribute_type(import, &import->edge_attributes, attribute);
    for (igraph_integer_t edge = 0, ends[2]; edge < import->igraph->ecount(&import->graph);
         edge++) {
        import->igraph->edge(&import->graph, edge, &ends[0], &ends[1]);
        AG_TRY(ag_edge_reader_add(
            reader, ag_string_table_get(&import->node_names, (int32_t)ends[columns.source]),
            ag_string_table_get(&import->node_names, (int32_t)ends[columns.target]),
            *attribute ? get_weight(import, attribute, type, edge) : 1, error));
    }
    ag_edge_columns_explain_undecided(table, columns, reader->path, &reader->edges->weight_error);
    return ag_edge_columns_summarise(table, columns, &reader->summary, error);
}

static ag_status convert_graph(Import *import, ag_error *error) {
    const ag_igraph *igraph = import->igraph;
    Attributes *nodes = &import->node_attributes, *edges = &import->edge_attributes;
    if (igraph->vcount(&import->graph) == 0) return AG_OK;
    if (igraph->strvector_init(&nodes->names, 0) || igraph->vector_int_init(&nodes->types, 0) ||
        igraph->strvector_init(&edges->names, 0) || igraph->vector_int_init(&edges->types, 0) ||
        igraph->cattribute_list(&import->graph, nullptr, nullptr, &nodes->names, &nodes->types,
                                &edges->names, &edges->types))
        return ag_set_out_of_memory(error);
    import->reader->edges->is_undirected = !igraph->is_directed(&import->graph);
    AG_TRY(name_nodes(import, error));
    return add_edges(import, error);
}

static void free_attributes(const ag_igraph *igraph, Attributes *attributes) {
    if (attributes->names.stor_begin) igraph->strvector_destroy(&attributes->names);
    if (attributes->types.stor_begin) igraph->vector_int_destroy(&attributes->types);
}

static ag_status import_graph(const ag_igraph *igraph, void *context, ag_error *error) {
    Import *import = context;
    import->igraph = igraph;
    if (import->format == AG_GRAPHML ? igraph->read_graph_graphml(&import->graph, import->stream, 0)
        : import->format == AG_GML   ? igraph->read_graph_gml(&import->graph, import->stream)
                                     : igraph->read_graph_pajek(&import->graph, import->stream))
        return ag_error_set(error, AG_BAD_INPUT, "the syntax is invalid");
    ag_status status = convert_graph(import, error);
    free_attributes(igraph, &import->node_attributes);
    free_attributes(igraph, &import->edge_attributes);
    igraph->destroy(&import->graph);
    return status;
}

static bool has_section(const char *text, const char *section) {
    for (const char *line = text; *line; line = skip_line(line))
        if (starts_with(line, section)) return true;
    return false;
}

/* Pajek writes both kinds of section, and igraph takes the direction of the last even if it is
 * empty. */
static void comment_out_empty_sections(char *text) {
    for (char *line = text; *line; line += skip_line(line) - line)
        if ((starts_with(line, "*arcs") || starts_with(line, "*edges")) &&
            strchr("*", *skip_line(line)))
            *line = '%';
}

/* igraph gives all the edges of a file one direction, and drops it from an undirected graph. */
static bool mixes_directions(const ag_edge_reader *reader, ag_graph_format format,
                             const char *text) {
    bool is_undirected = reader->edges->is_undirected;
    if (format == AG_PAJEK) return has_section(text, is_undirected ? "*arcs" : "*edges");
    return format == AG_GRAPHML &&
           strstr(text, is_undirected ? " directed=\"true\"" : " directed=\"false\"");
}

ag_status ag_graph_format_read(ag_edge_reader *reader, ag_graph_format format, ag_error *error) {
    static const char *const names[] = {
        [AG_GRAPHML] = "GraphML", [AG_GML] = "GML", [AG_PAJEK] = "Pajek"};
    ag_text_input *input = &reader->table.input;
    reader->summary.format = names[format];
    reader->table.line = 0;
    while (!input->is_complete) AG_TRY(ag_text_input_refill(input, error));
    char *text = input->text + input->offset;
    text += format == AG_GRAPHML ? strspn(text, " \t\r\n") : 0;
    if (format == AG_PAJEK) comment_out_empty_sections(text);
    AG_AUTO_CLOSE FILE *stream = fmemopen(text, strlen(text), "r");
    if (!stream) return ag_set_out_of_memory(error);
    Import import = {reader, format, stream};
    ag_status status = ag_igraph_call(import_graph, &import, error);
    ag_string_table_free(&import.node_names);
    ag_string_list_free(&import.column_names);
    ag_table_row_free(&import.first_edge);
    if (status == AG_OK && mixes_directions(reader, format, text))
        ag_error_set(&reader->edges->direction_error, AG_BAD_INPUT,
                     "%s: the network is directed, but the file mixes directed and undirected "
                     "links; export it with one kind",
                     reader->path);
    return AG_WITH_CONTEXT(status, error, "as %s", names[format]);
}
