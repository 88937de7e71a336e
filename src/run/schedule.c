/* Reads a schedule with the shared table reader. */
#include "run/schedule.h"

#include "base/memory.h"
#include "io/settings.h"
#include "run/spec.h"

#include <agency/parameters.h>
#include <agency/status.h>
#include <inttypes.h>

enum { STEP_COLUMN, NAME_COLUMN, VALUE_COLUMN, COLUMN_COUNT };
static const char *const column_names[COLUMN_COUNT] = {"step", "name", "value"};

typedef struct {
    ag_run_spec *spec;
    size_t column_indexes[COLUMN_COUNT];
    ag_map *rows_by_step; /* For each parameter: the index in `spec->changes` of each step's row. */
} ScheduleReader;

static int find_column(const char *name, ag_error *error) {
    return ag_name_find(AG_NAMES(column_names, COLUMN_COUNT), name, "column", error);
}

static bool is_known_column(void *, const char *name) { return find_column(name, nullptr) >= 0; }

static ag_status read_header(void *context, const ag_csv_row *header, ag_error *error) {
    ScheduleReader *reader = context;
    bool is_present[COLUMN_COUNT] = {};
    for (size_t i = 0; i < header->count; i++) {
        if (!*header->cells[i]) continue; /* A row index. */
        int column = find_column(header->cells[i], error);
        if (column < 0) return AG_BAD_INPUT;
        if (is_present[column])
            return ag_error_set(error, AG_BAD_INPUT, "two columns are called '%s'",
                                column_names[column]);
        is_present[column] = true;
        reader->column_indexes[column] = i;
    }
    for (size_t column = 0; column < COLUMN_COUNT; column++)
        if (!is_present[column])
            return ag_error_set(error, AG_BAD_INPUT,
                                "no column '%s'; a schedule has the header step,name,value",
                                column_names[column]);
    return AG_OK;
}

static ag_status add_change(ScheduleReader *reader, const ag_parameter *parameter, int64_t step,
                            const char *value, ag_error *error) {
    ag_settings *changes = &reader->spec->changes;
    const char *name = parameter->field.name;
    ag_map *rows = &reader->rows_by_step[parameter - reader->spec->model->parameters.items];
    size_t *index = ag_map_find(rows, sizeof *index, step);
    if (index && ag_parameter_values_equal(parameter, changes->items[*index].value, value))
        return AG_OK;
    if (index)
        return ag_error_set(error, AG_BAD_INPUT,
                            "an earlier row sets %s to %.80s at step %" PRId64 "; delete one", name,
                            changes->items[*index].value, step);
    index = ag_map_put(rows, sizeof *index, step);
    if (!index) return ag_set_out_of_memory(error);
    *index = changes->count;
    ag_setting change = {step, (char *)name, (char *)value, AG_FROM_SCHEDULE};
    return ag_settings_append(changes, change, error);
}

static ag_status read_row(void *context, const ag_csv_row *row, ag_error *error) {
    ScheduleReader *reader = context;
    const size_t *columns = reader->column_indexes;
    int64_t step = 0;
    AG_TRY(ag_csv_value(row, columns[STEP_COLUMN], ag_of_int64.fields, &step, error));
    if (step < 0) return ag_error_set(error, AG_BAD_INPUT, "step %" PRId64 " is negative", step);
    const char *name = row->cells[columns[NAME_COLUMN]];
    const ag_parameter *parameter = ag_parameter_find(reader->spec->model, name, error);
    if (!parameter) return AG_BAD_INPUT;

    /* Formatting the parsed cell removes the table's dialect, such as a decimal comma. */
    AG_AUTO_FREE void *parsed = calloc(1, parameter->field.size);
    if (!parsed) return ag_set_out_of_memory(error);
    AG_TRY(ag_csv_value(row, columns[VALUE_COLUMN], &parameter->field, parsed, error));
    char buffer[AG_VALUE_TEXT];
    const char *value = ag_value_format(&parameter->field, parsed, buffer);
    AG_TRY(ag_run_spec_check_change(reader->spec, name, value, &parameter, error));
    return add_change(reader, parameter, step, value, error);
}

ag_status ag_read_schedule(ag_run_spec *spec, const char *path, ag_error *error) {
    size_t parameter_count = spec->model->parameters.count;
    AG_AUTO_FREE ag_map *rows_by_step = calloc(parameter_count + 1, sizeof *rows_by_step);
    if (!rows_by_step) return ag_set_out_of_memory(error);
    ScheduleReader reader = {.spec = spec, .rows_by_step = rows_by_step};
    ag_status status =
        ag_csv_read(path, (ag_csv_reader){&reader, is_known_column, read_header, read_row}, error);
    for (size_t i = 0; i < parameter_count; i++) ag_map_free(&rows_by_step[i]);
    return status;
}
