/* Finds node names that are missing values, or other spellings of another node's name. */
#pragma once

#include "spatial/edges.h"

typedef struct {
    int32_t node;
    size_t line; /* Of its first occurrence. */
} ag_suspect_name;

typedef AG_ARRAY(ag_suspect_name) ag_suspect_names;

/* A cheap test of whether ag_suspect_names_validate needs to see a name. */
bool ag_node_name_is_suspect(const char *name, bool is_quoted);

/* Whether there are names, and all are numbers or placeholders for them. */
bool ag_node_names_are_numbers(const ag_string_table *names);

/* Rejects the first suspect that the other names show to be wrong, and sets `line` to its line.
 * `has_remarks` says that some row ends in a remark. */
ag_status ag_suspect_names_validate(const ag_suspect_names *suspects, const ag_string_table *names,
                                    bool has_remarks, size_t *line, ag_error *error);
