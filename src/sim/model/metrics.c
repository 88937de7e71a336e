/* Validating a metric's declaration. */
#include "sim/model/metrics.h"

#include "sim/model/validation.h"

#include <agency/status.h>

static ag_status resolve_field(const ag_model *model, ag_resolved_metric *resolved,
                               ag_error *error) {
    const ag_metric *metric = resolved->metric;
    resolved->field = ag_find_state_field(model, metric->kind, metric->field, error);
    if (!resolved->field) return AG_BAD_INPUT;
    if (!ag_field_is_number(resolved->field))
        return ag_error_set(error, AG_BAD_INPUT, "field '%s' is not a number: use .value",
                            metric->field);
    if (!metric->equals) return AG_OK;
    ag_status status = ag_value_parse(resolved->field, metric->equals, resolved->comparand, error);
    return AG_WITH_CONTEXT(status, error, ".equals");
}

ag_status ag_resolve_metric(const ag_model *model, const ag_metric *metric,
                            ag_resolved_metric *resolved, ag_error *error) {
    *resolved = (ag_resolved_metric){metric};
    if (!metric->reduce) {
        if (metric->kind || metric->field || metric->equals || metric->value || metric->where)
            return ag_error_set(error, AG_BAD_INPUT,
                                ".kind, .field, .equals, .value and .where need .reduce");
        return AG_OK;
    }
    if (metric->reduce > AG_REDUCE_COUNT)
        return ag_error_set(error, AG_BAD_INPUT, "invalid .reduce %u", metric->reduce);
    if ((size_t)metric->kind >= model->kinds.count)
        return ag_error_set(error, AG_BAD_INPUT, "there is no kind %d: the model has %zu",
                            metric->kind, model->kinds.count);
    if (metric->field ? !!metric->value : !metric->value && metric->reduce != AG_REDUCE_COUNT)
        return ag_error_set(error, AG_BAD_INPUT, "set exactly one of .field and .value");
    if (metric->equals && !metric->field)
        return ag_error_set(error, AG_BAD_INPUT, ".equals needs .field");
    return metric->field ? resolve_field(model, resolved, error) : AG_OK;
}
