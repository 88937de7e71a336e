/* Streams: opening, hashing and closing them, and reporting their errors. */
#include "io/file.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <xxhash.h>

ag_status ag_file_set_error(ag_error *error, ag_status status, const char *verb, const char *path) {
    return ag_error_set(error, errno == ENOMEM ? AG_NO_MEMORY : status, "cannot %s %s: %s", verb,
                        path, strerror(errno));
}

FILE *ag_input_open(const char *path, ag_error *error) {
    struct stat info;
    bool is_directory = stat(path, &info) == 0 && S_ISDIR(info.st_mode);
    if (is_directory) errno = EISDIR;
    FILE *file = is_directory ? nullptr : fopen(path, "rbe");
    if (!file) ag_file_set_error(error, AG_BAD_INPUT, "read", path);
    return file;
}

char *ag_memory_stream_close(FILE *stream, char **text) {
    if (!stream) return nullptr;
    bool failed = ferror(stream);
    if (fclose(stream) == 0 && !failed) return *text;
    free(*text);
    return *text = nullptr;
}

int64_t ag_file_hash_prefix(FILE *file, int64_t max_size, uint64_t *hash, FILE *copy) {
    XXH3_state_t *state = XXH3_createState();
    if (!state) return -1;
    char buffer[1 << 16];
    int64_t total = 0;
    XXH3_64bits_reset(state);
    for (size_t size = 1; size && total < max_size; total += (int64_t)size) {
        size = fread(buffer, 1, MIN((size_t)(max_size - total), sizeof buffer), file);
        XXH3_64bits_update(state, buffer, size);
        if (copy) fwrite(buffer, 1, size, copy);
    }
    *hash = XXH3_64bits_digest(state);
    XXH3_freeState(state);
    return ferror(file) ? -1 : total;
}

ag_status ag_file_hash(const char *path, uint64_t *hash, ag_error *error) {
    AG_AUTO_CLOSE FILE *file = ag_input_open(path, error);
    if (!file) return AG_BAD_INPUT;
    if (ag_file_hash_prefix(file, INT64_MAX, hash, nullptr) >= 0) return AG_OK;
    return ag_file_set_error(error, AG_BAD_INPUT, "read", path);
}
