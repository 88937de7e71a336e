/* Keyed permutations, Latin hypercubes and the scrambled Sobol sequence. */
#include "experiment/statistics/sampling.h"

#include "experiment/statistics/sobol_direction_numbers.h"
#include <agency/random.h>

/* A Feistel network permutes the next even power of two; cycle walking restricts it to `count`. */
uint64_t ag_permute(uint64_t key, uint64_t index, uint64_t count) {
    constexpr uint64_t ROUNDS = 6;
    int half_bits = 4; /* A narrower network is measurably biased. */
    while ((count - 1) >> 2 * half_bits) half_bits++;
    uint64_t mask = ((uint64_t)1 << half_bits) - 1;
    do {
        uint64_t left = index >> half_bits, right = index & mask;
        for (uint64_t round = 0; round < ROUNDS; round++) {
            uint64_t mixed = left ^ (ag_stream_derive(key, right * ROUNDS + round) & mask);
            left = right;
            right = mixed;
        }
        index = left << half_bits | right;
    } while (index >= count);
    return index;
}

double ag_sample_latin(uint64_t key, uint64_t index, uint64_t count) {
    uint64_t stream = ag_stream_derive(~key, index);
    return ((double)ag_permute(key, index, count) + ag_stream_uniform(&stream)) / (double)count;
}

static int get_degree(unsigned polynomial) { return 31 - __builtin_clz(polynomial); }

ag_sobol_dimension ag_sobol_get_dimension(int index) {
    ag_sobol_dimension dimension;
    uint32_t *directions = dimension.directions;
    if (index == 0) {
        for (int bit = 0; bit < AG_SOBOL_BITS; bit++) directions[bit] = 1U << (31 - bit);
        return dimension;
    }
    const uint16_t *numbers = sobol_direction_numbers;
    while (--index) numbers += 1 + get_degree(*numbers);
    unsigned polynomial = *numbers++;
    int degree = get_degree(polynomial);
    for (int bit = 0; bit < degree; bit++) directions[bit] = (uint32_t)numbers[bit] << (31 - bit);
    for (int bit = degree; bit < AG_SOBOL_BITS; bit++) {
        directions[bit] = directions[bit - degree] >> degree;
        for (int lag = 1; lag <= degree; lag++)
            if (polynomial >> (degree - lag) & 1) directions[bit] ^= directions[bit - lag];
    }
    return dimension;
}

double ag_sample_sobol(const ag_sobol_dimension *dimension, uint64_t key, uint32_t index) {
    uint32_t digits = 0;
    for (; index; index &= index - 1) digits ^= dimension->directions[__builtin_ctz(index)];

    /* Each bit is flipped by a hash of the more significant bits. */
    uint64_t path = (uint64_t)1 << AG_SOBOL_BITS | digits;
    for (int bit = 0; bit < AG_SOBOL_BITS; bit++)
        digits ^= (uint32_t)(ag_stream_derive(key, path >> (bit + 1)) & 1) << bit;
    return (digits + 0.5) * 0x1p-32;
}
