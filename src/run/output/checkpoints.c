/* Schedules and writes a run's checkpoints. */
#include "run/output/checkpoints.h"
#include "run/output/positions.h"

#include "io/file.h"
#include "io/output.h"
#include "sim/model/run_state.h"
#include "sync/platform.h"

#include <agency/checkpoint.h>

/* By default, saving takes at most 5% of the wall time. */
constexpr ag_time DEFAULT_INTERVAL = 60 * AG_SECOND;
constexpr int MIN_INTERVAL_TO_DURATION_RATIO = 20;

static ag_output *open_file(ag_checkpointer *self, ag_error *error) {
    return ag_open_requested_file(self->options, (ag_output_request){"save", self->path}, error);
}

static int64_t get_step(const ag_checkpointer *self) {
    return ag_facilitator_progress(ag_runner_get_facilitator(self->runner)).steps;
}

ag_status ag_checkpointer_open(ag_checkpointer *self, const ag_run_output_options *options,
                               const char *path, ag_runner *runner, ag_error *error) {
    *self = (ag_checkpointer){options, runner, path, .saved_step = -1};
    if (ag_runner_require_checkpointable(runner, error)) return ag_error_prefix(error, "--save");
    ag_output *file = open_file(self, error);
    if (!file) return AG_BAD_INPUT;
    if (*ag_output_partial_path(file))
        ag_output_discard(file);
    else
        self->device = file;
    if (self->device && (options->save_every_steps || options->save_every_time))
        return ag_error_set(error, AG_BAD_INPUT, "--save-every needs a regular file to replace");
    return AG_OK;
}

static ag_status write_state(ag_checkpointer *self, ag_output_writers writers, ag_output *file,
                             ag_error *error) {
    json_auto_t *note = ag_runner_make_note(self->runner);
    json_object_set_new(note, "outputs",
                        ag_save_output_positions(writers, self->resumed_positions));
    AG_FOR_EACH(writer, writers)
        if (ag_writer_is_resumable(writer)) AG_TRY(ag_output_check(writer->log, error));
    AG_AUTO_FREE char *text = note ? ag_json_format(note) : nullptr;
    if (!text) return ag_set_out_of_memory(error);
    return ag_checkpoint_write(ag_output_stream(file), ag_runner_get_facilitator(self->runner),
                               text, error);
}

/* From the moment of the rename, the logs must outlive a failure. They contain all that a resumed
 * run took from earlier partial files, so those become redundant. Frees `file`. */
static ag_status commit_state(ag_checkpointer *self, ag_output_writers writers, ag_output *file,
                              ag_error *error) {
    bool removes_abandoned = self->saved_step < 0 && ag_get_resumed_path(self->runner);
    if (removes_abandoned) ag_output_remove_abandoned(file);
    fflush(ag_output_stream(file));
    AG_FOR_EACH(writer, writers)
        if (ag_writer_is_resumable(writer) && ag_output_check(file, nullptr) == AG_OK)
            ag_output_keep_partial(writer->log, true);
    AG_TRY(ag_output_commit(file, error));
    AG_FOR_EACH(writer, writers)
        if (ag_writer_is_resumable(writer) && removes_abandoned)
            ag_output_remove_abandoned(writer->log);
    return AG_OK;
}

static void discard_initial_state(ag_checkpointer *self) {
    ag_output_discard(self->initial);
    self->initial = nullptr;
}

static void save_state(ag_checkpointer *self, ag_output_writers writers) {
    ag_error *error = &self->error;
    *error = (ag_error){};
    ag_output *file = self->device ?: open_file(self, error);
    self->device = nullptr;
    if (!file) return;
    if (write_state(self, writers, file, error) != AG_OK) {
        ag_output_discard(file);
    } else if (commit_state(self, writers, file, error) == AG_OK) {
        self->saved_step = get_step(self);
        discard_initial_state(self);
        return;
    }
    ag_error_prefix(error, "--save");
}

static void schedule_next_save(ag_checkpointer *self, ag_time save_duration) {
    ag_time interval =
        self->options->save_every_time
            ?: AG_MAX(DEFAULT_INTERVAL, MIN_INTERVAL_TO_DURATION_RATIO * save_duration);
    self->next_save_time = ag_add_delay(ag_get_monotonic_time(), interval);
}

void ag_checkpointer_start(ag_checkpointer *self, ag_output_writers writers) {
    bool has_log = false;
    AG_FOR_EACH(writer, writers) has_log |= ag_writer_is_resumable(writer);
    if (has_log && !self->device && !self->is_frozen) self->initial = open_file(self, nullptr);
    if (self->initial && write_state(self, writers, self->initial, nullptr) != AG_OK)
        discard_initial_state(self);
    if (self->initial) fflush(ag_output_stream(self->initial));
    schedule_next_save(self, 0);
}

void ag_checkpointer_save_if_due(ag_checkpointer *self, ag_output_writers writers) {
    if (self->device || self->is_frozen) return;
    int64_t interval = self->options->save_every_steps;
    ag_time start_time = ag_get_monotonic_time();
    if (interval ? get_step(self) % interval != 0 : start_time < self->next_save_time) return;
    save_state(self, writers);
    schedule_next_save(self, ag_get_monotonic_time() - start_time);
}

void ag_checkpointer_save_final(ag_checkpointer *self, ag_output_writers writers) {
    if (!self->is_frozen && self->saved_step != get_step(self)) save_state(self, writers);
}

void ag_checkpointer_freeze(ag_checkpointer *self, ag_output_writers writers) {
    if (self->is_frozen) return;
    self->is_frozen = true;
    bool is_saved = self->saved_step >= 0 ||
                    (self->initial && commit_state(self, writers, self->initial, nullptr) == AG_OK);
    self->initial = nullptr;
    ag_error_set(&self->error, AG_FAILED,
                 is_saved ? "--save: %s is from before this failure, so resuming from it completes "
                            "every output"
                          : "--save: %s was not written",
                 self->path);
}

void ag_checkpointer_close(ag_checkpointer *self) {
    discard_initial_state(self);
    ag_output_discard(self->device);
    json_decref(self->resumed_positions);
}
