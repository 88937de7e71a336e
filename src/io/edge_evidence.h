/* Tests readings of an edge list against its data, where no header settles them. */
#pragma once

#include "io/edge_columns.h"
#include "spatial/edges.h"

/* Whether the first of the rows is certainly a header, although it names no source and target. */
bool ag_first_row_is_header(ag_table_rows rows);

/* Classifies a first row whose endpoints are not numbers, given the names in all other rows. */
typedef enum { AG_ROW_HEADER, AG_ROW_EDGE, AG_ROW_AMBIGUOUS } ag_first_row_class;
ag_first_row_class ag_first_row_classify(const char *source, const char *target,
                                         const ag_string_table *names);

/* Rejects endpoints that were chosen by position, if other columns are as plausible. `edges` holds
 * all the rows. */
ag_status ag_positional_endpoints_validate(ag_edge_table table, ag_edge_columns columns,
                                           const ag_edges *edges, ag_error *error);
