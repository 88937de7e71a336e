/* Creating and clearing worker contexts, and recording a turn's failure. */
#include "sim/commands/worker.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

bool ag_worker_set_reserve(ag_worker_set *set, size_t count) {
    if (!ag_array_reserve(&set->contexts, count)) return false;
    while (set->contexts.count < count) {
        /* One block holds the context, the tallies and the fallback buffer, each 16-byte aligned.
         */
        size_t tallies_offset = (sizeof(ag_worker) + 15) / 16 * 16;
        size_t fallback_offset = tallies_offset + (set->config->tally_count / 2 + 1) * 16;
        char *block = ag_allocate_unshared(fallback_offset + set->config->max_record_size);
        if (!block) return false;
        ag_worker *worker = (ag_worker *)block;
        *worker = (ag_worker){.config = set->config,
                              .run = set->run,
                              .agents = set->agents,
                              .kinds = set->agents->kinds,
                              .environment = set->environment,
                              .set = set,
                              .index = (int)set->contexts.count,
                              .tallies = (int64_t *)(block + tallies_offset),
                              .fallback_buffer = block + fallback_offset};
        if (!ag_router_add_port(set->router, &worker->port)) {
            free(block);
            return false;
        }
        set->contexts.items[set->contexts.count++] = worker;
    }
    return true;
}

void ag_discard_spawn_commands(const ag_sim_config *config, ag_list *spawns) {
    for (size_t i = 0; i < spawns->count; i++) {
        ag_spawn_command *spawn = ag_get_spawn_command(config, spawns, i);
        ag_record_release(&config->model->kinds.items[spawn->header.argument].state, spawn->state);
    }
    spawns->count = 0;
}

void ag_command_buffer_free(const ag_sim_config *config, ag_command_buffer *commands) {
    ag_discard_spawn_commands(config, &commands->spawns);
    AG_FOR_EACH(command, commands->delayed_sends) ag_message_release(nullptr, &command->message);
    AG_FOR_EACH(command, commands->log) {
        free(command->line);
        ag_message_release(nullptr, &command->message);
    }
    for (size_t type = 0; type < AG_COMMAND_TYPE_COUNT; type++)
        ag_list_free(&commands->by_type[type]);
}

static void clear_worker(ag_worker *worker) {
    ag_command_buffer_free(worker->config, &worker->commands);
    memset(worker->tallies, 0, (worker->config->tally_count + 1) * sizeof *worker->tallies);
    worker->needs_merge = worker->has_ended = worker->is_irreproducible = false;
    worker->message_counts = (ag_mail_counts){};
    worker->update_count = 0;
    ag_array_free(&worker->group_members);
    worker->cached_location = (ag_agent_location){};
    worker->failure.status = AG_OK;
}

void ag_worker_set_clear(ag_worker_set *set) {
    AG_FOR_EACH(worker, set->contexts) clear_worker(*worker);
    for (size_t type = 0; type < AG_COMMAND_TYPE_COUNT; type++)
        ag_list_free(&set->merge_buffers[type]);
}

void ag_worker_set_truncate(ag_worker_set *set, size_t count) {
    while (set->contexts.count > count) {
        ag_router_remove_last_port(set->router);
        free(set->contexts.items[--set->contexts.count]);
    }
    if (!count) ag_array_free(&set->contexts);
}

bool ag_run_on_workers(ag_worker_set *set, ag_job job, ag_cost_estimate *estimate) {
    ag_error error;
    ag_status status = ag_parallel_for(set->engine, job, estimate, &error);
    if (status) ag_run_fail_with(set->run, &error);
    return !status;
}

/* The lowest id's failure is kept, so that the message does not depend on the thread count. */
static void record_failure(ag_agent *self, ag_status status, const char *cause) {
    ag_worker *worker = self->worker;
    if (worker->failure.status && worker->failed_agent_id <= self->id) return;
    worker->needs_merge = true;
    worker->failed_agent_id = self->id;
    ag_error_set(&worker->failure, status, "%s", cause);
    if (!worker->run->is_set_up) return;
    if (self->id != AG_FACILITATOR)
        ag_error_prefix(&worker->failure, "%s %" PRId64,
                        self->population ? self->population->kind->name : "agent", self->id);
    if (ag_step(self)) ag_error_prefix(&worker->failure, "step %" PRId64, ag_step(self));
}

int64_t ag_step(const ag_agent *self) {
    return ag_is_async(self) ? 0 : self->worker->run->counters.step_count;
}

void ag_fail(ag_agent *self, const char *format, ...) {
    char cause[sizeof self->worker->failure.message];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    record_failure(self, self->worker->run->is_set_up ? AG_FAILED : AG_BAD_INPUT, cause);
}

void ag_fail_out_of_memory(ag_agent *self) { record_failure(self, AG_NO_MEMORY, "out of memory"); }

void ag_worker_fail_out_of_memory(ag_worker *worker) {
    ag_fail_out_of_memory(&(ag_agent){.worker = worker});
}

void *ag_get_fallback_buffer(ag_agent *self) {
    return memset(self->worker->fallback_buffer, 0, self->worker->config->max_record_size);
}

bool ag_require_kind(ag_agent *self, int kind) {
    size_t kind_count = self->worker->kinds.count;
    if ((size_t)kind >= kind_count)
        ag_fail(self, "there is no kind %d: the model has %zu", kind, kind_count);
    return (size_t)kind < kind_count;
}

bool ag_require_setup_context(ag_agent *self, const char *function) {
    bool is_allowed = self->id == AG_FACILITATOR && !self->worker->run->is_set_up;
    if (!is_allowed) ag_fail(self, "only the facilitator's `create` may call %s", function);
    return is_allowed;
}
