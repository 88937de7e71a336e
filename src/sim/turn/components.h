/* An agent's optional components: a mailbox, timers, a parameter map, a script and a resource. They
 * are allocated on first use, and only the agent's own turn accesses them. */
#pragma once

#include "sim/commands/worker.h"
#include "sim/messages/mailbox.h"
#include "sim/messages/timers.h"

typedef struct ag_components {
    ag_mailbox mailbox;
    ag_message last_received; /* What ag_receive or ag_await last returned. */
    ag_time wakeup_time;      /* Of the agent's current entry in the event queue, or AG_FOREVER. */
    ag_timers *timers;
    struct ag_attribute_map *attributes;
    struct ag_script *script;
    void *resource;
    void (*release_resource)(void *resource);
    bool has_update_override, has_handler_override;
} ag_components;

/* Null if the agent has none. */
AG_INLINE ag_components *ag_get_components(const ag_agent *self) {
    return self->components[self->slot];
}

/* If allocation fails, both fail the run and return null. */
ag_components *ag_create_components(ag_agent *self);
AG_INLINE ag_components *ag_ensure_components(ag_agent *self) {
    return ag_get_components(self) ?: ag_create_components(self);
}

/* Asks the event queue for a turn at `time`, unless one is already scheduled by then. */
AG_INLINE void ag_request_wakeup(ag_agent *self, ag_components *components, ag_time time) {
    if (time < components->wakeup_time &&
        AG_PUSH_COMMAND(self, wakeups, (ag_deadline_entry){time, self->id}))
        components->wakeup_time = time;
}

/* Appends a message to the agent's mailbox, and takes ownership of it. */
void ag_append_unread(ag_agent *self, const ag_message *message);
