/* A run's failure status, and the serialisation of its counters. */
#include "sim/model/run_state.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

void ag_run_fail(ag_run_state *run, ag_status status, const char *format, ...) {
    if (run->failure.status) return;
    run->failure.status = status;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(run->failure.message, sizeof run->failure.message, format, arguments);
    va_end(arguments);
}

void ag_run_fail_with(ag_run_state *run, const ag_error *cause) {
    if (!run->failure.status) run->failure = *cause;
}

void ag_run_fail_out_of_memory(ag_run_state *run) {
    ag_run_fail(run, AG_NO_MEMORY, "out of memory");
}

ag_status ag_run_get_status(const ag_run_state *run, ag_error *error) {
    if (run->failure.status && error) *error = run->failure;
    if (run->failure.status || run->is_set_up) return run->failure.status;
    return ag_error_set(error, AG_BAD_INPUT, "the run has not been set up");
}

/* In stored order. The flags follow. */
static const ag_record counters_record =
    AG_FIELDS(ag_run_counters, seed, initial_seed, now, latency, step_count, update_count, last_id,
              messages.sent, messages.read, messages.undeliverable);
enum { ENDED_FLAG = 1, IRREPRODUCIBLE_FLAG = 2 };

void ag_write_run_counters(ag_writer *writer, const ag_run_counters *counters) {
    ag_write_records(writer, &counters_record, counters, 1);
    ag_write_int64(writer, counters->has_ended * ENDED_FLAG |
                               counters->is_irreproducible * IRREPRODUCIBLE_FLAG);
}

bool ag_read_run_counters(ag_reader *reader, ag_run_counters *counters) {
    *counters = (ag_run_counters){};
    ag_read_records(reader, &counters_record, counters, 1);
    int64_t flags = ag_read_int64(reader);
    counters->has_ended = flags & ENDED_FLAG;
    counters->is_irreproducible = flags & IRREPRODUCIBLE_FLAG;
    for (size_t i = 0; i < counters_record.count; i++) {
        const ag_field *field = &counters_record.fields[i];
        int64_t value = *(const int64_t *)((const char *)counters + field->offset);
        bool is_count = field->offset >= offsetof(ag_run_counters, step_count);
        ag_reader_check(reader, value >= 0 && (!is_count || value <= AG_MAX_ID),
                        "%s %" PRId64 " is out of range", field->name, value);
    }
    return ag_reader_check(reader, (uint64_t)flags <= (ENDED_FLAG | IRREPRODUCIBLE_FLAG),
                           "invalid run flags %#" PRIx64, flags);
}

void ag_run_fail_clock_limit(ag_run_state *run) {
    ag_run_fail(run, AG_FAILED,
                "the clock has reached its limit of 292 years; scale down the step length and "
                "delays, or use AG_FOREVER for a delay that never ends");
}
