/* Streams of described records, which each module's writer and validating reader use.
 *
 * The first failure is kept in the stream's `error`. Every later call then does nothing and returns
 * false, so callers need check only the results that they depend on. */
#pragma once

#include "base/array.h"
#include "reflect/record.h"

typedef struct {
    ag_byte_sink *sink;
    void *context;
    bool is_hash; /* Omits what the state hash excludes: the clock, counters and storage order. */
    ag_error error;
} ag_writer;

void ag_write_records(ag_writer *writer, const ag_record *record, const void *items, size_t count);
void ag_write_int64(ag_writer *writer, int64_t value);
void ag_write_string(ag_writer *writer, const char *string);

/* An ag_byte_sink that computes XXH3 over fixed-size blocks, each seeded with the previous hash, so
 * the result does not depend on how the bytes are split among calls. */
constexpr size_t AG_HASH_BLOCK_SIZE = 256;
typedef struct {
    uint64_t seed;
    size_t size;
    unsigned char block[AG_HASH_BLOCK_SIZE];
} ag_hasher;

void ag_hasher_update(void *context, const void *bytes, size_t size);
uint64_t ag_hasher_get_digest(const ag_hasher *hasher);

/* The sum of each item's hash, seeded by its id. It does not depend on the items' order. */
uint64_t ag_sum_record_hashes(const ag_record *record, const void *items, const ag_id *ids,
                              size_t count);

typedef AG_ARRAY(char) ag_string_buffer;

typedef struct ag_reader ag_reader;
struct ag_reader {
    /* Fills `count` zeroed structs and updates `max_count`, or sets `error`. */
    void (*read)(ag_reader *reader, const ag_record *record, void *items, size_t count);
    size_t max_count; /* An upper bound on the remaining bytes, and so on any valid count. */
    int format;       /* The checkpoint format version. */
    ag_error error;
};

/* Values are zero after a failure. */
bool ag_read_records(ag_reader *reader, const ag_record *record, void *items, size_t count);
int64_t ag_read_int64(ag_reader *reader);
size_t ag_read_count(ag_reader *reader);

/* The string, stored in `buffer`, or null after a failure. */
const char *ag_read_string(ag_reader *reader, ag_string_buffer *buffer);

/* Unless `condition` holds, fails the reader with a message that describes the corruption. */
bool ag_reader_check(ag_reader *reader, bool condition, const char *format, ...) AG_PRINTF(3, 4);

/* Fails the reader with AG_NO_MEMORY unless `is_allocated`. */
bool ag_reader_check_allocation(ag_reader *reader, bool is_allocated);
