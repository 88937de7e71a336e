/* Operations that all types of output share. */
#include "run/output/writer.h"

#include "io/output.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

ag_output *ag_open_requested_file(const ag_run_output_options *options, ag_output_request request,
                                  ag_error *error) {
    bool is_stdout = strcmp(request.path, "-") == 0 || strcmp(request.path, "/dev/stdout") == 0;
    ag_output *file = is_stdout
                          ? ag_output_open_descriptor(options->stdout_descriptor ?: STDOUT_FILENO,
                                                      "/dev/stdout", error)
                          : ag_output_open(request.path, error);
    if (!file) ag_error_prefix(error, "--%s", request.name);
    return file;
}

const char *ag_get_resumed_path(const ag_runner *runner) {
    const ag_input *input = ag_run_spec_find_input(ag_runner_get_spec(runner), "resume");
    return input ? input->path : nullptr;
}

bool ag_writer_is_resumable(const ag_output_writer *writer) {
    return writer->log && *ag_output_partial_path(writer->log);
}

ag_status ag_writer_check(ag_output_writer *writer, ag_error *error) {
    if (writer->log) AG_TRY(ag_output_check(writer->log, error));
    return ag_output_check(writer->file, error);
}

void ag_writer_close(ag_output_writer *writer) {
    if (writer->state && writer->type->close) writer->type->close(writer);
    if (writer->log == writer->file) writer->log = nullptr;
    ag_output_discard(writer->file);
    free(writer->state);
    writer->file = nullptr;
    writer->state = nullptr;
}
