/* Creating an agent's components, and the calls that only store something in them. */
#include "sim/turn/components.h"

#include <stdlib.h>

ag_components *ag_create_components(ag_agent *self) {
    ag_components *components = malloc(sizeof *components);
    if (!components) {
        ag_fail_out_of_memory(self);
        return nullptr;
    }
    *components = (ag_components){.wakeup_time = AG_FOREVER};
    if (!ag_population_has_components(self->population))
        atomic_store_explicit(&self->population->has_components, true, memory_order_relaxed);
    return self->components[self->slot] = components;
}

void ag_append_unread(ag_agent *self, const ag_message *message) {
    ag_components *components = ag_ensure_components(self);
    ag_mailbox *mailbox = components ? &components->mailbox : nullptr;
    if (mailbox && (mailbox->count < mailbox->capacity ||
                    (ag_can_allocate(self->worker) && ag_mailbox_grow(mailbox)))) {
        ag_message_copy(ag_mailbox_get(mailbox, mailbox->count++), message);
        return;
    }
    ag_fail_out_of_memory(self);
    ag_message_release(nullptr, message);
}

void *ag_resource_get(const ag_agent *self) {
    const ag_components *components = ag_get_components(self);
    return components ? components->resource : nullptr;
}

void ag_resource_set(ag_agent *self, void *resource, void (*release)(void *resource)) {
    ag_components *components = ag_ensure_components(self);
    if (!components) {
        if (release) release(resource);
        return;
    }
    if (components->release_resource) components->release_resource(components->resource);
    components->resource = resource;
    components->release_resource = release;
}
