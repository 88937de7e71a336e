/* Bulk access to agents, for hosts such as language bindings and tournament runners.
 *
 * Functions that take a facilitator must be called between steps, by the thread that owns it.
 * `kind` is an index into the model's kinds. */
#pragma once

#include <agency/agent.h>
#include <agency/facilitator.h>

/* Whether ag_facilitator_reset has anything to undo: the facilitator is set up, has failed, or has
 * been supplied with agents or a space. This costs much less than a reset. */
AG_API bool ag_facilitator_needs_reset(const ag_facilitator *facilitator);

/* The run's error if it has failed, AG_BAD_INPUT if it is not set up, and otherwise AG_OK. */
AG_API ag_status ag_facilitator_check_ready(const ag_facilitator *facilitator, ag_error *error);

/* While enabled, a lockstep phase in which several agents ag_kill one victim fails the run. */
AG_API void ag_facilitator_check_kills(ag_facilitator *facilitator, bool is_enabled);

/* The number of live agents of `kind`, which may be AG_ANY. It does not reorder the storage. */
AG_API size_t ag_facilitator_count_agents(const ag_facilitator *facilitator, int kind);

/* The `states` array of ag_facilitator_agents, writable and with the same order and lifetime.
 * After changing a position field, call ag_facilitator_validate_positions before anything else. */
AG_API void *ag_facilitator_edit_states(ag_facilitator *facilitator, int kind);

/* Whether the space of `kind` indexes agents by the state member at byte `offset`. */
AG_API bool ag_facilitator_is_position_field(const ag_facilitator *facilitator, int kind,
                                             size_t offset);

/* Re-indexes `kind` after a bulk edit, which may reorder its storage. An invalid position gives
 * AG_BAD_INPUT without failing the run: the caller must then correct it and validate again. */
AG_API ag_status ag_facilitator_validate_positions(ag_facilitator *facilitator, int kind,
                                                   ag_error *error);

/* The remaining functions are for an update that exchanges values with a host's arrays. An agent's
 * storage index is its index in ag_facilitator_agents at the start of the phase. */

AG_INLINE size_t ag_get_storage_index(const ag_agent *self) { return self->slot; }

/* The storage index of the live agent `id` of the same kind as `self`, or -1 if there is none. */
AG_API int64_t ag_find_storage_index(const ag_agent *self, ag_id id);

/* The model that `self` belongs to. */
AG_API const ag_model *ag_get_agent_model(const ag_agent *self);

/* Fails the run with AG_NO_MEMORY. */
AG_API void ag_report_allocation_failure(ag_agent *self);
