/* The actor registry: creating and removing actors, and answering queries about which exist. */
#pragma once

#include "sim/async/runtime.h"
#include "sim/turn/async_ops.h"

extern const ag_async_ops ag_actor_registry_ops;

/* False if allocation fails. */
bool ag_actor_pool_reserve(ag_async_run *async, ag_actor_pool *pool, size_t count);

/* Frees every actor's memory, but not what the actors own. */
void ag_actor_registry_clear(ag_async_run *async);

/* Takes ownership of what `state` holds, and uses the next id if `id` is AG_NOBODY. If
 * `is_scheduled`, the caller must pass the actor to the engine. On failure, fails the run and
 * returns null. */
ag_actor *ag_actor_create(ag_async_worker *worker, ag_actor_pool *pool, ag_id id, const void *state,
                          bool is_scheduled);

/* Applies and empties an array of spawn commands. If `have_ids`, each one's source is its new id.
 */
void ag_async_apply_spawns(ag_async_worker *worker, ag_list *spawns, bool have_ids);

/* The messages in its inbox are undeliverable. */
void ag_actor_remove(ag_async_worker *worker, ag_actor *actor);
bool ag_actor_is_alive(ag_async_worker *worker, ag_id id);
