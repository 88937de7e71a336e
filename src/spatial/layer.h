/* A typed raster: reads and writes a cell as a double, and diffuses the values. */
#pragma once

#include "spatial/lattice.h"

typedef struct {
    void *cells;
    ag_type type;
} ag_layer_data;

/* In bytes. Zero if a layer cannot have this type. */
AG_INLINE size_t ag_layer_get_cell_size(ag_type type) {
    static const uint8_t sizes[] = {
        [AG_UINT8] = 1, [AG_UINT16] = 2, [AG_INT32] = 4, [AG_FLOAT] = 4, [AG_DOUBLE] = 8};
    return (size_t)type < AG_COUNT(sizes) ? sizes[type] : 0;
}

AG_INLINE double ag_layer_data_get(ag_layer_data layer, size_t cell) {
    switch (layer.type) {
    case AG_UINT8: return ((const uint8_t *)layer.cells)[cell];
    case AG_UINT16: return ((const uint16_t *)layer.cells)[cell];
    case AG_INT32: return ((const int32_t *)layer.cells)[cell];
    case AG_FLOAT: return ((const float *)layer.cells)[cell];
    default: return ((const double *)layer.cells)[cell];
    }
}

/* Maps NaN to zero. */
AG_INLINE double ag_clamp(double value, double min, double max) {
    if (__builtin_expect(value >= min && value <= max, 1)) return value;
    return value < min ? min : value > max ? max : 0;
}

AG_INLINE void ag_layer_data_set(ag_layer_data layer, size_t cell, double value) {
    switch (layer.type) {
    case AG_UINT8: ((uint8_t *)layer.cells)[cell] = (uint8_t)ag_clamp(value, 0, UINT8_MAX); break;
    case AG_UINT16:
        ((uint16_t *)layer.cells)[cell] = (uint16_t)ag_clamp(value, 0, UINT16_MAX);
        break;
    case AG_INT32:
        ((int32_t *)layer.cells)[cell] = (int32_t)ag_clamp(value, INT32_MIN, INT32_MAX);
        break;
    case AG_FLOAT: ((float *)layer.cells)[cell] = (float)value; break;
    default: ((double *)layer.cells)[cell] = value;
    }
}

/* Each cell passes `fraction` of its value to its neighbours. False, with `layer` unchanged, if
 * allocation fails. */
bool ag_layer_data_diffuse(ag_layer_data layer, const ag_lattice *lattice, double fraction);
