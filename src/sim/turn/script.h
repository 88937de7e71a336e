/* Scripts: blocking agent code that runs on a fiber, and is resumed within the agent's turn. */
#pragma once

#include "fiber/fiber.h"
#include "sim/turn/components.h"

typedef struct ag_script {
    ag_agent agent; /* The script's `self`, refreshed before each resumption. */
    ag_fiber *fiber;
    const ag_match *awaited_match; /* On the script's stack. */
    ag_message *receive_buffer;    /* Where a match goes. Null unless the script waits for one. */
    ag_time deadline;
    uint32_t send_count; /* Since it was last resumed. */
    bool is_runnable;
    ag_message last_reply;    /* What ag_ask last returned. */
    alignas(16) char state[]; /* A copy of the state, whose address is stable. */
} ag_script;

void ag_script_create(ag_agent *self);
void ag_script_destroy(ag_worker *worker, ag_script *script);

/* The script has returned or overflowed its stack. */
void ag_script_finish(ag_agent *self, ag_fiber_outcome outcome);

/* Suspends the script until its next turn. */
void ag_script_yield(ag_agent *self);

/* Inline, like the context switch, so that the switch does not unbalance the return predictor. */
AG_INLINE void ag_script_resume(ag_agent *self, ag_script *script) {
    size_t state_size = self->population->columns.size;
    ag_copy_or_zero(script->state, self->state, state_size);
    /* Copied member by member: a wider load of these recent stores would stall. */
    script->agent.random = self->random;
    script->agent.tallies = self->tallies;
    script->agent.worker = self->worker;
    script->agent.components = self->components;
    script->agent.dead_flags = self->dead_flags;
    script->agent.slot = self->slot;
    script->agent.sequence = self->sequence;
    script->agent.needs_flush = self->needs_flush;
    script->deadline = AG_FOREVER;
    script->send_count = 0;
    script->is_runnable = false;

    ag_fiber_outcome outcome = ag_fiber_resume(script->fiber);

    ag_copy_or_zero(self->state, script->state, state_size);
    self->random = script->agent.random;
    self->sequence = script->agent.sequence;
    self->needs_flush = script->agent.needs_flush;
    if (outcome != AG_FIBER_YIELDED) ag_script_finish(self, outcome);
}

/* Call it after every send, so that a script that never blocks cannot starve the other agents. */
AG_INLINE void ag_script_count_sends(ag_agent *self, size_t count) {
    if (!self->script) return;
    self->script->send_count += (uint32_t)count;
    if (self->script->send_count >= AG_SENDS_PER_TURN) ag_script_yield(self);
}

/* When a timer or the script next needs a turn, or AG_FOREVER. */
AG_INLINE ag_time ag_get_next_deadline(ag_components *components) {
    ag_time deadline = components->timers ? ag_timers_get_deadline(components->timers) : AG_FOREVER;
    return components->script ? AG_MIN(components->script->deadline, deadline) : deadline;
}
