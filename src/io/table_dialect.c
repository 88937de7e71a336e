/* Detects a table's separator and header from its first lines. */
#include "base/memory.h"
#include "io/table.h"
#include "io/text.h"

enum { MAX_TITLE_LINES = 100, MAX_EDGE_LIST_TITLE_LINES = 10, SAMPLE_LINES = 2 * MAX_TITLE_LINES };

/* In order of preference. The comma is late, because names and decimals may contain one. */
static const char SEPARATORS[] = "\t;|, ";

typedef struct {
    const char *text;
    size_t number;
} Line;

typedef struct {
    ag_table *table;
    ag_table_options options;
    Line lines[SAMPLE_LINES]; /* The first that are neither empty nor comments. */
    size_t count;
    Line comment;    /* The text of the last comment above those lines, or null. */
    Line after_hint; /* The line after Excel's "sep=;", or null. */
} Detector;

static void collect_lines(Detector *detector) {
    const ag_table *table = detector->table;
    const char *text = table->input.text + table->input.offset;
    for (size_t number = 1; *text && detector->count < SAMPLE_LINES; number++) {
        size_t length = strcspn(text, "\r\n");
        size_t marker_length = ag_table_measure_comment_marker(text, table->syntax);
        bool is_excel_hint = length == strlen("sep=,") && strncmp(text, "sep=", 4) == 0;
        bool is_empty = strspn(text + marker_length, " \t,;|\"#") >= length - marker_length;
        if (marker_length && !is_empty && detector->count == 0)
            detector->comment = (Line){text + marker_length, number};
        else if (!marker_length && !is_empty && !is_excel_hint)
            detector->lines[detector->count++] = (Line){text, number};
        text += length + ag_get_line_ending_length(text + length);
        if (is_excel_hint && detector->count == 0) detector->after_hint = (Line){text, number + 1};
    }
}

/* The cells before any syntax error. They are valid until the next call. */
static const ag_table_row *split_line(Detector *detector, Line line, char separator) {
    ag_table *table = detector->table;
    ag_table_syntax syntax = {separator, table->syntax.is_edge_list};
    ag_table_split_record(&table->parser, syntax, line.text,
                          ag_table_measure_record(line.text, syntax, true), &table->scratch,
                          nullptr);
    table->scratch.line = line.number;
    return &table->scratch;
}

static size_t count_known_names(const Detector *detector, const ag_table_row *row,
                                bool is_comment) {
    const ag_table_options *options = &detector->options;
    return options->count_known_names
               ? options->count_known_names(options->context, row, is_comment)
               : 0;
}

static size_t measure_width(Detector *detector, size_t index, char separator) {
    return split_line(detector, detector->lines[index], separator)->filled_count;
}

/* Whether tabs only align the names of an edge list, rather than separate its cells. */
static bool is_aligned_with_tabs(Detector *detector) {
    bool has_gaps = false;
    for (size_t i = 0; i < detector->count; i++) {
        const ag_table_row *row = split_line(detector, detector->lines[i], '\t');
        const char *first = ag_table_row_get(row, 0), *second = ag_table_row_get(row, 1);
        if (count_known_names(detector, row, false) ||
            (*first && *second && (strchr(first, ' ') || strchr(second, ' '))))
            return false;
        has_gaps |= !*second || (!*first && i > 0);
    }
    return has_gaps;
}

/* The first separator that splits most lines. */
static char find_majority_separator(Detector *detector) {
    char result = ' ';
    for (const char *separator = SEPARATORS; *separator != ' '; separator++) {
        size_t split_count = 0;
        for (size_t i = 0; i < detector->count; i++)
            split_count += measure_width(detector, i, *separator) >= 2;
        if (split_count > 0 && 2 * split_count >= detector->count) result = *separator;
        if (2 * split_count > detector->count) break;
    }
    bool is_aligned =
        result == '\t' && detector->options.is_edge_list && is_aligned_with_tabs(detector);
    return is_aligned ? ' ' : result;
}

typedef struct {
    Line line;
    char separator;      /* Of the header itself. */
    size_t known_count;  /* Zero if no header was found. */
    size_t width, index; /* `index` is that of the first of the detector's lines not above it. */
    bool is_comment;
} Header;

static void consider_header(Detector *detector, Header candidate, Header *best) {
    const ag_table_row *row = split_line(detector, candidate.line, candidate.separator);
    candidate.width = row->filled_count;
    candidate.known_count = count_known_names(detector, row, candidate.is_comment);
    /* A title may mention a few column names. */
    bool is_prose = candidate.separator == ' ' && !detector->options.is_edge_list &&
                    2 * candidate.known_count <= candidate.width;
    if (!is_prose && candidate.known_count > best->known_count) *best = candidate;
}

/* The earliest line with the most known names. NumPy and SNAP write a header as a comment. */
static Header find_header(Detector *detector, char majority_separator) {
    Header best = {};
    size_t max_index = detector->options.is_edge_list ? MAX_EDGE_LIST_TITLE_LINES : MAX_TITLE_LINES;
    for (size_t i = 0; i < detector->count && i <= max_index; i++) {
        consider_header(detector, (Header){detector->lines[i], majority_separator, .index = i},
                        &best);
        for (const char *separator = SEPARATORS; *separator; separator++)
            consider_header(detector, (Header){detector->lines[i], *separator, .index = i}, &best);
        if (best.known_count >= 2 && best.known_count == best.width) return best;
    }
    size_t width = detector->count ? measure_width(detector, 0, majority_separator) : 0;
    for (const char *separator = SEPARATORS; *separator && detector->comment.text; separator++)
        if (split_line(detector, detector->comment, *separator)->filled_count == width || !width ||
            (*separator == majority_separator && !detector->options.is_edge_list))
            consider_header(detector, (Header){detector->comment, *separator, .is_comment = true},
                            &best);
    return best;
}

/* A line above the header that could be a row would be lost as a title. */
static ag_status reject_rows_above(Detector *detector, Header header, ag_error *error) {
    for (size_t i = 0; i < header.index; i++) {
        const ag_table_row *row = split_line(detector, detector->lines[i], header.separator);
        size_t value_count = 0;
        bool has_number = false;
        AG_FOR_EACH(cell, row->cells) {
            value_count += **cell != '\0';
            has_number |= ag_text_is_number(*cell);
        }
        if (detector->options.is_edge_list ? row->filled_count != header.width
                                           : value_count < header.width || !has_number)
            continue;
        detector->table->line = row->line;
        return ag_error_set(error, AG_BAD_INPUT,
                            "this row comes before the header, which is on line %zu; start a title "
                            "with #",
                            header.line.number);
    }
    return AG_OK;
}

static void seek_line(ag_table *table, Line line) {
    table->input.offset = (size_t)(line.text - table->input.text);
    table->line = table->next_line = line.number;
}

/* pandas and readr give these names to a column that had none. */
static bool is_generated_name(const char *name) {
    return strncmp(name, "Unnamed: ", strlen("Unnamed: ")) == 0 || strcmp(name, "...1") == 0;
}

/* R's write.table names every column but the first, which holds quoted names or counts from 1. */
static bool has_unnamed_row_labels(const ag_table_row *header, const ag_table_sample *sample,
                                   char separator) {
    /* Between commas, one more cell than the header has may be a decimal comma. */
    bool is_counting = sample->rows.count >= (separator == ',' ? 3 : 1);
    bool is_quoted = header->quoted_record && sample->rows.count > 0;
    for (size_t i = 0; i < sample->rows.count; i++) {
        const ag_table_row *row = &sample->rows.items[i];
        if (row->cells.count != header->cells.count + 1) return false;
        is_counting &= ag_text_parse_number(row->cells.items[0]) == (double)i + 1;
        is_quoted &= row->quoted_record && row->quoted_record[0] == '"' &&
                     row->filled_count == row->cells.count &&
                     (i == 0 || strcmp(row->cells.items[0], row[-1].cells.items[0]) != 0);
    }
    return is_counting || is_quoted;
}

ag_status ag_table_set_header(ag_table *table, const ag_table_row *row, ag_error *error) {
    [[gnu::cleanup(ag_table_sample_free)]] ag_table_sample sample = {};
    AG_TRY(ag_table_peek(table, MAX_TITLE_LINES, &sample, error));
    if (!table->syntax.is_edge_list) { /* These depend on the header's width. */
        table->hashtag_line = 0;
        table->has_hashtag_number = false;
    }
    table->header_line = row->line;
    bool succeeded = !has_unnamed_row_labels(row, &sample, table->syntax.separator) ||
                     ag_string_list_append(&table->names, "");
    for (size_t i = 0; succeeded && i < row->filled_count; i++) {
        AG_AUTO_FREE char *name = ag_text_normalise(row->cells.items[i]);
        succeeded =
            name && ag_string_list_append(&table->names, is_generated_name(name) ? "" : name);
    }
    return succeeded ? AG_OK : ag_set_out_of_memory(error);
}

static ag_status read_header(Detector *detector, Header header, char majority_separator,
                             ag_error *error) {
    ag_table *table = detector->table;
    AG_TRY(reject_rows_above(detector, header, error));
    seek_line(table, header.line);
    [[gnu::cleanup(ag_table_row_free)]] ag_table_row row = {};
    table->syntax.separator = header.separator;
    /* The one column of such a table may hold spaces. */
    if (split_line(detector, header.line, header.separator)->cells.count == 1)
        table->syntax.separator = ',';
    AG_TRY(ag_table_read_row(table, &row, error));
    if (header.is_comment && header.width > 1 && detector->count)
        table->syntax.separator = majority_separator;
    return ag_table_set_header(table, &row, error);
}

/* Skips the lines above the first that has two cells. Comments are read, since one may be a row. */
static void skip_title(Detector *detector) {
    ag_table *table = detector->table;
    size_t count = AG_MIN(detector->count, (size_t)MAX_EDGE_LIST_TITLE_LINES), first = 0;
    while (first < count && measure_width(detector, first, table->syntax.separator) < 2) first++;
    if (first > 0 && first < count) {
        table->title_line = detector->lines[0].number;
        seek_line(table, detector->lines[first]);
    } else if (detector->after_hint.text) {
        seek_line(table, detector->after_hint);
    }
}

ag_status ag_table_detect_dialect(ag_table *table, ag_table_options options, ag_error *error) {
    Detector detector = {table, options};
    table->syntax.is_edge_list = options.is_edge_list;
    collect_lines(&detector);
    char separator = table->syntax.separator = find_majority_separator(&detector);
    Header header = find_header(&detector, separator);
    if (header.known_count) return read_header(&detector, header, separator, error);
    if (detector.count == 0) return AG_OK;
    if (!options.is_edge_list)
        return read_header(&detector, (Header){detector.lines[0], separator}, separator, error);
    skip_title(&detector);
    return AG_OK;
}
