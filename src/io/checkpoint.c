/* Saves and restores a run: a header that describes its origin, the simulation's state, and then
 * the current values of the live parameters. */
#include <agency/checkpoint.h>

#include "io/checkpoint_records.h"
#include "io/checkpoint_restore.h"
#include "io/file.h"
#include "sim/state/state.h"

ag_status ag_checkpoint_possible(ag_facilitator *facilitator, ag_error *error) {
    return ag_check_serializable(facilitator, error);
}

static void write_parameters(ag_writer *writer, const ag_model *model, const char *settings,
                             bool is_live_only) {
    int64_t count = 0;
    AG_FOR_EACH(parameter, model->parameters) count += parameter->live || !is_live_only;
    ag_write_int64(writer, count);
    AG_FOR_EACH(parameter, model->parameters) {
        if (is_live_only && !parameter->live) continue;
        char buffer[AG_VALUE_TEXT];
        const ag_field *field = &parameter->field;
        ag_write_string(writer, field->name);
        ag_write_string(writer, ag_value_format(field, settings + field->offset, buffer));
    }
}

ag_status ag_checkpoint_write(FILE *stream, ag_facilitator *facilitator, const char *note,
                              ag_error *error) {
    const ag_sim_config *config = &facilitator->config;
    AG_TRY(ag_check_serializable(facilitator, error));
    AG_TRY(ag_run_get_status(&facilitator->run, error));
    ag_block_stream blocks;
    ag_writer writer = {ag_block_stream_write, &blocks};
    blocks = ag_block_stream_begin_write(stream, &writer.error);
    ag_write_string(&writer, AG_VERSION);
    ag_write_string(&writer, config->model->name);
    ag_write_int64(&writer, (int64_t)ag_compute_schema_hash(config->model));
    write_parameters(&writer, config->model, config->initial_settings, false);
    ag_write_string(&writer, note ?: "");
    ag_write_simulation(&writer, facilitator);
    write_parameters(&writer, config->model, config->settings, true);
    ag_block_stream_end_write(&blocks);
    if (writer.error.status && error) *error = writer.error;
    return writer.error.status;
}

typedef struct {
    ag_reader reader; /* First, so that read_records can cast. */
    ag_block_stream blocks;
    ag_string_buffer strings[2];
} CheckpointReader;

static void read_records(ag_reader *reader, const ag_record *record, void *items, size_t count) {
    ag_block_stream *blocks = &((CheckpointReader *)reader)->blocks;
    ag_record_unpack(blocks, record, items, count);
    reader->max_count = ag_block_stream_get_max_remaining(blocks);
}

static void check_origin(CheckpointReader *input, const ag_model *model) {
    const char *version = ag_read_string(&input->reader, &input->strings[0]);
    const char *name = ag_read_string(&input->reader, &input->strings[1]);
    if (name && strcmp(name, model->name) != 0)
        ag_block_stream_fail(&input->blocks, "the checkpoint is of the model %.80s, not of %s",
                             name, model->name);
    if (name && (uint64_t)ag_read_int64(&input->reader) != ag_compute_schema_hash(model))
        ag_block_stream_fail(
            &input->blocks,
            "the kinds, fields, messages, behaviours, phases or metrics of %s have "
            "changed since Agency %.20s saved the checkpoint",
            model->name, version);
}

static void read_parameters(CheckpointReader *input, ag_facilitator *facilitator) {
    for (size_t count = ag_read_count(&input->reader); count > 0; count--) {
        const char *name = ag_read_string(&input->reader, &input->strings[0]);
        const char *value = ag_read_string(&input->reader, &input->strings[1]);
        ag_error cause;
        if (!value) return;
        if (ag_facilitator_set(facilitator, name, value, &cause) != AG_OK)
            ag_block_stream_fail(&input->blocks, "a saved parameter no longer fits the model: %s",
                                 cause.message);
    }
}

static ag_status read_checkpoint(FILE *stream, const char *name, ag_facilitator *facilitator,
                                 ag_restore_hook hook, char **note, ag_error *error) {
    ag_facilitator_reset(facilitator);
    CheckpointReader input = {.reader.read = read_records};
    ag_error *failure = &input.reader.error;
    input.blocks = ag_block_stream_begin_read(stream, failure);
    input.reader.format = input.blocks.format;
    check_origin(&input, facilitator->config.model);
    if (failure->status == AG_OK) ag_check_serializable(facilitator, failure);
    read_parameters(&input, facilitator);
    if (failure->status == AG_OK && hook.call) hook.call(hook.context, failure);
    ag_string_buffer saved_note = {};
    if (ag_read_string(&input.reader, &saved_note)) ag_read_simulation(&input.reader, facilitator);
    read_parameters(&input, facilitator);
    ag_block_stream_end_read(&input.blocks);
    for (size_t i = 0; i < AG_COUNT(input.strings); i++) ag_array_free(&input.strings[i]);
    if (failure->status || !note) ag_array_free(&saved_note);
    if (note) *note = saved_note.items;
    if (failure->status == AG_OK) return AG_OK;
    ag_facilitator_reset(facilitator);
    return ag_error_set(error, failure->status, "%s: %s", name, failure->message);
}

ag_status ag_checkpoint_read(FILE *stream, const char *name, ag_facilitator *facilitator,
                             char **note, ag_error *error) {
    return read_checkpoint(stream, name, facilitator, (ag_restore_hook){}, note, error);
}

ag_status ag_checkpoint_save(const char *path, ag_facilitator *facilitator, const char *note,
                             ag_error *error) {
    ag_output *output = ag_output_open(path, error);
    if (!output) return AG_BAD_INPUT;
    ag_status status = ag_checkpoint_write(ag_output_stream(output), facilitator, note, error);
    if (status == AG_OK) return ag_output_commit(output, error);
    ag_output_discard(output);
    return status;
}

ag_status ag_checkpoint_restore(const char *path, ag_facilitator *facilitator, ag_restore_hook hook,
                                char **note, ag_error *error) {
    if (note) *note = nullptr;
    AG_AUTO_CLOSE FILE *stream = ag_input_open(path, error);
    return stream ? read_checkpoint(stream, path, facilitator, hook, note, error) : AG_BAD_INPUT;
}

ag_status ag_checkpoint_load(const char *path, ag_facilitator *facilitator, char **note,
                             ag_error *error) {
    return ag_checkpoint_restore(path, facilitator, (ag_restore_hook){}, note, error);
}

ag_status ag_checkpoint_reseed(ag_facilitator *facilitator, int64_t seed, ag_error *error) {
    AG_TRY(ag_run_get_status(&facilitator->run, error));
    if (seed < 0) return ag_error_set(error, AG_BAD_INPUT, "a seed must be from 0 to 2^63 - 1");
    facilitator->run.counters.seed = seed;
    return AG_OK;
}
