/* Finds the extent of one record of a table, and splits it into cells. */
#pragma once

#include "base/array.h"

#include <agency/io.h>
#include <csv.h>

typedef struct {
    char separator; /* A space stands for any run of spaces and tabs. */

    /* Adds what graph tools write: comments that start with % or //, a remark after an edge, and
     * NetworkX's unquoted tuples and attribute dictionaries, each of which is one cell. */
    bool is_edge_list;
} ag_table_syntax;

/* Offsets from the start of a record. */
typedef struct {
    size_t cells_end;      /* Any attribute dictionary or remark starts here. */
    size_t dictionary_end; /* Equal to `cells_end` if there is no dictionary. */
    size_t end;            /* The line ending, or the terminator. */
    size_t line_count;     /* More than 1 if quotes enclose line endings. */
    bool has_quotes;
} ag_record_extent;

/* Zero-initialised is empty, and its memory is reused. Cells are unquoted and trimmed. */
typedef struct {
    AG_ARRAY(const char *) cells;
    size_t filled_count; /* Omits trailing empty cells. */
    size_t line;
    bool is_plain; /* ASCII without quotes, so that its cells need no normalisation. */
    bool has_remark;
    AG_ARRAY(char) text;       /* The cells and then, if it has quotes, a copy of the record. */
    const char *quoted_record; /* That copy, or null. */
} ag_table_row;

void ag_table_row_free(ag_table_row *row);

/* The cell at `index`, or "" past the last one. */
static inline const char *ag_table_row_get(const ag_table_row *row, size_t index) {
    return index < row->cells.count ? row->cells.items[index] : "";
}

/* Whether the record has `text` between quotes. */
bool ag_table_row_has_quoted(const ag_table_row *row, const char *text);

/* The length of the comment marker and any indentation before it, or zero for any other line. */
size_t ag_table_measure_comment_marker(const char *line, ag_table_syntax syntax);

/* With `is_one_line`, a record ends at the first line ending even within quotes. */
ag_record_extent ag_table_measure_record(const char *text, ag_table_syntax syntax,
                                         bool is_one_line);

/* Initialises a parser for ag_table_split_record. The caller frees it with csv_free. */
void ag_table_init_parser(struct csv_parser *parser);

/* Fills all of `row` but its line. */
ag_status ag_table_split_record(struct csv_parser *parser, ag_table_syntax syntax, const char *text,
                                ag_record_extent extent, ag_table_row *row, ag_error *error);
