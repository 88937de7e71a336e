/* Rejects a model table that could not run, or would lose data. */
#pragma once

#include <agency/model.h>

/* Raises `max_record_size` to the size of the largest struct that the model describes. */
ag_status ag_validate_model_tables(const ag_model *model, size_t *max_record_size, ag_error *error);

/* Accepts null, or a colour of the form "#rrggbb". */
ag_status ag_validate_tint(const char *tint, ag_error *error);

/* The field called `name` of a kind's state. Null if there is no such kind or field. */
const ag_field *ag_find_state_field(const ag_model *model, int kind, const char *name,
                                    ag_error *error);
