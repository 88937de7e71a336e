/* The whole simulation as a stream of records, for checkpoints and the state hash. Each module has
 * its own writer and reader; this puts them in order. docs/checkpoints.md gives the format. */
#pragma once

#include "sim/step/simulation.h"

/* Fails for a simulation whose state cannot be stored. It need not be set up. */
ag_status ag_check_serializable(const ag_facilitator *simulation, ag_error *error);

/* The simulation must be set up, and between steps. */
void ag_write_simulation(ag_writer *writer, ag_facilitator *simulation);

/* Replaces set-up. The parameters must have their initial values. A failure resets the simulation.
 */
ag_status ag_read_simulation(ag_reader *reader, ag_facilitator *simulation);
