/* The neighbour queries and moves that are the same in every space. */
#pragma once

#include "sim/spaces/shared_state.h"

/* The general `sample_neighbour`, which lists all the neighbours. */
ag_id ag_sample_from_neighbours(ag_agent *self, int kind, double radius);
