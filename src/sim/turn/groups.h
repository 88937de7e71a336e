/* Keeping the groupings' indexes current in an in-turn phase. */
#pragma once

#include "sim/commands/worker.h"

/* The turn is about to write this agent's state. Its kind has a grouping. */
void ag_record_member_write(ag_agent *self, ag_agent_location agent);

/* Applies the changes of membership that the ending turn has made. */
void ag_apply_member_writes(ag_agent *self);
