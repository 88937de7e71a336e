/* Writes and verifies a checkpoint's blocks. */
#include "io/checkpoint_blocks.h"

#include <agency/status.h>
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/param.h>
#include <xxhash.h>

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "checkpoints use native byte order");

typedef struct {
    [[gnu::nonstring]] char signature[12];
    uint32_t format;
} FileHeader;

typedef struct {
    uint64_t size, checksum;
} BlockHeader;

static const FileHeader current_header = {"AGENCY STATE", AG_CHECKPOINT_FORMAT};

static ag_block_stream create_block_stream(FILE *stream, ag_error *error) {
    ag_block_stream blocks = {.stream = stream, .error = error, .block = malloc(AG_BLOCK_SIZE)};
    if (!blocks.block) ag_set_out_of_memory(error);
    return blocks;
}

ag_block_stream ag_block_stream_begin_write(FILE *stream, ag_error *error) {
    fwrite(&current_header, sizeof current_header, 1, stream);
    return create_block_stream(stream, error);
}

static void write_block(ag_block_stream *blocks, const void *bytes, size_t size) {
    blocks->checksum = XXH3_64bits_withSeed(bytes, size, blocks->checksum);
    fwrite(&(BlockHeader){size, blocks->checksum}, sizeof(BlockHeader), 1, blocks->stream);
    fwrite(bytes, 1, size, blocks->stream);
    blocks->offset = 0;
}

void ag_block_stream_write(void *context, const void *bytes, size_t size) {
    ag_block_stream *blocks = context;
    while (size >= AG_BLOCK_SIZE - blocks->offset) {
        size_t free_size = AG_BLOCK_SIZE - blocks->offset;
        if (blocks->offset) memcpy(blocks->block + blocks->offset, bytes, free_size);
        write_block(blocks, blocks->offset ? blocks->block : bytes, AG_BLOCK_SIZE);
        bytes = (const char *)bytes + free_size;
        size -= free_size;
    }
    ag_copy_or_zero(blocks->block + blocks->offset, bytes, size);
    blocks->offset += size;
}

/* An empty block terminates the file. It is omitted after a failure, so readers reject the file. */
void ag_block_stream_end_write(ag_block_stream *blocks) {
    if (blocks->error->status == AG_OK) {
        if (blocks->offset) write_block(blocks, blocks->block, blocks->offset);
        write_block(blocks, blocks->block, 0);
    }
    free(blocks->block);
}

bool ag_block_stream_fail(ag_block_stream *blocks, const char *format, ...) {
    blocks->offset = blocks->size;
    if (blocks->error->status != AG_OK) return false;
    blocks->error->status = AG_BAD_INPUT;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(blocks->error->message, sizeof blocks->error->message, format, arguments);
    va_end(arguments);
    return false;
}

static bool read_exactly(ag_block_stream *blocks, void *bytes, size_t size) {
    if (fread(bytes, 1, size, blocks->stream) == size) return true;
    if (ferror(blocks->stream)) return ag_block_stream_fail(blocks, "%s", strerror(errno));
    return ag_block_stream_fail(blocks, "the checkpoint is truncated");
}

/* A pipe's size is unknown, so physical memory is the bound. */
static uint64_t get_remaining_size(FILE *stream) {
    off_t position = ftello(stream);
    if (position < 0 || fseeko(stream, 0, SEEK_END) != 0)
        return (uint64_t)ag_get_physical_memory_bytes();
    off_t end = ftello(stream);
    fseeko(stream, position, SEEK_SET);
    return end > position ? (uint64_t)(end - position) : 0;
}

ag_block_stream ag_block_stream_begin_read(FILE *stream, ag_error *error) {
    ag_block_stream blocks = create_block_stream(stream, error);
    blocks.max_unread = get_remaining_size(stream);
    FileHeader header;
    size_t header_size = fread(&header, 1, sizeof header, stream);
    if (header_size == 0)
        ag_block_stream_fail(&blocks, "the file is empty, so not a checkpoint");
    else if (memcmp(&header, &current_header, MIN(header_size, sizeof header.signature)) != 0)
        ag_block_stream_fail(&blocks, "the file is not an Agency checkpoint");
    else if (header_size < sizeof header)
        ag_block_stream_fail(&blocks, "the checkpoint is truncated");
    else if (header.format < 1 || header.format > current_header.format)
        ag_block_stream_fail(
            &blocks,
            "the checkpoint has format %u, and this Agency reads formats 1 to %d: it is "
            "damaged, or from a newer version",
            header.format, AG_CHECKPOINT_FORMAT);
    blocks.format = (int)header.format;
    return blocks;
}

static bool read_block(ag_block_stream *blocks) {
    BlockHeader header;
    blocks->offset = blocks->size = 0;
    if (blocks->error->status != AG_OK || !read_exactly(blocks, &header, sizeof header))
        return false;
    if (header.size > AG_BLOCK_SIZE)
        return ag_block_stream_fail(blocks, AG_DAMAGED "block size exceeds %d", AG_BLOCK_SIZE);
    if (!read_exactly(blocks, blocks->block, header.size)) return false;
    blocks->checksum = XXH3_64bits_withSeed(blocks->block, header.size, blocks->checksum);
    if (blocks->checksum != header.checksum)
        return ag_block_stream_fail(blocks, AG_DAMAGED "block checksum mismatch");
    blocks->size = header.size;
    blocks->max_unread -= MIN(header.size, blocks->max_unread);
    return true;
}

bool ag_block_stream_read_slow(ag_block_stream *blocks, void *bytes, size_t size) {
    while (size > 0) {
        if (blocks->offset == blocks->size && (!read_block(blocks) || blocks->size == 0))
            return ag_block_stream_fail(blocks, AG_DAMAGED "unexpected end of data");
        size_t part_size = MIN(size, blocks->size - blocks->offset);
        memcpy(bytes, blocks->block + blocks->offset, part_size);
        blocks->offset += part_size;
        bytes = (char *)bytes + part_size;
        size -= part_size;
    }
    return true;
}

void ag_block_stream_end_read(ag_block_stream *blocks) {
    if (blocks->offset < blocks->size ||
        (read_block(blocks) && (blocks->size > 0 || getc(blocks->stream) != EOF)))
        ag_block_stream_fail(blocks, AG_DAMAGED "it has trailing data");
    free(blocks->block);
}
