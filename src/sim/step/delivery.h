/* Giving a turn to each receiver of the current phase's messages. */
#pragma once

#include "sim/step/simulation.h"

/* In lockstep: all receivers, before any update. */
void ag_deliver_parallel(ag_facilitator *simulation);

/* In turn: each receiver gets its messages and then its update. */
void ag_deliver_sequential(ag_facilitator *simulation);

/* `self` is a turn of agent 0. */
void ag_deliver_to_facilitator(ag_facilitator *simulation, ag_agent *self);
