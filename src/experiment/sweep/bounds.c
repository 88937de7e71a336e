/* Rejects a design in which one parameter could exceed another that bounds it. */
#include "experiment/sweep/bounds.h"

#include <agency/parameters.h>
#include <agency/status.h>
#include <math.h>

typedef struct {
    double min, max;
} Interval;

static void include_value(Interval *interval, const ag_field *field, const char *text) {
    uint64_t bits = 0;
    if (field->size > sizeof bits || ag_value_parse(field, text, &bits, nullptr) != AG_OK) return;
    double value = ag_value_number(field, &bits);
    *interval = (Interval){fmin(interval->min, value), fmax(interval->max, value)};
}

/* The values that `field` takes. A column of a design file has only its value in `row`. */
static Interval find_interval(const ag_design *design, const ag_parameter *parameter, int64_t row) {
    const ag_field *field = &parameter->field;
    Interval interval = {NAN, NAN};
    size_t index = 0;
    while (index < design->factor_count && design->factors[index].field != field) index++;
    if (index == design->factor_count) {
        const ag_setting *setting = ag_run_spec_find_parameter(design->sweep->spec, field->name);
        include_value(&interval, field, setting ? setting->value : parameter->initial ?: "");
        return interval;
    }
    const ag_factor *factor = &design->factors[index];
    char buffer[AG_VALUE_TEXT];
    if (factor->type == AG_FACTOR_RANGE) {
        include_value(&interval, field, ag_factor_interpolate(factor, 0, buffer));
        include_value(&interval, field, ag_factor_interpolate(factor, 1, buffer));
    } else if (index >= design->varied_count) {
        include_value(&interval, field, ag_factor_get_level(factor, row, buffer));
    } else {
        int64_t stride = factor->type == AG_FACTOR_STEPS ? AG_MAX(factor->level_count - 1, 1) : 1;
        for (int64_t level = 0; level < factor->level_count; level += stride)
            include_value(&interval, field, ag_factor_get_level(factor, level, buffer));
    }
    return interval;
}

ag_status ag_design_validate_bounds(const ag_design *design, ag_error *error) {
    const ag_run_spec *spec = design->sweep->spec;
    AG_FOR_EACH(parameter, spec->model->parameters) {
        if (!parameter->at_most) continue;
        const ag_parameter *bound = ag_parameter_find(spec->model, parameter->at_most, error);
        if (!bound) return ag_error_prefix(error, "`at_most` of %s", parameter->field.name);
        if (ag_run_spec_require_used(spec, parameter->field.name, nullptr) != AG_OK ||
            ag_run_spec_require_used(spec, parameter->at_most, nullptr) != AG_OK)
            continue; /* An input replaces one of them. */
        int64_t row_count = design->method == AG_DESIGN_FILE ? design->row_count : 1;
        for (int64_t row = 0; row < row_count; row++) {
            double value = find_interval(design, parameter, row).max;
            double limit = find_interval(design, bound, row).min;
            if (value > limit)
                return ag_error_set(error, AG_BAD_INPUT,
                                    "%s=%.15g would exceed %s=%.15g; change either with --set, "
                                    "--vary or --range, or list valid points in --design FILE.csv",
                                    parameter->field.name, value, bound->field.name, limit);
        }
    }
    return AG_OK;
}
