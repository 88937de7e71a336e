/* Looks for evidence of a header, and of endpoints in other columns than the first two. */
#include "io/edge_evidence.h"

#include "base/memory.h"
#include "io/csv.h"
#include "io/node_names.h"
#include "io/text.h"

#include <math.h>

/* Bounds the pairs of columns that are compared. */
enum { MAX_COMPARED_COLUMNS = 8 };

static bool starts_with_digit(const char *text) {
    text += *text == '-' || *text == '+' || *text == '.';
    return *text >= '0' && *text <= '9';
}

static bool is_in_range(char character, char first, char last) {
    return character >= first && character <= last;
}

/* Whether two names differ only in their numbers, as "n7" and "n12" do, or are one character. */
static bool are_similar(const char *one, const char *other) {
    static const char digits[] = "0123456789";
    if (strlen(one) == 1 && strlen(other) == 1)
        return (is_in_range(*one, 'a', 'z') && is_in_range(*other, 'a', 'z')) ||
               (is_in_range(*one, 'A', 'Z') && is_in_range(*other, 'A', 'Z'));
    size_t stem = strcspn(one, digits);
    return one[stem] && stem == strcspn(other, digits) && other[stem] &&
           strncmp(one, other, stem) == 0;
}

/* Counts the cells of a column that are numbers, dates or times. */
static size_t count_numeric(ag_table_rows rows, size_t column) {
    size_t count = 0;
    AG_FOR_EACH(row, rows) count += starts_with_digit(ag_table_row_get(row, column));
    return count;
}

static bool has_similar_cell(ag_table_rows rows, ag_edge_columns columns, const char *name) {
    AG_FOR_EACH(row, rows) {
        const char *source = ag_table_row_get(row, columns.source);
        const char *target = ag_table_row_get(row, columns.target);
        if (strcmp(name, source) == 0 || strcmp(name, target) == 0 || are_similar(name, source) ||
            are_similar(name, target))
            return true;
    }
    return false;
}

static bool resembles_other_rows(const ag_table_row *first, ag_table_rows others,
                                 ag_edge_columns columns) {
    return has_similar_cell(others, columns, first->cells.items[columns.source]) ||
           has_similar_cell(others, columns, first->cells.items[columns.target]);
}

bool ag_first_row_is_header(ag_table_rows rows) {
    if (rows.count < 2 || rows.items[0].filled_count < 2) return false;
    const ag_table_row *first = rows.items;
    const char *const *cells = first->cells.items;
    ag_table_rows others = {rows.items + 1, rows.count - 1};
    size_t width = first->filled_count;
    bool has_index = width > 2 && (!*cells[0] || strncmp(cells[0], "Unnamed: ", 9) == 0);
    if (ag_edge_header_is_range(cells + has_index, width - has_index))
        return has_index || 2 * count_numeric(others, 0) < others.count ||
               2 * count_numeric(others, 1) < others.count;
    bool labels_numbers = false;
    for (size_t i = 0; i < width; i++) {
        if (starts_with_digit(cells[i]) || ag_cell_is_dictionary(cells[i])) return false;
        labels_numbers |= *cells[i] && !ag_csv_is_missing_marker(cells[i]) &&
                          2 * count_numeric(others, i) > others.count;
    }
    /* R's header omits its column of row labels. */
    if (has_index || others.items[0].filled_count == width + 1) return true;
    ag_edge_columns columns = {0, 1};
    bool has_pair = ag_edge_header_find_endpoints(cells, width, &columns);
    if (!has_pair) columns = (ag_edge_columns){0, 1};
    if (width == 2) return false;
    return has_pair ? labels_numbers || !resembles_other_rows(first, others, columns)
                    : labels_numbers && !(resembles_other_rows(first, others, columns) &&
                                          !ag_word_is_in_list(cells[2], " weight Weight w V3 X3 "));
}

ag_first_row_class ag_first_row_classify(const char *source, const char *target,
                                         const ag_string_table *names) {
    if (names->starts.count == 0 || ag_string_table_find(names, source) >= 0 ||
        ag_string_table_find(names, target) >= 0)
        return AG_ROW_EDGE;
    const char *name;
    for (int32_t node = 0; (name = ag_string_table_get(names, node)); node++)
        if (are_similar(source, name) || are_similar(target, name))
            return ag_texts_match(source, "u") ? AG_ROW_AMBIGUOUS : AG_ROW_EDGE;
    bool is_header = ag_node_names_are_numbers(names) ||
                     (ag_edge_header_is_node_name(source) && ag_edge_header_is_node_name(target));
    return is_header ? AG_ROW_HEADER : AG_ROW_AMBIGUOUS;
}

/* Counts of the distinct names in two columns. */
typedef struct {
    double shared, total, smaller;
} Overlap;

/* Each mask has a bit for each column in which a name occurs. */
static Overlap measure_overlap(const uint8_t *masks, size_t count, size_t first, size_t second) {
    double first_count = 0, second_count = 0, shared = 0;
    for (size_t i = 0; i < count; i++) {
        first_count += masks[i] >> first & 1;
        second_count += masks[i] >> second & 1;
        shared += masks[i] >> first & masks[i] >> second & 1;
    }
    return (Overlap){shared, first_count + second_count - shared,
                     AG_MIN(first_count, second_count)};
}

static bool is_mostly_equal(ag_table_rows rows, size_t first, size_t second) {
    size_t count = 0;
    AG_FOR_EACH(row, rows)
        count += strcmp(ag_table_row_get(row, first), ag_table_row_get(row, second)) == 0;
    return 2 * count > rows.count;
}

typedef AG_ARRAY(uint8_t) Masks;

static bool build_sample_masks(ag_edge_table table, size_t width, Masks *masks) {
    [[gnu::cleanup(ag_string_table_free)]] ag_string_table names = {};
    AG_FOR_EACH(row, table.rows)
        for (size_t i = 0; i < width; i++) {
            if (!*ag_table_row_get(row, i)) continue;
            int32_t name = ag_string_table_intern(&names, row->cells.items[i]);
            if (name < 0 || ((uint32_t)name == masks->count && !ag_array_append(masks, 0)))
                return false;
            masks->items[name] |= (uint8_t)(1U << i);
        }
    return true;
}

/* Whether two columns share names while the chosen endpoints hardly do. A sorted list's sources
 * may be few, so they are compared with a third column only if few of them are targets. */
static bool is_better_pair(Overlap pair, Overlap chosen, bool includes_source) {
    if (pair.shared < 2 && 10 * pair.shared < pair.total) return false;
    if (includes_source && 4 * chosen.shared >= chosen.smaller) return false;
    return pair.shared / pair.total > 4 * chosen.shared / chosen.total;
}

static ag_status reject_other_pair(size_t first, size_t second, const char *reason,
                                   ag_edge_columns columns, ag_error *error) {
    return ag_error_set(error, AG_BAD_INPUT,
                        "the endpoints may be columns %zu and %zu, which %s, rather than %zu and "
                        "%zu; choose with --edge-columns %zu,%zu or --edge-columns %zu,%zu",
                        first + 1, second + 1, reason, columns.source + 1, columns.target + 1,
                        first + 1, second + 1, columns.source + 1, columns.target + 1);
}

static ag_status compare_overlaps(ag_edge_table table, ag_edge_columns columns,
                                  const ag_edges *edges, ag_error *error) {
    size_t width = AG_MIN(table.width, (size_t)MAX_COMPARED_COLUMNS);
    Masks sample = {};
    bool succeeded = build_sample_masks(table, width, &sample);
    AG_AUTO_FREE uint8_t *sample_masks = sample.items;
    AG_AUTO_FREE uint8_t *node_masks = calloc(edges->names.starts.count + 1, 1);
    if (!succeeded || !node_masks) return ag_set_out_of_memory(error);
    AG_FOR_EACH(edge, edges->links) {
        node_masks[edge->from] |= 1;
        node_masks[edge->to] |= 2;
    }
    Overlap chosen = measure_overlap(node_masks, edges->names.starts.count, 0, 1);
    for (size_t second = columns.target + 1; second < width; second++)
        for (size_t first = second; first-- > columns.source;)
            if (is_better_pair(measure_overlap(sample_masks, sample.count, first, second), chosen,
                               first == columns.source) &&
                !is_mostly_equal(table.rows, first, second))
                return reject_other_pair(first, second, "share names", columns, error);
    return AG_OK;
}

/* Wide or binary tables of numbers are matrices of some kind. */
static bool resembles_matrix(ag_edge_table table) {
    bool is_binary = table.rows.count > 2;
    AG_FOR_EACH(row, table.rows)
        for (size_t i = 0; i < row->filled_count; i++) {
            double value = ag_text_parse_number(row->cells.items[i]);
            if (isnan(value)) return false;
            is_binary &= value == 0 || value == 1;
        }
    return is_binary || table.width > 5 || (table.width > 3 && table.rows.count == table.width);
}

ag_status ag_positional_endpoints_validate(ag_edge_table table, ag_edge_columns columns,
                                           const ag_edges *edges, ag_error *error) {
    size_t next = columns.target + 1;
    if (next >= table.width || table.rows.count == 0) return AG_OK;
    if (resembles_matrix(table))
        return ag_error_set(error, AG_BAD_INPUT,
                            "these %zu columns of numbers may be an edge list or a matrix; give "
                            "--edge-columns for an edge list, and make an adjacency matrix square, "
                            "with labels on its rows and columns",
                            table.width);
    if (count_numeric(table.rows, columns.source) == table.rows.count &&
        count_numeric(table.rows, columns.target) == 0 && count_numeric(table.rows, next) == 0 &&
        !ag_cell_is_dictionary(ag_table_row_get(table.rows.items, next)))
        return reject_other_pair(columns.target, next, "both hold text", columns, error);
    return compare_overlaps(table, columns, edges, error);
}
