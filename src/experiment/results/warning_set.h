/* Counts warnings by message, in bounded memory. */
#pragma once

#include "base/array.h"

#include <agency/facilitator.h>

/* In order of first occurrence. Zero-initialised is empty. Free it with ag_array_free. */
typedef AG_ARRAY(ag_counted_warning) ag_warning_set;

/* Adds `count` occurrences of `message`, and returns its entry, or null if allocation fails. Beyond
 * AG_MAX_DISTINCT_WARNINGS messages, one further entry counts all the others. */
ag_counted_warning *ag_warning_set_add(ag_warning_set *set, const char *message, int64_t count);
