/* Counts warnings by message, in bounded memory. */
#include "experiment/results/warning_set.h"

#include <stdio.h>
#include <string.h>

static ag_counted_warning *find_warning(ag_warning_set *set, const char *message) {
    AG_FOR_EACH(warning, *set)
        if (strncmp(warning->message, message, sizeof warning->message - 1) == 0) return warning;
    return set->count > AG_MAX_DISTINCT_WARNINGS ? &set->items[AG_MAX_DISTINCT_WARNINGS] : nullptr;
}

ag_counted_warning *ag_warning_set_add(ag_warning_set *set, const char *message, int64_t count) {
    ag_counted_warning *warning = find_warning(set, message);
    if (!warning) {
        warning = ag_array_push(set);
        if (!warning) return nullptr;
        warning->count = 0;
        if (set->count > AG_MAX_DISTINCT_WARNINGS)
            snprintf(warning->message, sizeof warning->message,
                     "further warnings, beyond the first %d distinct messages",
                     AG_MAX_DISTINCT_WARNINGS);
        else
            snprintf(warning->message, sizeof warning->message, "%s", message);
    }
    warning->count += count;
    return warning;
}
