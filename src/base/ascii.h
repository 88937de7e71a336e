/* Case-insensitive comparison that ignores the locale. In a Turkish one, strcasecmp does not match
 * "ID" with "id". */
#pragma once

#include <stddef.h>
#include <stdint.h>

static inline char ag_ascii_to_lower(char character) {
    return (char)(character >= 'A' && character <= 'Z' ? character - 'A' + 'a' : character);
}

/* Compares at most `length` bytes. */
static inline bool ag_ascii_prefixes_match(const char *left, const char *right, size_t length) {
    for (size_t i = 0; i < length && (left[i] || right[i]); i++)
        if (ag_ascii_to_lower(left[i]) != ag_ascii_to_lower(right[i])) return false;
    return true;
}

static inline bool ag_ascii_strings_match(const char *left, const char *right) {
    return ag_ascii_prefixes_match(left, right, SIZE_MAX);
}
