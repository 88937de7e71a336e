/* Decides which columns of an edge list are its endpoints and its weight: by --edge-columns, by the
 * header, or by position if no other reading is plausible. */
#pragma once

#include "io/table.h"

constexpr size_t AG_NO_COLUMN = SIZE_MAX;

typedef struct {
    size_t source, target, weight; /* Indexes. `weight` may be AG_NO_COLUMN. */
    bool are_endpoints_positional;

    /* The weight may be another quantity, so a zero does not show that there is no link. */
    bool is_zero_ambiguous;

    /* A numeric column that may be the weight of a weighted network, or AG_NO_COLUMN. */
    size_t undecided_weight;
} ag_edge_columns;

/* The first rows of a table, below any header. */
typedef struct {
    const ag_table_row *items;
    size_t count;
} ag_table_rows;

typedef struct {
    const char *const *names; /* Null if there is no header. */
    size_t width;
    ag_table_rows rows;
} ag_edge_table;

/* For ag_table_options. `requested_columns` is an ag_table_row, which may have no cells. */
size_t ag_edge_header_count_known_names(void *requested_columns, const ag_table_row *row,
                                        bool is_comment);

/* Whether a name may head a column of endpoints, as "person1" or "u" may. */
bool ag_edge_header_is_node_name(const char *name);

/* Sets `columns` from a header that has exactly one pair such as from and to, or id1 and id2. */
bool ag_edge_header_find_endpoints(const char *const *names, size_t count,
                                   ag_edge_columns *columns);

/* Whether the cells are 0, 1, 2..., which is how pandas names columns by default. */
bool ag_edge_header_is_range(const char *const *names, size_t count);

/* `requested` holds the items of --edge-columns, or none. */
ag_status ag_edge_columns_choose(ag_edge_table table, const ag_table_row *requested,
                                 ag_edge_columns *columns, ag_error *error);

/* Whether the cell is one of NetworkX's attribute dictionaries. */
static inline bool ag_cell_is_dictionary(const char *cell) {
    return cell[0] == '{' && (cell[1] == '\'' || cell[1] == '"' || cell[1] == '}');
}

/* Fills the summary's lists of columns. */
ag_status ag_edge_columns_summarise(ag_edge_table table, ag_edge_columns columns,
                                    ag_input_summary *summary, ag_error *error);

/* Sets the error that a weighted network reports for an `undecided_weight`, if there is one. */
void ag_edge_columns_explain_undecided(ag_edge_table table, ag_edge_columns columns,
                                       const char *path, ag_error *error);
