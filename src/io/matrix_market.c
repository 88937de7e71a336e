/* Reads a Matrix Market file. A square matrix links its indexes; any other is bipartite. */
#include "base/ascii.h"
#include "io/edge_reader.h"
#include "io/text.h"

#include <inttypes.h>

/* The size line alone could otherwise demand any amount of memory. */
enum { MAX_ISOLATED_NODES = 10'000'000 };

typedef struct {
    ag_edge_reader *reader;
    bool is_dense, has_values, is_symmetric, is_skew;
    int64_t row_count, column_count, entry_count;
    ag_table_row row;
} Matrix;

static void free_matrix(Matrix *matrix) { ag_table_row_free(&matrix->row); }

/* Some collections start the banner with one % instead of two. */
bool ag_matrix_market_matches(const char *text) {
    return *text == '%' && ag_ascii_prefixes_match(text + strspn(text, "% "), "MatrixMarket",
                                                   strlen("MatrixMarket"));
}

static ag_status read_banner(Matrix *matrix, ag_error *error) {
    ag_table *table = &matrix->reader->table;
    table->syntax = (ag_table_syntax){' ', .is_edge_list = true};
    table->input.offset += strspn(table->input.text + table->input.offset, "% ");
    AG_TRY(ag_table_read_row(table, &matrix->row, error));
    const char *storage = ag_table_row_get(&matrix->row, 2);
    const char *field = ag_table_row_get(&matrix->row, 3);
    const char *symmetry = ag_table_row_get(&matrix->row, 4);
    matrix->is_dense = ag_ascii_strings_match(storage, "array");
    matrix->has_values = ag_ascii_strings_match(field, "real") ||
                         ag_ascii_strings_match(field, "double") ||
                         ag_ascii_strings_match(field, "integer");
    matrix->is_skew = ag_ascii_strings_match(symmetry, "skew-symmetric");
    matrix->is_symmetric = ag_ascii_strings_match(symmetry, "symmetric");
    if (ag_ascii_strings_match(ag_table_row_get(&matrix->row, 1), "matrix") &&
        (matrix->is_dense || ag_ascii_strings_match(storage, "coordinate")) &&
        (matrix->has_values || (!matrix->is_dense && ag_ascii_strings_match(field, "pattern"))) &&
        (matrix->is_symmetric || matrix->is_skew || ag_ascii_strings_match(symmetry, "general")))
        return AG_OK;
    return ag_error_set(error, AG_BAD_INPUT,
                        "expected the banner '%%%%MatrixMarket matrix', then coordinate or array, "
                        "then real, integer or pattern, then general, symmetric or skew-symmetric");
}

static ag_status read_cells(Matrix *matrix, size_t expected_count, ag_error *error) {
    AG_TRY(ag_table_read_row(&matrix->reader->table, &matrix->row, error));
    if (matrix->row.filled_count == expected_count) return AG_OK;
    if (matrix->row.filled_count == 0)
        return ag_error_set(error, AG_BAD_INPUT,
                            "the file ends before all the entries that its size line declares");
    return ag_error_set(error, AG_BAD_INPUT, "expected %zu numbers, but found %zu", expected_count,
                        matrix->row.filled_count);
}

static ag_status parse_integer(const Matrix *matrix, size_t cell, int64_t min, int64_t max,
                               int64_t *value, ag_error *error) {
    AG_TRY(ag_value_parse(ag_of_int64.fields, matrix->row.cells.items[cell], value, error));
    if (*value >= min && *value <= max) return AG_OK;
    return ag_error_set(error, AG_BAD_INPUT, "%" PRId64 " is outside %" PRId64 " to %" PRId64,
                        *value, min, max);
}

static ag_status read_size(Matrix *matrix, ag_error *error) {
    AG_TRY(read_cells(matrix, matrix->is_dense ? 2 : 3, error));
    AG_TRY(parse_integer(matrix, 0, 1, AG_MAX_NODES / 2, &matrix->row_count, error));
    AG_TRY(parse_integer(matrix, 1, 1, AG_MAX_NODES / 2, &matrix->column_count, error));
    if ((matrix->is_symmetric || matrix->is_skew) && matrix->row_count != matrix->column_count)
        return ag_error_set(error, AG_BAD_INPUT, "a symmetric matrix must be square");
    if (matrix->is_dense) return AG_OK;
    AG_TRY(parse_integer(matrix, 2, 0, AG_MAX_LINKS, &matrix->entry_count, error));
    if (AG_MAX(matrix->row_count, matrix->column_count) <=
        2 * matrix->entry_count + MAX_ISOLATED_NODES)
        return AG_OK;
    return ag_error_set(error, AG_BAD_INPUT, "a matrix may have at most %d rows without entries",
                        MAX_ISOLATED_NODES);
}

typedef struct {
    char text[sizeof AG_RIGHT_NODE_PREFIX + AG_VALUE_TEXT];
} NodeName;

static NodeName make_node_name(const Matrix *matrix, bool is_column, int64_t index) {
    NodeName name;
    char number[AG_VALUE_TEXT];
    const char *prefix = is_column ? AG_RIGHT_NODE_PREFIX : AG_LEFT_NODE_PREFIX;
    stpcpy(stpcpy(name.text, matrix->row_count == matrix->column_count ? "" : prefix),
           ag_value_format(ag_of_int64.fields, &index, number));
    return name;
}

static ag_status add_entry(Matrix *matrix, int64_t row, int64_t column, ag_error *error) {
    double weight = 1;
    if (matrix->has_values)
        AG_TRY(ag_value_parse(ag_of_double.fields,
                              matrix->row.cells.items[matrix->is_dense ? 0 : 2], &weight, error));
    if (weight == 0 && matrix->is_dense) return AG_OK;
    NodeName source = make_node_name(matrix, false, row);
    NodeName target = make_node_name(matrix, true, column);
    AG_TRY(ag_edge_reader_add(matrix->reader, source.text, target.text, weight, error));
    if (!matrix->is_skew) return AG_OK;
    return ag_edge_reader_add(matrix->reader, target.text, source.text, -weight, error);
}

static ag_status read_sparse_entries(Matrix *matrix, ag_error *error) {
    for (int64_t i = 0, row, column; i < matrix->entry_count; i++) {
        AG_TRY(read_cells(matrix, 2 + matrix->has_values, error));
        AG_TRY(parse_integer(matrix, 0, 1, matrix->row_count, &row, error));
        AG_TRY(parse_integer(matrix, 1, 1, matrix->column_count, &column, error));
        AG_TRY(add_entry(matrix, row, column, error));
    }
    return AG_OK;
}

/* The order is column-major. A symmetric matrix stores only its lower triangle. */
static ag_status read_dense_entries(Matrix *matrix, ag_error *error) {
    bool is_triangle = matrix->is_symmetric || matrix->is_skew;
    for (int64_t column = 1; column <= matrix->column_count; column++)
        for (int64_t row = is_triangle ? column + matrix->is_skew : 1; row <= matrix->row_count;
             row++) {
            AG_TRY(read_cells(matrix, 1, error));
            AG_TRY(add_entry(matrix, row, column, error));
        }
    return AG_OK;
}

ag_status ag_matrix_market_read(ag_edge_reader *reader, ag_error *error) {
    [[gnu::cleanup(free_matrix)]] Matrix matrix = {reader};
    reader->summary.format = "Matrix Market";
    if (reader->requested_columns.cells.count)
        return ag_error_set(error, AG_BAD_INPUT,
                            "Matrix Market fixes its columns, so --edge-columns does not apply");
    AG_TRY(read_banner(&matrix, error));
    AG_TRY(read_size(&matrix, error));
    reader->edges->is_undirected = matrix.is_symmetric;
    AG_TRY(matrix.is_dense ? read_dense_entries(&matrix, error)
                           : read_sparse_entries(&matrix, error));
    AG_TRY(ag_table_read_row(&reader->table, &matrix.row, error));
    if (matrix.row.filled_count)
        return ag_error_set(error, AG_BAD_INPUT,
                            "there are more entries than the size line declares");
    for (int64_t i = 1; i <= matrix.row_count; i++)
        AG_TRY(ag_edge_reader_add_node(reader, make_node_name(&matrix, false, i).text, error));
    for (int64_t i = 1; matrix.column_count != matrix.row_count && i <= matrix.column_count; i++)
        AG_TRY(ag_edge_reader_add_node(reader, make_node_name(&matrix, true, i).text, error));
    static const char *const names[] = {"row", "column", "value"};
    for (size_t i = 0; i < 2U + matrix.has_values; i++)
        AG_TRY(ag_table_list_column(&reader->summary.used_columns, names[i], i, error));
    return AG_OK;
}
