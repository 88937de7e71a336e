/* Layers. Agents use them through agency/space.h. */
#pragma once

#include "sim/spaces/shared_state.h"

/* Applies the writes that lockstep turns have deferred. */
void ag_apply_layer_writes(ag_environment *environment);
