/* The global and static variables of a loaded library. */
#pragma once

#include "loader/library.h"

/* Fills in `globals`, `hidden_state` and `may_allocate` from the symbol tables. Call it before any
 * function of the library, because it records the initial values. */
ag_status ag_library_list_globals(ag_library *library, ag_error *error);
void ag_library_free_globals(ag_library *library);

/* Whether it differs from its initial value. */
bool ag_global_is_modified(const ag_global *global);

/* Restores every initial value. No code of the library may be running. */
void ag_library_reset_globals(const ag_library *library);
