/* The JSON keys here are part of the checkpoint format. */
#include "run/output/positions.h"

#include "io/file.h"

#include <limits.h>
#include <unistd.h>

/* Omits the directory, since a run may be moved. */
static json_t *get_base_name(const ag_output_writer *writer) {
    return ag_json_of_text(basename(writer->path));
}

json_t *ag_save_output_positions(ag_output_writers writers, json_t *resumed_positions) {
    json_t *positions = json_object(), *saved;
    const char *name;
    json_object_foreach(resumed_positions, name, saved) json_object_set_new(
        positions, name, json_pack("{sO*}", "name", json_object_get(saved, "name")));
    AG_FOR_EACH(writer, writers) {
        if (!ag_writer_is_resumable(writer)) continue;
        ag_output_mark mark = ag_output_take_mark(writer->log);
        json_object_set_new(
            positions, writer->type->name,
            json_pack("{so ss sI so s[II]}", "name", get_base_name(writer), "form", writer->format,
                      "size", (json_int_t)mark.size, "hash", ag_json_of_hash(mark.hash), "place",
                      (json_int_t)writer->position[0], (json_int_t)writer->position[1]));
    }
    return positions;
}

static bool continue_log(ag_output_writer *writer, json_t *saved) {
    const char *format, *hash;
    json_int_t size, position[2];
    if (json_unpack(saved, "{ss sI ss s[II]}", "form", &format, "size", &size, "hash", &hash,
                    "place", &position[0], &position[1]) != 0 ||
        strcmp(format, writer->format) != 0 ||
        !ag_output_go_on(writer->log, (ag_output_mark){size, strtoull(hash, nullptr, 16)}))
        return false;
    writer->position[0] = position[0];
    writer->position[1] = position[1];
    return writer->is_resumed = true;
}

static bool is_in_directory_of(const char *path, const char *other_path) {
    char sibling[PATH_MAX];
    snprintf(sibling, sizeof sibling, "%.*s%s", (int)(basename(other_path) - other_path),
             other_path, basename(path));
    return ag_is_same_file(path, sibling);
}

ag_status ag_restore_output_position(ag_output_writer *writer, json_t *positions, ag_error *error) {
    const char *name = writer->type->name, *path = writer->path;
    json_t *saved = json_object_get(positions, name);
    if (!saved || !ag_writer_is_resumable(writer) || continue_log(writer, saved)) return AG_OK;
    json_auto_t *base_name = get_base_name(writer);
    if (!json_equal(base_name, json_object_get(saved, "name"))) return AG_OK;
    if (access(path, F_OK) == 0)
        return ag_error_set(error, AG_BAD_INPUT,
                            "--%s: %s is from earlier in the run and cannot be appended to; name "
                            "another file",
                            name, path);
    if (is_in_directory_of(path, ag_get_resumed_path(writer->runner)))
        return ag_error_set(error, AG_BAD_INPUT,
                            "--%s: the earlier part of %s is missing; restore that file or its "
                            "partial file, or name another file to start at the resumed step",
                            name, path);
    ag_runner_warn(writer->runner, "--%s: %s is new, and starts at the resumed step", name, path);
    return AG_OK;
}
