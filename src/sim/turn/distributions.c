/* The Poisson, binomial, gamma and log-normal distributions. They use only exact operations and
 * SLEEF's portable functions, so every platform accepts and rejects the same candidates. */
#include <agency/maths.h>
#include <agency/random.h>
#include <inttypes.h>
#include <sleef.h>

/* Counts up to here, and their neighbours in the tail, are exact in a double. */
static constexpr double MAX_COUNT = 1e15;

/* Transformed rejection is valid from this mean. Below it, inversion takes few iterations. */
static constexpr double MIN_REJECTION_MEAN = 10;

/* x ln(x / mean) + mean - x, for positive arguments. Near the mean those terms cancel, so it sums
 * the series of atanh instead, as in Loader's saddle-point method (2000). */
static double compute_deviance(double x, double mean) {
    double ratio = (x - mean) / (x + mean);
    if (fabs(ratio) >= 0.1) return x * ag_math_log(x / mean) + mean - x;
    double series = 0;
    for (int power = 17; power >= 3; power -= 2) series = (series + 1.0 / power) * ratio * ratio;
    return ratio * (x - mean + x * (2 * series));
}

/* ln(k!) - (k ln k - k), for an integer k > 0. */
static double compute_stirling_remainder(double k) {
    if (k < 16) {
        double factorial = 1;
        for (int i = 2; i <= k; i++) factorial *= i;
        return ag_math_log(factorial) - k * ag_math_log(k) + k;
    }
    double z = 1 / (k * k);
    return ag_math_log(2 * AG_PI * k) / 2 +
           (1.0 / 12 - z * (1.0 / 360 - z * (1.0 / 1260 - z / 1680))) / k;
}

static double compute_poisson_log_mass(double k, double mean) {
    return k == 0 ? -mean : -compute_deviance(k, mean) - compute_stirling_remainder(k);
}

/* Up to a constant: a binomial count is a Poisson count, given its sum with a second one. */
static double compute_binomial_log_mass(double k, double trial_count, double mean) {
    return compute_poisson_log_mass(k, mean) +
           compute_poisson_log_mass(trial_count - k, trial_count - mean);
}

/* Inversion for a distribution with P(k) = P(k - 1) * (numerator / k - offset). */
static int64_t sample_by_inversion(ag_agent *self, double zero_mass, double numerator,
                                   double offset, int64_t maximum) {
    /* Rounding can leave the total mass just below the uniform number, which is then redrawn. */
    for (;;) {
        double remainder = ag_random(self), mass = zero_mass;
        for (int64_t k = 0; k <= maximum && mass > 0; k++) {
            if (remainder < mass) return k;
            remainder -= mass;
            mass *= numerator / (double)(k + 1) - offset;
        }
    }
}

/* The hat function of Hoermann's transformed rejection (1993), in his notation. */
typedef struct {
    double a, b, centre, alpha;
    double squeeze; /* A candidate with v below this, outside the tails, needs no further test. */
} Hat;

typedef struct {
    double k;
    double height; /* Uniform between zero and the hat at k. */
    bool is_in_squeeze;
} Candidate;

static Candidate draw_candidate(ag_agent *self, const Hat *hat) {
    double u = ag_random(self) - 0.5;
    double v = 1 - ag_random(self);
    double margin = 0.5 - fabs(u); /* At zero, k is minus infinity, which callers reject. */
    return (Candidate){.k = floor((2 * hat->a / margin + hat->b) * u + hat->centre),
                       .height = v * hat->alpha / (hat->a / (margin * margin) + hat->b),
                       .is_in_squeeze = margin >= 0.07 && v <= hat->squeeze};
}

/* Hoermann's algorithm PTRS. */
static int64_t sample_poisson_by_rejection(ag_agent *self, double mean) {
    double b = 0.931 + 2.53 * sqrt(mean);
    const Hat hat = {.a = -0.059 + 0.02483 * b,
                     .b = b,
                     .centre = mean + 0.43,
                     .alpha = 1.1239 + 1.1328 / (b - 3.4),
                     .squeeze = 0.9277 - 3.6224 / (b - 2)};
    for (;;) {
        Candidate candidate = draw_candidate(self, &hat);
        if (candidate.k < 0) continue;
        if (candidate.is_in_squeeze ||
            ag_math_log(candidate.height) <= compute_poisson_log_mass(candidate.k, mean))
            return (int64_t)candidate.k;
    }
}

int64_t ag_random_poisson(ag_agent *self, double mean) {
    if (!(mean >= 0 && mean <= MAX_COUNT)) {
        ag_fail(self, "ag_random_poisson: mean %.16g is outside 0 to %g", mean, MAX_COUNT);
        return 0;
    }
    if (mean >= MIN_REJECTION_MEAN) return sample_poisson_by_rejection(self, mean);
    return sample_by_inversion(self, ag_math_exp(-mean), mean, 0, INT64_MAX);
}

/* Hoermann's algorithm BTRS, for a probability of at most 1/2. */
static int64_t sample_binomial_by_rejection(ag_agent *self, double trial_count,
                                            double probability) {
    double mean = trial_count * probability;
    double deviation = sqrt(mean * (1 - probability));
    double mode = floor((trial_count + 1) * probability);
    double b = 1.15 + 2.53 * deviation;
    const Hat hat = {.a = -0.0873 + 0.0248 * b + 0.01 * probability,
                     .b = b,
                     .centre = mean + 0.5,
                     .alpha = (2.83 + 5.1 / b) * deviation,
                     .squeeze = 0.92 - 4.2 / b};
    for (;;) {
        Candidate candidate = draw_candidate(self, &hat);
        if (candidate.k < 0 || candidate.k > trial_count) continue;
        if (candidate.is_in_squeeze ||
            ag_math_log(candidate.height) <=
                compute_binomial_log_mass(candidate.k, trial_count, mean) -
                    compute_binomial_log_mass(mode, trial_count, mean))
            return (int64_t)candidate.k;
    }
}

/* For a probability of at most 1/2. */
static int64_t sample_binomial(ag_agent *self, int64_t trial_count, double probability) {
    double n = (double)trial_count;
    if (n * probability >= MIN_REJECTION_MEAN)
        return sample_binomial_by_rejection(self, n, probability);
    double zero_mass = ag_math_exp(n * Sleef_cinz_log1pd1_u10purec(-probability));
    double odds = probability / (1 - probability);
    return sample_by_inversion(self, zero_mass, (n + 1) * odds, odds, trial_count);
}

int64_t ag_random_binomial(ag_agent *self, int64_t trial_count, double probability) {
    if (trial_count < 0 || (double)trial_count > MAX_COUNT) {
        ag_fail(self, "ag_random_binomial: trial_count %" PRId64 " is outside 0 to %g", trial_count,
                MAX_COUNT);
        return 0;
    }
    if (!(probability >= 0 && probability <= 1)) {
        ag_fail(self, "ag_random_binomial: probability %.17g is outside 0 to 1", probability);
        return 0;
    }
    if (probability <= 0.5) return sample_binomial(self, trial_count, probability);
    return trial_count - sample_binomial(self, trial_count, 1 - probability);
}

/* Marsaglia and Tsang's method (2000), in their notation, for a shape of at least 1. */
static double sample_gamma(ag_agent *self, double shape) {
    double d = shape - 1.0 / 3, c = 1 / (3 * sqrt(d));
    for (;;) {
        double x = ag_random_normal(self, 0, 1);
        double root = 1 + c * x;
        if (root <= 0) continue;
        double candidate = d * (root * root * root);
        double u = 1 - ag_random(self);
        if (u < 1 - 0.0331 * (x * x) * (x * x) ||
            ag_math_log(u) < x * x / 2 - compute_deviance(d, candidate))
            return candidate;
    }
}

double ag_random_gamma(ag_agent *self, double shape, double scale) {
    if (!(shape > 0 && scale > 0 && isfinite(shape) && isfinite(scale))) {
        ag_fail(self, "ag_random_gamma: shape %g and scale %g must be positive and finite", shape,
                scale);
        return 0;
    }
    if (shape >= 1) return sample_gamma(self, shape) * scale;
    double factor = ag_math_pow(1 - ag_random(self), 1 / shape);
    return sample_gamma(self, shape + 1) * factor * scale;
}

double ag_random_log_normal(ag_agent *self, double log_mean, double log_deviation) {
    if (!(isfinite(log_mean) && isfinite(log_deviation) && log_deviation >= 0)) {
        ag_fail(self,
                "ag_random_log_normal: log_mean %g must be finite, and log_deviation %g finite and "
                "not negative",
                log_mean, log_deviation);
        return 0;
    }
    return ag_math_exp(ag_random_normal(self, log_mean, log_deviation));
}
