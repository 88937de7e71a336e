/* Samples and downsamples a run's metrics. */
#include "metrics_history.h"

#include <stdlib.h>
#include <string.h>

constexpr size_t MAX_ROW_COUNT = 1024;

enum { TIME_COLUMN, AGENT_COUNT_COLUMN, FIRST_METRIC_COLUMN };

bool ag_metrics_history_init(ag_metrics_history *history, const ag_model *model, bool is_async) {
    history->column_count = FIRST_METRIC_COLUMN + model->metrics.count;
    history->is_async = is_async;
    /* The extra row is the provisional one. */
    history->rows = calloc(MAX_ROW_COUNT + 1, history->column_count * sizeof(double));
    ag_metrics_history_clear(history);
    return history->rows != nullptr;
}

void ag_metrics_history_free(ag_metrics_history *history) { free(history->rows); }

void ag_metrics_history_clear(ag_metrics_history *history) {
    history->row_count = 0;
    history->tick_count = history->last_sample_tick = history->provisional_tick = 0;
    history->sample_interval = 1;
}

static double *get_row(const ag_metrics_history *history, size_t index) {
    return history->rows + index * history->column_count;
}

static void measure_next_row(ag_metrics_history *history, ag_facilitator *facilitator) {
    double *row = get_row(history, history->row_count);
    ag_progress progress = ag_facilitator_progress(facilitator);
    row[TIME_COLUMN] =
        history->is_async ? (double)progress.time / AG_SECOND : (double)progress.steps;
    row[AGENT_COUNT_COLUMN] = (double)progress.agents;
    ag_facilitator_metrics(facilitator, row + FIRST_METRIC_COLUMN);
}

bool ag_metrics_history_advance(ag_metrics_history *history) {
    return history->tick_count++ % history->sample_interval == 0;
}

void ag_metrics_history_add_sample(ag_metrics_history *history, ag_facilitator *facilitator) {
    if (history->row_count == MAX_ROW_COUNT) {
        history->row_count /= 2;
        history->sample_interval *= 2;
        for (size_t i = 1; i < history->row_count; i++)
            memcpy(get_row(history, i), get_row(history, 2 * i),
                   history->column_count * sizeof(double));
    }
    measure_next_row(history, facilitator);
    history->row_count++;
    history->last_sample_tick = history->tick_count;
}

size_t ag_metrics_history_include_current(ag_metrics_history *history,
                                          ag_facilitator *facilitator) {
    if (history->last_sample_tick == history->tick_count) return history->row_count;
    if (history->provisional_tick != history->tick_count) measure_next_row(history, facilitator);
    history->provisional_tick = history->tick_count;
    return history->row_count + 1;
}

void ag_metrics_history_write_csv(FILE *stream, ag_metrics_history *history,
                                  ag_facilitator *facilitator) {
    const ag_model *model = ag_facilitator_model(facilitator);
    size_t row_count = ag_metrics_history_include_current(history, facilitator);
    auto index_column = history->is_async ? AG_BY_TIME : AG_BY_STEP;
    ag_metrics_write_header(stream, model, index_column);
    for (size_t i = 0; i < row_count; i++) {
        const double *row = get_row(history, i);
        ag_progress progress = {.steps = (int64_t)row[TIME_COLUMN],
                                .time = ag_seconds(row[TIME_COLUMN])};
        ag_metrics_write_row(stream, model, progress, index_column, row + FIRST_METRIC_COLUMN);
    }
}
