/* Chooses a scene's colours. All have medium lightness, to be legible on white and on black. */
#include "render/colouring.h"

#include "render/colour_map.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const uint32_t categorical_colours[] = {0x4f8ff7, 0xf2655a, 0x22bfa4, 0xf2b035,
                                               0xa67cf4, 0x8dc04a, 0xf07fbd, 0x4cc3e8,
                                               0xb98a5e, 0x8d99ad, 0xe8833a, 0x3f9e63};
static const uint32_t sequential_map[] = {0x6a63e8, 0x3598e8, 0x22bfa4, 0xa9c43c, 0xf5a03b};
static const uint32_t cyclic_map[] = {0x3d9bf5, 0x9a7af5, 0xf06ba8, 0xf58f3c,
                                      0xb3c232, 0x1fc2a0, 0x3d9bf5};
static const uint32_t layer_colours[] = {0x3f9e63, 0xe8833a, 0x4f8ff7, 0xa67cf4};

/* Layers are translucent, so that agents and other layers remain distinguishable. */
constexpr double MAX_LAYER_OPACITY = 0.55;
constexpr int MAX_INDEX = AG_PALETTE_SIZE - 1;

static ag_colour unpack_rgb(uint32_t rgb) {
    return (ag_colour){(uint8_t)(rgb >> 16), (uint8_t)(rgb >> 8), (uint8_t)rgb, UINT8_MAX};
}

static ag_colour parse_tint(const char *tint, uint32_t default_rgb) {
    return unpack_rgb(tint && *tint == '#' ? (uint32_t)strtoul(tint + 1, nullptr, 16)
                                           : default_rgb);
}

/* Beyond the table, golden-ratio steps keep consecutive indices far apart in hue. */
static uint32_t get_categorical_rgb(size_t index) {
    if (index < AG_COUNT(categorical_colours)) return categorical_colours[index];
    double turns = (double)index * 0.618034;
    return ag_colour_map_sample(cyclic_map, AG_COUNT(cyclic_map), turns - floor(turns));
}

/* Samples a colour map into a palette, such that index `end_index` is the map's last stop. */
static void fill_palette(ag_colour *palette, const uint32_t *stops, size_t count, int end_index) {
    for (int i = 0; i < AG_PALETTE_SIZE; i++)
        palette[i] = unpack_rgb(ag_colour_map_sample(stops, count, (double)i / end_index));
}

/* Rounds away from zero to 1, 2 or 5 times a power of ten, so that a range rarely changes. */
static double round_outwards(double value) {
    if (value == 0) return 0;
    double power = pow(10, floor(log10(fabs(value))));
    double leading = fabs(value) / power / (1 + 1e-6);
    return copysign(power * (leading <= 1 ? 1 : leading <= 2 ? 2 : leading <= 5 ? 5 : 10), value);
}

/* Maps `low` to `high` onto the palette, with clamping. NaN maps to index 0. */
static void quantise_column(uint8_t *restrict indices, ag_column column, double low, double high) {
    float values[AG_COLUMN_BLOCK_SIZE];
    float scale = (float)(MAX_INDEX / (high - low));
    float offset = (float)(0.5 - low * scale);
    for (size_t first = 0; first < column.count; first += AG_COLUMN_BLOCK_SIZE) {
        size_t count = ag_column_read(column, first, values);
        for (size_t i = 0; i < count; i++) {
            float index = values[i] * scale + offset;
            index = index > 0 ? index : 0;
            indices[first + i] = (uint8_t)(int)(index < MAX_INDEX ? index : MAX_INDEX);
        }
    }
}

/* Sets the range to cover zero and every finite value, and quantises the column to it. */
static void apply_continuous_scale(ag_colouring *colouring, ag_column column) {
    float values[AG_COLUMN_BLOCK_SIZE], low = 0, high = 0;
    for (size_t first = 0; first < column.count; first += AG_COLUMN_BLOCK_SIZE) {
        size_t count = ag_column_read(column, first, values);
#pragma omp simd reduction(min : low) reduction(max : high)
        for (size_t i = 0; i < count; i++) {
            float value = fabsf(values[i]) < INFINITY ? values[i] : 0;
            low = value < low ? value : low;
            high = value > high ? value : high;
        }
    }
    colouring->is_continuous = true;
    colouring->low = round_outwards(low);
    colouring->high = low == high ? 1 : round_outwards(high);
    quantise_column(colouring->palette_indices, column, colouring->low, colouring->high);
}

void ag_colour_solid(ag_colouring *colouring, size_t count, const char *tint, size_t index) {
    ag_colour colour = parse_tint(tint, get_categorical_rgb(index));
    for (size_t i = 0; i < AG_PALETTE_SIZE; i++) colouring->palette[i] = colour;
    memset(colouring->palette_indices, 0, count);
}

void ag_colour_by_heading(ag_colouring *colouring, const uint8_t *headings, size_t count) {
    colouring->name = "heading";
    colouring->is_continuous = true;
    colouring->high = 360;
    fill_palette(colouring->palette, cyclic_map, AG_COUNT(cyclic_map), AG_PALETTE_SIZE);
    memcpy(colouring->palette_indices, headings, count);
}

void ag_colour_by_field(ag_colouring *colouring, ag_column column) {
    colouring->name = column.field->name;
    if (column.field->choices || column.field->type == AG_BOOL) {
        colouring->choices = column.field;
        for (size_t i = 0; i < AG_PALETTE_SIZE; i++)
            colouring->palette[i] = unpack_rgb(get_categorical_rgb(i));
        quantise_column(colouring->palette_indices, column, 0, MAX_INDEX);
        return;
    }
    fill_palette(colouring->palette, sequential_map, AG_COUNT(sequential_map), MAX_INDEX);
    apply_continuous_scale(colouring, column);
    colouring->low /= pow(10, column.field->decimals);
    colouring->high /= pow(10, column.field->decimals);
}

void ag_colour_layer(ag_colouring *colouring, ag_column cells, const ag_layer *layer,
                     size_t index) {
    ag_colour colour = parse_tint(layer->tint, layer_colours[index % AG_COUNT(layer_colours)]);
    for (int i = 0; i < AG_PALETTE_SIZE; i++) {
        colour.opacity = (uint8_t)(MAX_LAYER_OPACITY * (layer->inverted ? MAX_INDEX - i : i));
        colouring->palette[i] = colour;
    }
    colouring->name = layer->name;
    apply_continuous_scale(colouring, cells);
}
