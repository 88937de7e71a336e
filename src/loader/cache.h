/* The cache of shared libraries. Its files are never modified, and different code never has the
 * same path, so dlopen cannot return stale code. */
#pragma once

#include <agency/loader.h>
#include <limits.h>

/* Sets `library` to the compiled `source`, and compiles it first if any input has changed.
 * `source_hash` covers the user's source files, headers and flags. */
ag_status ag_cache_compile_source(const ag_loader *loader, const char *source,
                                  char library[PATH_MAX], uint64_t *source_hash, ag_error *error);

/* Sets `library` to a copy of the shared library at `path`, so that the user can rebuild the
 * original while it is loaded. A library that depends on its own location is not copied. */
ag_status ag_cache_copy_library(const char *path, char library[PATH_MAX], ag_error *error);
