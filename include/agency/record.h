/* Run-time descriptions of plain structs, which hashing, files, traces and the viewer all use. */
#pragma once

#include <agency/base.h>
#include <agency/detail/fields.h>

typedef enum {
    AG_BOOL,
    AG_INT8,
    AG_INT16,
    AG_INT32,
    AG_INT64,
    AG_UINT8,
    AG_UINT16,
    AG_UINT32,
    AG_UINT64,
    AG_FLOAT,
    AG_DOUBLE,
    AG_TEXT,   /* A char array that holds a terminated string. */
    AG_RECORD, /* A nested struct. */
    AG_LIST,
    AG_MAP,
} ag_type;

typedef struct ag_record ag_record;

/* One member. A number or record field whose `size` spans several elements is a fixed array. */
typedef struct {
    const char *name;
    ag_type type;
    size_t offset, size;
    const ag_record *of;        /* A nested record, or the items of a list or map. */
    const char *const *choices; /* Makes an integer an enum: names of 0, 1, 2..., then null. */
    int decimals;               /* Makes an integer fixed-point: with 2, 2550 reads "25.50". */
    bool optional;              /* A file of agents may omit it, which gives zero or `blank`. */
    const char *blank;          /* The value of an empty or NA cell in a table, such as "-1". */
} ag_field;

struct ag_record {
    size_t size;
    const ag_field *fields;
    size_t count;
};

/* A growable array. Zero-initialised is empty. The enclosing state owns it, and the library frees
 * it. */
typedef struct {
    void *items;
    uint32_t count, capacity;
} ag_list;

/* Items keyed by id, owned like a list. `keys` and `items` are parallel arrays in order of
 * insertion, except that a removal moves the last entry into the gap. */
typedef struct {
    ag_id *keys;
    void *items;
    uint32_t count, capacity;
} ag_map;

/* Records of one unnamed number, for lists and messages that hold nothing else. */
AG_API extern const ag_record ag_of_bool, ag_of_int32, ag_of_int64, ag_of_id, ag_of_double;

/* Describes every member of a struct, up to 64. Parenthesise a member to set its options:
 *
 *     AG_FIELDS(Player, balance, (role, .choices = roles), (firms, .of = &firm_record))
 */
#define AG_FIELDS(Type, ...)                                                                       \
    {sizeof(Type),                                                                                 \
     (const ag_field[]){AG_FOR_EACH_ARGUMENT_(AG_FIELD_ENTRY_, Type, , __VA_ARGS__)},              \
     AG_ARGUMENT_COUNT_(__VA_ARGS__)}

/* The start of one ag_field's initialiser. */
#define AG_FIELD(Type, member)                                                                     \
    .name = #member, .type = AG_TYPE_OF_(&((Type *)0)->member), .offset = offsetof(Type, member),  \
    .size = sizeof(((Type *)0)->member)

/* The size in bytes of one element of a field, and the field's element count. */
AG_API size_t ag_field_stride(const ag_field *field);
AG_API size_t ag_field_length(const ag_field *field);

/* Whether the field is a fixed array of numbers or records. A string is not one. */
AG_INLINE bool ag_field_is_array(const ag_field *field) {
    return field->size != ag_field_stride(field);
}

/* Whether the field is a single number or a string. */
AG_INLINE bool ag_field_is_scalar(const ag_field *field) {
    return field->type <= AG_TEXT && !ag_field_is_array(field);
}

/* Whether the field is a single number, which may be a bool or an enum. */
AG_INLINE bool ag_field_is_number(const ag_field *field) {
    return field->type < AG_TEXT && !ag_field_is_array(field);
}

/* Whether the field's elements are floats or doubles. */
AG_INLINE bool ag_field_is_floating_point(const ag_field *field) {
    return field->type == AG_FLOAT || field->type == AG_DOUBLE;
}

/* In the next three functions, `value` points at one element of a number or text field. */

/* The parser that options, files, the viewer and Python share. It rejects NaN, infinities and
 * out-of-range values, and then leaves `value` unchanged. */
AG_API ag_status ag_value_parse(const ag_field *field, const char *text, void *value,
                                ag_error *error);

/* Text that parses back to a bit-identical value. The result is `buffer`, or the field's own text.
 */
enum { AG_VALUE_TEXT = 32 };
AG_API const char *ag_value_format(const ag_field *field, const void *value,
                                   char buffer[AG_VALUE_TEXT]);

/* NaN when the field is not a number. */
AG_API double ag_value_number(const ag_field *field, const void *value);

/* Deep-copies a struct with its lists and maps. If allocation fails, zeroes `to` and returns false.
 */
AG_API bool ag_record_copy(const ag_record *record, void *to, const void *from);

/* Whether the struct contains a list or a map, at any depth. */
AG_API bool ag_record_owns_memory(const ag_record *record);

/* Frees the lists and maps that a struct owns, and leaves them empty. */
AG_API void ag_record_release(const ag_record *record, void *value);

/* Appends a zeroed item of `size` bytes. Invalidates pointers to items. Null if allocation fails.
 */
AG_API void *ag_list_append(ag_list *list, size_t size);

/* Preserves the order of the other items. Release what the item owns first. */
AG_API void ag_list_remove(ag_list *list, size_t size, size_t index);

/* The item under `key`, or null. */
AG_API void *ag_map_find(const ag_map *map, size_t size, ag_id key);

/* The item under `key`, zeroed if new. Invalidates pointers to items. Null if allocation fails. */
AG_API void *ag_map_put(ag_map *map, size_t size, ag_id key);

/* Returns whether `key` was present. Release what the item owns first. */
AG_API bool ag_map_remove(ag_map *map, size_t size, ag_id key);

/* For a list or map that is outside any agent's state, and whose items own no memory. */
AG_API void ag_list_free(ag_list *list);
AG_API void ag_map_free(ag_map *map);
