/* Layouts for agents without coordinates. Each sets the scene's size, arrangement and links, and
 * its markers' sizes and positions. On entry, `link_count` is the capacity of `links`. */
#pragma once

#include "base/array.h"

#include <agency/scene.h>

enum { AG_RING_SEGMENT_COUNT = 128 };

/* For agents that are in no space. It needs a capacity of AG_RING_SEGMENT_COUNT. */
void ag_layout_unpositioned(ag_scene *scene, ag_layout *layout);

/* False if allocation fails. */
bool ag_layout_network(ag_scene *scene, ag_layout *layout, const ag_facilitator *facilitator);
