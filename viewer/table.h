/* The page's agent table. */
#pragma once

#include <agency/io.h>

/* The first agents of `kind`, sorted by `sort_field` or, if that names no numeric field, by id. */
json_t *ag_build_agent_table(ag_facilitator *facilitator, int kind, const char *sort_field,
                             bool is_descending);
