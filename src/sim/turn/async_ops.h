/* In AG_ASYNC_MODE the populations are empty, because sim/async holds the agents as actors. Queries
 * about other agents then go through this table. */
#pragma once

#include "sim/commands/worker.h"

typedef void ag_id_visitor(void *context, ag_id id);

typedef struct ag_async_ops {
    ag_time (*get_time)(const ag_agent *self);
    bool (*is_alive)(const ag_agent *self, ag_id id);
    size_t (*count_live)(const ag_agent *self, int kind);
    ag_id (*sample_partner)(ag_agent *self);
    void (*visit_agents)(ag_agent *self, int kind, ag_id_visitor *visit, void *context);
    void (*kill)(ag_agent *self, ag_id id);
    bool (*try_acquire_claim)(ag_agent *self, ag_id id); /* False if it is dead or claimed. */
    void (*release_claim)(ag_agent *self, ag_id id);

    /* Only while no turn is running. */
    struct ag_components *(*find_components)(const ag_worker_set *workers, ag_id id);
} ag_async_ops;

/* Null unless the run is in AG_ASYNC_MODE. */
AG_INLINE const ag_async_ops *ag_get_async_ops(const ag_agent *self) {
    return ag_is_async(self) ? self->worker->set->async_ops : nullptr;
}
