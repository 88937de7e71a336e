/* Unpacks described structs, and hashes the schema that they were packed with. */
#include "io/checkpoint_records.h"

#include "reflect/record.h"

#include <agency/status.h>
#include <sys/param.h>
#include <xxhash.h>

static bool fail_out_of_memory(ag_block_stream *blocks) {
    ag_set_out_of_memory(blocks->error);
    return false;
}

static bool unpack_text(ag_block_stream *blocks, char *text, size_t size) {
    for (size_t i = 0; i < size; i++) {
        if (!ag_block_stream_read(blocks, &text[i], 1)) return false;
        if (!text[i]) return true;
    }
    text[size - 1] = '\0';
    return ag_block_stream_fail(blocks, AG_DAMAGED "unterminated string");
}

/* A bool whose byte is neither 0 nor 1 is undefined behaviour. */
static bool validate_booleans(ag_block_stream *blocks, const ag_field *field,
                              const unsigned char *members, size_t stride, size_t count) {
    if (field->type != AG_BOOL) return true;
    unsigned char bits = 0;
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < field->size; j++) bits |= members[i * stride + j];
    return bits <= 1 || ag_block_stream_fail(blocks, AG_DAMAGED "a bool is not 0 or 1");
}

static bool unpack_count(ag_block_stream *blocks, uint32_t *count) {
    return ag_block_stream_read(blocks, count, sizeof *count) &&
           (*count <= ag_block_stream_get_max_remaining(blocks) ||
            ag_block_stream_fail(blocks,
                                 "the checkpoint is truncated or damaged: a list is too long"));
}

// NOLINTBEGIN(misc-no-recursion): the model check bounds the nesting.

static bool unpack_list(ag_block_stream *blocks, const ag_record *record, ag_list *list) {
    uint32_t count;
    if (!unpack_count(blocks, &count)) return false;
    if (count == 0) return true;
    if (!ag_list_reserve(list, record->size, count)) return fail_out_of_memory(blocks);
    memset(list->items, 0, count * record->size);
    list->count = count;
    return ag_record_unpack(blocks, record, list->items, count);
}

static bool unpack_map(ag_block_stream *blocks, const ag_record *record, ag_map *map) {
    uint32_t count;
    if (!unpack_count(blocks, &count)) return false;
    for (uint32_t i = 0; i < count; i++) {
        ag_id key;
        if (!ag_block_stream_read(blocks, &key, sizeof key)) return false;
        if (!ag_map_put(map, record->size, key)) return fail_out_of_memory(blocks);
        if (map->count == i) return ag_block_stream_fail(blocks, AG_DAMAGED "duplicate map key");
    }
    return ag_record_unpack(blocks, record, map->items, count);
}

static bool unpack_field(ag_block_stream *blocks, const ag_field *field, void *member) {
    switch (field->type) {
    case AG_TEXT: return unpack_text(blocks, member, field->size);
    case AG_RECORD: return ag_record_unpack(blocks, field->of, member, ag_field_length(field));
    case AG_LIST: return unpack_list(blocks, field->of, member);
    case AG_MAP: return unpack_map(blocks, field->of, member);
    default:
        return ag_block_stream_read(blocks, member, field->size) &&
               validate_booleans(blocks, field, member, 0, 1);
    }
}

static bool unpack_flat(ag_block_stream *blocks, const ag_record *record, unsigned char *items,
                        size_t count) {
    char packed[AG_PACK_BATCH];
    size_t size = ag_record_get_flat_size(record), max_count = sizeof packed / size;
    for (size_t first = 0; first < count; first += max_count) {
        size_t batch = MIN(count - first, max_count);
        if (!ag_block_stream_read(blocks, packed, batch * size)) return false;
        ag_record_unpack_flat(record, items + first * record->size, packed, batch);
    }
    return true;
}

[[gnu::noinline]] static bool unpack_structs(ag_block_stream *blocks, const ag_record *record,
                                             void *items, size_t count) {
    const ag_field *fields = record->fields, *end = fields + record->count;
    unsigned char *item = items;
    bool packed = ag_record_is_packed(record);
    if (packed || (count > 1 && ag_record_get_flat_size(record))) {
        bool succeeded = packed ? ag_block_stream_read(blocks, items, count * record->size)
                                : unpack_flat(blocks, record, items, count);
        for (const ag_field *field = fields; succeeded && field < end; field++)
            succeeded = validate_booleans(blocks, field, item + field->offset, record->size, count);
        return succeeded;
    }
    for (; count > 0; count--, item += record->size)
        for (const ag_field *field = fields; field < end; field++)
            if (!unpack_field(blocks, field, item + field->offset)) return false;
    return true;
}

/* The fast path is for a single number, which is the commonest record. */
bool ag_record_unpack(ag_block_stream *blocks, const ag_record *record, void *items, size_t count) {
    if (count == 0 || record->size == 0) return true;
    const ag_field *first = record->fields;
    if (first->size == record->size && first->type > AG_BOOL && first->type < AG_TEXT)
        return ag_block_stream_read(blocks, items, count * record->size);
    return unpack_structs(blocks, record, items, count);
}

static uint64_t hash_entry(uint64_t hash, const char *name, uint64_t number) {
    hash = XXH3_64bits_withSeed(&number, sizeof number, hash);
    return XXH3_64bits_withSeed(name, name ? strlen(name) : 0, hash);
}

/* Offsets and padding are not saved, so they are not hashed. */
static uint64_t hash_record(uint64_t hash, const ag_record *record) {
    hash = hash_entry(hash, nullptr, record ? record->count : 0);
    for (size_t i = 0; record && i < record->count; i++) {
        const ag_field *field = &record->fields[i];
        hash =
            hash_entry(hash_entry(hash, field->name, field->type), nullptr, ag_field_length(field));
        hash = hash_record(hash_entry(hash, nullptr, field->decimals), field->of);
        for (size_t j = 0; field->choices && field->choices[j]; j++)
            hash = hash_entry(hash, field->choices[j], j);
    }
    return hash;
}

// NOLINTEND(misc-no-recursion)

uint64_t ag_compute_schema_hash(const ag_model *model) {
    uint64_t hash =
        hash_entry(hash_entry(0, nullptr, model->tallies), nullptr, model->phases.count);
    hash = hash_record(hash, &model->facilitator.state);
    AG_FOR_EACH(kind, model->kinds)
        hash = hash_record(hash_entry(hash, kind->name, kind->space), &kind->state);
    for (size_t i = 0; i < model->messages.count; i++)
        hash = hash_record(hash_entry(hash, model->messages.items[i].name, i),
                           model->messages.items[i].content);
    for (size_t i = 0; i < model->behaviours.count; i++)
        hash = hash_record(hash_entry(hash, model->behaviours.items[i].name, i),
                           model->behaviours.items[i].data);
    for (size_t i = 0; i < model->metrics.count; i++)
        hash = hash_entry(hash, model->metrics.items[i].name, i);
    return hash;
}
