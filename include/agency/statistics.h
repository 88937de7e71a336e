/* Means and proportions with 95% confidence intervals. */
#pragma once

#include <agency/base.h>

/* A running summary, by Welford's method. Zero is empty. */
typedef struct {
    int64_t count;
    double mean;
    double squares;     /* The sum of squared deviations from the mean. */
    double least, most; /* The minimum and the maximum. */
} ag_sample;

/* Ignores NaN, which stands for "no value". */
AG_API void ag_sample_add(ag_sample *sample, double value);

/* The sample standard deviation. NaN for fewer than two values. */
AG_API double ag_sample_deviation(const ag_sample *sample);

typedef struct {
    double value, low, high;
} ag_estimate;

/* Student's interval. The bounds are NaN for fewer than two values, and so is the mean of none. */
AG_API ag_estimate ag_estimate_mean(const ag_sample *sample);

/* Wilson's interval. Every member is NaN if `trials` is zero. */
AG_API ag_estimate ag_estimate_share(int64_t successes, int64_t trials);
