/* Creating, yielding and finishing a script's fiber. */
#include "sim/turn/script.h"

#include <stdlib.h>

static void run_script(void *script) {
    ag_agent *self = &((ag_script *)script)->agent;
    self->population->kind->script(self);
}

void ag_script_create(ag_agent *self) {
    ag_components *components = ag_ensure_components(self);
    ag_script *script =
        components ? malloc(sizeof *script + self->population->columns.size) : nullptr;
    if (!script) {
        ag_fail_out_of_memory(self);
        return;
    }
    *script = (ag_script){*self, .deadline = AG_FOREVER, .is_runnable = true};
    script->agent.state = script->state;
    script->agent.script = script;
    ag_error error;
    script->fiber = ag_fiber_create(self->worker->set->script_stacks, self->worker->index,
                                    run_script, script, &error);
    if (script->fiber) {
        components->script = script;
        return;
    }
    ag_fail(self, "%s", error.message);
    free(script);
}

void ag_script_destroy(ag_worker *worker, ag_script *script) {
    ag_message_release(nullptr, &script->last_reply);
    ag_fiber_destroy(worker->set->script_stacks, worker->index, script->fiber);
    free(script);
}

void ag_script_finish(ag_agent *self, ag_fiber_outcome outcome) {
    if (outcome == AG_FIBER_OVERFLOWED)
        ag_fail(self,
                "its script overflowed its stack of %d KB; keep large arrays in the agent's state, "
                "and avoid deep recursion",
                (int)(AG_STACK_SIZE / 1024));
    if (self->id != AG_FACILITATOR) ag_die(self);
}

void ag_script_yield(ag_agent *self) {
    if (!ag_port_send_signal(&self->worker->port, self->id, AG_WAKE_SIGNAL))
        ag_fail_out_of_memory(self);
    self->script->is_runnable = true;
    ag_fiber_yield(self->script->fiber);
}
