/* The record in which a worker returns a run's output. The same bytes cross the worker's pipe, pass
 * between MPI ranks, and are buffered until the next commit. */
#pragma once

#include <agency/experiment.h>
#include <limits.h>

/* The types that follow those of ag_run_status. The body of AG_RUN_OK holds the final metrics, and
 * that of any other status holds the cause as a string. */
enum {
    AG_RESULT_SERIES = AG_RUN_STATUS_COUNT, /* Rows of doubles: the step, then the metrics. */
    AG_RESULT_WARNING,                      /* An ag_warning_result, before the final result. */
    AG_RESULT_FILE,                         /* An ag_file_result, before the final result. */
    AG_RESULT_REQUEUE,                      /* The run was not started, and must be reassigned. */
};

enum { AG_MAX_RESULT_BYTES = 16384 };

typedef struct {
    uint32_t type;
    uint32_t size; /* Of this header and the body that follows it: a multiple of 8. */
    int64_t run;   /* From 0. */
    int64_t steps;
    int64_t warning_count; /* Only if the run is ok. */
    uint64_t hash, trajectory_hash;
    double seconds;
} ag_run_result;

typedef struct {
    ag_run_result header;
    char cause[sizeof((ag_error){}.message)];
} ag_failed_run_result;

/* One of a run's distinct warnings. It replaces any earlier record of the same run and number. */
typedef struct {
    ag_run_result header;
    int64_t number, count;
    char message[sizeof((ag_error){}.message)]; /* The record ends soon after the terminator. */
} ag_warning_result;

/* A file that a successful run read. The header has its hash. */
typedef struct {
    ag_run_result header;
    bool is_hashed;
    char path[PATH_MAX]; /* The record ends soon after the terminator. */
} ag_file_result;

AG_INLINE const void *ag_run_result_get_body(const ag_run_result *result) { return result + 1; }
AG_INLINE bool ag_run_result_is_final(const ag_run_result *result) {
    return result->type < AG_RUN_STATUS_COUNT;
}

typedef void ag_result_callback(void *context, const ag_run_result *result);
