/* The serialisation of agents' components. */
#pragma once

#include "sim/turn/components.h"

/* Each agent that has any, in id order, and then AG_NOBODY. The population must have no dead
 * agents. Scripts and resources cannot be stored: only a hash may be written of a run that has
 * them. */
void ag_write_components(ag_writer *writer, const ag_sim_config *config, ag_population *population);

/* Pushes wake-up and override commands to `worker`, which the caller must apply. */
void ag_read_components(ag_reader *reader, ag_worker *worker, ag_population *population);
