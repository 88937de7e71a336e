/* Writes the random streams of adjacent turns, interleaved, for a statistical test to read. */
#include <agency/random.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    uint64_t seed, step, phase, id;
} stream_inputs;

/* The inputs of the `n`th stream of a pattern. "mixed" walks blocks of 4 ids, 2 phases, 4 steps and
 * 4 seeds. */
static stream_inputs get_stream_inputs(char pattern, uint64_t n) {
    if (pattern == 'i') return (stream_inputs){1, 1, 0, n + 1};
    if (pattern == 't') return (stream_inputs){1, n, 0, 1};
    if (pattern == 's') return (stream_inputs){n, 1, 0, 1};
    return (stream_inputs){n >> 5 & 3, (n >> 3 & 3) + 4 * (n >> 7), n >> 2 & 1, (n & 3) + 1};
}

int main(int argc, char **argv) {
    static const char *const patterns[] = {"ids", "steps", "seeds", "mixed"};
    char pattern = 0;
    for (size_t i = 0; argc == 2 && i < AG_COUNT(patterns); i++)
        if (strcmp(argv[1], patterns[i]) == 0) pattern = "itsm"[i];
    if (!pattern) {
        fputs("usage: streams ids|steps|seeds|mixed\n", stderr);
        return 2;
    }
    /* A turn usually takes only one or two samples, so the first samples matter. */
    enum { STREAM_COUNT = 4096, SAMPLE_COUNT = 2 };
    uint64_t block[STREAM_COUNT][SAMPLE_COUNT];
    for (uint64_t n = 0;;) {
        for (size_t i = 0; i < STREAM_COUNT; i++) {
            stream_inputs inputs = get_stream_inputs(pattern, n++);
            uint64_t key =
                ag_stream_derive(ag_stream_derive(ag_mix(inputs.seed), inputs.step), inputs.phase);
            uint64_t stream = ag_stream_derive(key, inputs.id);
            for (size_t sample = 0; sample < SAMPLE_COUNT; sample++)
                block[i][sample] = ag_stream_next(&stream);
        }
        if (fwrite(block, sizeof block, 1, stdout) != 1) return 0;
    }
}
