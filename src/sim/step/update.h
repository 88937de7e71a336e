/* Running one kind's updates in the current phase. */
#pragma once

#include "sim/step/simulation.h"

/* In lockstep. `needs_state_copy` is the result of ag_take_snapshot. */
void ag_update_parallel(ag_facilitator *simulation, ag_population *population,
                        bool needs_state_copy);

/* In turn, on the stepping thread: all the kind's agents, or one. */
void ag_update_sequential(ag_facilitator *simulation, ag_population *population);
void ag_update_agent(ag_facilitator *simulation, ag_population *population, size_t slot);
