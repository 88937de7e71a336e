/* Ring buffers of a run's latest log lines and messages. The sinks store raw records, which are
 * converted to JSON only on request. */
#pragma once

#include <agency/io.h>

typedef struct ag_event_log ag_event_log;

/* Null if allocation fails. `model` must outlive the log. */
[[nodiscard]] ag_event_log *ag_event_log_create(const ag_model *model);
void ag_event_log_destroy(ag_event_log *log);
ag_sinks ag_event_log_get_sinks(ag_event_log *log);

/* The remaining functions must not be called while the run is executing. */

void ag_event_log_clear(ag_event_log *log);

/* Returns the sinks for the next step. Tracing slows a run, and the buffer keeps only the last few
 * messages, so a run that `is_saturated` and has a high message rate is only sampled. */
ag_sinks ag_event_log_begin_step(ag_event_log *log, bool is_saturated);

/* Each returns a new JSON array, oldest first. */
json_t *ag_event_log_read_lines(const ag_event_log *log);
json_t *ag_event_log_read_messages(ag_event_log *log);
