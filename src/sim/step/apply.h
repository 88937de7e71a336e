/* The end of a phase: applying the workers' commands, counts and failures to the simulation. */
#pragma once

#include "sim/step/simulation.h"

/* The result does not depend on which worker held what. Layer writes, link changes and claims are
 * applied earlier, by ag_environment_end_moves. */
void ag_apply_commands(ag_facilitator *simulation);
