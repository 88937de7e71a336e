/* Linear interpolation between evenly spaced colour stops, each 0xrrggbb. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* `fraction` is from 0 to 1, and `stop_count` is at least 2. */
static inline uint32_t ag_colour_map_sample(const uint32_t *stops, size_t stop_count,
                                            double fraction) {
    double position = fraction * (double)(stop_count - 1);
    size_t stop = fraction < 1 ? (size_t)position : stop_count - 2;
    uint32_t colour = 0;
    for (int shift = 0; shift < 24; shift += 8) {
        double from = stops[stop] >> shift & 0xff, to = stops[stop + 1] >> shift & 0xff;
        colour |= (uint32_t)(from + (to - from) * (position - (double)stop) + 0.5) << shift;
    }
    return colour;
}
