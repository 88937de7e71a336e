/* A run's metrics from its start, in bounded memory. When the table is full, every second row is
 * dropped and the sampling interval doubles. */
#pragma once

#include <agency/io.h>

/* A row holds the step (or, in an asynchronous run, the time in seconds), the live agent count and
 * then each metric. A tick is one step, or one time slice of an asynchronous run. */
typedef struct {
    double *rows;
    size_t column_count, row_count;
    bool is_async;
    int64_t tick_count;
    int64_t sample_interval;  /* In ticks. */
    int64_t last_sample_tick; /* When the last row was measured. */
    int64_t provisional_tick; /* When the provisional row, which follows it, was measured. */
} ag_metrics_history;

/* False if allocation fails. */
[[nodiscard]] bool ag_metrics_history_init(ag_metrics_history *history, const ag_model *model,
                                           bool is_async);
void ag_metrics_history_free(ag_metrics_history *history);
void ag_metrics_history_clear(ag_metrics_history *history);

/* Counts a tick, and returns whether a sample is due. The caller may skip the sample. */
bool ag_metrics_history_advance(ag_metrics_history *history);
void ag_metrics_history_add_sample(ag_metrics_history *history, ag_facilitator *facilitator);

/* Adds a provisional row for the current tick if it has no sample. Returns the number of rows to
 * read, which includes that one. */
size_t ag_metrics_history_include_current(ag_metrics_history *history, ag_facilitator *facilitator);

void ag_metrics_history_write_csv(FILE *stream, ag_metrics_history *history,
                                  ag_facilitator *facilitator);
