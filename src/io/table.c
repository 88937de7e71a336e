/* Streams the rows of a table whose syntax is known, and resolves references to its columns. */
#include "io/table.h"

#include "io/text.h"

#include <stdio.h>

ag_status ag_table_open(ag_table *table, const char *path, ag_error *error) {
    ag_table_init_parser(&table->parser);
    table->line = table->next_line = 1;
    return ag_text_input_open(&table->input, path, error);
}

void ag_table_close(ag_table *table) {
    ag_text_input_close(&table->input);
    csv_free(&table->parser);
    ag_string_list_free(&table->names);
    ag_table_row_free(&table->scratch);
}

ag_status ag_table_reject_error_value(const char *text, ag_error *error) {
    static const char *const values[] = {"#N/A",   "#DIV/0!", "#REF!", "#VALUE!",
                                         "#NAME?", "#NUM!",   "#NULL!"};
    for (size_t i = 0; *text == '#' && i < AG_COUNT(values); i++)
        if (strncmp(text, values[i], strlen(values[i])) == 0)
            return ag_error_set(error, AG_BAD_INPUT,
                                "%s is a spreadsheet's error value; correct or remove the row",
                                values[i]);
    return AG_OK;
}

/* A comment such as "#red,3" may be a row. The caller decides, once it has seen the others. */
static ag_status inspect_comment(ag_table *table, const char *line, ag_error *error) {
    AG_TRY(ag_table_reject_error_value(line, error));
    if (*line != '#' || strchr(" \t#\r\n", line[1])) return AG_OK;
    ag_record_extent extent = ag_table_measure_record(line, table->syntax, true);
    if (ag_table_split_record(&table->parser, table->syntax, line, extent, &table->scratch,
                              nullptr) != AG_OK ||
        table->scratch.cells.count < (table->syntax.is_edge_list ? 2 : table->names.count))
        return AG_OK;
    if (!table->hashtag_line) table->hashtag_line = table->line;
    table->has_hashtag_number |=
        strspn(line + 1, "0123456789") || strspn(line + 1, "0123456789abcdefABCDEF") >= 6;
    return AG_OK;
}

/* Consumes one record, unless it may continue past the buffered text, which `is_partial` reports.
 * A comment gives a row without cells. */
static ag_status read_record(ag_table *table, ag_table_row *row, bool *is_partial,
                             ag_error *error) {
    ag_text_input *input = &table->input;
    const char *text = input->text + input->offset;
    bool is_comment = ag_table_measure_comment_marker(text, table->syntax);
    ag_record_extent extent = ag_table_measure_record(text, table->syntax, is_comment);
    row->filled_count = 0;
    table->line = row->line = table->next_line;
    if (extent.end > AG_CSV_MAX_ROW_BYTES)
        return ag_error_set(error, AG_BAD_INPUT,
                            "a row may have at most %d MB; is a quote left open?",
                            AG_CSV_MAX_ROW_BYTES >> 20);
    /* An LF may follow a final CR. */
    *is_partial = !input->is_complete && input->offset + extent.end + 1 >= input->size;
    if (*is_partial) return AG_OK;
    input->offset += extent.end + ag_get_line_ending_length(text + extent.end);
    table->next_line += extent.line_count;
    if (is_comment) return inspect_comment(table, text, error);
    bool is_ascii = input->is_ascii || ag_text_is_ascii(text, extent.dictionary_end);
    if (!is_ascii) AG_TRY(ag_text_validate(text, extent.dictionary_end, error));
    AG_TRY(ag_table_split_record(&table->parser, table->syntax, text, extent, row, error));
    row->is_plain &= is_ascii;
    return AG_OK;
}

static bool is_exhausted(const ag_text_input *input) {
    return input->is_complete && input->offset == input->size;
}

ag_status ag_table_read_row(ag_table *table, ag_table_row *row, ag_error *error) {
    row->filled_count = 0;
    while (!row->filled_count && !is_exhausted(&table->input)) {
        bool is_partial = false;
        AG_TRY(read_record(table, row, &is_partial, error));
        if (is_partial) AG_TRY(ag_text_input_refill(&table->input, error));
    }
    return AG_OK;
}

ag_status ag_table_peek(ag_table *table, size_t max_count, ag_table_sample *sample,
                        ag_error *error) {
    size_t offset = table->input.offset, line = table->line, next_line = table->next_line;
    ag_table_row row = {};
    ag_status status = AG_OK;
    bool is_partial = false;
    while (!status && !is_partial && sample->rows.count < max_count &&
           !is_exhausted(&table->input)) {
        status = read_record(table, &row, &is_partial, nullptr);
        if (status != AG_OK || !row.filled_count) continue;
        if (ag_array_append(&sample->rows, row))
            row = (ag_table_row){};
        else
            status = AG_NO_MEMORY;
    }
    sample->is_complete = status == AG_OK && is_exhausted(&table->input);
    ag_table_row_free(&row);
    table->input.offset = offset;
    table->line = line;
    table->next_line = next_line;
    return status == AG_NO_MEMORY ? ag_set_out_of_memory(error) : AG_OK;
}

void ag_table_sample_free(ag_table_sample *sample) {
    AG_FOR_EACH(row, sample->rows) ag_table_row_free(row);
    ag_array_free(&sample->rows);
}

ag_status ag_table_split_column_list(const char *text, ag_table_row *list, ag_error *error) {
    AG_TRY(ag_text_validate(text, strlen(text), error));
    const ag_table_syntax syntax = {','};
    ag_record_extent extent = ag_table_measure_record(text, syntax, false);
    struct csv_parser parser;
    ag_table_init_parser(&parser);
    ag_status status = ag_table_split_record(&parser, syntax, text, extent, list, error);
    csv_free(&parser);
    return status;
}

int ag_table_find_column(const char *const *names, size_t count, const char *reference,
                         ag_error *error) {
    if (!*reference) {
        ag_error_set(error, AG_BAD_INPUT, "a column name is empty");
        return -1;
    }
    bool is_index = !reference[strspn(reference, "0123456789")];
    ag_names columns = AG_NAMES(names, names ? count : 0);
    int index = ag_text_find_name(columns, reference, "column", is_index ? nullptr : error);
    if (!is_index && !names)
        ag_error_set(error, AG_BAD_INPUT,
                     "the file has no header with the column '%.80s'; give indexes from 1",
                     reference);
    if (!is_index) return index;
    unsigned long number = strtoul(reference, nullptr, 10);
    if (number >= 1 && number <= count) return (int)number - 1;
    if (index < 0)
        ag_error_set(error, AG_BAD_INPUT, "there is no column %.80s; indexes are from 1 to %zu",
                     reference, count);
    return index;
}

ag_status ag_table_list_column(ag_list *list, const char *name, size_t index, ag_error *error) {
    char number[AG_VALUE_TEXT];
    snprintf(number, sizeof number, "%zu", index + 1);
    ag_string_list names = {.list = *list};
    bool succeeded = ag_string_list_append(&names, *name ? name : number);
    *list = names.list;
    return succeeded ? AG_OK : ag_set_out_of_memory(error);
}
