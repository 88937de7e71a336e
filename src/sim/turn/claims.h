/* Exclusive claims: granting each target to one claimant, and calling the claimants' `on_claim`. */
#pragma once

#include "sim/commands/worker.h"

/* In lockstep, after all updates and while the snapshot is valid: resolves the phase's claims, and
 * runs the handlers in parallel. For the stepping thread only. */
void ag_answer_lockstep_claims(ag_worker_set *workers);

/* In turn or in a free run: answers the claims of the turn that is ending. */
void ag_answer_turn_claims(ag_agent *self);

/* If `config->checks_kills`: fails the run if several agents killed one victim in this phase. */
void ag_reject_contested_kills(ag_worker_set *workers);
