/* Random numbers. Each turn has a stream keyed by seed, step, phase and agent, so an extra sample
 * in one agent never changes another agent's numbers. */
#pragma once

#include <agency/agent.h>

#define AG_GOLDEN_ 0x9e3779b97f4a7c15U

/* A bijective mixing function. The constants are those of SplitMix64 (Steele, Lea and
 * Flood, 2014), with Stafford's Mix13 variant. */
AG_INLINE uint64_t ag_mix(uint64_t bits) {
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

/* A stream is a 64-bit counter. This derives the `index`th independent one from a key. */
AG_INLINE uint64_t ag_stream_derive(uint64_t key, uint64_t index) {
    return ag_mix(key + index * AG_GOLDEN_);
}

AG_INLINE uint64_t ag_stream_next(uint64_t *stream) { return ag_mix(*stream += AG_GOLDEN_); }

/* Uniform in [0, 1). */
AG_INLINE double ag_stream_uniform(uint64_t *stream) {
    return (double)(int64_t)(ag_stream_next(stream) >> 11) * 0x1p-53;
}

/* Uniform in [0, count), with a bias below count / 2^64. Zero when `count` is. */
AG_INLINE uint64_t ag_stream_below(uint64_t *stream, uint64_t count) {
    return (uint64_t)(__extension__(unsigned __int128) ag_stream_next(stream) * count >> 64);
}

AG_INLINE uint64_t ag_random_bits(ag_agent *self) { return ag_stream_next(&self->random); }
AG_INLINE double ag_random(ag_agent *self) { return ag_stream_uniform(&self->random); }

/* True with this probability. It compares integers, for lower latency before a branch. */
AG_INLINE bool ag_chance(ag_agent *self, double chance) {
    chance = chance > 0 ? chance : 0;
    chance = chance < 1 ? chance : 1;
    return (int64_t)(ag_random_bits(self) >> 11) < (int64_t)(chance * 0x1p53);
}

/* Uniform in [0, count). Zero unless `count` is positive. */
AG_INLINE int64_t ag_random_below(ag_agent *self, int64_t count) {
    return (int64_t)ag_stream_below(&self->random, count > 0 ? (uint64_t)count : 0);
}

/* Uniform from `low` up to `high`, which only rounding can reach. */
AG_INLINE double ag_random_between(ag_agent *self, double low, double high) {
    return low + (high - low) * ag_random(self);
}

AG_API double ag_random_normal(ag_agent *self, double mean, double deviation);
AG_API double ag_random_exponential(ag_agent *self, double mean);

/* The distributions below take constant expected time. A parameter outside its stated range, NaN
 * included, fails the run, and the call returns zero. */

/* The number of events, for a `mean` from 0 to 10^15. */
AG_API int64_t ag_random_poisson(ag_agent *self, double mean);

/* The number of successes in 0 to 10^15 trials, each with a `probability` from 0 to 1. */
AG_API int64_t ag_random_binomial(ag_agent *self, int64_t trial_count, double probability);

/* The mean is shape * scale. Both must be positive and finite. */
AG_API double ag_random_gamma(ag_agent *self, double shape, double scale);

/* The parameters describe the result's logarithm, so the median is exp(log_mean). Both must be
 * finite, and `log_deviation` not negative. */
AG_API double ag_random_log_normal(ag_agent *self, double log_mean, double log_deviation);

/* Weights prepared for repeated choices. It is part of an agent's state, and starts zeroed. */
typedef struct {
    ag_list entries;
} ag_weight_table;
AG_API extern const ag_record ag_of_weight_table;

/* Replaces the table's weights, in O(count) time. No weight may be negative, and their sum must be
 * positive and finite. */
AG_API void ag_weight_table_set(ag_agent *self, ag_weight_table *table, const double *weights,
                                size_t count);

/* An index, with a probability proportional to its weight. Any agent may sample a table. */
AG_API size_t ag_weight_table_sample(ag_agent *self, const ag_weight_table *table);

/* The same distribution without a table, in O(count) time. */
AG_API size_t ag_random_weighted(ag_agent *self, const double *weights, size_t count);

/* Permutes `count` items of `size` bytes uniformly at random. */
AG_API void ag_shuffle(ag_agent *self, void *items, size_t count, size_t size);
