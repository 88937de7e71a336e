/* Validation and packing of described structs. */
#pragma once

#include <agency/record.h>

/* The maximum nesting depth of records, lists and maps. It bounds every recursive traversal. */
constexpr int AG_MAX_NESTING = 16;

/* Rejects a description that would lose data. Raises `max_size` to its largest struct's size. */
ag_status ag_record_validate(const ag_record *record, size_t *max_size, ag_error *error);

/* Rejects a gap wider than padding, which is an undescribed member. `suffix` ends the message. */
ag_status ag_record_validate_coverage(const ag_record *record, const char *suffix, ag_error *error);

/* Whether the struct's memory layout is already its packed format. */
bool ag_record_is_packed(const ag_record *record);

/* A flat record has only numbers, and packs into AG_PACK_BATCH bytes. Any other has flat size 0. */
constexpr size_t AG_PACK_BATCH = 4096;
size_t ag_record_get_flat_size(const ag_record *record);
void ag_record_pack_flat(const ag_record *record, void *packed, const void *items, size_t count);
void ag_record_unpack_flat(const ag_record *record, void *items, const void *packed, size_t count);

/* Writes `count` structs without padding, in field order, little-endian. A string is its bytes and
 * a terminator, a list is a 32-bit count and its items, and a map has its keys before its items. */
typedef void ag_byte_sink(void *context, const void *bytes, size_t size);
void ag_record_pack(const ag_record *record, const void *items, size_t count, ag_byte_sink *write,
                    void *context);
