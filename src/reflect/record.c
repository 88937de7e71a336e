/* Traversals of described structs: validating, copying, freeing and packing. */
#include "reflect/record.h"
#include "base/memory.h"

#include <agency/status.h>

#define SCALAR_RECORD(Type, code)                                                                  \
    {sizeof(Type), (const ag_field[]){{.type = (code), .size = sizeof(Type)}}, 1}
const ag_record ag_of_bool = SCALAR_RECORD(bool, AG_BOOL);
const ag_record ag_of_int32 = SCALAR_RECORD(int32_t, AG_INT32);
const ag_record ag_of_int64 = SCALAR_RECORD(int64_t, AG_INT64);
const ag_record ag_of_id = SCALAR_RECORD(ag_id, AG_INT64);
const ag_record ag_of_double = SCALAR_RECORD(double, AG_DOUBLE);

// NOLINTBEGIN(bugprone-macro-parentheses): `field` is a declarator.
#define FOR_EACH_FIELD(field, record)                                                              \
    for (auto field = (record)->fields; field != (record)->fields + (record)->count; field++)
// NOLINTEND(bugprone-macro-parentheses)

constexpr int MAX_DECIMALS = 18;

// NOLINTBEGIN(misc-no-recursion): AG_MAX_NESTING bounds the depth.

static size_t get_alignment(const ag_field *field) {
    if (field->type == AG_TEXT) return 1;
    if (field->type > AG_RECORD) return sizeof(void *);
    if (field->type < AG_RECORD) return ag_field_stride(field);
    size_t max_alignment = 1;
    FOR_EACH_FIELD(member, field->of) {
        size_t alignment = get_alignment(member);
        if (alignment > max_alignment) max_alignment = alignment;
    }
    return max_alignment;
}

/* Visits the fields in address order. A sentinel after the last checks the trailing padding. */
ag_status ag_record_validate_coverage(const ag_record *record, const char *suffix,
                                      ag_error *error) {
    const ag_field sentinel = {.type = AG_RECORD, .offset = record->size, .of = record};
    const char *previous = nullptr;
    for (size_t i = 0, end = 0; i <= record->count; i++) {
        const ag_field *next = &sentinel;
        FOR_EACH_FIELD(field, record)
        if (field->offset >= end && (next == &sentinel || field->offset < next->offset))
            next = field;
        if (next == &sentinel && i < record->count)
            return ag_error_set(error, AG_BAD_INPUT, "two fields describe the same bytes");
        if (next->offset - end >= get_alignment(next))
            return ag_error_set(error, AG_BAD_INPUT, "the member %s%s %s",
                                previous ? "after " : "at the start", previous ? previous : "",
                                suffix);
        end = next->offset + next->size;
        previous = next->name;
    }
    return AG_OK;
}

static ag_status validate_record(const ag_record *record, int depth, size_t *max_size,
                                 ag_error *error);

static ag_status validate_blank(const ag_field *field, ag_error *error) {
    if (!ag_field_is_scalar(field))
        return ag_error_set(error, AG_BAD_INPUT, "only a number or a text can have a .blank value");
    AG_AUTO_FREE void *value = malloc(field->size);
    if (!value) return ag_set_out_of_memory(error);
    ag_status status = ag_value_parse(field, field->blank, value, error);
    return AG_WITH_CONTEXT(status, error, ".blank");
}

static ag_status validate_field(const ag_field *field, int depth, size_t *max_size,
                                ag_error *error) {
    if (field->type == AG_RECORD && !field->of)
        return ag_error_set(error, AG_BAD_INPUT,
                            "a nested struct needs `.of`, and a pointer cannot be a field: use an "
                            "id, a char array, an ag_list or an ag_map");
    if (field->type > AG_RECORD && !field->of)
        return ag_error_set(error, AG_BAD_INPUT, "a list or map needs `.of` to describe its items");
    if (field->type >= AG_RECORD) AG_TRY(validate_record(field->of, depth + 1, max_size, error));
    if (!field->size || !ag_field_stride(field) || field->size % ag_field_stride(field))
        return ag_error_set(error, AG_BAD_INPUT, "size %zu does not match its type", field->size);
    if ((field->choices || field->decimals) && (field->type < AG_INT8 || field->type > AG_UINT64))
        return ag_error_set(error, AG_BAD_INPUT, "only an integer can have choices or decimals");
    if (field->decimals < 0 || field->decimals > MAX_DECIMALS)
        return ag_error_set(error, AG_BAD_INPUT, ".decimals must be from 0 to %d", MAX_DECIMALS);
    return field->blank ? validate_blank(field, error) : AG_OK;
}

static ag_status validate_record(const ag_record *record, int depth, size_t *max_size,
                                 ag_error *error) {
    if (depth > AG_MAX_NESTING)
        return ag_error_set(error, AG_BAD_INPUT, "records nest more than %d deep", AG_MAX_NESTING);
    if (record->size > *max_size) *max_size = record->size;
    FOR_EACH_FIELD(field, record)
    if (validate_field(field, depth, max_size, error))
        return ag_error_prefix(error, "field '%s'", field->name ? field->name : "");
    const char *suffix = "is missing from AG_FIELDS, so it would not be hashed or saved";
    return record->size ? ag_record_validate_coverage(record, suffix, error) : AG_OK;
}

ag_status ag_record_validate(const ag_record *record, size_t *max_size, ag_error *error) {
    return validate_record(record, 1, max_size, error);
}

bool ag_record_owns_memory(const ag_record *record) {
    FOR_EACH_FIELD(field, record)
    if (field->type == AG_RECORD ? ag_record_owns_memory(field->of) : field->type > AG_RECORD)
        return true;
    return false;
}

static void release_items(const ag_record *record, void *items, size_t count) {
    if (!ag_record_owns_memory(record)) return;
    for (size_t i = 0; i < count; i++) ag_record_release(record, (char *)items + i * record->size);
}

void ag_record_release(const ag_record *record, void *value) {
    FOR_EACH_FIELD(field, record) {
        void *member = (char *)value + field->offset;
        if (field->type == AG_RECORD) {
            release_items(field->of, member, ag_field_length(field));
        } else if (field->type == AG_LIST) {
            release_items(field->of, ((ag_list *)member)->items, ((ag_list *)member)->count);
            ag_list_free(member);
        } else if (field->type == AG_MAP) {
            release_items(field->of, ((ag_map *)member)->items, ((ag_map *)member)->count);
            ag_map_free(member);
        }
    }
}

static bool deep_copy(const ag_record *record, void *items, size_t count);

static bool deep_copy_list(const ag_record *record, ag_list *list) {
    ag_list source = *list;
    *list = (ag_list){};
    if (!source.count) return true;
    if (!ag_list_reserve(list, record->size, source.count)) return false;
    memcpy(list->items, source.items, source.count * record->size);
    list->count = source.count;
    return deep_copy(record, list->items, list->count);
}

static bool deep_copy_map(const ag_record *record, ag_map *map) {
    ag_map source = *map;
    *map = (ag_map){};
    for (size_t i = 0; i < source.count; i++) {
        void *item = ag_map_put(map, record->size, source.keys[i]);
        if (!item) break;
        memcpy(item, (char *)source.items + i * record->size, record->size);
    }
    return deep_copy(record, map->items, map->count) && map->count == source.count;
}

/* Turns shallow copies into deep ones. Even on failure, no list or map still aliases its source. */
static bool deep_copy(const ag_record *record, void *items, size_t count) {
    bool succeeded = true;
    FOR_EACH_FIELD(field, record) {
        for (size_t i = 0; field->type >= AG_RECORD && i < count; i++) {
            void *member = (char *)items + i * record->size + field->offset;
            succeeded &= field->type == AG_LIST ? deep_copy_list(field->of, member)
                         : field->type == AG_MAP
                             ? deep_copy_map(field->of, member)
                             : deep_copy(field->of, member, ag_field_length(field));
        }
    }
    return succeeded;
}

bool ag_record_copy(const ag_record *record, void *to, const void *from) {
    if (!record->size) return true;
    memcpy(to, from, record->size);
    if (deep_copy(record, to, 1)) return true;
    ag_record_release(record, to);
    memset(to, 0, record->size);
    return false;
}

bool ag_record_is_packed(const ag_record *record) {
    size_t end = 0;
    FOR_EACH_FIELD(field, record) {
        if (field->offset != end || field->type >= AG_TEXT) return false;
        end += field->size;
    }
    return end == record->size;
}

size_t ag_record_get_flat_size(const ag_record *record) {
    size_t size = 0;
    FOR_EACH_FIELD(field, record) {
        if (field->type >= AG_TEXT) return 0;
        size += field->size;
    }
    return size <= AG_PACK_BATCH ? size : 0;
}

/* Copies column by column. Adjacent fields with no padding between them form one column. */
AG_INLINE void copy_flat(const ag_record *record, char *to, const char *from, size_t count,
                         bool is_packing) {
    size_t flat_size = ag_record_get_flat_size(record);
    for (size_t i = 0, packed_offset = 0, size; i < record->count; packed_offset += size) {
        size_t offset = record->fields[i].offset, stride = record->size;
        for (size = 0; i < record->count && record->fields[i].offset == offset + size; i++)
            size += record->fields[i].size;
        for (size_t row = 0; row < count; row++) {
            size_t packed = packed_offset + row * flat_size, unpacked = offset + row * stride;
            ag_copy_or_zero(to + (is_packing ? packed : unpacked),
                            from + (is_packing ? unpacked : packed), size);
        }
    }
}

void ag_record_pack_flat(const ag_record *record, void *packed, const void *items, size_t count) {
    copy_flat(record, packed, items, count, true);
}

void ag_record_unpack_flat(const ag_record *record, void *items, const void *packed, size_t count) {
    copy_flat(record, items, packed, count, false);
}

static void pack_in_batches(const ag_record *record, const char *items, size_t count,
                            ag_byte_sink *write, void *context) {
    char packed[AG_PACK_BATCH];
    size_t size = ag_record_get_flat_size(record), max_count = sizeof packed / size;
    for (size_t first = 0; first < count; first += max_count) {
        size_t batch_count = count - first < max_count ? count - first : max_count;
        ag_record_pack_flat(record, packed, items + first * record->size, batch_count);
        write(context, packed, batch_count * size);
    }
}

static void pack_field(const ag_field *field, const void *member, ag_byte_sink *write,
                       void *context) {
    const ag_list *list = member;
    const ag_map *map = member;
    switch (field->type) {
    case AG_TEXT:
        write(context, member, strnlen(member, field->size - 1));
        write(context, "", 1);
        break;
    case AG_RECORD:
        ag_record_pack(field->of, member, ag_field_length(field), write, context);
        break;
    case AG_LIST:
        write(context, &list->count, sizeof list->count);
        ag_record_pack(field->of, list->items, list->count, write, context);
        break;
    case AG_MAP:
        write(context, &map->count, sizeof map->count);
        ag_record_pack(&ag_of_id, map->keys, map->count, write, context);
        ag_record_pack(field->of, map->items, map->count, write, context);
        break;
    default: write(context, member, field->size);
    }
}

void ag_record_pack(const ag_record *record, const void *items, size_t count, ag_byte_sink *write,
                    void *context) {
    if (!count || !record->size) return;
    if (ag_record_is_packed(record))
        write(context, items, count * record->size);
    else if (count > 1 && ag_record_get_flat_size(record))
        pack_in_batches(record, items, count, write, context);
    else
        for (const char *item = items; count-- > 0; item += record->size)
            FOR_EACH_FIELD(field, record) pack_field(field, item + field->offset, write, context);
}

// NOLINTEND(misc-no-recursion)
