/* The axes that index every position, extent and cell layout. */
#pragma once

enum { AG_X, AG_Y, AG_Z, AG_DIMENSIONS };

/* In a world without depth, z is zero. */
typedef struct {
    double coordinates[AG_DIMENSIONS];
} ag_point;

/* Iterates over x and y, and over z if `has_depth`. Always unrolled, so that arrays indexed by
 * `axis` stay in registers. */
// NOLINTBEGIN(bugprone-macro-parentheses): `axis` is a declarator.
#define AG_FOR_EACH_WORLD_AXIS(axis, has_depth)                                                    \
    _Pragma("GCC unroll 4") for (int axis = 0; axis < AG_Z + (bool)(has_depth); axis++)
// NOLINTEND(bugprone-macro-parentheses)
#define AG_FOR_EACH_AXIS(axis) AG_FOR_EACH_WORLD_AXIS(axis, true)

typedef struct {
    char text[96];
} ag_point_text;

/* For messages: the point's two or three coordinates, with `separator` between them. */
ag_point_text ag_format_point(ag_point point, bool has_depth, const char *separator);
