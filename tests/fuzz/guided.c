/* Runs libFuzzer on one reader: `fuzz READER CORPUS_DIRECTORY [OPTION...]`. */
#include "fuzz/readers.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static const fuzz_reader *reader = fuzz_readers;

/* Without arguments, it lists the readers. */
int LLVMFuzzerInitialize(int *argc, char ***argv) {
    for (; reader->name && (*argc < 3 || strcmp(reader->name, (*argv)[1]) != 0); reader++)
        if (*argc < 3) puts(reader->name);
    if (!reader->name) exit(*argc < 3 ? EXIT_SUCCESS : EXIT_FAILURE);
    char path[4096];
    snprintf(path, sizeof path, "%s/sample", (*argv)[2]);
    FILE *sample = fopen(path, "w"); /* Fails if the argument is a single input to replay. */
    if (sample) {
        reader->write_sample(sample);
        fclose(sample);
    }
    (*argv)[1] = (*argv)[0];
    ++*argv;
    --*argc;
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    reader->accepts(bytes, size);
    return 0;
}
