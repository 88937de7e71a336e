/* The basic types: ids, time, statuses and errors. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define AG_VERSION "0.2.0"

#define AG_API __attribute__((visibility("default")))
#define AG_INLINE static inline __attribute__((always_inline, unused))
#define AG_PRINTF(format_index, first_index)                                                       \
    __attribute__((format(printf, format_index, first_index)))
#define AG_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Unique within a run and never reused. Agent ids start at 1. */
typedef int64_t ag_id;
#define AG_FACILITATOR ((ag_id)0)
#define AG_NOBODY ((ag_id) - 1)
#define AG_MAX_ID (((ag_id)1 << 62) - 1)

/* Nanoseconds on the run's clock, which starts at 0. */
typedef int64_t ag_time;
#define AG_MILLISECOND ((ag_time)1000000)
#define AG_SECOND ((ag_time)1000000000)
#define AG_FOREVER INT64_MAX

/* About 292 years. Every later finite deadline is clamped to it, and a run that reaches it fails.
 */
#define AG_CLOCK_LIMIT (AG_FOREVER - 1)

/* A wildcard that matches every kind or message type. */
#define AG_ANY (-1)

typedef enum {
    AG_OK,
    AG_BAD_INPUT, /* The call was rejected and changed nothing. */
    AG_FAILED,    /* A run-time failure, such as a model error, a limit or a full disk. */
    AG_NO_MEMORY,
} ag_status;

/* A function that takes an error sets it on failure. The pointer may always be null. */
typedef struct {
    ag_status status;
    char message[512];
} ag_error;

typedef struct ag_facilitator ag_facilitator;
typedef struct ag_agent ag_agent;
typedef struct ag_message ag_message;

/* Converts seconds to the nearest nanosecond, clamped between 0 and AG_CLOCK_LIMIT. Infinity gives
 * AG_FOREVER. */
AG_INLINE ag_time ag_seconds(double seconds) {
    double nanoseconds = seconds * (double)AG_SECOND;
    if (nanoseconds >= (double)AG_FOREVER)
        return __builtin_isinf(seconds) ? AG_FOREVER : AG_CLOCK_LIMIT;
    return nanoseconds > 0 ? (ag_time)(nanoseconds + 0.5) : 0;
}

/* Sets `error` and returns `status`. */
AG_API ag_status ag_error_set(ag_error *error, ag_status status, const char *format, ...)
    AG_PRINTF(3, 4);

/* Prepends context, such as a file and line, to the message. Returns the error's status. */
AG_API ag_status ag_error_prefix(ag_error *error, const char *format, ...) AG_PRINTF(2, 3);

/* A table whose rows are `stride` bytes apart and each begin with a `const char *` name. */
typedef struct {
    const void *rows;
    size_t count, stride;
} ag_names;
#define AG_NAMES(rows, count) ((ag_names){(rows), (count), sizeof *(rows)})

/* The index of the row called `name`, preferring an exact match to a case-insensitive one. If there
 * is none, returns -1 and sets an "unknown `what`" error that suggests the nearest name. */
AG_API int ag_name_find(ag_names names, const char *name, const char *what, ag_error *error);
