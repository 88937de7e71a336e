/* A checkpoint's note, and the merge of a checkpoint with a specification.
 *
 * The note is a JSON object with the part of a run that the simulation's state lacks: `steps` and
 * `until`, the limits; `history` and `changes`, the parameter changes that have and have not been
 * applied, each as [step, name, value]; `inputs`, `input_options` and `files`; and `strategies`. */
#include "run/resume.h"

#include "base/memory.h"
#include "io/checkpoint_restore.h"
#include "io/json.h"
#include "io/settings.h"
#include "run/changes.h"
#include "run/diagnostics.h"
#include "run/spec.h"
#include "sim/step/simulation.h"

#include <agency/parameters.h>
#include <agency/tournament.h>
#include <inttypes.h>

/* Whether the saved state supersedes the input, which is then not read again. */
static bool is_initial_input(const ag_input *input) {
    return strcmp(input->name, "resume") != 0 && strcmp(input->name, "schedule") != 0;
}

static json_t *list_strategy_names(const ag_facilitator *facilitator) {
    json_t *names = json_array();
    for (int i = 0; ag_contestant_at(facilitator, i).name; i++)
        names = ag_json_append_item(names, ag_json_of_text(ag_contestant_at(facilitator, i).name));
    return names;
}

static json_t *list_changes(const ag_settings *changes, size_t first_index) {
    json_t *array = json_array();
    for (size_t i = first_index; i < changes->count; i++) {
        const ag_setting *change = &changes->items[i];
        array = ag_json_append_item(array, json_pack("[Iso]", (json_int_t)change->step,
                                                     change->name, ag_json_of_text(change->value)));
    }
    return array;
}

static json_t *copy_saved_object(const ag_runner *runner, const char *key) {
    const json_t *saved = json_object_get(runner->resumed_note, key);
    return json_is_object(saved) ? json_deep_copy(saved) : json_object();
}

json_t *ag_runner_make_note(const ag_runner *runner) {
    json_t *inputs = copy_saved_object(runner, "inputs");
    json_t *options = copy_saved_object(runner, "input_options");
    AG_FOR_EACH(input, runner->spec->inputs)
        if (is_initial_input(input))
            inputs = ag_json_set_member(inputs, input->name, ag_json_of_hash(input->hash));
    AG_FOR_EACH(option, runner->spec->input_options)
        options = ag_json_set_member(options, option->name, ag_json_of_text(option->value));
    // clang-format off
    return json_pack("{sI sI so so so so so so}",
        "steps", (json_int_t)runner->step_limit,
        "until", (json_int_t)runner->time_limit,
        "history", list_changes(&runner->history, 0),
        "changes", list_changes(runner->future, runner->next_change_index),
        "inputs", inputs,
        "input_options", options,
        "files", ag_runner_list_files(runner),
        "strategies", list_strategy_names(runner->facilitator));
    // clang-format on
}

const json_t *ag_runner_get_resumed_note(const ag_runner *runner) { return runner->resumed_note; }

ag_status ag_runner_require_checkpointable(const ag_runner *runner, ag_error *error) {
    if (runner->spec->is_free)
        return ag_error_set(error, AG_BAD_INPUT, "a free run has no checkpoints");
    for (int i = 0;; i++) {
        ag_contestant player = ag_contestant_at(runner->facilitator, i);
        if (!player.name) return ag_checkpoint_possible(runner->facilitator, error);
        if (player.outsider && !player.outsider->answer)
            return ag_error_set(error, AG_BAD_INPUT, "the external player %s cannot be saved",
                                player.name);
    }
}

ag_status ag_runner_save(const ag_runner *runner, const char *path, ag_error *error) {
    AG_TRY(ag_runner_require_checkpointable(runner, error));
    json_auto_t *note = ag_runner_make_note(runner);
    AG_AUTO_FREE char *text = note ? ag_json_format(note) : nullptr;
    if (!text) return ag_set_out_of_memory(error);
    return ag_checkpoint_save(path, runner->facilitator, text, error);
}

static ag_status check_inputs(const ag_runner *runner, ag_error *error) {
    const json_t *saved_inputs = json_object_get(runner->resumed_note, "inputs");
    const json_t *saved_options = json_object_get(runner->resumed_note, "input_options");
    AG_FOR_EACH(input, runner->spec->inputs) {
        json_auto_t *hash = ag_json_of_hash(input->hash);
        if (is_initial_input(input) &&
            !json_equal(hash, json_object_get(saved_inputs, input->name)))
            return ag_error_set(error, AG_BAD_INPUT,
                                "--%s: the saved run did not begin with this file, and a resumed "
                                "run reads no other",
                                input->name);
    }
    AG_FOR_EACH(option, runner->spec->input_options) {
        json_auto_t *value = ag_json_of_text(option->value);
        if (!json_equal(value, json_object_get(saved_options, option->name)))
            return ag_error_set(error, AG_BAD_INPUT,
                                "--%s: the saved run did not begin with the value '%.80s'",
                                option->name, option->value);
    }
    return AG_OK;
}

/* The state refers to strategies by index, and only an explicit setting can load one. */
static ag_status check_strategies(const ag_runner *runner, ag_error *error) {
    const ag_tournament *tournament = runner->spec->model->tournament;
    if (!tournament) return AG_OK;
    const json_t *saved = json_object_get(runner->resumed_note, "strategies");
    json_auto_t *current = list_strategy_names(runner->facilitator);
    size_t i = 0;
    while (json_equal(json_array_get(saved, i), json_array_get(current, i))) i++;
    const char *missing = json_string_value(json_array_get(saved, i));
    if (!missing) return AG_OK;
    return ag_error_set(error, AG_BAD_INPUT,
                        "the saved run has the strategy %s; give the same --set %s again", missing,
                        tournament->lineup);
}

static ag_status check_saved_commands(const ag_runner *runner, ag_error *error) {
    const char *settings = ag_facilitator_parameters(runner->facilitator);
    AG_FOR_EACH(parameter, runner->spec->model->parameters)
        if (parameter->field.type == AG_TEXT)
            AG_TRY(ag_run_spec_require_trusted(runner->spec, parameter->field.name,
                                               settings + parameter->field.offset, error));
    return AG_OK;
}

static ag_status read_saved_changes(const ag_runner *runner, const char *key, ag_settings *changes,
                                    ag_error *error) {
    const json_t *array = json_object_get(runner->resumed_note, key);
    for (size_t i = 0; i < json_array_size(array); i++) {
        json_int_t step;
        const char *name, *value;
        const ag_parameter *parameter;
        if (json_unpack(json_array_get(array, i), "[Iss]", &step, &name, &value) != 0)
            return ag_error_set(error, AG_BAD_INPUT, "item %zu of the note's %s is invalid", i + 1,
                                key);
        AG_TRY_AT(ag_run_spec_check_change(runner->spec, name, value, &parameter, error), error,
                  "the saved change at step %lld", step);
        ag_setting change = {step, (char *)parameter->field.name, (char *)value,
                             AG_FROM_CHECKPOINT};
        AG_TRY(ag_settings_append(changes, change, error));
    }
    return ag_settings_sort(changes, error);
}

/* Whether a sorted list has a change with the step, name and value of `key`. */
static bool contains_change(const ag_model *model, const ag_settings *changes,
                            const ag_setting *key) {
    size_t low = 0, high = changes->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (changes->items[middle].step < key->step)
            low = middle + 1;
        else
            high = middle;
    }
    const ag_parameter *parameter = ag_parameter_find(model, key->name, nullptr);
    for (; low < changes->count && changes->items[low].step == key->step; low++)
        if (strcmp(changes->items[low].name, key->name) == 0 &&
            ag_parameter_values_equal(parameter, changes->items[low].value, key->value))
            return true;
    return false;
}

/* Passes over the specified changes that the saved run has made, and applies the others that are
 * due at `saved_step`. An earlier one can no longer be applied. */
static ag_status merge_past_changes(ag_runner *runner, int64_t saved_step, ag_error *error) {
    for (; ag_runner_get_next_change_step(runner) <= saved_step; runner->next_change_index++) {
        const ag_setting *change = &runner->future->items[runner->next_change_index];
        if (contains_change(runner->spec->model, &runner->history, change)) continue;
        if (change->step == saved_step)
            AG_TRY(ag_runner_apply_change(runner, *change, error));
        else
            return ag_error_set(error, AG_BAD_INPUT,
                                "the saved run is at step %" PRId64 ", and did not set %s to %.80s "
                                "at step %" PRId64 "; use --set, or a later step",
                                saved_step, change->name, change->value, change->step);
    }
    return AG_OK;
}

/* A note of version 0.1.0 has no history, so the specified changes are assumed to have been made.
 */
static ag_status read_history(ag_runner *runner, int64_t saved_step, ag_error *error) {
    if (json_object_get(runner->resumed_note, "history"))
        return read_saved_changes(runner, "history", &runner->history, error);
    AG_FOR_EACH(change, runner->spec->changes)
        if (change->step < saved_step) AG_TRY(ag_settings_append(&runner->history, *change, error));
    return AG_OK;
}

/* The specification's changes, if it has any, replace the saved run's pending ones. */
static ag_status merge_changes(ag_runner *runner, int64_t saved_step, ag_error *error) {
    const ag_settings *specified = &runner->spec->changes;
    AG_TRY(read_history(runner, saved_step, error));
    AG_TRY(read_saved_changes(runner, "changes", &runner->saved_changes, error));
    runner->future = &runner->saved_changes;
    AG_TRY(ag_runner_apply_changes(runner, error));
    if (specified->count == 0) return AG_OK;

    for (size_t i = runner->next_change_index; i < runner->saved_changes.count; i++) {
        const ag_setting *saved = &runner->saved_changes.items[i];
        if (contains_change(runner->spec->model, specified, saved)) continue;
        ag_runner_warn(runner,
                       "the new schedule replaces the checkpoint's, so its change of %s at step "
                       "%" PRId64 " is not applied",
                       saved->name, saved->step);
        break;
    }
    runner->future = specified;
    runner->next_change_index = 0;
    return merge_past_changes(runner, saved_step, error);
}

/* Whether the setting, with the specified changes that follow it, describes the saved run. */
static bool is_repeated_setting(const ag_runner *runner, const ag_parameter *parameter,
                                const char *value) {
    const ag_settings *changes = &runner->spec->changes;
    if (runner->future != changes) return false;
    ag_settings past_changes = *changes;
    past_changes.count = (uint32_t)runner->next_change_index;
    char buffer[AG_VALUE_TEXT];
    const char *initial =
        ag_format_parameter(parameter, runner->facilitator->config.initial_settings, buffer);
    return ag_parameter_values_equal(parameter, value, initial) &&
           ag_settings_find(&past_changes, parameter->field.name);
}

/* A setting that differs from the saved run's is a branch: a change at the saved step. */
static ag_status merge_parameters(ag_runner *runner, ag_error *error) {
    AG_FOR_EACH(parameter, runner->spec->model->parameters) {
        const char *name = parameter->field.name;
        const ag_setting *setting = ag_settings_find(&runner->overrides, name)
                                        ?: ag_settings_find(&runner->spec->parameters, name);
        if (!setting || is_repeated_setting(runner, parameter, setting->value)) continue;
        char buffer[AG_VALUE_TEXT];
        const char *current =
            ag_format_parameter(parameter, ag_facilitator_parameters(runner->facilitator), buffer);
        if (!ag_parameter_values_equal(parameter, setting->value, current))
            AG_TRY(ag_runner_apply_change(runner, *setting, error));
    }
    return AG_OK;
}

/* Without a specified limit, a run that was cut short keeps the limit that it was saved with. */
static ag_status merge_limits(ag_runner *runner, ag_progress saved, ag_error *error) {
    const ag_run_spec *spec = runner->spec;
    int64_t step_limit = json_integer_value(json_object_get(runner->resumed_note, "steps"));
    ag_time time_limit = json_integer_value(json_object_get(runner->resumed_note, "until"));
    if (spec->until && spec->until < saved.time)
        return ag_error_set(error, AG_BAD_INPUT, "--until is before the saved run's clock");
    if (spec->has_steps && spec->steps < saved.steps)
        return ag_error_set(error, AG_BAD_INPUT,
                            "--steps counts from step 0, and the saved run is at step %" PRId64,
                            saved.steps);
    if (spec->has_steps || spec->until) return AG_OK;
    if (time_limit > saved.time) runner->time_limit = time_limit;
    if (time_limit > saved.time || step_limit > saved.steps)
        runner->step_limit = step_limit > saved.steps ? step_limit : -1;
    return AG_OK;
}

static ag_status merge_checkpoint(ag_runner *runner, ag_error *error) {
    ag_progress saved = ag_facilitator_progress(runner->facilitator);
    AG_TRY(check_inputs(runner, error));
    AG_TRY(check_strategies(runner, error));
    AG_TRY(check_saved_commands(runner, error));
    AG_TRY(merge_changes(runner, saved.steps, error));
    AG_TRY(merge_parameters(runner, error));
    if (runner->has_seed) AG_TRY(ag_checkpoint_reseed(runner->facilitator, runner->seed, error));
    return merge_limits(runner, saved, error);
}

/* The facilitator's `create` may read the saved parameters' files, and fill global variables. */
static ag_status prepare_world_creation(void *runner, ag_error *error) {
    AG_TRY(check_saved_commands(runner, error));
    return ag_runner_create_identity(runner, error);
}

ag_status ag_runner_resume(ag_runner *runner, const char *path, ag_error *error) {
    AG_TRY_AT(ag_runner_require_checkpointable(runner, error), error, "--resume");
    AG_AUTO_FREE char *text = nullptr;
    AG_TRY(ag_checkpoint_restore(path, runner->facilitator,
                                 (ag_restore_hook){prepare_world_creation, runner}, &text, error));
    runner->is_started = true;
    runner->resumed_note = json_loads(text, 0, nullptr); /* A C host may write any text. */
    if (!json_is_object(runner->resumed_note)) {
        json_decref(runner->resumed_note);
        runner->resumed_note = json_object();
    }
    AG_TRY_AT(merge_checkpoint(runner, error), error, "--resume");
    return AG_OK;
}
