/* The message trace. */
#include "run/output/writer.h"

/* A write error ends this output after the step, and never fails the run. */
static bool write_trace_line(void *context, ag_time time, const ag_message *message,
                             bool delivered) {
    const ag_output_writer *writer = context;
    if (ag_output_check(writer->file, nullptr) == AG_OK)
        ag_trace_write(ag_output_stream(writer->file), ag_facilitator_model(writer->facilitator),
                       time, message, delivered);
    return true;
}

static ag_status attach_trace(ag_output_writer *writer, ag_error *) {
    writer->log = writer->file;
    writer->format = "lines";
    ag_facilitator_set_trace(writer->facilitator, write_trace_line, writer);
    return AG_OK;
}

static void detach_trace(ag_output_writer *writer) {
    ag_facilitator_set_trace(writer->facilitator, nullptr, nullptr);
}

const ag_output_type ag_trace_output = {
    .name = "trace", .open = attach_trace, .close = detach_trace};
