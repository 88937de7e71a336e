/* Streams: opening, hashing and closing them, and reporting their errors. */
#pragma once

#include "base/memory.h"

#include <agency/io.h>
#include <agency/status.h>
#include <stdlib.h>

static inline void ag_cleanup_file(FILE **file) {
    if (*file) fclose(*file);
}

/* Closes a local stream, which may be null, at the end of its scope. */
#define AG_AUTO_CLOSE [[gnu::cleanup(ag_cleanup_file)]]

/* Opens a file for reading. On failure returns null, with an error that names `path`. */
FILE *ag_input_open(const char *path, ag_error *error);

/* Hashes the next `max_size` bytes, or up to the end of the file, and writes them to `copy` unless
 * that is null. Returns the byte count, or -1 on failure. */
int64_t ag_file_hash_prefix(FILE *file, int64_t max_size, uint64_t *hash, FILE *copy);

/* Closes a stream from open_memstream(text, ...), and returns `*text`. If `stream` is null or any
 * write failed, frees the text and returns null. */
char *ag_memory_stream_close(FILE *stream, char **text);

/* Reports `errno` as "cannot VERB PATH: cause". */
ag_status ag_file_set_error(ag_error *error, ag_status status, const char *verb, const char *path);
