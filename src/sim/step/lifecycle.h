/* Applying spawn, kill and override commands to the agent store. */
#pragma once

#include "sim/commands/worker.h"

/* Removes the killed agents, and then adds the spawned ones in the order of their parents' ids. */
void ag_apply_kills_and_spawns(ag_worker_set *workers);

/* Brings each population's `overridden_ids` up to date. */
void ag_apply_override_commands(ag_worker_set *workers);
