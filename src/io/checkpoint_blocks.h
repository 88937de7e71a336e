/* The checkpoint container: a signature, a version, and a byte stream in checksummed blocks.
 * A block is verified before any of it is used, and only one block is in memory at a time. */
#pragma once

#include "base/memory.h"
#include <stdio.h>

enum { AG_CHECKPOINT_FORMAT = 2, AG_BLOCK_SIZE = 1 << 18 };

typedef struct {
    FILE *stream;
    ag_error *error; /* Holds the first failure, after which nothing more is read. */
    int format;      /* The version of a checkpoint that is being read. */
    unsigned char *block;
    size_t offset, size;
    uint64_t checksum;   /* Of the previous block. It seeds the next block's checksum. */
    uint64_t max_unread; /* An upper bound on the bytes that follow this block. */
} ag_block_stream;

/* Each begin call needs its end call, even after a failure. */
ag_block_stream ag_block_stream_begin_write(FILE *stream, ag_error *error);
void ag_block_stream_end_write(ag_block_stream *blocks);

/* An ag_byte_sink whose context is an ag_block_stream. */
void ag_block_stream_write(void *context, const void *bytes, size_t size);

ag_block_stream ag_block_stream_begin_read(FILE *stream, ag_error *error);

/* Fails unless all the data has been read. */
void ag_block_stream_end_read(ag_block_stream *blocks);

bool ag_block_stream_read_slow(ag_block_stream *blocks, void *bytes, size_t size);

/* False, with `bytes` partly filled, on failure. */
AG_INLINE bool ag_block_stream_read(ag_block_stream *blocks, void *bytes, size_t size) {
    if (size > blocks->size - blocks->offset) return ag_block_stream_read_slow(blocks, bytes, size);
    ag_copy_or_zero(bytes, blocks->block + blocks->offset, size);
    blocks->offset += size;
    return true;
}

/* An upper bound on the number of bytes that remain. */
AG_INLINE uint64_t ag_block_stream_get_max_remaining(const ag_block_stream *blocks) {
    return blocks->max_unread + blocks->size - blocks->offset;
}

#define AG_DAMAGED "the checkpoint is damaged: "

/* Sets an AG_BAD_INPUT error, unless there is an earlier error. Returns false. */
bool ag_block_stream_fail(ag_block_stream *blocks, const char *format, ...) AG_PRINTF(2, 3);
