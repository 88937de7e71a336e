/* Finds numeric fields, and converts them to floats. */
#include "render/column.h"

#include <agency/scene.h>
#include <sys/param.h>

const ag_field *ag_record_find_numeric_field(const ag_record *record, const char *name) {
    if (!name) return nullptr;
    int index = ag_name_find(AG_NAMES(record->fields, record->count), name, "", nullptr);
    return index >= 0 && ag_field_is_number(&record->fields[index]) ? &record->fields[index]
                                                                    : nullptr;
}

size_t ag_column_read(ag_column column, size_t first_row, float *restrict values) {
    size_t count = MIN(column.count - first_row, AG_COLUMN_BLOCK_SIZE);
    const char *base = column.rows + first_row * column.stride + column.field->offset;
#define READ_AS(Type)                                                                              \
    for (size_t i = 0; i < count; i++) values[i] = (float)*(const Type *)(base + i * column.stride)
    switch (column.field->type) {
    case AG_INT8: READ_AS(int8_t); break;
    case AG_INT16: READ_AS(int16_t); break;
    case AG_INT32: READ_AS(int32_t); break;
    case AG_INT64: READ_AS(int64_t); break;
    case AG_UINT16: READ_AS(uint16_t); break;
    case AG_UINT32: READ_AS(uint32_t); break;
    case AG_UINT64: READ_AS(uint64_t); break;
    case AG_FLOAT: READ_AS(float); break;
    case AG_DOUBLE: READ_AS(double); break;
    default: READ_AS(uint8_t); break;
    }
#undef READ_AS
    return count;
}
