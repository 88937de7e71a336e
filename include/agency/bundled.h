/* The bundled models, which are in the library `agency_models`. */
#pragma once

#include <agency/model.h>

/* Sorted by name, and terminated by a null pointer. */
AG_API extern const ag_model *const ag_bundled_models[];
