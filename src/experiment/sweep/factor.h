/* A factor: a parameter that a sweep varies, and the values that it takes. */
#pragma once

#include "base/string_list.h"
#include "experiment/statistics/sampling.h"

#include <agency/facilitator.h>

typedef struct {
    const ag_field *field;
    enum { AG_FACTOR_LIST, AG_FACTOR_STEPS, AG_FACTOR_RANGE } type;
    int64_t level_count; /* Zero for a range. */
    int64_t stride;      /* The number of consecutive design points that share a level. */

    ag_string_list values; /* List: the levels, as ag_value_format writes them. */

    /* Steps: level i is (first + i * step) * 10^exponent, so that decimal steps add exactly. */
    int64_t first, step;
    int exponent;

    /* Range: the bounds are `low` and `high` for a float, and otherwise `first` and `last`. */
    double low, high;
    int64_t last;
    ag_sobol_dimension dimensions[2];
} ag_factor;

/* These three validate names and values by setting them on `probe`, a facilitator that is not set
 * up. The factor starts zeroed, and must be freed even on failure. `text` is "NAME=LOW:HIGH" if
 * `is_range`, and otherwise an item of ag_sweep.vary. */
ag_status ag_factor_parse(ag_factor *factor, const char *text, bool is_range, ag_facilitator *probe,
                          ag_error *error);
ag_status ag_factor_set_parameter(ag_factor *factor, const char *name, ag_facilitator *probe,
                                  ag_error *error);
ag_status ag_factor_add_level(ag_factor *factor, const char *value, ag_facilitator *probe,
                              ag_error *error);

const char *ag_factor_get_level(const ag_factor *factor, int64_t level, char buffer[AG_VALUE_TEXT]);

/* The value at `fraction` of a range. Every integer, including the bounds, is equally likely. */
const char *ag_factor_interpolate(const ag_factor *factor, double fraction,
                                  char buffer[AG_VALUE_TEXT]);

/* Writes a line that identifies the factor's values. It is stored in the experiment file. */
enum { AG_FACTOR_DESCRIPTION_SIZE = 256 };
void ag_factor_describe(const ag_factor *factor, char text[AG_FACTOR_DESCRIPTION_SIZE]);
