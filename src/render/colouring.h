/* Fills in a colouring whose `palette` and `palette_indices` are already allocated. */
#pragma once

#include "render/column.h"

#include <agency/scene.h>

/* If `tint` is null, `index` selects a colour that is distinct from those of nearby indices. */
void ag_colour_solid(ag_colouring *colouring, size_t count, const char *tint, size_t index);
void ag_colour_by_heading(ag_colouring *colouring, const uint8_t *headings, size_t count);
void ag_colour_by_field(ag_colouring *colouring, ag_column column);
void ag_colour_layer(ag_colouring *colouring, ag_column cells, const ag_layer *layer, size_t index);
