/* The stages of set-up, which restoring a checkpoint shares. Failures are recorded in the run. */
#pragma once

#include "sim/step/simulation.h"

/* Adds the kind's starting agents, with zeroed states. */
void ag_allocate_initial_agents(ag_facilitator *simulation, ag_population *population);

/* Seeds the run, adds agent 0, and runs its `create`. */
void ag_create_world(ag_facilitator *simulation, int64_t seed);

/* Marks the run as set up or, if it has failed, resets it. */
ag_status ag_finish_setup(ag_facilitator *simulation, ag_error *error);
