/* A short, seeded fuzzing run for every reader. `make fuzz` runs a long, coverage-guided one. */
#include "support/testing.h"

#include "fuzz/readers.h"
#include <agency/random.h>
#include <stdlib.h>
#include <string.h>

/* The readers have no threads, and that sanitizer makes them very slow. */
#ifdef __SANITIZE_THREAD__
enum { ITERATIONS = 20 };
#else
enum { ITERATIONS = 300 };
#endif

static size_t mutate_bytes(uint8_t *bytes, size_t size, uint64_t *stream) {
    static const char special_bytes[] = "\0\1\xff\x7f\x80\",;\t\n-.e9'[{";
    size_t offset = ag_stream_below(stream, size), from = ag_stream_below(stream, size);
    size_t length = ag_stream_below(stream, 9);
    if (offset + length > size || from + length > size) return offset + 1;
    switch (ag_stream_below(stream, 5)) {
    case 0: bytes[offset] ^= 1 << ag_stream_below(stream, 8); break;
    case 1: bytes[offset] = special_bytes[ag_stream_below(stream, sizeof special_bytes - 1)]; break;
    case 2: memset(bytes + offset, 0xff, length); break;
    case 3: memmove(bytes + offset, bytes + from, length); break;
    default:
        memmove(bytes + offset, bytes + offset + length, size - offset - length);
        return size - length;
    }
    return size;
}

static void mutated_files_are_read_or_rejected(void **state) {
    for (const fuzz_reader *reader = fuzz_readers; reader->name; reader++) {
        char *sample;
        size_t sample_size;
        FILE *stream = open_memstream(&sample, &sample_size);
        reader->write_sample(stream);
        fclose(stream);
        if (!reader->accepts((uint8_t *)sample, sample_size)) fail_msg("%s", reader->name);

        uint8_t *bytes = malloc(sample_size);
        uint64_t random = 1;
        int rejected_count = 0;
        for (int i = 0; i < ITERATIONS; i++) {
            size_t size = sample_size;
            memcpy(bytes, sample, size);
            for (int changes = 1 + i % 3; changes > 0; changes--)
                size = mutate_bytes(bytes, size, &random);
            rejected_count += !reader->accepts(bytes, size);
        }
        assert_true(rejected_count > ITERATIONS / 10);
        free(bytes);
        free(sample);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(mutated_files_are_read_or_rejected)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
