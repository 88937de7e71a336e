/* A strided view of the positions inside an array of agent states. */
#pragma once

#include "spatial/axes.h"

#include <agency/base.h>

typedef struct {
    char *states;
    size_t count, stride;
    size_t offsets[AG_DIMENSIONS]; /* Of the coordinates within a state. */
    bool has_depth;
} ag_position_view;

AG_INLINE char *ag_position_view_get_state(const ag_position_view *view, size_t slot) {
    return view->states + slot * view->stride;
}

/* The coordinates are doubles if `is_double`, and otherwise floats. */
AG_INLINE ag_point ag_position_view_get(const ag_position_view *view, bool is_double, size_t slot) {
    const char *state = ag_position_view_get_state(view, slot);
    ag_point point = {};
    AG_FOR_EACH_WORLD_AXIS(axis, view->has_depth) {
        const void *field = state + view->offsets[axis];
        point.coordinates[axis] = is_double ? *(const double *)field : *(const float *)field;
    }
    return point;
}

AG_INLINE void ag_position_view_set(const ag_position_view *view, bool is_double, size_t slot,
                                    ag_point point) {
    char *state = ag_position_view_get_state(view, slot);
    AG_FOR_EACH_WORLD_AXIS(axis, view->has_depth) {
        if (is_double)
            *(double *)(state + view->offsets[axis]) = point.coordinates[axis];
        else
            *(float *)(state + view->offsets[axis]) = (float)point.coordinates[axis];
    }
}
