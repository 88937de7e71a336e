/* The table of metrics, sampled by step or by the run's clock. */
#include "run/output/writer.h"

#include <agency/interrupt.h>
#include <stdlib.h>

/* Indexes into the writer's `position`. LAST_ROW is the step of the last row or, in a free run, the
 * safepoint count. NEXT_ROW_TIME is the simulation time of the next clock-driven row. */
enum { LAST_ROW, NEXT_ROW_TIME };

/* After an interrupt, the most clock-driven rows that are still written for the last step. */
constexpr int MAX_ROWS_AFTER_INTERRUPT = 10000;

typedef struct {
    ag_metrics_form form;
    int64_t interval; /* Steps, or nanoseconds of the run's clock. */
    bool has_recorded;
    double *values;
} Metrics;

static ag_status open_metrics(ag_output_writer *writer, ag_error *error) {
    Metrics *metrics = writer->state;
    ag_time period = writer->options->every_time;
    metrics->form = ag_runner_get_spec(writer->runner)->is_free ? AG_BY_TIME
                    : period                                    ? AG_BY_CLOCK
                                                                : AG_BY_STEP;
    metrics->interval = period ?: writer->options->every_steps ?: 1;
    writer->log = writer->file;
    writer->format = period ? "clock" : "steps";
    metrics->values =
        calloc(ag_facilitator_model(writer->facilitator)->metrics.count + 1, sizeof(double));
    return metrics->values ? AG_OK : ag_set_out_of_memory(error);
}

static void write_row(ag_output_writer *writer, ag_progress progress) {
    const Metrics *metrics = writer->state;
    if (metrics->form != AG_BY_TIME) writer->position[LAST_ROW] = progress.steps;
    ag_facilitator_metrics(writer->facilitator, metrics->values);
    ag_metrics_write_row(ag_output_stream(writer->file), ag_facilitator_model(writer->facilitator),
                         progress, metrics->form, metrics->values);
}

static ag_time get_next_multiple(ag_time time, ag_time period) {
    return time > AG_FOREVER - period ? AG_FOREVER : (time / period + 1) * period;
}

/* The state is constant until the next step, so it applies to every sample time before then. A
 * resumed run writes the rows that an interrupt leaves out. */
static ag_status write_clock_rows(ag_output_writer *writer, ag_progress progress, ag_error *error) {
    const Metrics *metrics = writer->state;
    ag_time next = ag_facilitator_next_time(writer->facilitator);
    ag_time until = ag_runner_get_time_limit(writer->runner);
    ag_time *due = &writer->position[NEXT_ROW_TIME];
    bool has_next_step = next < AG_CLOCK_LIMIT || (next == AG_CLOCK_LIMIT && until);
    ag_time last = has_next_step ? next - 1 : progress.time;
    if (until && until < last) last = until;
    for (int64_t count = 0; *due <= last; count++) {
        if (count >= MAX_ROWS_AFTER_INTERRUPT && ag_is_interrupted()) break;
        progress.time = *due;
        write_row(writer, progress);
        AG_TRY(ag_output_check(writer->file, error));
        *due = get_next_multiple(*due, metrics->interval);
    }
    return AG_OK;
}

static ag_status write_due_rows(ag_output_writer *writer, ag_error *error) {
    Metrics *metrics = writer->state;
    ag_progress progress = ag_facilitator_progress(writer->facilitator);
    bool is_first_call = !metrics->has_recorded;
    metrics->has_recorded = true;
    if (is_first_call && !writer->is_resumed) {
        ag_metrics_write_header(ag_output_stream(writer->file),
                                ag_facilitator_model(writer->facilitator), metrics->form);
        writer->position[NEXT_ROW_TIME] = get_next_multiple(progress.time, metrics->interval);
        write_row(writer, progress);
    }
    if (metrics->form == AG_BY_CLOCK) return write_clock_rows(writer, progress, error);
    if (is_first_call) return AG_OK;
    int64_t count = metrics->form == AG_BY_TIME ? ++writer->position[LAST_ROW] : progress.steps;
    if (count % metrics->interval == 0) write_row(writer, progress);
    return AG_OK;
}

static ag_status write_last_row(ag_output_writer *writer, ag_error *) {
    const Metrics *metrics = writer->state;
    ag_progress progress = ag_facilitator_progress(writer->facilitator);
    if (metrics->form == AG_BY_TIME || writer->position[LAST_ROW] != progress.steps)
        write_row(writer, progress);
    return AG_OK;
}

static void close_metrics(ag_output_writer *writer) { free(((Metrics *)writer->state)->values); }

const ag_output_type ag_metrics_output = {.name = "metrics-out",
                                          .state_size = sizeof(Metrics),
                                          .open = open_metrics,
                                          .record = write_due_rows,
                                          .finish = write_last_row,
                                          .close = close_metrics};
