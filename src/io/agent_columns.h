/* The columns of an agent table: `id`, `kind`, then the union of all kinds' field names. */
#pragma once

#include "base/array.h"
#include "base/ascii.h"
#include "io/csv.h"

#include <agency/network.h>
#include <string.h>

enum { AG_ID_COLUMN, AG_KIND_COLUMN, AG_FIRST_FIELD_COLUMN };

typedef struct {
    const char *name;
    const ag_field *fields[AG_MAX_KINDS]; /* By kind. Null where the kind has no such field. */
} ag_agent_column;

typedef AG_ARRAY(ag_agent_column) ag_agent_columns;

/* Fills an empty array, which the caller frees even on failure. */
ag_status ag_agent_columns_build(const ag_model *model, ag_agent_columns *columns, ag_error *error);

/* Whether a field is a node of a network with named nodes, so that its cells hold the names. */
static inline bool ag_field_is_named_node(const ag_facilitator *facilitator, size_t kind,
                                          const ag_field *field) {
    return ag_facilitator_model(facilitator)->kinds.items[kind].space == AG_NETWORK &&
           field->type == AG_INT32 && ag_ascii_strings_match(field->name, "node") &&
           ag_facilitator_node_name(facilitator, 0);
}
