/* Random pairing. Stepped and free runs collect the requests differently, and then both call this.
 */
#pragma once

#include "sim/commands/worker.h"

/* Matches the requests uniformly, and replies to each from `facilitator`. An odd one gets
 * AG_NOBODY. A request's key is the agent and its index the reply's type. `scratch` has `count`
 * entries. */
void ag_answer_pair_requests(ag_agent *facilitator, const ag_sort_entry *requests,
                             ag_sort_entry *scratch, size_t count);
