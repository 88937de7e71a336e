/* Formats points for messages. */
#include "spatial/axes.h"

#include <stdio.h>

ag_point_text ag_format_point(ag_point point, bool has_depth, const char *separator) {
    ag_point_text result;
    size_t length = 0;
    AG_FOR_EACH_WORLD_AXIS(axis, has_depth)
    length += (size_t)snprintf(result.text + length, sizeof result.text - length, "%.4s%.10g",
                               axis ? separator : "", point.coordinates[axis]);
    return result;
}
