/* Metrics that the model declares as reductions over agents. */
#pragma once

#include <agency/model.h>

/* A metric whose `field` and `equals` have been looked up and parsed. */
typedef struct {
    const ag_metric *metric;
    const ag_field *field;        /* Null if the metric names none. */
    alignas(8) char comparand[8]; /* `equals` as a value of the field's type, or else zero. */
} ag_resolved_metric;

/* Fails if the metric's declaration is invalid. */
ag_status ag_resolve_metric(const ag_model *model, const ag_metric *metric,
                            ag_resolved_metric *resolved, ag_error *error);
