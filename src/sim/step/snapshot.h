/* Double buffering for a lockstep phase: a readable kind's `previous` column keeps its states as
 * they were when the phase began, while its agents write `states`.
 *
 * In a sparse phase only the active slots of `states` are valid, so idle agents cost nothing. */
#pragma once

#include "sim/commands/worker.h"

/* Sets `is_sparse` and `active_slots` of a normalised population, once the inboxes are known. */
void ag_find_active_agents(const ag_router *router, const ag_phase *phase,
                           ag_population *population);

/* Returns true if the buffers were only swapped, in which case the update pass must copy each range
 * of `previous` to `states` before updating it. */
bool ag_take_snapshot(ag_population *population, bool has_update, bool has_messages);
void ag_release_snapshot(ag_population *population);
