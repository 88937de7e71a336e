/* The log, warnings and the message trace. */
#include "sim/commands/log.h"

#include "sim/commands/merge.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

bool ag_is_logging(const ag_agent *self) { return self->worker->config->sinks.log; }

static void push_line(ag_agent *self, bool is_warning, const char *format, va_list arguments) {
    char *line = nullptr;
    if (!ag_can_allocate(self->worker) || vasprintf(&line, format, arguments) < 0)
        ag_fail_out_of_memory(self);
    else if (!AG_PUSH_COMMAND(self, log,
                              (ag_message_command){ag_make_command_header(self, is_warning), line}))
        free(line);
}

void ag_log(ag_agent *self, const char *format, ...) {
    if (!ag_is_logging(self)) return;
    va_list arguments;
    va_start(arguments, format);
    push_line(self, false, format, arguments);
    va_end(arguments);
}

void ag_warn(ag_agent *self, const char *format, ...) {
    if (!ag_is_logging(self) && !self->worker->config->sinks.warn) return;
    va_list arguments;
    va_start(arguments, format);
    push_line(self, true, format, arguments);
    va_end(arguments);
}

void ag_trace_message(ag_agent *self, const ag_message *message, bool is_delivered) {
    if (self->worker->config->sinks.trace)
        AG_PUSH_COMMAND(self, log,
                        (ag_message_command){ag_make_command_header(self, is_delivered),
                                             .message = ag_message_retain(message)});
}

bool ag_emit_log_command(const ag_sim_config *config, ag_time time, ag_message_command *command) {
    const ag_sinks *sinks = &config->sinks;
    auto line_sink = command->header.argument && sinks->warn ? sinks->warn : sinks->log;
    bool is_written =
        command->line ? line_sink(sinks->context, time, command->header.source_id, command->line)
                      : !sinks->trace || sinks->trace(config->trace_context ?: sinks->context, time,
                                                      &command->message, command->header.argument);
    free(command->line);
    ag_message_release(nullptr, &command->message);
    return is_written;
}

void ag_apply_log_commands(ag_worker_set *set) {
    const ag_sinks *sinks = &set->config->sinks;
    ag_run_state *run = set->run;
    if (!sinks->log && !sinks->trace && !sinks->warn) return;
    bool is_written = true;
    if (run->is_set_up && ag_run_get_phase(run)->order == AG_LOCKSTEP) {
        ag_merged_commands merged = ag_merge_commands(set, AG_LOG_COMMAND);
        AG_FOR_EACH(entry, merged)
            is_written &= ag_emit_log_command(set->config, run->counters.now, entry->item);
    } else { /* Turns ran one at a time, and their lines keep that order. */
        auto commands = &ag_get_main_worker(set)->commands.log;
        AG_FOR_EACH(command, *commands)
            is_written &= ag_emit_log_command(set->config, run->counters.now, command);
        ag_array_clear(commands);
    }
    if (!is_written) ag_run_fail(run, AG_FAILED, "%s", AG_SINK_FAILURE_MESSAGE);
}
