/* A growable array of strings that it owns. */
#pragma once

#include "base/array.h"

#include <stdlib.h>
#include <string.h>

typedef AG_ARRAY(char *) ag_string_list;

/* Appends a copy of `string`. False if allocation fails. */
static inline bool ag_string_list_append(ag_string_list *strings, const char *string) {
    char *copy = strdup(string);
    bool succeeded = copy && ag_array_append(strings, copy);
    if (!succeeded) free(copy);
    return succeeded;
}

/* Leaves the list empty and reusable. */
static inline void ag_string_list_free(ag_string_list *strings) {
    AG_FOR_EACH(string, *strings) free(*string);
    ag_array_free(strings);
}
