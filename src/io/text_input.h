/* Reads a text file, which may be compressed with gzip, through a sliding buffer. */
#pragma once

#include <agency/status.h>

enum { AG_TEXT_BLOCK_BYTES = 1 << 20 };

typedef struct {
    struct gzFile_s *file;
    char *text; /* `size` bytes and a terminator. */
    size_t size, capacity;
    size_t offset;    /* Of the first byte that has not been consumed. */
    bool is_complete; /* `text` reaches the end of the file. */
    bool is_ascii;    /* `text` needs no validation. */
} ag_text_input;

/* Initialises a zeroed input, reads the first block and skips a byte-order mark. Errors name
 * `path`. The caller closes the input even on failure. */
ag_status ag_text_input_open(ag_text_input *input, const char *path, ag_error *error);
void ag_text_input_close(ag_text_input *input);

/* Discards the consumed text and reads more, growing the buffer if it is full. Rejects binary data.
 */
ag_status ag_text_input_refill(ag_text_input *input, ag_error *error);
