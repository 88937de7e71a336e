/* The reader behind every table: agents, designs, schedules and edges. It detects the separator
 * and the header, skips titles, comments and empty rows, and then streams the rest. */
#pragma once

#include "base/string_list.h"
#include "io/table_row.h"
#include "io/text_input.h"

typedef struct {
    ag_text_input input;
    ag_table_syntax syntax;
    struct csv_parser parser;

    /* Normalised, and empty if there is no header. A column of row numbers has the name "". */
    ag_string_list names;
    size_t header_line;
    size_t title_line;   /* Of text above the first row of a table without a header, or zero. */
    size_t hashtag_line; /* Of the first comment that could be a row starting with #, or zero. */
    bool has_hashtag_number; /* One of those starts like "#12" or the colour "#ff8800". */

    size_t next_line;
    size_t line; /* Of the last row that was read. An error is reported at this line. */
    ag_table_row scratch;
} ag_table;

/* Opens a zeroed table, which the caller closes even on failure. Errors name `path`. */
ag_status ag_table_open(ag_table *table, const char *path, ag_error *error);
void ag_table_close(ag_table *table);

typedef struct {
    /* How many of a line's cells are column names that the caller expects. May be null. */
    size_t (*count_known_names)(void *context, const ag_table_row *row, bool is_comment);
    void *context;

    /* Enables that syntax, and lets a table have no header. Otherwise, if no line has a known name,
     * the first line is the header. */
    bool is_edge_list;
} ag_table_options;

/* Sets the syntax and reads any header. A format that fixes both sets `syntax` instead. */
ag_status ag_table_detect_dialect(ag_table *table, ag_table_options options, ag_error *error);

/* Makes `row` the header. The table must be positioned after it. */
ag_status ag_table_set_header(ag_table *table, const ag_table_row *row, ag_error *error);

/* Reads the next row that is not empty. At the end of the file `row->filled_count` is zero. */
ag_status ag_table_read_row(ag_table *table, ag_table_row *row, ag_error *error);

typedef struct {
    AG_ARRAY(ag_table_row) rows;
    bool is_complete; /* No other rows follow. */
} ag_table_sample;

/* Fills an empty sample with up to `max_count` of the next rows, from the text that is already
 * buffered, without consuming them. It stops before an invalid row. */
ag_status ag_table_peek(ag_table *table, size_t max_count, ag_table_sample *sample,
                        ag_error *error);
void ag_table_sample_free(ag_table_sample *sample);

/* Rejects a cell that starts with a spreadsheet's error value, such as #N/A. */
ag_status ag_table_reject_error_value(const char *text, ag_error *error);

/* Splits an option's value, such as "from,to", into the cells of `list`. */
ag_status ag_table_split_column_list(const char *text, ag_table_row *list, ag_error *error);

/* The index of the column that has the number `reference`, from 1, or else that name. Returns -1,
 * with an error, if there is none among the `count` columns. `names` may be null. */
int ag_table_find_column(const char *const *names, size_t count, const char *reference,
                         ag_error *error);

/* Appends to a summary's list the name of a column or, if that is empty, its number. */
ag_status ag_table_list_column(ag_list *list, const char *name, size_t index, ag_error *error);
