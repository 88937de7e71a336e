/* The process-wide registry of loaded models and strategies, and of the libraries that they need.
 */
#pragma once

#include "loader/library.h"

/* Loads the library at `path` and registers it. Fails if the process holds an older version of that
 * file, or of a library that it needs. `handle` is for dlsym. */
ag_status ag_library_open(const char *path, uint64_t source_hash, void **handle,
                          const ag_library **library, ag_error *error);

/* Returns the registered library that contains `address`, or null. */
const ag_library *ag_library_find(const void *address);

/* Returns the most recently registered library, which links to the others, or null. */
const ag_library *ag_library_get_first(void);
