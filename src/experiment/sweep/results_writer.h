/* Writes run results to an experiment file. */
#pragma once

#include "experiment/results/database.h"
#include "experiment/sweep/design.h"
#include "experiment/sweep/run_result.h"

typedef struct {
    const ag_design *design;
    ag_database database;
    int lock_fd;    /* Excludes other sweeps. A child process must close it. */
    int reserve_fd; /* An unlinked file that reserves disk space for the final commit. */
    sqlite3_stmt *insert_run, *insert_step, *insert_warning, *count_warnings, *delete_series,
        *select_runs;

    FILE *pending; /* A memory stream of the results that are not yet committed. */
    char *pending_bytes;
    size_t pending_size, max_pending_size;
    ag_time next_commit_time;
    ag_run_counts counts, committed_counts; /* `counts` includes the pending results. */

    int64_t gap_begin, gap_end; /* The next range of runs that the file does not have. */
    uint64_t input_signature;
} ag_results_writer;

/* Locks the file, and creates it or validates it against `design`, whose seed it sets. On failure
 * there is nothing to close. The writer must not be moved while it is open. */
ag_status ag_results_writer_open(ag_results_writer *writer, ag_design *design, ag_error *error);

/* Commits the pending results, and returns the first error. `committed_counts` stays valid. */
ag_status ag_results_writer_close(ag_results_writer *writer, ag_error *error);

/* Fills `runs` with the next runs that the file does not have, in order. Returns their number. */
size_t ag_results_writer_take_missing(ag_results_writer *writer, int64_t *runs, size_t max_count);

/* Buffers a final result, or part of a series, for the next commit. */
void ag_results_writer_add(ag_results_writer *writer, const ag_run_result *result);

/* False after an error. The caller should still add the finished runs before closing, since disk
 * space is reserved for them. */
bool ag_results_writer_commit_if_due(ag_results_writer *writer);
