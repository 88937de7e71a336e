/* Prefetching what agents hold outside their columns, in batches, just before their turns. One
 * agent's cache misses are dependent, but those of a batch overlap. */
#pragma once

#include "sim/commands/worker.h"

constexpr size_t AG_PREFETCH_BATCH_SIZE = 32;

/* A small population stays in the cache, and a plain one has nothing outside its columns. */
AG_INLINE bool ag_should_prefetch(const ag_population *population) {
    return population->columns.count > 4096 &&
           (population->owns_memory || ag_population_has_components(population));
}

/* It reads the agents' components, so their turns must belong to the calling thread. */
void ag_prefetch_agents(const ag_population *population, const uint32_t *slots, size_t count);

/* A payload's header and first bytes usually span two cache lines. */
AG_INLINE void ag_prefetch_content(const ag_message *message) {
    __builtin_prefetch((const char *)ag_content(message) - 16);
    __builtin_prefetch((const char *)ag_content(message) + 47);
}
