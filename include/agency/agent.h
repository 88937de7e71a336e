/* What an agent can do, and read of the run. Every function is called in the turn of `self`.
 *
 * None returns a status. Invalid use, or a failed allocation, fails the run with a message, and the
 * call then returns a value that is safe to use. */
#pragma once

#include <agency/detail/agent.h>
#include <agency/facilitator.h>

/* The agent's own struct. Valid until the callback returns; a script may keep it for life. */
AG_INLINE void *ag_state(const ag_agent *self) { return self->state; }
AG_INLINE ag_id ag_self(const ag_agent *self) { return self->id; }

/* The model's settings struct. */
AG_INLINE const void *ag_parameters(const ag_agent *self) { return self->parameters; }

AG_API ag_facilitator *ag_facilitator_of(const ag_agent *self);
AG_API ag_time ag_now(const ag_agent *self);

/* The current step, from 1. It is 0 during set-up and in a free run. */
AG_API int64_t ag_step(const ag_agent *self);

/* Returns a new agent's zeroed state, to fill in before the next spawn and, in a script, before the
 * next send or blocking call. The agent gets its id when the turn ends or, in lockstep, when the
 * phase ends, in the order of the parents' ids. Its first turn is in the next phase. On an
 * exclusive grid its cell must be empty by then, or the run fails; but in lockstep, a spawn that
 * loses its cell to a move or another spawn is discarded, with a warning. */
AG_API void *ag_spawn(ag_agent *self, int kind);

/* The current callback runs to its end, and no other runs for this agent. */
AG_API void ag_die(ag_agent *self);

/* Takes effect at once in turn, and at the phase's end in lockstep. A dead `victim` is ignored. */
AG_API void ag_kill(ag_agent *self, ag_id victim);

/* Claims another agent exclusively, such as prey or a mate. The kind's `on_claim` gets the result
 * in the same phase, after the caller's update or message handlers, unless the caller has died.
 *
 * Of the claims on one target in a phase, one wins: in lockstep by a seeded random priority, and in
 * turn the first. In a free run a claim wins unless another winner's `on_claim` is still running.
 * A claim on AG_NOBODY, on a dead agent, or in lockstep on one that has called ag_die, loses.
 * Not allowed during set-up, in `on_claim`, or for the facilitator. */
AG_API void ag_claim(ag_agent *self, ag_id target);

/* In lockstep, these give the state at the start of the phase. `kind` may be AG_ANY. */
AG_API bool ag_is_alive(const ag_agent *self, ag_id id);
AG_API size_t ag_alive_count(const ag_agent *self, int kind);

/* The state of an agent of a readable kind, or of AG_FACILITATOR; NULL if the agent is dead. In
 * lockstep it is the state at the start of the phase. Not allowed in a free run. */
AG_API const void *ag_read(ag_agent *self, ag_id id);

/* All live agents of a readable kind, as ag_read gives them, in a deterministic order. Allowed for
 * agents in lockstep, and for the facilitator in any phase. */
AG_API ag_agents ag_read_all(ag_agent *self, int kind);

/* Another agent's state, writable, or NULL if it is dead. Allowed in turn and during set-up. */
AG_API void *ag_write(ag_agent *self, ag_id id);

/* Ends the run when this step ends. */
AG_API void ag_end(ag_agent *self);

/* In the facilitator's `create`: whether the host or a checkpoint supplies the starting agents, so
 * that any which it spawns are discarded. */
AG_API bool ag_has_supplied_agents(const ag_agent *self);

/* Fails the run with a message: AG_BAD_INPUT during set-up, and AG_FAILED afterwards. */
AG_API void ag_fail(ag_agent *self, const char *format, ...) AG_PRINTF(2, 3);

/* Writes a line to the run's log. The order of lines does not depend on the threads. */
AG_API void ag_log(ag_agent *self, const char *format, ...) AG_PRINTF(2, 3);

/* Writes a line that the user sees even when the log is off, such as a player's forfeit. */
AG_API void ag_warn(ag_agent *self, const char *format, ...) AG_PRINTF(2, 3);

/* Whether the log has a sink. Test it before preparing a costly line. */
AG_API bool ag_is_logging(const ag_agent *self);

/* Adds to a run-wide counter. Integers sum to the same total in any order. */
AG_INLINE void ag_tally(ag_agent *self, int tally, int64_t amount) {
    /* An extra counter records invalid indexes without a branch, so that rules can vectorise. */
    bool exists = (uint32_t)tally < self->tally_count;
    self->tallies[exists ? (uint32_t)tally : self->tally_count] += exists ? amount : 1;
}

/* Lets the facilitator's `create` choose a phase's order, from a parameter for instance. */
AG_API void ag_phase_set_order(ag_agent *facilitator, int phase, ag_order order);

/* Attaches an external resource, such as a child process, to this agent. It is neither hashed nor
 * saved. `release` runs when it is replaced, when the agent dies, and at a reset. */
AG_API void ag_resource_set(ag_agent *self, void *resource, void (*release)(void *resource));
AG_API void *ag_resource_get(const ag_agent *self);

/* Records that the run depends on something besides the seed, such as a real-time limit. */
AG_API void ag_mark_irreproducible(ag_agent *self);

/* ag_list_append and ag_map_put. If allocation fails, they fail the run and return a dummy item. */
AG_API void *ag_append(ag_agent *self, ag_list *list, size_t size);
AG_API void *ag_put(ag_agent *self, ag_map *map, size_t size, ag_id key);

/* Replaces a list of plain items with a copy of `items`, which must not overlap it. */
AG_API void ag_assign(ag_agent *self, ag_list *list, const void *items, size_t count, size_t size);
