/* The set of a run's outputs: calls each one's hooks, and confines a failure to its own output. */
#include "run/output/checkpoints.h"
#include "run/output/positions.h"

#include "io/file.h"
#include "io/output.h"

#include <agency/interrupt.h>

/* In order of completion. The slowest come last, in case the process is killed meanwhile. */
static const ag_output_type *const output_types[] = {
    &ag_metrics_output, &ag_trace_output,   &ag_agents_output, &ag_edges_output,
    &ag_layers_output,  &ag_picture_output, &ag_movie_output,
};
constexpr size_t TYPE_COUNT = AG_COUNT(output_types);

struct ag_run_outputs {
    ag_run_output_options options;
    ag_runner *runner;
    ag_checkpointer checkpointer;
    ag_output_writers writers;
    ag_output_writer storage[TYPE_COUNT];
    bool has_recorded;
};

static const char *find_path(const ag_run_output_options *options, const char *name) {
    for (size_t i = 0; i < options->request_count; i++)
        if (strcmp(options->requests[i].name, name) == 0) return options->requests[i].path;
    return nullptr;
}

static ag_status validate_requests(const ag_run_output_options *options, ag_error *error) {
    const char *names[TYPE_COUNT + 1] = {[TYPE_COUNT] = "save"};
    for (size_t i = 0; i < TYPE_COUNT; i++) names[i] = output_types[i]->name;
    const ag_output_request *requests = options->requests;
    for (size_t i = 0; i < options->request_count; i++) {
        int index =
            ag_name_find(AG_NAMES(names, AG_COUNT(names)), requests[i].name, "output", error);
        if (index < 0) return AG_BAD_INPUT;
        if (strcmp(names[index], requests[i].name) != 0)
            return ag_error_set(error, AG_BAD_INPUT, "write the output '%s' as '%s'",
                                requests[i].name, names[index]);
        for (size_t j = 0; j < i; j++) {
            if (strcmp(requests[i].name, requests[j].name) == 0)
                return ag_error_set(error, AG_BAD_INPUT, "--%s takes only one file", names[index]);
            if (ag_is_same_file(requests[i].path, requests[j].path))
                return ag_error_set(error, AG_BAD_INPUT, "--%s would overwrite %s, the --%s file",
                                    requests[i].name, requests[j].path, requests[j].name);
        }
    }
    return AG_OK;
}

static ag_status validate_options(const ag_run_output_options *options, const ag_run_spec *spec,
                                  ag_error *error) {
    if (options->every_time && spec->is_free)
        return ag_error_set(error, AG_BAD_INPUT,
                            "--every: a free run is sampled every 100 ms; pass a sample count");
    if ((options->save_every_steps || options->save_every_time) && !find_path(options, "save"))
        return ag_error_set(error, AG_BAD_INPUT, "--save-every needs --save FILE");
    if (ag_picture_check(spec->model, options->style, error))
        return ag_error_prefix(error, "--colour");
    return validate_requests(options, error);
}

static ag_status open_writer(ag_run_outputs *self, const ag_output_type *type, const char *path,
                             ag_error *error) {
    ag_output_writer *writer = &self->writers.items[self->writers.count++];
    *writer = (ag_output_writer){.type = type,
                                 .options = &self->options,
                                 .runner = self->runner,
                                 .facilitator = ag_runner_get_facilitator(self->runner),
                                 .path = path,
                                 .has_checkpoints =
                                     self->checkpointer.path || ag_get_resumed_path(self->runner),
                                 .state = calloc(1, type->state_size + 1)};
    if (!writer->state) return ag_set_out_of_memory(error);
    writer->file =
        ag_open_requested_file(&self->options, (ag_output_request){type->name, path}, error);
    if (!writer->file) return AG_BAD_INPUT;
    return type->open ? type->open(writer, error) : AG_OK;
}

ag_status ag_run_outputs_open(ag_run_outputs **outputs, const ag_run_output_options *options,
                              ag_runner *runner, ag_error *error) {
    *outputs = nullptr;
    AG_TRY(validate_options(options, ag_runner_get_spec(runner), error));
    if (options->request_count == 0) return AG_OK;
    ag_run_outputs *self = *outputs = malloc(sizeof *self);
    if (!self) return ag_set_out_of_memory(error);
    *self = (ag_run_outputs){*options, runner, .writers.items = self->storage};
    const char *path = find_path(options, "save");
    if (path)
        AG_TRY(ag_checkpointer_open(&self->checkpointer, &self->options, path, runner, error));
    for (size_t i = 0; i < TYPE_COUNT; i++)
        if ((path = find_path(options, output_types[i]->name)))
            AG_TRY(open_writer(self, output_types[i], path, error));
    return AG_OK;
}

ag_status ag_run_outputs_start(ag_run_outputs *outputs, ag_error *error) {
    if (!outputs) return AG_OK;
    /* Set-up may have given an agent an external resource. */
    if (outputs->checkpointer.path && ag_runner_require_checkpointable(outputs->runner, error))
        return ag_error_prefix(error, "--save");
    json_t *positions = json_object_get(ag_runner_get_resumed_note(outputs->runner), "outputs");
    outputs->checkpointer.resumed_positions = json_incref(positions);
    AG_FOR_EACH(writer, outputs->writers) {
        AG_TRY(ag_restore_output_position(writer, positions, error));
        if (writer->type->start) AG_TRY(writer->type->start(writer, error));
    }
    return AG_OK;
}

/* Ends an output whose `error` is set. */
static void fail_writer(ag_run_outputs *self, ag_output_writer *writer) {
    ag_error_prefix(&writer->error, "--%s", writer->type->name);
    if (self->checkpointer.path && ag_writer_is_resumable(writer))
        ag_checkpointer_freeze(&self->checkpointer, self->writers);
    ag_writer_close(writer);
}

/* Calls `hook`, which may be null, and checks the files. False if the output fails in this call. */
static bool call_hook(ag_run_outputs *self, ag_output_writer *writer, ag_output_hook *hook) {
    if (!writer->file) return true;
    if ((!hook || !hook(writer, &writer->error)) && !ag_writer_check(writer, &writer->error)) {
        writer->error.status = AG_OK;
        return true;
    }
    fail_writer(self, writer);
    return false;
}

static void append_failure(ag_error *summary, const ag_error *failure) {
    if (failure->status == AG_OK) return;
    ag_error previous = *summary;
    ag_error_set(summary, AG_FAILED, "%s%s%s", previous.message, previous.status ? "; " : "",
                 failure->message);
}

static ag_status summarize_failures(const ag_run_outputs *self, ag_error *error) {
    ag_error summary = {};
    AG_FOR_EACH(writer, self->writers) append_failure(&summary, &writer->error);
    append_failure(&summary, &self->checkpointer.error);
    if (summary.status && error) *error = summary;
    return summary.status;
}

static bool has_live_output(const ag_run_outputs *self) {
    AG_FOR_EACH(writer, self->writers)
        if (writer->file) return true;
    return self->checkpointer.path && !self->checkpointer.is_frozen;
}

ag_status ag_run_outputs_record(ag_run_outputs *outputs, ag_error *error) {
    if (!outputs) return AG_OK;
    ag_checkpointer *checkpointer = &outputs->checkpointer;
    bool is_first_call = !outputs->has_recorded, has_new_failure = false;
    outputs->has_recorded = true;
    AG_FOR_EACH(writer, outputs->writers)
        has_new_failure |= !call_hook(outputs, writer, writer->type->record);
    if (checkpointer->path) {
        bool had_failed = checkpointer->error.status;
        (is_first_call ? ag_checkpointer_start : ag_checkpointer_save_if_due)(checkpointer,
                                                                              outputs->writers);
        has_new_failure |= checkpointer->error.status && !had_failed;
        AG_FOR_EACH(writer, outputs->writers)
            has_new_failure |= !call_hook(outputs, writer, nullptr);
    }
    if (!has_new_failure) return AG_OK;
    if (!has_live_output(outputs)) return summarize_failures(outputs, error);
    ag_error summary;
    summarize_failures(outputs, &summary);
    if (!ag_is_interrupted())
        ag_runner_warn(outputs->runner, "%s; the run continues", summary.message);
    return AG_OK;
}

static void finish_writer(ag_run_outputs *self, ag_output_writer *writer) {
    call_hook(self, writer, writer->type->finish);
    ag_output *file = writer->file;
    if (!file) return;
    if (writer->log == file)
        writer->log = nullptr;
    else if (ag_get_resumed_path(self->runner))
        ag_output_remove_abandoned(file);
    writer->file = nullptr;
    if (ag_output_commit(file, &writer->error))
        ag_error_prefix(&writer->error, "--%s", writer->type->name);
    ag_writer_close(writer);
}

ag_status ag_run_outputs_finish(ag_run_outputs *outputs, ag_error *error) {
    if (!outputs) return AG_OK;
    if (!outputs->has_recorded) AG_TRY(ag_run_outputs_record(outputs, error));
    if (outputs->checkpointer.path)
        ag_checkpointer_save_final(&outputs->checkpointer, outputs->writers);
    AG_FOR_EACH(writer, outputs->writers) call_hook(outputs, writer, nullptr);
    /* The checkpoint is final, and the logs on the disk contain all that it refers to. */
    outputs->checkpointer.is_frozen = true;
    AG_FOR_EACH(writer, outputs->writers) finish_writer(outputs, writer);
    AG_TRY(summarize_failures(outputs, error));
    if (ag_is_interrupted()) return AG_OK;
    /* The logs that remain open served only to resume a run that is now complete. */
    AG_FOR_EACH(writer, outputs->writers) {
        if (!writer->log) continue;
        ag_output_keep_partial(writer->log, false);
        if (writer->is_resumed) ag_output_remove_abandoned(writer->log);
    }
    return AG_OK;
}

void ag_run_outputs_close(ag_run_outputs *outputs) {
    if (!outputs) return;
    AG_FOR_EACH(writer, outputs->writers) {
        ag_writer_close(writer);
        ag_output_discard(writer->log);
    }
    ag_checkpointer_close(&outputs->checkpointer);
    free(outputs);
}
