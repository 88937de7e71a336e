/* The implementation of AG_FIELDS and AG_FIELD. Not part of the API. */
#pragma once

#include <agency/detail/macros.h>

// clang-format off
/* The ag_type of the member at `address`. A raw pointer matches no case, so it becomes an AG_RECORD
 * with no description, which model validation rejects by name. */
#define AG_TYPE_OF_(address) _Generic((address),                                                   \
    AG_CASE_(bool, AG_BOOL), AG_CASE_(float, AG_FLOAT), AG_CASE_(double, AG_DOUBLE),               \
    AG_CASE_(int8_t, AG_INT8), AG_CASE_(int16_t, AG_INT16), AG_CASE_(int32_t, AG_INT32),           \
    AG_CASE_(uint8_t, AG_UINT8), AG_CASE_(uint16_t, AG_UINT16), AG_CASE_(uint32_t, AG_UINT32),     \
    AG_CASE_(long, sizeof(long) == 8 ? AG_INT64 : AG_INT32), AG_CASE_(long long, AG_INT64),        \
    AG_CASE_(unsigned long, sizeof(long) == 8 ? AG_UINT64 : AG_UINT32),                            \
    AG_CASE_(unsigned long long, AG_UINT64), char *: AG_INT8, char (*)[]: AG_TEXT,                 \
    ag_list *: AG_LIST, ag_map *: AG_MAP, default: AG_RECORD)
// NOLINTNEXTLINE(bugprone-macro-parentheses): T is a type.
#define AG_CASE_(T, type) T *: (type), T (*)[]: (type)

/* One ag_field initialiser and its comma. `entry` is `member` or `(member, .option = value...)`. */
#define AG_FIELD_ENTRY_(Type, unused, entry)                                                       \
    AG_IF_PARENTHESIZED_(entry, AG_UNPACK_FIELD_, AG_FIELD_INITIALIZER_)(Type, entry),
#define AG_UNPACK_FIELD_(Type, entry)                                                              \
    AG_EXPAND_AND_CALL_(AG_FIELD_INITIALIZER_, Type, AG_REMOVE_PARENTHESES_ entry)
#define AG_FIELD_INITIALIZER_(Type, member, ...) {AG_FIELD(Type, member), __VA_ARGS__}
// clang-format on
