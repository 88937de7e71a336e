/* A sorted array of hashed files. */
#include "loader/file_set.h"

#include <agency/status.h>
#include <stdlib.h>
#include <string.h>

static size_t find_lower_bound(const ag_file_set *files, const char *path) {
    size_t low = 0;
    for (size_t high = files->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(files->items[middle].path, path) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

ag_hashed_file *ag_file_set_find(const ag_file_set *files, const char *path) {
    size_t index = find_lower_bound(files, path);
    bool is_found = index < files->count && strcmp(files->items[index].path, path) == 0;
    return is_found ? &files->items[index] : nullptr;
}

ag_status ag_file_set_insert(ag_file_set *files, ag_hashed_file file, ag_error *error) {
    if (ag_file_set_find(files, file.path)) return AG_OK;
    size_t index = find_lower_bound(files, file.path);
    char *path = strdup(file.path);
    if (!path || !ag_array_push(files)) {
        free(path);
        return ag_set_out_of_memory(error);
    }
    memmove(files->items + index + 1, files->items + index,
            (files->count - 1 - index) * sizeof file);
    file.path = path;
    files->items[index] = file;
    return AG_OK;
}

void ag_file_set_free(ag_file_set *files) {
    AG_FOR_EACH(file, *files) free((char *)file->path);
    ag_array_free(files);
}
