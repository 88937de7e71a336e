/* Streams a table with a header to callbacks, rejecting rows that are not data. */
#include "base/ascii.h"
#include "io/csv.h"
#include "io/table.h"
#include "io/text.h"

#include <math.h>

/* Column sums cost a second conversion of each number, so they cover only this many rows. */
enum { MAX_SUMMED_ROWS = 1000 };

typedef struct {
    ag_table table;
    ag_csv_reader callbacks;
    ag_table_row row;
    size_t row_count;
    size_t index_column_count; /* R and pandas number their rows in first columns with no name. */
    struct ag_number_notation notation;
    double *sums;
    bool has_total_as_value; /* An ordinary row starts with "Total". */
    bool has_text_first;     /* The first cell of a row is not a number. */
    bool has_hashtags;       /* The first cell of a row starts with #, between quotes. */
} Reader;

static void close_reader(Reader *reader) {
    ag_table_close(&reader->table);
    ag_table_row_free(&reader->row);
    free(reader->sums);
}

static size_t count_known_names(void *context, const ag_table_row *row, bool) {
    const ag_csv_reader *callbacks = context;
    size_t count = 0;
    AG_FOR_EACH(cell, row->cells)
        count += **cell && callbacks->knows && callbacks->knows(callbacks->context, *cell);
    return count;
}

static const char *find_label(const ag_table_row *row, const char *const *labels) {
    AG_FOR_EACH(cell, row->cells)
        for (const char *const *label = labels; *label; label++)
            if (ag_ascii_prefixes_match(*cell, *label, strlen(*label)) &&
                strchr(":", (*cell)[strlen(*label)]))
                return *cell;
    return nullptr;
}

/* Returns the label of a row that holds the sums or the means of the rows above it, or null. */
static const char *find_aggregate_label(const Reader *reader) {
    static const char *const sum_labels[] = {"total",  "totals", "grand total", "subtotal",
                                             "sum",    "summe",  "gesamt",      "totale",
                                             "totaal", "suma",   "somme",       nullptr};
    static const char *const mean_labels[] = {"mean", "average", nullptr};
    const char *sum_label = find_label(&reader->row, sum_labels);
    const char *label = sum_label ? sum_label : find_label(&reader->row, mean_labels);
    size_t match_count = 0, number_count = 0;
    for (size_t i = reader->index_column_count; label && i < reader->table.names.count; i++) {
        double value = ag_text_parse_number(reader->row.cells.items[i]);
        double expected = reader->sums[i] / (sum_label ? 1 : (double)reader->row_count);
        number_count += !isnan(value) && value != 0;
        match_count += value != 0 && fabs(value - expected) <= 0.005 * fabs(expected);
    }
    if (match_count == 0) return nullptr;
    /* A spreadsheet capitalises the label. In lower case it is more likely to be a choice, in a row
     * that matches by chance, as a constant column always matches its mean. */
    bool is_capitalised = *label < 'a';
    bool is_aggregate = sum_label ? is_capitalised || 2 * match_count > number_count
                                  : is_capitalised && match_count == number_count;
    return is_aggregate ? label : nullptr;
}

static ag_status reject_aggregate_row(Reader *reader, ag_error *error) {
    const char *first = reader->row.cells.items[0], *label = nullptr;
    bool is_total = *first == 'T' && strcmp(first, "Total") == 0;
    if (reader->row_count >= MAX_SUMMED_ROWS)
        label = is_total && !reader->has_total_as_value ? first : nullptr;
    else if (reader->row_count >= 2)
        label = find_aggregate_label(reader);
    if (label)
        return ag_error_set(error, AG_BAD_INPUT,
                            "the row '%.40s' is a total or a mean of the rows above it; remove it "
                            "or start it with #, or make it the first row if it is data",
                            label);
    reader->has_total_as_value |= is_total;
    if (reader->row_count >= MAX_SUMMED_ROWS) return AG_OK;
    for (size_t i = 0; i < reader->table.names.count; i++) {
        double value = ag_text_parse_number(reader->row.cells.items[i]);
        if (!isnan(value)) reader->sums[i] += value;
        reader->has_text_first |= i == 0 && isnan(value);
    }
    return AG_OK;
}

static ag_status read_rows(Reader *reader, ag_csv_row row, ag_error *error) {
    for (;; reader->row_count++) {
        AG_TRY(ag_table_read_row(&reader->table, &reader->row, error));
        if (!reader->row.filled_count) return AG_OK;
        auto cells = reader->row.cells;
        if (cells.count < row.count || reader->row.filled_count > row.count)
            return ag_error_set(error, AG_BAD_INPUT,
                                "the row has %u cell%s, but the header has %zu", cells.count,
                                cells.count == 1 ? "" : "s", row.count);
        AG_TRY(reject_aggregate_row(reader, error));
        reader->has_hashtags |= cells.items[0][0] == '#';
        for (size_t i = 0; i < reader->index_column_count; i++) cells.items[i] = "";
        row.cells = cells.items;
        row.line = reader->row.line;
        AG_TRY(reader->callbacks.row(reader->callbacks.context, &row, error));
    }
}

static ag_status reject_ambiguous_comment(Reader *reader, ag_error *error) {
    ag_table *table = &reader->table;
    bool is_ambiguous = reader->row_count == 0 || reader->has_hashtags ||
                        (reader->has_text_first && table->has_hashtag_number);
    if (!table->hashtag_line || !is_ambiguous) return AG_OK;
    table->line = table->hashtag_line;
    return ag_error_set(error, AG_BAD_INPUT,
                        "this may be a comment or a row; put a space after the # of a comment, and "
                        "quotes around a value that starts with #");
}

static ag_status read_table(Reader *reader, ag_error *error) {
    ag_table *table = &reader->table;
    AG_TRY(ag_table_detect_dialect(table, (ag_table_options){count_known_names, &reader->callbacks},
                                   error));
    size_t count = table->names.count;
    if (count == 0) return AG_OK;
    const char *const *names = (const char *const *)table->names.items;
    while (reader->index_column_count < count && !*names[reader->index_column_count])
        reader->index_column_count++;
    reader->sums = calloc(count, sizeof *reader->sums);
    if (!reader->sums) return ag_set_out_of_memory(error);
    ag_csv_row row = {
        names, names, count, table->header_line, table->syntax.separator, &reader->notation};
    if (reader->callbacks.header)
        AG_TRY(reader->callbacks.header(reader->callbacks.context, &row, error));
    AG_TRY(read_rows(reader, row, error));
    AG_TRY(reject_ambiguous_comment(reader, error));
    return ag_number_notation_validate(&reader->notation, row.separator, &table->line, error);
}

ag_status ag_csv_read(const char *path, ag_csv_reader reader, ag_error *error) {
    [[gnu::cleanup(close_reader)]] Reader state = {.callbacks = reader};
    AG_TRY(ag_table_open(&state.table, path, error));
    ag_status status = read_table(&state, error);
    if (status == AG_OK && state.table.names.count == 0)
        return ag_error_set(error, AG_BAD_INPUT, "%s is empty; it needs at least a header", path);
    return AG_WITH_CONTEXT(status, error, "%s, line %zu", path, state.table.line);
}
