/* Reads one numeric field from an array of structs, as floats. */
#pragma once

#include <agency/record.h>

typedef struct {
    const ag_field *field;
    const char *rows;
    size_t stride, count;
} ag_column;

/* Columns are converted in blocks of this many rows, so that the floats stay in the cache. */
enum { AG_COLUMN_BLOCK_SIZE = 1024 };

/* Converts the block that starts at `first_row`, and returns its length. */
size_t ag_column_read(ag_column column, size_t first_row, float *values);
