/* Recognises and reads a square table of weights, with or without labels. */
#include "base/memory.h"
#include "io/csv.h"
#include "io/edge_columns.h"
#include "io/edge_reader.h"
#include "io/text.h"

#include <math.h>

/* A table of numbers that is too long to count in advance is a matrix only if it is this wide. */
enum { MIN_UNCOUNTED_SIZE = 16 };

/* Zero for a blank, and NaN for text. */
static double get_entry(const ag_table_sample *sample, ag_matrix_layout layout, size_t row,
                        size_t column) {
    const char *cell = ag_table_row_get(&sample->rows.items[row + layout.has_header],
                                        column + layout.has_row_labels);
    return ag_csv_is_blank(cell) ? 0 : ag_text_parse_number(cell);
}

/* The last `size` cells. R's header has no cell above the row labels. */
static const char *const *get_column_labels(const ag_table_row *header, size_t size) {
    return header->cells.items + header->filled_count - size;
}

static bool counts_up(const ag_table_row *row) {
    double first = ag_text_parse_number(row->cells.items[0]);
    for (size_t i = 1; i < row->filled_count; i++)
        if (ag_text_parse_number(row->cells.items[i]) != first + (double)i) return false;
    return true;
}

static bool fits_shape(const ag_table_sample *sample, ag_matrix_layout layout) {
    const ag_table_row *first = sample->rows.items;
    size_t row_count = sample->rows.count - layout.has_header;
    bool is_labelled = layout.has_header && layout.has_row_labels;
    if (layout.size < (is_labelled ? 2U : 3U) || (!*first->cells.items[0] && !is_labelled) ||
        (layout.has_header && first->filled_count < layout.size))
        return false;
    if (sample->is_complete) return row_count == layout.size;
    return layout.size >= MIN_UNCOUNTED_SIZE && row_count <= layout.size && row_count > 0 &&
           (layout.has_header || !counts_up(first));
}

static bool has_matching_labels(const ag_table_sample *sample, ag_matrix_layout layout) {
    if (!layout.has_header || !layout.has_row_labels) return false;
    const char *const *labels = get_column_labels(sample->rows.items, layout.size);
    for (size_t i = 1; i < sample->rows.count; i++)
        if (strcmp(labels[i - 1], sample->rows.items[i].cells.items[0]) != 0) return false;
    return true;
}

/* A short edge list of numbers may be square too, but rarely has one of these properties. */
static bool is_matrix(const ag_table_sample *sample, ag_matrix_layout layout) {
    if (!fits_shape(sample, layout)) return false;
    bool is_binary = true, has_empty_diagonal = true, is_symmetric = layout.size > 3;
    bool has_fractional_endpoint = false;
    for (size_t row = 0; row + layout.has_header < sample->rows.count; row++)
        for (size_t column = 0; column < layout.size; column++) {
            double entry = get_entry(sample, layout, row, column);
            if (isnan(entry)) return false;
            is_binary &= entry == 0 || entry == 1;
            has_empty_diagonal &= row != column || entry == 0;
            is_symmetric &= column >= row || entry == get_entry(sample, layout, column, row);
            has_fractional_endpoint |= column < 2 && entry != floor(entry);
        }
    bool has_properties =
        is_binary || has_empty_diagonal || is_symmetric || has_fractional_endpoint;
    if (!has_matching_labels(sample, layout))
        return layout.size > 2 && (has_properties || !sample->is_complete);
    return has_properties || layout.size > 3 ||
           !ag_text_is_number(sample->rows.items[1].cells.items[0]);
}

/* Whether two rows start with the texts that label the first two columns. No edge list does, so the
 * table is a matrix even if it has faults, which reading it then reports. */
static bool starts_with_matching_labels(const ag_table_sample *sample) {
    const ag_table_row *rows = sample->rows.items;
    if (sample->rows.count < 3 || rows[0].filled_count < 4) return false;
    for (size_t i = 1; i <= 2; i++)
        if (ag_text_is_number(rows[0].cells.items[i]) || !*rows[0].cells.items[i] ||
            strcmp(rows[0].cells.items[i], rows[i].cells.items[0]) != 0)
            return false;
    return !*rows[0].cells.items[0];
}

ag_matrix_layout ag_adjacency_matrix_detect(const ag_table_sample *sample) {
    if (sample->rows.count < 2) return (ag_matrix_layout){};
    size_t width = 0;
    AG_FOR_EACH(row, sample->rows) width = AG_MAX(width, row->filled_count);
    /* A corner of 0 between labels that count from 1 makes the last layout resemble the first. */
    const ag_matrix_layout labelled = {width - 1, true, true};
    if (has_matching_labels(sample,
                            fits_shape(sample, labelled) ? labelled : (ag_matrix_layout){}) &&
        counts_up(sample->rows.items) && is_matrix(sample, labelled) && width > 3)
        return labelled;
    const ag_matrix_layout layouts[] = {{width}, {width - 1, false, true}, {width, true}, labelled};
    for (size_t i = 0; i < AG_COUNT(layouts); i++)
        if (is_matrix(sample, layouts[i])) return layouts[i];
    if (starts_with_matching_labels(sample))
        return (ag_matrix_layout){sample->rows.items[0].filled_count - 1, true, true};
    return (ag_matrix_layout){};
}

typedef struct {
    ag_edge position;
    double weight;
} Entry;

typedef struct {
    ag_edge_reader *reader;
    ag_matrix_layout layout;
    ag_table_row row;
    ag_string_list row_labels, column_labels;
    AG_ARRAY(Entry) entries; /* The non-zero ones, in row-major order. */
    struct ag_number_notation notation;
} Matrix;

static void free_matrix(Matrix *matrix) {
    ag_table_row_free(&matrix->row);
    ag_string_list_free(&matrix->row_labels);
    ag_string_list_free(&matrix->column_labels);
    ag_array_free(&matrix->entries);
}

static ag_status append_label(ag_string_list *labels, const char *cell, ag_error *error) {
    AG_AUTO_FREE char *label = ag_text_normalise(cell);
    if (label && !*label) return ag_error_set(error, AG_BAD_INPUT, "a node's label is empty");
    return label && ag_string_list_append(labels, label) ? AG_OK : ag_set_out_of_memory(error);
}

static ag_status read_row(Matrix *matrix, ag_error *error) {
    const ag_table_row *row = &matrix->row;
    size_t index = matrix->row_labels.count, size = matrix->layout.size;
    size_t first = matrix->layout.has_row_labels;
    bool is_short = row->cells.count < first + size;
    if (row->filled_count > first + size || is_short)
        return ag_error_set(error, AG_BAD_INPUT,
                            "this row of the adjacency matrix has %u cells, but others have %zu",
                            row->cells.count, first + size);
    char number[AG_VALUE_TEXT];
    snprintf(number, sizeof number, "%zu", index + 1);
    const char *label = first                       ? row->cells.items[0]
                        : matrix->layout.has_header ? matrix->column_labels.items[index]
                                                    : number;
    AG_TRY(append_label(&matrix->row_labels, label, error));
    for (size_t column = 0; column < size; column++) {
        const char *text = row->cells.items[first + column];
        if (!*text || strcmp(text, "0") == 0 || (column == index && ag_csv_is_blank(text)))
            continue;
        ag_csv_row cell = {&text,
                           (const char *[]){"weight"},
                           1,
                           row->line,
                           matrix->reader->table.syntax.separator,
                           &matrix->notation};
        Entry entry = {{(int32_t)index, (int32_t)column}};
        if (ag_csv_value(&cell, 0, ag_of_double.fields, &entry.weight, nullptr) != AG_OK)
            return ag_error_set(error, AG_BAD_INPUT,
                                "column %zu: '%.40s' is not a valid number; write 0 for no link",
                                first + column + 1, text);
        if (entry.weight != 0 && !ag_array_append(&matrix->entries, entry))
            return ag_set_out_of_memory(error);
    }
    return AG_OK;
}

static ag_status read_rows(Matrix *matrix, ag_error *error) {
    ag_table *table = &matrix->reader->table;
    size_t size = matrix->layout.size;
    if (matrix->layout.has_header) AG_TRY(ag_table_read_row(table, &matrix->row, error));
    for (size_t i = 0; matrix->layout.has_header && i < size; i++)
        AG_TRY(
            append_label(&matrix->column_labels, get_column_labels(&matrix->row, size)[i], error));
    for (;;) {
        AG_TRY(ag_table_read_row(table, &matrix->row, error));
        bool is_end = !matrix->row.filled_count;
        if (is_end != (matrix->row_labels.count == size))
            return ag_error_set(error, AG_BAD_INPUT,
                                "an adjacency matrix with %zu columns needs as many rows; give "
                                "--edge-columns if this is an edge list",
                                size);
        if (is_end)
            return ag_number_notation_validate(&matrix->notation, table->syntax.separator,
                                               &table->line, error);
        AG_TRY(read_row(matrix, error));
    }
}

/* Whether the columns are numbered in order, as by R's V1, V2... or pandas's 0, 1... */
static bool has_default_column_labels(const Matrix *matrix) {
    double first = NAN;
    AG_FOR_EACH(label, matrix->column_labels) {
        double number = ag_text_parse_number(*label + (**label == 'V' || **label == 'X'));
        if (label == matrix->column_labels.items) first = number;
        if (number != first + (double)(label - matrix->column_labels.items)) return false;
    }
    return true;
}

static int compare_entries(const void *left, const void *right) {
    uint64_t left_key = ag_edge_get_key(((const Entry *)left)->position);
    uint64_t right_key = ag_edge_get_key(((const Entry *)right)->position);
    return (left_key > right_key) - (left_key < right_key);
}

/* Renumbers the columns to match the rows, whose labels are the nodes so far. */
static ag_status align_columns(Matrix *matrix, ag_error *error) {
    int32_t nodes[AG_CSV_MAX_COLUMNS];
    bool is_used[AG_CSV_MAX_COLUMNS] = {};
    for (size_t i = 0; i < matrix->column_labels.count; i++) {
        const char *label = matrix->column_labels.items[i];
        nodes[i] = ag_string_table_find(&matrix->reader->edges->names, label);
        if (nodes[i] < 0 && ag_texts_match(label, matrix->row_labels.items[i]))
            nodes[i] = (int32_t)i;
        if (nodes[i] < 0 && has_default_column_labels(matrix)) return AG_OK;
        if (nodes[i] < 0 || is_used[nodes[i]])
            return ag_error_set(error, AG_BAD_INPUT,
                                "the adjacency matrix has a column '%.40s' but no row to match it; "
                                "give --edge-columns if this is an edge list",
                                label);
        is_used[nodes[i]] = true;
    }
    if (matrix->column_labels.count == 0 || matrix->entries.count == 0) return AG_OK;
    AG_FOR_EACH(entry, matrix->entries) entry->position.to = nodes[entry->position.to];
    qsort(matrix->entries.items, matrix->entries.count, sizeof(Entry), compare_entries);
    return AG_OK;
}

static bool is_symmetric(const Matrix *matrix) {
    AG_FOR_EACH(entry, matrix->entries) {
        const Entry *mirror =
            bsearch(&(Entry){{entry->position.to, entry->position.from}}, matrix->entries.items,
                    matrix->entries.count, sizeof *entry, compare_entries);
        if (!mirror || mirror->weight != entry->weight) return false;
    }
    return true;
}

ag_status ag_adjacency_matrix_read(ag_edge_reader *reader, ag_matrix_layout layout,
                                   ag_error *error) {
    [[gnu::cleanup(free_matrix)]] Matrix matrix = {reader, layout};
    reader->summary.format = "adjacency matrix";
    AG_TRY(read_rows(&matrix, error));
    reader->table.line = 0;
    AG_FOR_EACH(label, matrix.row_labels) {
        if (ag_string_table_find(&reader->edges->names, *label) >= 0)
            return ag_error_set(error, AG_BAD_INPUT,
                                "the adjacency matrix has two nodes named '%.40s'", *label);
        AG_TRY(ag_edge_reader_add_node(reader, *label, error));
    }
    AG_TRY(align_columns(&matrix, error));
    reader->edges->is_undirected = is_symmetric(&matrix);
    AG_FOR_EACH(entry, matrix.entries)
        if (!reader->edges->is_undirected || entry->position.from <= entry->position.to)
            AG_TRY(ag_edge_reader_add(reader, matrix.row_labels.items[entry->position.from],
                                      matrix.row_labels.items[entry->position.to], entry->weight,
                                      error));
    return AG_OK;
}
