/* Passing buffered log lines, warnings and traced messages to the host's sinks. */
#pragma once

#include "sim/commands/worker.h"

/* Passes one command to its sink, and frees its line or message. False if the sink fails. */
bool ag_emit_log_command(const ag_sim_config *config, ag_time time, ag_message_command *command);

/* Emits all the workers' log commands, in a deterministic order. */
void ag_apply_log_commands(ag_worker_set *set);

/* Buffers a copy of the message for the trace sink, if there is one. */
void ag_trace_message(ag_agent *self, const ag_message *message, bool is_delivered);

constexpr char AG_SINK_FAILURE_MESSAGE[] = "the log or the trace could not be written";
