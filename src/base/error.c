/* Error messages, including the suggestions for an unknown name. */
#include "base/ascii.h"

#include <agency/base.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum : size_t { MAX_COMPARED_LENGTH = 64, MAX_LISTED_NAMES = 12 };

ag_status ag_error_set(ag_error *error, ag_status status, const char *format, ...) {
    if (!error) return status;
    ag_error result = {.status = status}; /* The arguments may point into `error`. */
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(result.message, sizeof result.message, format, arguments);
    va_end(arguments);
    *error = result;
    return status;
}

ag_status ag_error_prefix(ag_error *error, const char *format, ...) {
    if (!error) return AG_BAD_INPUT;
    char context[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);
    return ag_error_set(error, error->status, "%s: %s", context, error->message);
}

static const char *get_name(ag_names names, size_t row) {
    return *(const char *const *)((const char *)names.rows + row * names.stride);
}

static size_t min_size(size_t a, size_t b) { return a < b ? a : b; }

/* The case-insensitive Levenshtein distance. */
static size_t compute_edit_distance(const char *a, const char *b) {
    size_t length = strnlen(b, MAX_COMPARED_LENGTH), row[MAX_COMPARED_LENGTH + 1];
    for (size_t j = 0; j <= length; j++) row[j] = j;
    for (size_t i = 0; i < MAX_COMPARED_LENGTH && a[i]; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 0; j < length; j++) {
            size_t cost = diagonal + (ag_ascii_to_lower(a[i]) != ag_ascii_to_lower(b[j]));
            diagonal = row[j + 1];
            row[j + 1] = min_size(cost, min_size(row[j], diagonal) + 1);
        }
    }
    return row[length];
}

/* A candidate that contains `name` ranks between one edit and two. */
static const char *find_nearest_name(ag_names names, const char *name) {
    const char *nearest = nullptr;
    size_t min_distance = SIZE_MAX;
    for (size_t row = 0; row < names.count; row++) {
        const char *candidate = get_name(names, row);
        size_t distance = 2 * compute_edit_distance(name, candidate);
        if (strlen(name) > 2 && strstr(candidate, name)) distance = min_size(distance, 3);
        if (distance < min_distance) nearest = candidate;
        min_distance = min_size(min_distance, distance);
    }
    return nearest;
}

int ag_name_find(ag_names names, const char *name, const char *what, ag_error *error) {
    int found = -1;
    for (size_t row = 0; row < names.count; row++) {
        if (strcmp(name, get_name(names, row)) == 0) return (int)row;
        if (ag_ascii_strings_match(name, get_name(names, row))) found = (int)row;
    }
    if (found >= 0 || !error) return found;
    if (names.count == 0)
        ag_error_set(error, AG_BAD_INPUT, "unknown %s '%.80s'; there are none", what, name);
    else
        ag_error_set(error, AG_BAD_INPUT, "unknown %s '%.80s'; did you mean '%s'?", what, name,
                     find_nearest_name(names, name));
    for (size_t i = 0; names.count > 1 && names.count <= MAX_LISTED_NAMES && i < names.count; i++)
        ag_error_set(error, AG_BAD_INPUT, "%s%s%s", error->message,
                     i ? ", " : " Choose from: ", get_name(names, i));
    return -1;
}
