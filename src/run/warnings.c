/* Collects a run's warnings, and forwards them and the other sinks to the host. */
#include "base/memory.h"
#include "io/json.h"
#include "run/runner.h"

#include <inttypes.h>
#include <stdarg.h>

static void record_warning(ag_runner *runner, const char *text) {
    runner->warning_count++;
    AG_FOR_EACH(listed, runner->warnings)
        if (strcmp(*listed, text) == 0) return;
    if (runner->warnings.count == AG_MAX_LISTED_WARNINGS ||
        !ag_string_list_append(&runner->warnings, text))
        runner->unlisted_warning_count++;
}

static bool send_warning(const ag_sinks *sinks, ag_time time, ag_id agent, const char *line) {
    auto sink = sinks->warn ?: sinks->log;
    return !sink || sink(sinks->context, time, agent, line);
}

static bool forward_warning(void *context, ag_time time, ag_id agent, const char *line) {
    ag_runner *runner = context;
    record_warning(runner, line);
    return send_warning(&runner->sinks, time, agent, line) &&
           send_warning(&runner->created_sinks, time, agent, line);
}

static bool forward_log(void *context, ag_time time, ag_id agent, const char *line) {
    const ag_runner *runner = context;
    const ag_sinks *sinks = runner->sinks.log ? &runner->sinks : &runner->created_sinks;
    return sinks->log(sinks->context, time, agent, line);
}

static bool forward_trace(void *context, ag_time time, const ag_message *message,
                          bool is_delivered) {
    const ag_runner *runner = context;
    const ag_sinks *sinks = runner->sinks.trace ? &runner->sinks : &runner->created_sinks;
    return sinks->trace(sinks->context, time, message, is_delivered);
}

void ag_runner_set_sinks(ag_runner *runner, ag_sinks sinks) {
    runner->sinks = sinks;
    bool has_log = sinks.log || runner->created_sinks.log;
    bool has_trace = sinks.trace || runner->created_sinks.trace;
    ag_facilitator_set_sinks(runner->facilitator,
                             (ag_sinks){runner, has_log ? forward_log : nullptr,
                                        has_trace ? forward_trace : nullptr, forward_warning});
}

void ag_runner_warn(ag_runner *runner, const char *format, ...) {
    char text[sizeof((ag_error){}).message];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    ag_time time = runner->is_started ? ag_facilitator_progress(runner->facilitator).time : 0;
    forward_warning(runner, time, AG_FACILITATOR, text);
}

int64_t ag_runner_count_warnings(const ag_runner *runner) { return runner->warning_count; }

json_t *ag_runner_list_warnings(const ag_runner *runner) {
    json_t *texts = json_array();
    AG_FOR_EACH(text, runner->warnings) texts = ag_json_append_item(texts, ag_json_of_text(*text));
    if (runner->unlisted_warning_count == 0) return texts;
    return ag_json_append_item(
        texts, json_sprintf("%" PRId64 " more warnings", runner->unlisted_warning_count));
}
