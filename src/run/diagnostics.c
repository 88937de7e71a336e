/* Checks of a run against its model, its config and its checkpoint. */
#include "run/diagnostics.h"

#include "io/json.h"
#include "run/spec.h"

#include <agency/host.h>
#include <inttypes.h>

static constexpr size_t MAX_LISTED_AGENTS = 10;

/* Whether set-up created no agents although the model seems to intend some. */
static bool is_population_missing(const ag_runner *runner) {
    ag_progress progress = ag_facilitator_progress(runner->facilitator);
    if (progress.steps || progress.outcome != AG_EXTINCT) return false;
    bool has_count = ag_run_spec_find_input(runner->spec, "agents-in"), has_behaviour = false;
    AG_FOR_EACH(kind, runner->spec->model->kinds) {
        has_count |= kind->count != nullptr;
        has_behaviour |=
            kind->update || kind->rule || kind->script || kind->on_message || kind->create;
    }
    return has_behaviour && !has_count;
}

static bool is_update_skipped(const ag_model *model, const ag_kind *kind, int kind_index) {
    if ((!kind->update && !kind->rule) || model->phases.count == 0 || model->conduct) return false;
    AG_FOR_EACH(phase, model->phases) {
        bool is_named = phase->only & AG_KIND(kind_index);
        if (phase->mail_only || (phase->only && !is_named)) continue;
        if (!phase->update && !phase->rule) return false;
        /* A phase's own update applies to the facilitator only if the phase names it. */
        if (phase->update == kind->update && phase->rule == kind->rule &&
            (is_named || kind_index != AG_FACILITATOR_KIND))
            return false;
    }
    return true;
}

bool ag_runner_find_defect(const ag_runner *runner, ag_error *description) {
    const ag_model *model = runner->spec->model;
    if (is_population_missing(runner))
        return ag_error_set(description, AG_FAILED,
                            "there are no agents: no kind names a parameter as its `.count`, and "
                            "the facilitator spawned none");
    if (is_update_skipped(model, &model->facilitator, AG_FACILITATOR_KIND))
        return ag_error_set(description, AG_FAILED,
                            "the facilitator's update never runs, because every phase replaces or "
                            "excludes it; add a phase with .only = AG_KIND(AG_FACILITATOR_KIND)");
    AG_FOR_EACH(kind, model->kinds) {
        int index = (int)(kind - model->kinds.items);
        if (is_update_skipped(model, kind, index))
            return ag_error_set(description, AG_FAILED,
                                "the update of kind '%s' never runs, because every phase replaces "
                                "or excludes it; add a phase with .only = AG_KIND(%d)",
                                kind->name, index);
    }
    return false;
}

ag_status ag_runner_create_identity(ag_runner *runner, ag_error *error) {
    ag_error cause;
    ag_identity_destroy(runner->identity);
    runner->identity = ag_identity_create(runner->facilitator, &cause);
    return runner->identity ? AG_OK : ag_error_set(error, cause.status, "%s", cause.message);
}

json_t *ag_runner_list_files(const ag_runner *runner) {
    const json_t *saved = json_object_get(runner->resumed_note, "files");
    json_t *hashes = json_is_object(saved) ? json_deep_copy(saved) : json_object();
    ag_hashed_files files = ag_identity_get_files(runner->identity);
    AG_FOR_EACH(file, files) {
        json_auto_t *path = ag_json_of_text(file->path);
        hashes = ag_json_set_member(hashes, json_string_value(path),
                                    file->is_hashed ? ag_json_of_hash(file->hash) : json_null());
    }
    return hashes;
}

static bool differs_from_record(const ag_hashed_file *file, const json_t *hashes) {
    json_auto_t *path = ag_json_of_text(file->path);
    const char *recorded = json_string_value(json_object_get(hashes, json_string_value(path)));
    return recorded && (!file->is_hashed || strtoull(recorded, nullptr, 16) != file->hash);
}

ag_status ag_runner_check_files(const ag_runner *runner, ag_error *error) {
    const struct ag_run_spec_details *details = runner->spec->details;
    const json_t *saved = json_object_get(runner->resumed_note, "files");
    if (!details->file_hashes && !saved) return AG_OK;
    ag_hashed_files files = ag_identity_get_files(runner->identity);
    AG_FOR_EACH(file, files) {
        if (differs_from_record(file, details->file_hashes))
            return ag_error_set(error, AG_BAD_INPUT,
                                "%s has changed since %s was written; delete it from the config's "
                                "\"files\" to use it as it is now",
                                file->path, details->config_path);
        if (differs_from_record(file, saved))
            return ag_error_set(error, AG_BAD_INPUT,
                                "--resume: %s has changed since the checkpoint was saved; restore "
                                "the file, or start a new run",
                                file->path);
    }
    return AG_OK;
}

bool ag_runner_is_reproducible(const ag_runner *runner) {
    return ag_facilitator_progress(runner->facilitator).reproducible && !runner->is_irreproducible;
}

static bool is_finished_at(const ag_runner *runner, const ag_progress *progress) {
    return progress->outcome != AG_UNFINISHED ||
           (runner->step_limit >= 0 && progress->steps >= runner->step_limit) ||
           (runner->time_limit &&
            ag_facilitator_next_time(runner->facilitator) > runner->time_limit);
}

bool ag_runner_is_finished(const ag_runner *runner) {
    ag_progress progress = ag_facilitator_progress(runner->facilitator);
    return is_finished_at(runner, &progress);
}

json_t *ag_runner_list_waiting_agents(const ag_runner *runner) {
    if (ag_facilitator_progress(runner->facilitator).outcome != AG_STALLED) return nullptr;
    json_t *ids = json_array();
    for (size_t kind = 0; kind < runner->spec->model->kinds.count; kind++) {
        ag_agents agents = ag_facilitator_agents(runner->facilitator, (int)kind);
        for (size_t i = 0; i < agents.count && json_array_size(ids) < MAX_LISTED_AGENTS; i++)
            ids = ag_json_append_item(ids, json_integer(agents.ids[i]));
    }
    return ids;
}

/* A stalled run is a deadlock only if a script is blocked. Idle message handlers are a normal end.
 */
static void warn_of_deadlock(ag_runner *runner) {
    const ag_model *model = runner->spec->model;
    char list[400] = "";
    size_t blocked_count = 0, listed_count = 0, length = 0;
    AG_FOR_EACH(kind, model->kinds) {
        if (!kind->script) continue;
        ag_agents agents =
            ag_facilitator_agents(runner->facilitator, (int)(kind - model->kinds.items));
        blocked_count += agents.count;
        for (size_t i = 0; i < agents.count && listed_count < MAX_LISTED_AGENTS; i++) {
            snprintf(list + length, sizeof list - length, "%s %s %" PRId64,
                     listed_count++ ? "," : "", kind->name, agents.ids[i]);
            length = strlen(list);
        }
    }
    if (blocked_count > listed_count)
        snprintf(list + length, sizeof list - length, " and %zu more",
                 blocked_count - listed_count);
    if (blocked_count)
        ag_runner_warn(runner,
                       "deadlock: no message is in transit, and these agents still wait for one:%s",
                       list);
}

static void compare_expected_hash(ag_runner *runner, ag_progress progress) {
    if ((runner->step_limit >= 0 && progress.steps > runner->step_limit) ||
        (runner->time_limit && progress.time > runner->time_limit))
        return; /* The host has run past the recorded state. */
    const struct ag_run_spec_details *details = runner->spec->details;
    uint64_t hash = ag_facilitator_hash(runner->facilitator);
    if (hash != details->expected.hash)
        ag_runner_warn(runner,
                       "this run does not reproduce %s: its hash is %016" PRIx64
                       ", and the file records %016" PRIx64,
                       details->config_path, hash, details->expected.hash);
}

ag_status ag_runner_verify(ag_runner *runner, ag_error *error) {
    ag_progress progress = ag_facilitator_progress(runner->facilitator);
    if (runner->is_finish_verified && runner->verified_step == progress.steps &&
        !runner->spec->is_free)
        return AG_OK;
    runner->verified_step = progress.steps;
    AG_TRY(ag_runner_check_files(runner, error));
    const char *reason = runner->is_irreproducible
                             ? nullptr
                             : ag_identity_explain_irreproducibility(runner->identity);
    runner->is_irreproducible |= reason != nullptr;
    if (reason) ag_runner_warn(runner, "%s", reason);
    if (!ag_runner_is_finished(runner)) return AG_OK;

    runner->is_finish_verified = true;
    if (progress.outcome == AG_STALLED) warn_of_deadlock(runner);
    if (runner->expects_hash) compare_expected_hash(runner, progress);
    runner->expects_hash = false;
    return AG_OK;
}

ag_status ag_runner_verify_if_due(ag_runner *runner, ag_error *error) {
    ag_progress progress = ag_facilitator_progress(runner->facilitator);
    bool is_due = progress.steps / 2 >= runner->verified_step ||
                  progress.outcome != AG_UNFINISHED ||
                  (!runner->is_finish_verified && is_finished_at(runner, &progress));
    return is_due ? ag_runner_verify(runner, error) : AG_OK;
}
