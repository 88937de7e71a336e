/* Aggregates one metric over the replicates of each design point, at the end or at every step. */
#include "experiment/results/factor_values.h"
#include "experiment/results/reader.h"

typedef struct {
    int64_t step;
    ag_sample sample;
} SeriesPoint;

typedef struct {
    ag_design_point_visitor *visit;
    void *context;
    bool is_series, out_of_memory;

    ag_design_point point; /* The one being read. Its number is zero before the first. */
    ag_factor_values factor_values;
    AG_ARRAY(SeriesPoint) series;

    int64_t run; /* The one being read, or zero before the first. */
    size_t step_count;
    double last_value;
} Aggregator;

static void begin_point(Aggregator *self, const ag_experiment *experiment, sqlite3_stmt *row) {
    self->series.count = 0;
    self->point = (ag_design_point){.point = sqlite3_column_int64(row, AG_COLUMN_POINT),
                                    .counts.planned = experiment->replicates};
    self->out_of_memory |=
        !ag_factor_values_read(&self->factor_values, row, experiment->factor_count, &self->point);
}

/* False if the visitor asks to stop. */
static bool visit_point(Aggregator *self) {
    if (self->point.point == 0) return true;
    if (self->series.count == 0) return self->visit(self->context, &self->point);
    AG_FOR_EACH(entry, self->series) {
        self->point.step = entry->step;
        self->point.sample = entry->sample;
        if (!self->visit(self->context, &self->point)) return false;
    }
    return true;
}

static void begin_run(Aggregator *self, const ag_scan *scan) {
    self->run = scan->run;
    self->step_count = 0;
    const char *status = ag_database_get_text(scan->row, AG_COLUMN_STATUS);
    for (int i = 0; i < AG_RUN_STATUS_COUNT; i++)
        self->point.counts.ended[i] += strcmp(status, ag_run_status_names[i]) == 0;
}

/* Carries the run's last value forward to every later step. */
static void end_run(Aggregator *self) {
    if (self->run == 0) return;
    ag_sample_add(&self->point.sample, self->last_value);
    for (size_t i = self->step_count; i < self->series.count; i++)
        ag_sample_add(&self->series.items[i].sample, self->last_value);
}

/* A step that no earlier run reached starts from the last values of all the earlier runs. */
static void add_step(Aggregator *self, int64_t step) {
    if (self->step_count == self->series.count)
        self->out_of_memory |=
            !ag_array_append(&self->series, (SeriesPoint){step, self->point.sample});
    if (self->out_of_memory) return;
    SeriesPoint *entry = &self->series.items[self->step_count++];
    if (step > entry->step) entry->step = step;
    ag_sample_add(&entry->sample, self->last_value);
}

static void read_rows(Aggregator *self, const ag_experiment *experiment, ag_scan *scan) {
    while (!self->out_of_memory && ag_scan_advance(scan)) {
        if (scan->run != self->run) {
            end_run(self);
            if (sqlite3_column_int64(scan->row, AG_COLUMN_POINT) != self->point.point) {
                if (!visit_point(self)) return;
                begin_point(self, experiment, scan->row);
            }
            begin_run(self, scan);
        }
        self->last_value = ag_column_get_number(scan->row, sqlite3_column_count(scan->row) - 1);
        if (self->is_series && sqlite3_column_type(scan->row, scan->step_column) != SQLITE_NULL)
            add_step(self, scan->step);
    }
    if (self->out_of_memory || !ag_database_is_ok(scan->database)) return;
    end_run(self);
    visit_point(self);
}

static ag_status aggregate_metric(Aggregator *self, ag_results *results, size_t metric,
                                  ag_error *error) {
    AG_TRY(ag_results_validate_query(results, metric, self->is_series, error));
    ag_scan scan = ag_scan_start(results, self->is_series, (int)metric);
    read_rows(self, &results->experiment, &scan);
    ag_status status = ag_scan_finish(&scan, error);
    ag_factor_values_free(&self->factor_values);
    ag_array_free(&self->series);
    return self->out_of_memory ? ag_set_out_of_memory(error) : status;
}

ag_status ag_results_points(ag_results *results, size_t metric, ag_design_point_visitor *visit,
                            void *context, ag_error *error) {
    return aggregate_metric(&(Aggregator){visit, context}, results, metric, error);
}

ag_status ag_results_series(ag_results *results, size_t metric, ag_design_point_visitor *visit,
                            void *context, ag_error *error) {
    Aggregator aggregator = {visit, context, .is_series = true};
    return aggregate_metric(&aggregator, results, metric, error);
}
