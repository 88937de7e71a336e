/* One step of a stepped run. */
#pragma once

#include "sim/step/simulation.h"

/* The time of the next step, or AG_FOREVER if the run is over. */
ag_time ag_get_next_step_time(ag_facilitator *simulation);

/* Runs the step at that time. A failure is recorded in the run. */
void ag_run_step(ag_facilitator *simulation, ag_time time);
