/* A model's settings struct: its defaults, and assignment within each parameter's range. */
#pragma once

#include <agency/parameters.h>

/* Allocates the struct with its defaults. Free `*settings` even on failure. */
ag_status ag_create_settings(const ag_model *model, void **settings, ag_error *error);

/* Parses `text` into the parameter's member of `settings`, which a failure leaves unchanged. */
ag_status ag_assign_parameter(const ag_parameter *parameter, const char *text, void *settings,
                              ag_error *error);
