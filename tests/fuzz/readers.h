/* Each reader of users' files, as a target for fuzzing. */
#pragma once

#include <agency/base.h>
#include <stdio.h>

typedef struct {
    const char *name;
    void (*write_sample)(FILE *stream); /* An input that is accepted. */

    /* Returns whether the input was accepted. Aborts on an error without a message, and on accepted
     * input that does not survive a round trip. */
    bool (*accepts)(const uint8_t *bytes, size_t size);
} fuzz_reader;

/* Terminated by a zeroed entry. */
extern const fuzz_reader fuzz_readers[];
