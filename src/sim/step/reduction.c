/* Each range of agents is reduced to a partial result. Those combine exactly, so neither the ranges
 * nor their order affect the value. */
#include "sim/step/reduction.h"

#include "base/exact_sum.h"

constexpr size_t GRAIN = 4096;

/* The source of values that is not a field's type. */
constexpr ag_type VALUE_FUNCTION = AG_RECORD;

typedef struct {
    size_t agent_count; /* Those that pass `where`. */
    size_t equal_count; /* Those whose value equals the comparand. */
    double maximum;     /* For a minimum, of the negated values. NaN if any value is. */
    ag_exact_sum sum;
} Partial;

typedef struct {
    const ag_resolved_metric *resolved;
    const ag_columns *columns;
    const void *settings;
    ag_mutex lock; /* Guards `total`. */
    Partial total;
} Reduction;

/* Whether the metric depends only on `agent_count` and `equal_count`. */
static bool is_counting(const ag_metric *metric) {
    return metric->equals || metric->reduce == AG_REDUCE_COUNT;
}

AG_INLINE __int128 load_integer(ag_type type, const void *value) {
    switch (type) {
    case AG_INT8: return *(const int8_t *)value;
    case AG_INT16: return *(const int16_t *)value;
    case AG_INT32: return *(const int32_t *)value;
    case AG_INT64: return *(const int64_t *)value;
    case AG_UINT16: return *(const uint16_t *)value;
    case AG_UINT32: return *(const uint32_t *)value;
    case AG_UINT64: return *(const uint64_t *)value;
    default: return *(const uint8_t *)value;
    }
}

AG_INLINE double load_number(const Reduction *reduction, ag_type type, const void *value) {
    if (type == VALUE_FUNCTION)
        return reduction->resolved->metric->value(value, reduction->settings);
    if (type == AG_FLOAT) return *(const float *)value;
    if (type == AG_DOUBLE) return *(const double *)value;
    if (type == AG_UINT64) return (double)*(const uint64_t *)value;
    return (double)(int64_t)load_integer(type, value);
}

AG_INLINE double combine_maxima(double a, double b) { return b > a || isnan(b) ? b : a; }

/* `type` is a constant at each call, so each loop is specialised. */
AG_INLINE void reduce_values(const Reduction *reduction, ag_type type, const char *first,
                             size_t count, Partial *partial) {
    const ag_metric *metric = reduction->resolved->metric;
    const void *comparand = reduction->resolved->comparand;
    size_t stride = reduction->columns->size, equal_count = 0;
    if (is_counting(metric) && type < AG_FLOAT) {
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++)
            equal_count += load_integer(type, first + i * stride) == load_integer(type, comparand);
    } else if (is_counting(metric)) {
        double number = type == VALUE_FUNCTION ? 0 : load_number(reduction, type, comparand);
        for (size_t i = 0; i < count; i++)
            equal_count += load_number(reduction, type, first + i * stride) == number;
    } else if (metric->reduce == AG_REDUCE_MIN || metric->reduce == AG_REDUCE_MAX) {
        double sign = metric->reduce == AG_REDUCE_MIN ? -1 : 1, maximum = partial->maximum;
        for (size_t i = 0; i < count; i++)
            maximum =
                combine_maxima(maximum, sign * load_number(reduction, type, first + i * stride));
        partial->maximum = maximum;
    } else if (type < AG_FLOAT) {
        __int128 sum = 0;
        for (size_t i = 0; i < count; i++) sum += load_integer(type, first + i * stride);
        ag_exact_sum_add_integer(&partial->sum, sum);
    } else {
        for (size_t i = 0; i < count; i++)
            ag_exact_sum_add(&partial->sum, load_number(reduction, type, first + i * stride));
    }
    partial->equal_count += equal_count;
}

static void reduce_states(const Reduction *reduction, const char *states, size_t count,
                          Partial *partial) {
    const ag_field *field = reduction->resolved->field;
    partial->agent_count += count;
    if (reduction->resolved->metric->value)
        reduce_values(reduction, VALUE_FUNCTION, states, count, partial);
    if (!field) return;
    const char *first = states + field->offset;
    switch (field->type) {
    case AG_INT8: reduce_values(reduction, AG_INT8, first, count, partial); break;
    case AG_INT16: reduce_values(reduction, AG_INT16, first, count, partial); break;
    case AG_INT32: reduce_values(reduction, AG_INT32, first, count, partial); break;
    case AG_INT64: reduce_values(reduction, AG_INT64, first, count, partial); break;
    case AG_UINT16: reduce_values(reduction, AG_UINT16, first, count, partial); break;
    case AG_UINT32: reduce_values(reduction, AG_UINT32, first, count, partial); break;
    case AG_UINT64: reduce_values(reduction, AG_UINT64, first, count, partial); break;
    case AG_FLOAT: reduce_values(reduction, AG_FLOAT, first, count, partial); break;
    case AG_DOUBLE: reduce_values(reduction, AG_DOUBLE, first, count, partial); break;
    default: reduce_values(reduction, AG_UINT8, first, count, partial);
    }
}

static void reduce_range(const Reduction *reduction, size_t begin, size_t end, Partial *partial) {
    auto where = reduction->resolved->metric->where;
    const ag_columns *columns = reduction->columns;
    if (!where) {
        reduce_states(reduction, columns->states + begin * columns->size, end - begin, partial);
        return;
    }
    for (size_t slot = begin; slot < end; slot++) {
        const char *state = columns->states + slot * columns->size;
        if (where(state, reduction->settings)) reduce_states(reduction, state, 1, partial);
    }
}

static void run_reduction_job(void *context, size_t begin, size_t end, int) {
    Reduction *reduction = context;
    Partial partial = {.maximum = -INFINITY}, *total = &reduction->total;
    reduce_range(reduction, begin, end, &partial);
    AG_LOCK_GUARD(&reduction->lock);
    total->agent_count += partial.agent_count;
    total->equal_count += partial.equal_count;
    total->maximum = combine_maxima(total->maximum, partial.maximum);
    ag_exact_sum_merge(&total->sum, &partial.sum);
}

/* With `equals`, each value is 1 or 0. Without, the comparand is zero. */
static double finish_count(const ag_metric *metric, const Partial *total) {
    size_t count = metric->equals ? total->equal_count : total->agent_count - total->equal_count;
    switch (metric->reduce) {
    case AG_REDUCE_MEAN: return (double)count / (double)total->agent_count;
    case AG_REDUCE_MIN: return count == total->agent_count;
    case AG_REDUCE_MAX: return count > 0;
    default: return (double)count;
    }
}

static double finish_reduction(const ag_resolved_metric *resolved, const Partial *total) {
    ag_reduction reduce = resolved->metric->reduce;
    if (!total->agent_count) return reduce == AG_REDUCE_SUM || reduce == AG_REDUCE_COUNT ? 0 : NAN;
    if (is_counting(resolved->metric)) return finish_count(resolved->metric, total);
    uint64_t scale = 1;
    for (int i = 0; resolved->field && i < resolved->field->decimals; i++) scale *= 10;
    if (reduce == AG_REDUCE_SUM) return ag_exact_sum_divide(&total->sum, scale);
    if (reduce == AG_REDUCE_MEAN)
        return ag_exact_sum_divide(&total->sum, (unsigned __int128)scale * total->agent_count);
    if (isnan(total->maximum)) return NAN;
    /* Adding zero turns -0 into 0. They compare equal, so the order would choose between them. */
    return (reduce == AG_REDUCE_MIN ? -total->maximum : total->maximum) / (double)scale + 0.0;
}

static double reduce_metric(ag_facilitator *simulation, const ag_resolved_metric *resolved) {
    const ag_metric *metric = resolved->metric;
    ag_population *population = &simulation->agents.kinds.items[metric->kind];
    if (!metric->field && !metric->value && !metric->where)
        return (double)ag_population_count_live(population);
    ag_normalize_population(population);
    size_t count = population->columns.count;
    Reduction reduction = {resolved, &population->columns, simulation->config.settings,
                           .total.maximum = -INFINITY};
    ag_cost_estimate *cost =
        &simulation->metric_costs[metric - simulation->config.model->metrics.items];
    ag_job job = {run_reduction_job, &reduction, count, GRAIN};
    if (count > GRAIN) {
        if (!ag_run_on_workers(&simulation->workers, job, cost)) return NAN;
    } else if (count) {
        reduce_range(&reduction, 0, count, &reduction.total);
    }
    return finish_reduction(resolved, &reduction.total);
}

void ag_reduce_metrics(ag_facilitator *simulation, double *values) {
    const ag_sim_config *config = &simulation->config;
    AG_FOR_EACH(resolved, config->reduced_metrics)
        values[resolved->metric - config->model->metrics.items] =
            reduce_metric(simulation, resolved);
}
