/* Writing, hashing and reading streams of described records. */
#include "reflect/record_stream.h"

#include "base/memory.h"

#include <agency/random.h>
#include <agency/status.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

static const ag_record byte_record = {1, (const ag_field[]){{.type = AG_UINT8, .size = 1}}, 1};

void ag_write_records(ag_writer *writer, const ag_record *record, const void *items, size_t count) {
    if (!writer->error.status && count && record->size)
        ag_record_pack(record, items, count, writer->sink, writer->context);
}

void ag_write_int64(ag_writer *writer, int64_t value) {
    if (!writer->error.status) writer->sink(writer->context, &value, sizeof value);
}

void ag_write_string(ag_writer *writer, const char *string) {
    size_t length = strlen(string);
    ag_write_int64(writer, (int64_t)length);
    ag_write_records(writer, &byte_record, string, length);
}

uint64_t ag_hasher_get_digest(const ag_hasher *hasher) {
    return XXH3_64bits_withSeed(hasher->block, hasher->size, hasher->seed);
}

void ag_hasher_update(void *context, const void *bytes, size_t size) {
    ag_hasher *hasher = context;
    while (size > 0) {
        if (hasher->size == AG_HASH_BLOCK_SIZE) {
            hasher->seed = ag_hasher_get_digest(hasher);
            hasher->size = 0;
        }
        size_t copied_size = AG_MIN(size, AG_HASH_BLOCK_SIZE - hasher->size);
        ag_copy_or_zero(hasher->block + hasher->size, bytes, copied_size);
        hasher->size += copied_size;
        bytes = (const char *)bytes + copied_size;
        size -= copied_size;
    }
}

uint64_t ag_sum_record_hashes(const ag_record *record, const void *items, const ag_id *ids,
                              size_t count) {
    /* Flat records that fit one block are packed in batches, and need no hasher. */
    size_t flat_size = ag_record_get_flat_size(record);
    bool is_batched = flat_size && flat_size <= AG_HASH_BLOCK_SIZE;
    size_t batch_size = is_batched ? AG_PACK_BATCH / flat_size : 1;
    char packed[AG_PACK_BATCH];
    ag_hasher hasher;
    uint64_t sum = 0;
    for (size_t first = 0; first < count; first += batch_size) {
        const char *batch = (const char *)items + first * record->size;
        size_t batch_count = AG_MIN(batch_size, count - first);
        if (is_batched) {
            ag_record_pack_flat(record, packed, batch, batch_count);
            for (size_t i = 0; i < batch_count; i++)
                sum += XXH3_64bits_withSeed(packed + i * flat_size, flat_size,
                                            ag_mix((uint64_t)ids[first + i]));
        } else {
            hasher.seed = ag_mix((uint64_t)ids[first]);
            hasher.size = 0;
            ag_record_pack(record, batch, 1, ag_hasher_update, &hasher);
            sum += ag_hasher_get_digest(&hasher);
        }
    }
    return sum;
}

bool ag_read_records(ag_reader *reader, const ag_record *record, void *items, size_t count) {
    if (!reader->error.status && count && record->size) reader->read(reader, record, items, count);
    return !reader->error.status;
}

int64_t ag_read_int64(ag_reader *reader) {
    int64_t value = 0;
    return ag_read_records(reader, &ag_of_int64, &value, 1) ? value : 0;
}

size_t ag_read_count(ag_reader *reader) {
    uint64_t count = (uint64_t)ag_read_int64(reader);
    bool is_valid = ag_reader_check(reader, count <= reader->max_count,
                                    "count %" PRIu64 " exceeds the remaining bytes", count);
    return is_valid ? count : 0;
}

const char *ag_read_string(ag_reader *reader, ag_string_buffer *buffer) {
    size_t length = ag_read_count(reader);
    bool has_capacity = length < buffer->capacity || ag_array_reserve(buffer, length + 1);
    if (!ag_reader_check_allocation(reader, has_capacity)) return nullptr;
    buffer->items[length] = '\0';
    return ag_read_records(reader, &byte_record, buffer->items, length) ? buffer->items : nullptr;
}

bool ag_reader_check(ag_reader *reader, bool condition, const char *format, ...) {
    if (condition || reader->error.status) return !reader->error.status;
    char cause[sizeof reader->error.message];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    ag_error_set(&reader->error, AG_BAD_INPUT, "the saved state is damaged: %s", cause);
    return false;
}

bool ag_reader_check_allocation(ag_reader *reader, bool is_allocated) {
    if (!is_allocated && !reader->error.status) ag_set_out_of_memory(&reader->error);
    return !reader->error.status;
}
