/* Positions agents that are in no space: on a ring if they are few, and otherwise in rows.
 * Each id has a fixed slot, so dead agents leave gaps, unless most slots would be empty. */
#include "render/layout.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

constexpr int MAX_RING_SLOTS = 64;
constexpr int MAX_SLOTS_PER_AGENT = 4;
constexpr double ASPECT_RATIO = 1.9; /* Matches the viewer's viewport. */
constexpr double MARGIN = 0.08;

void ag_layout_clear(ag_layout *layout) {
    free(layout->nodes);
    *layout = (ag_layout){};
}

static void update_maxima(const ag_scene *scene, ag_layout *layout) {
    size_t agent_count = 0;
    AG_FOR_EACH(markers, scene->markers) {
        agent_count += markers->agents.count;
        for (size_t i = 0; i < markers->agents.count; i++)
            layout->max_id = MAX(layout->max_id, markers->agents.ids[i]);
    }
    layout->max_agent_count = MAX(layout->max_agent_count, agent_count);
}

/* The point at `fraction` of an ellipse's perimeter, clockwise from the top. The iteration corrects
 * the angle, so that equal fractions have nearly equal arc lengths. */
static ag_scene_point get_ring_position(double fraction) {
    double radius_x = ASPECT_RATIO / 2 - MARGIN, radius_y = 0.5 - MARGIN;
    double correction = (radius_x - radius_y) / (radius_x + radius_y) / 2;
    double angle = 2 * M_PI * fraction;
    for (int i = 0; i < 4; i++) angle = 2 * M_PI * fraction - correction * sin(2 * angle);
    return (ag_scene_point){(float)(ASPECT_RATIO / 2 + radius_x * sin(angle)),
                            (float)(0.5 + radius_y * cos(angle))};
}

static ag_scene_point get_row_position(const ag_scene *scene, size_t slot) {
    size_t columns = (size_t)scene->width - 1, row = slot / columns;
    return (ag_scene_point){(float)(slot % columns + 1), (float)scene->height - 1 - (float)row};
}

void ag_layout_unpositioned(ag_scene *scene, ag_layout *layout) {
    update_maxima(scene, layout);
    size_t max_id = (size_t)layout->max_id;
    bool by_id = max_id <= MAX_SLOTS_PER_AGENT * layout->max_agent_count + MAX_RING_SLOTS;
    double slot_count = fmax((double)(by_id ? max_id : layout->max_agent_count), 1);
    double columns = ceil(sqrt(slot_count * ASPECT_RATIO));
    bool is_ring = slot_count <= MAX_RING_SLOTS;

    scene->arrangement = is_ring ? AG_ARRANGEMENT_RING : AG_ARRANGEMENT_ROWS;
    scene->width = is_ring ? ASPECT_RATIO : columns + 1;
    scene->height = is_ring ? 1 : ceil(slot_count / columns) + 1;
    scene->link_opacity = is_ring ? 0.25F : 0;
    for (int i = 0; i < AG_RING_SEGMENT_COUNT; i++)
        scene->links[i] = (ag_scene_segment){get_ring_position((double)i / AG_RING_SEGMENT_COUNT),
                                             get_ring_position((i + 1.0) / AG_RING_SEGMENT_COUNT)};

    size_t rank = 0;
    AG_FOR_EACH(markers, scene->markers) {
        markers->size = (float)(is_ring ? fmin(0.095, 3.4 / slot_count) : 0.8);
        for (size_t i = 0; i < markers->agents.count; i++) {
            size_t slot = by_id ? (size_t)markers->agents.ids[i] - 1 : rank++;
            ag_scene_point position = is_ring ? get_ring_position((double)slot / slot_count)
                                              : get_row_position(scene, slot);
            markers->x[i] = position.x;
            markers->y[i] = position.y;
        }
    }
}
