/* Streams the rows of an edge list into an ag_edges. */
#include "base/memory.h"
#include "io/csv.h"
#include "io/edge_evidence.h"
#include "io/edge_reader.h"
#include "io/node_names.h"
#include "io/text.h"

enum { QUEUE_SIZE = 4 };

typedef struct {
    ag_edge_reader *reader;
    ag_table *table;
    ag_edge_table layout;
    ag_edge_columns columns;
    bool is_bipartite;

    /* A ring buffer that delays each row while its names are prefetched. */
    ag_table_row queue[QUEUE_SIZE];
    ag_table_row first_row; /* If only the other rows can show whether it is a header. */

    ag_suspect_names suspects;
    struct ag_number_notation notation;
    bool has_hashtags, has_remarks;
    bool has_weights;
    size_t attribute_line; /* Of the first dictionary that has a number but no weight, or zero. */
} EdgeList;

static void free_list(EdgeList *list) {
    for (size_t i = 0; i < QUEUE_SIZE; i++) ag_table_row_free(&list->queue[i]);
    ag_table_row_free(&list->first_row);
    ag_array_free(&list->suspects);
}

static const char MISSING_NAME[] =
    "an edge needs two node names; if this is a title or a comment, start it with #";

/* The value of a dictionary's weight, as in {'weight': np.float64(2.5)}, or null. */
static const char *find_weight_attribute(const char *dictionary, char text[AG_VALUE_TEXT]) {
    const char *key = strstr(dictionary, "'weight':");
    if (!key) key = strstr(dictionary, "\"weight\"");
    if (!key) return nullptr;
    const char *value = key + strlen("'weight'");
    value += strspn(value, ": '\"");
    if (strncmp(value, "np.", 3) == 0 && strchr(value, '(')) value = strchr(value, '(') + 1;
    int length = snprintf(text, AG_VALUE_TEXT, "%.*s", (int)strcspn(value, ",})'\""), value);
    return length < AG_VALUE_TEXT ? text : value;
}

static bool has_numeric_attribute(const char *dictionary) {
    for (const char *colon = dictionary; (colon = strchr(colon, ':'));) {
        colon += strspn(colon, ": -");
        if ((*colon >= '0' && *colon <= '9') || strncmp(colon, "np.", 3) == 0) return true;
    }
    return false;
}

/* An invalid weight is an error only for a weighted network, so it is recorded and gives 1. */
static ag_status parse_weight(EdgeList *list, const ag_table_row *row, double *weight,
                              ag_error *error) {
    const char *text = ag_table_row_get(row, list->columns.weight);
    char buffer[AG_VALUE_TEXT];
    if (ag_cell_is_dictionary(text)) {
        const char *attribute = find_weight_attribute(text, buffer);
        if (!attribute && !list->attribute_line && has_numeric_attribute(text))
            list->attribute_line = row->line;
        if (!attribute) return AG_OK;
        text = attribute;
    }
    list->has_weights = true;
    ag_csv_row cell = {&text,     (const char *[]){"weight"},    1,
                       row->line, list->table->syntax.separator, &list->notation};
    ag_error *weight_error = &list->reader->edges->weight_error;
    if (ag_csv_value(&cell, 0, ag_of_double.fields, weight, nullptr) != AG_OK &&
        !weight_error->status)
        ag_error_set(
            weight_error, AG_BAD_INPUT,
            "%s, line %zu: the weight '%.40s' is not a valid number; write it with a decimal point "
            "and no thousands separator, or choose other columns with --edge-columns",
            list->reader->path, row->line, text);
    if (*weight != 0 || !list->columns.is_zero_ambiguous) return AG_OK;
    size_t source = list->columns.source + 1, target = list->columns.target + 1;
    return ag_error_set(error, AG_BAD_INPUT,
                        "the 0 in column '%.40s' means no link only if that is the weight; give "
                        "--edge-columns %zu,%zu,%zu if it is, or --edge-columns %zu,%zu",
                        list->layout.names[list->columns.weight], source, target,
                        list->columns.weight + 1, source, target);
}

/* Sets `name` from a cell. It points into `*storage`, which the caller frees, if it has changed. */
static ag_status get_node_name(EdgeList *list, const ag_table_row *row, size_t column,
                               const char **name, char **storage, ag_error *error) {
    const char *cell = row->cells.items[column];
    if (ag_csv_is_missing_marker(cell) && !ag_table_row_has_quoted(row, cell))
        return ag_error_set(error, AG_BAD_INPUT,
                            "'%s' marks a missing value; remove such rows, or put it in quotes if "
                            "it is a name",
                            cell);
    if (*cell == '#') AG_TRY(ag_table_reject_error_value(cell, error));
    list->has_hashtags |= *cell == '#';
    *name = *cell == '\'' ? ag_csv_unescape_formula(cell) : cell;
    if (list->is_bipartite) {
        const char *prefix =
            column == list->columns.source ? AG_LEFT_NODE_PREFIX : AG_RIGHT_NODE_PREFIX;
        if (asprintf(storage, "%s%s", prefix, *name) < 0) *storage = nullptr;
    } else if (row->is_plain || ag_text_is_normalised_ascii(*name)) {
        return AG_OK;
    } else {
        *storage = ag_text_normalise(*name);
    }
    if (!*storage) return ag_set_out_of_memory(error);
    *name = *storage;
    return **name ? AG_OK : ag_error_set(error, AG_BAD_INPUT, MISSING_NAME);
}

static ag_status add_edge(EdgeList *list, const ag_table_row *row, ag_error *error) {
    AG_AUTO_FREE char *source_storage = nullptr;
    AG_AUTO_FREE char *target_storage = nullptr;
    const char *source = nullptr, *target = nullptr;
    double weight = 1;
    list->table->line = row->line;
    AG_TRY(get_node_name(list, row, list->columns.source, &source, &source_storage, error));
    AG_TRY(get_node_name(list, row, list->columns.target, &target, &target_storage, error));
    if (list->columns.weight != AG_NO_COLUMN) AG_TRY(parse_weight(list, row, &weight, error));
    list->has_remarks |= row->has_remark;
    const ag_string_table *names = &list->reader->edges->names;
    uint32_t node = names->starts.count;
    AG_TRY(ag_edge_reader_add(list->reader, source, target, weight, error));
    for (; node < names->starts.count; node++) {
        const char *name = ag_string_table_get(names, (int32_t)node);
        if (ag_node_name_is_suspect(name, ag_table_row_has_quoted(row, name)) &&
            !ag_array_append(&list->suspects, (ag_suspect_name){(int32_t)node, row->line}))
            return ag_set_out_of_memory(error);
    }
    return AG_OK;
}

static ag_status validate_row(const EdgeList *list, const ag_table_row *row, ag_error *error) {
    const char *source = ag_table_row_get(row, list->columns.source);
    const char *target = ag_table_row_get(row, list->columns.target);
    const char *const *names = list->layout.names;
    if (!*source || !*target) return ag_error_set(error, AG_BAD_INPUT, MISSING_NAME);
    /* Under a header the columns are known, so later ones may be empty or left out. */
    if (row->filled_count > list->layout.width || (row->cells.count < list->layout.width && !names))
        return ag_error_set(
            error, AG_BAD_INPUT, "this row has %zu cells, but the first has %zu%s",
            row->filled_count, list->layout.width,
            list->table->syntax.separator == ' ' ? "; put names with spaces in quotes" : "");
    if (names && *source > '9' && strcmp(source, names[list->columns.source]) == 0 &&
        strcmp(target, names[list->columns.target]) == 0)
        return ag_error_set(error, AG_BAD_INPUT, "this repeats the header of line %zu",
                            list->table->header_line);
    ag_string_table_prefetch(&list->reader->edges->names, source);
    ag_string_table_prefetch(&list->reader->edges->names, target);
    return AG_OK;
}

static ag_status read_rows(EdgeList *list, ag_error *error) {
    size_t read_count = 0, added_count = 0;
    for (;;) {
        ag_table_row *row = &list->queue[read_count % QUEUE_SIZE];
        AG_TRY(ag_table_read_row(list->table, row, error));
        if (!row->filled_count) break;
        AG_TRY(validate_row(list, row, error));
        if (++read_count - added_count == QUEUE_SIZE)
            AG_TRY(add_edge(list, &list->queue[added_count++ % QUEUE_SIZE], error));
    }
    while (added_count < read_count)
        AG_TRY(add_edge(list, &list->queue[added_count++ % QUEUE_SIZE], error));
    return AG_OK;
}

static ag_status reject_title(ag_table *table, ag_error *error) {
    if (!table->title_line || table->names.count) return AG_OK;
    table->line = table->title_line;
    return ag_error_set(error, AG_BAD_INPUT, MISSING_NAME);
}

static ag_status resolve_first_row(EdgeList *list, ag_error *error) {
    const ag_table_row *row = &list->first_row;
    const char *source = row->cells.items[list->columns.source];
    const char *target = row->cells.items[list->columns.target];
    list->table->line = row->line;
    AG_TRY(ag_table_reject_error_value(target, error));
    AG_AUTO_FREE char *normalised_source = ag_text_normalise(ag_csv_unescape_formula(source));
    AG_AUTO_FREE char *normalised_target = ag_text_normalise(ag_csv_unescape_formula(target));
    if (!normalised_source || !normalised_target) return ag_set_out_of_memory(error);
    ag_first_row_class row_class =
        ag_first_row_classify(normalised_source, normalised_target, &list->reader->edges->names);
    if (row_class == AG_ROW_EDGE) return add_edge(list, row, error);
    if (row_class == AG_ROW_AMBIGUOUS)
        return ag_error_set(error, AG_BAD_INPUT,
                            "'%.40s' and '%.40s' occur nowhere else, so they may be a header or an "
                            "edge; give a header's names to --edge-columns, or put the header "
                            "from,to above an edge",
                            source, target);
    AG_TRY(ag_table_set_header(list->table, row, error));
    list->layout.names = (const char *const *)list->table->names.items;
    ag_edge_columns columns;
    AG_TRY(ag_edge_columns_choose(list->layout, &list->reader->requested_columns, &columns, error));
    if (columns.source == list->columns.source && columns.target == list->columns.target)
        return AG_OK;
    return ag_error_set(error, AG_BAD_INPUT, "name this header's endpoints with --edge-columns");
}

/* The checks that need all the rows. */
static ag_status validate_list(EdgeList *list, ag_error *error) {
    ag_table *table = list->table;
    ag_edges *edges = list->reader->edges;
    if (list->first_row.filled_count) AG_TRY(resolve_first_row(list, error));
    table->line = table->hashtag_line;
    if (table->hashtag_line && list->has_hashtags)
        return ag_error_set(error, AG_BAD_INPUT,
                            "this may be a comment or an edge, since some names start with #; put "
                            "such names in quotes");

    AG_TRY(reject_title(table, error));
    table->line = list->layout.rows.count ? list->layout.rows.items[0].line : 1;
    if (list->columns.are_endpoints_positional)
        AG_TRY(ag_positional_endpoints_validate(list->layout, list->columns, edges, error));
    return ag_suspect_names_validate(&list->suspects, &edges->names, list->has_remarks,
                                     &table->line, error);
}

/* Records why the weights cannot be trusted, for a weighted network to report. */
static void validate_weights(EdgeList *list) {
    const char *path = list->reader->path;
    ag_error *error = &list->reader->edges->weight_error;
    size_t line = 0;
    if (error->status) return;
    if (ag_number_notation_validate(&list->notation, list->table->syntax.separator, &line, error))
        ag_error_prefix(error, "%s, line %zu", path, line);
    if (!list->has_weights) list->columns.weight = AG_NO_COLUMN;
    if (!list->attribute_line)
        ag_edge_columns_explain_undecided(list->layout, list->columns, path, error);
    else if (!list->has_weights)
        ag_error_set(error, AG_BAD_INPUT,
                     "%s, line %zu: the network is weighted, and these attributes have a number "
                     "but no 'weight'; rename it, or give --edge-columns %zu,%zu for weights of 1",
                     path, list->attribute_line, list->columns.source + 1,
                     list->columns.target + 1);
}

static ag_status read_list(EdgeList *list, ag_error *error) {
    AG_TRY(read_rows(list, error));
    AG_TRY(validate_list(list, error));
    validate_weights(list);
    return ag_edge_columns_summarise(list->layout, list->columns, &list->reader->summary, error);
}

/* A row that has a number in any column, or a date, is not a header. */
static bool may_be_header(const EdgeList *list) {
    if (list->layout.names || list->layout.rows.count == 0) return false;
    const ag_table_row *row = list->layout.rows.items;
    for (size_t i = 0; i < row->filled_count; i++) {
        const char *cell = row->cells.items[i];
        bool is_endpoint = i == list->columns.source || i == list->columns.target;
        if (ag_text_is_number(cell) || ag_cell_is_dictionary(cell) ||
            (!is_endpoint && *cell >= '0' && *cell <= '9'))
            return false;
    }
    return *ag_table_row_get(row, list->columns.source) &&
           *ag_table_row_get(row, list->columns.target) &&
           !(list->columns.are_endpoints_positional && list->columns.target > 1);
}

ag_status ag_edge_list_read(ag_edge_reader *reader, const ag_table_sample *sample,
                            ag_error *error) {
    ag_table *table = &reader->table;
    ag_table_rows rows = {sample->rows.items, sample->rows.count};
    [[gnu::cleanup(free_list)]] EdgeList list = {reader, table};
    reader->summary.format = "edge list";
    if (!table->names.count && ag_first_row_is_header(rows)) {
        AG_TRY(ag_table_read_row(table, list.queue, error));
        AG_TRY(ag_table_set_header(table, list.queue, error));
        rows = (ag_table_rows){rows.items + 1, rows.count - 1};
    }
    size_t width = table->names.count ? table->names.count
                   : rows.count       ? rows.items[0].filled_count
                                      : 0;
    list.layout = (ag_edge_table){(const char *const *)table->names.items, AG_MAX(width, 2U), rows};
    if (!table->names.count && rows.count) table->line = rows.items[0].line;
    if (table->names.count == 1) return ag_error_set(error, AG_BAD_INPUT, MISSING_NAME);
    AG_TRY(ag_edge_columns_choose(list.layout, &reader->requested_columns, &list.columns, error));
    if (may_be_header(&list)) AG_TRY(ag_table_read_row(table, &list.first_row, error));
    return read_list(&list, error);
}

static bool has_konect_type(const char *text, const char *type) {
    if (*text != '%') return false;
    text += 1 + strspn(text + 1, " \t");
    return strncmp(text, type, strlen(type)) == 0 && strchr(" \t\r\n", text[strlen(type)]);
}

bool ag_konect_matches(const char *text) {
    return has_konect_type(text, "sym") || has_konect_type(text, "asym") ||
           has_konect_type(text, "bip");
}

/* KONECT's columns are the source, the target, and optionally a weight and a time. */
ag_status ag_konect_read(ag_edge_reader *reader, ag_error *error) {
    ag_table *table = &reader->table;
    const char *text = table->input.text + table->input.offset;
    [[gnu::cleanup(free_list)]] EdgeList list = {reader, table,
                                                 .is_bipartite = has_konect_type(text, "bip")};
    reader->summary.format = list.is_bipartite ? "bipartite KONECT list" : "KONECT list";
    reader->edges->is_undirected = has_konect_type(text, "sym");
    AG_TRY(ag_table_detect_dialect(table, (ag_table_options){.is_edge_list = true}, error));
    if (table->syntax.separator == '\t') table->syntax.separator = ' '; /* It mixes the two. */
    [[gnu::cleanup(ag_table_sample_free)]] ag_table_sample sample = {};
    AG_TRY(ag_table_peek(table, 1, &sample, error));
    list.layout.width = sample.rows.count ? AG_MAX(sample.rows.items[0].filled_count, 2U) : 2;
    list.columns = (ag_edge_columns){0, 1, list.layout.width > 2 ? 2 : AG_NO_COLUMN,
                                     .undecided_weight = AG_NO_COLUMN};
    if (reader->requested_columns.cells.count)
        AG_TRY(
            ag_edge_columns_choose(list.layout, &reader->requested_columns, &list.columns, error));
    return read_list(&list, error);
}
