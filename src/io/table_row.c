/* Splits records into cells. libcsv parses those that have quotes. */
#include "io/table_row.h"

#include <agency/status.h>
#include <string.h>

static bool is_blank(char character) { return character == ' ' || character == '\t'; }

static bool is_line_end(char character) {
    return character == '\n' || character == '\r' || character == '\0';
}

static bool is_separator(char character, char separator) {
    return character == separator || (separator == ' ' && character == '\t');
}

void ag_table_row_free(ag_table_row *row) {
    ag_array_free(&row->cells);
    ag_array_free(&row->text);
    *row = (ag_table_row){};
}

bool ag_table_row_has_quoted(const ag_table_row *row, const char *text) {
    size_t length = strlen(text);
    for (const char *quote = row->quoted_record; quote && (quote = strchr(quote, '"')); quote++)
        if (strncmp(quote + 1, text, length) == 0 && quote[length + 1] == '"') return true;
    return false;
}

size_t ag_table_measure_comment_marker(const char *line, ag_table_syntax syntax) {
    size_t indent = 0;
    while (line[indent] == ' ' || (line[indent] == '\t' && syntax.is_edge_list)) indent++;
    if (line[indent] == '#') return indent + 1;
    if (!syntax.is_edge_list) return 0;
    if (line[indent] == '%') return indent + 1;
    return line[indent] == '/' && line[indent + 1] == '/' ? indent + 2 : 0;
}

/* How far a scan has come through the cells of a record. */
typedef struct {
    size_t cell_index;
    bool is_at_cell_start; /* Only blanks follow the last separator. */
} ScanPosition;

/* Whether the # at `text`, which follows a blank, starts a remark. Unless spaces separate the
 * cells, "Flat #A" and "Flat # 12" are names. */
static bool is_remark(const char *text, char separator, ScanPosition position) {
    size_t complete_count = position.cell_index + !position.is_at_cell_start;
    if (complete_count < 2) return false;
    if (separator == ' ') return true;
    if (!is_blank(text[1]) && !is_line_end(text[1]))
        return position.cell_index >= 2 && text[-2] >= '0' && text[-2] <= '9';
    const char *word = text + 1 + strspn(text + 1, " ");
    size_t length = strcspn(word, (char[]){' ', '\r', '\n', separator, '\0'});
    const char *rest = word + length + strspn(word + length, " ");
    bool is_label = length > 0 && (length <= 2 || strcspn(word, "0123456789") < length);
    return position.is_at_cell_start || !is_label || !(is_line_end(*rest) || *rest == separator);
}

/* The length of the attribute dictionary that `text` starts and its line ends with, or zero. */
static size_t measure_dictionary(const char *text) {
    if (text[1] != '\'' && text[1] != '"' && text[1] != '}') return 0;
    size_t length = strcspn(text, "\r\n");
    while (is_blank(text[length - 1])) length--;
    return text[length - 1] == '}' ? length : 0;
}

/* Returns the offset of the closing quote, or of the end of the text. */
static size_t skip_quoted_cell(const char *text, size_t offset, bool is_one_line,
                               size_t *line_count) {
    for (offset++;; offset++) {
        offset += strcspn(text + offset, "\"\r\n");
        if (text[offset] == '"' && text[offset + 1] == '"')
            offset++;
        else if (text[offset] == '"' || !text[offset] || is_one_line)
            return offset;
        else
            *line_count += text[offset] == '\n' || text[offset + 1] != '\n';
    }
}

static ag_record_extent scan_record(const char *text, ag_table_syntax syntax, bool is_one_line) {
    ag_record_extent extent = {.line_count = 1};
    ScanPosition position = {.is_at_cell_start = true};
    size_t i = 0, dictionary_length = 0;
    bool may_have_dictionary = syntax.is_edge_list;
    for (; !is_line_end(text[i]); i++) {
        if (is_separator(text[i], syntax.separator)) {
            position.cell_index += syntax.separator != ' ' || !position.is_at_cell_start;
            position.is_at_cell_start = true;
            continue;
        }
        if (is_blank(text[i])) continue;
        if (text[i] == '#' && syntax.is_edge_list && i >= 2 && is_blank(text[i - 1]) &&
            is_remark(text + i, syntax.separator, position))
            break;
        if (text[i] == '{' && may_have_dictionary &&
            (position.is_at_cell_start ? position.cell_index >= 2 : is_blank(text[i - 1]))) {
            dictionary_length = measure_dictionary(text + i);
            if (dictionary_length) break;
            may_have_dictionary = false;
        }
        extent.has_quotes |= text[i] == '"';
        if (text[i] == '"' && position.is_at_cell_start)
            i = skip_quoted_cell(text, i, is_one_line, &extent.line_count);
        if (is_line_end(text[i])) break;
        position.is_at_cell_start = false;
    }
    extent.cells_end = i;
    extent.dictionary_end = i + dictionary_length;
    extent.end = i + strcspn(text + i, "\r\n");
    return extent;
}

ag_record_extent ag_table_measure_record(const char *text, ag_table_syntax syntax,
                                         bool is_one_line) {
    size_t length = strcspn(text, syntax.is_edge_list ? "\r\n\"#{" : "\r\n\"");
    if (!is_line_end(text[length])) return scan_record(text, syntax, is_one_line);
    return (ag_record_extent){length, length, length, .line_count = 1};
}

/* `row->cells` has room for one cell more than the limit, which shows that it was exceeded. */
static void append_cell(ag_table_row *row, const char *cell) {
    if (row->cells.count > AG_CSV_MAX_COLUMNS) return;
    row->cells.items[row->cells.count++] = cell;
    if (*cell) row->filled_count = row->cells.count;
}

/* Skips to the end of a tuple such as "(0, 1)", or stays at `cell` if it is not closed. */
static char *skip_tuple(char *cell) {
    size_t depth = 0;
    for (char *next = cell; *next && next - cell < 256; next++) {
        depth += *next == '(';
        if (*next == ')' && --depth == 0) return next;
    }
    return cell;
}

/* Splits in place a terminated record that has no quotes. */
static void split_unquoted(char *next, ag_table_syntax syntax, ag_table_row *row) {
    char separator = syntax.separator, alternative = separator == ' ' ? '\t' : separator;
    for (bool has_next = true; has_next; next++) {
        while (*next == ' ' || (*next == '\t' && separator != '\t')) next++;
        if (!*next && separator == ' ') return;
        char *cell = next;
        for (; *next && *next != separator && *next != alternative; next++)
            if (*next == '(' && syntax.is_edge_list && (next == cell || next[-1] == ' '))
                next = skip_tuple(next);
        has_next = *next;
        char *end = next;
        while (end > cell && is_blank(end[-1])) end--;
        *end = '\0';
        append_cell(row, cell);
    }
}

static char *append_text(ag_table_row *row, const char *text, size_t length) {
    char *copy = row->text.items + row->text.count;
    if (length) memcpy(copy, text, length);
    copy[length] = '\0';
    row->text.count += (uint32_t)length + 1;
    return copy;
}

typedef struct {
    ag_table_row *row;
    char separator;
} ParserTarget;

/* `cell` is null if it is empty and unquoted. */
static void receive_cell(void *cell, size_t length, void *context) {
    ParserTarget *target = context;
    if (cell || target->separator != ' ')
        append_cell(target->row, append_text(target->row, cell, length));
}

void ag_table_init_parser(struct csv_parser *parser) {
    csv_init(parser, CSV_STRICT | CSV_STRICT_FINI | CSV_EMPTY_IS_NULL);
    csv_set_blk_size(parser, 1 << 16);
}

static ag_status split_quoted(struct csv_parser *parser, char separator, const char *text,
                              size_t length, ag_table_row *row, ag_error *error) {
    ParserTarget target = {row, separator};
    char *record = append_text(row, text, length);
    row->quoted_record = record;
    bool is_in_quotes = false;
    for (size_t i = 0; separator == ' ' && i < length; i++) {
        is_in_quotes ^= record[i] == '"';
        if (record[i] == '\t' && !is_in_quotes) record[i] = ' ';
    }
    csv_set_delim(parser, (unsigned char)separator);
    bool is_parsed = csv_parse(parser, record, length, receive_cell, nullptr, &target) == length;
    if (is_parsed && csv_fini(parser, receive_cell, nullptr, &target) == 0) return AG_OK;
    bool is_syntax_error = csv_error(parser) == CSV_EPARSE;
    csv_free(parser);
    ag_table_init_parser(parser);
    if (!is_syntax_error) return ag_set_out_of_memory(error);
    return ag_error_set(error, AG_BAD_INPUT, "column %u: %s", row->cells.count + 1,
                        is_parsed
                            ? "a quote is never closed"
                            : "a stray quote; put the cell in quotes, and double those in it");
}

ag_status ag_table_split_record(struct csv_parser *parser, ag_table_syntax syntax, const char *text,
                                ag_record_extent extent, ag_table_row *row, ag_error *error) {
    row->cells.count = row->text.count = 0;
    row->filled_count = 0;
    row->quoted_record = nullptr;
    row->is_plain = !extent.has_quotes;
    row->has_remark = extent.dictionary_end < extent.end;
    size_t text_size = (extent.has_quotes + 1U) * (extent.end + 2);
    size_t cell_count = AG_MIN(extent.end + 2, (size_t)AG_CSV_MAX_COLUMNS + 1);
    if ((text_size > row->text.capacity && !ag_array_reserve(&row->text, text_size)) ||
        (cell_count > row->cells.capacity && !ag_array_reserve(&row->cells, cell_count)))
        return ag_set_out_of_memory(error);
    if (extent.has_quotes)
        AG_TRY(split_quoted(parser, syntax.separator, text, extent.cells_end, row, error));
    else
        split_unquoted(append_text(row, text, extent.cells_end), syntax, row);
    if (extent.dictionary_end > extent.cells_end && row->filled_count >= 2) {
        row->cells.count = (uint32_t)row->filled_count;
        append_cell(row, append_text(row, text + extent.cells_end,
                                     extent.dictionary_end - extent.cells_end));
    }
    if (row->cells.count <= AG_CSV_MAX_COLUMNS) return AG_OK;
    return ag_error_set(error, AG_BAD_INPUT, "a row may have at most %d columns",
                        AG_CSV_MAX_COLUMNS);
}
