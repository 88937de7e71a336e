/* A set of paths in sorted order, each with an optional hash. */
#pragma once

#include "base/array.h"

#include <agency/identity.h>

/* Owns its paths. Zero-initialised is empty. */
typedef AG_ARRAY(ag_hashed_file) ag_file_set;

ag_hashed_file *ag_file_set_find(const ag_file_set *files, const char *path);

/* Copies `file`, unless the set already has its path. */
ag_status ag_file_set_insert(ag_file_set *files, ag_hashed_file file, ag_error *error);

void ag_file_set_free(ag_file_set *files);

/* Frees a local set at the end of its scope. */
#define AG_AUTO_FILE_SET [[gnu::cleanup(ag_file_set_free)]]
