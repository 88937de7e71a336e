/* Serialises a started run as a config and as a report. */
#include "base/memory.h"
#include "io/json.h"
#include "run/config_write.h"
#include "run/diagnostics.h"

#include <agency/network.h>

/* A schedule's rows would override the host's changes at the same step, and a pipe cannot be read
 * again. In either case the config lists the rows instead. */
static bool can_name_schedule(const ag_runner *runner) {
    AG_FOR_EACH(change, runner->history)
        if (change->origin == AG_FROM_HOST) return false;
    const ag_input *schedule = ag_run_spec_find_input(runner->spec, "schedule");
    return schedule && schedule->hashed;
}

json_t *ag_runner_make_config(const ag_runner *runner) {
    const ag_run_spec *spec = runner->spec;
    ag_progress progress = ag_facilitator_progress(runner->facilitator);
    ag_config_values values = {
        .parameters = ag_make_parameters_json(spec, runner->start_settings,
                                              json_object_get(runner->resumed_note, "inputs")),
        .changes = json_array(),
        .seed = progress.seed,
        /* A checkpoint or a host can be past the limit. */
        .steps = runner->step_limit < 0 ? -1 : AG_MAX(runner->step_limit, progress.steps),
        .until = progress.time > runner->time_limit && !spec->is_free ? 0 : runner->time_limit,
        .has_schedule_file = can_name_schedule(runner),
    };
    if (!spec->is_free) {
        bool has_file = values.has_schedule_file;
        values.changes = ag_add_config_changes(values.changes, &runner->history, 0, has_file);
        values.changes = ag_add_config_changes(values.changes, runner->future,
                                               runner->next_change_index, has_file);
    }
    json_t *config = ag_make_config_json(spec, values);
    if (ag_identity_get_files(runner->identity).count == 0) return config;
    return ag_json_set_member(config, "files", ag_runner_list_files(runner));
}

static const char *get_outcome_name(const ag_runner *runner, ag_outcome outcome) {
    switch (outcome) {
    case AG_ENDED: return "ended";
    case AG_EXTINCT: return "extinct";
    case AG_STALLED: return "stalled";
    case AG_BROKEN: return "failed";
    default: return ag_runner_is_finished(runner) ? "completed" : "interrupted";
    }
}

static json_t *make_network_json(const ag_facilitator *facilitator) {
    ag_network_size network = ag_facilitator_network(facilitator);
    if (network.nodes == 0) return nullptr;
    return json_pack("{si sI}", "nodes", network.nodes, "links", (json_int_t)network.links);
}

const ag_input_summary *ag_runner_get_input_summary(const ag_runner *runner, const char *name) {
    if (runner->resumed_note || !ag_run_spec_find_input(runner->spec, name)) return nullptr;
    if (strcmp(name, "edges") == 0) return &runner->edges_summary;
    return strcmp(name, "agents-in") == 0 ? &runner->agents_summary : nullptr;
}

/* Null if no table was read. */
static json_t *make_summaries_json(const ag_runner *runner) {
    json_t *summaries = nullptr;
    AG_FOR_EACH(input, runner->spec->inputs) {
        const ag_input_summary *summary = ag_runner_get_input_summary(runner, input->name);
        if (summary)
            summaries = ag_json_set_member(summaries ?: json_object(), input->name,
                                           ag_json_of_input_summary(summary));
    }
    return summaries;
}

static json_t *make_result_json(const ag_runner *runner, ag_progress progress) {
    ag_facilitator *facilitator = runner->facilitator;
    AG_AUTO_FREE double *metrics = calloc(runner->spec->model->metrics.count + 1, sizeof *metrics);
    if (!metrics) return nullptr;
    ag_facilitator_metrics(facilitator, metrics);
    ag_execution execution = ag_facilitator_execution(facilitator);
    ag_mail_counts messages = ag_facilitator_mail(facilitator);
    // clang-format off
    return json_pack("{ss ss so ss sb ss sf sI sI so so s{sI sI sI sI} so* so* so* so}",
        "version", AG_VERSION,
        "engine", ag_engine_names[execution.engine],
        "threads", execution.threads == AG_THREAD_PER_AGENT ? json_string("per-agent")
                                                            : json_integer(execution.threads),
        "isa", ag_isa_names[execution.isa],
        "reproducible", ag_runner_is_reproducible(runner),
        "outcome", get_outcome_name(runner, progress.outcome),
        "time", (double)progress.time / AG_SECOND,
        "agents", (json_int_t)progress.agents,
        "updates", (json_int_t)progress.updates,
        "hash", ag_json_of_hash(ag_facilitator_hash(facilitator)),
        "metrics", ag_json_of_metrics(runner->spec->model, metrics),
        "messages",
            "sent", (json_int_t)messages.sent,
            "read", (json_int_t)messages.read,
            "unread", (json_int_t)messages.unread,
            "undeliverable", (json_int_t)messages.undeliverable,
        "network", make_network_json(facilitator),
        "input_summaries", make_summaries_json(runner),
        "waiting", ag_runner_list_waiting_agents(runner),
        "warnings", ag_runner_list_warnings(runner));
    // clang-format on
}

json_t *ag_runner_make_report(const ag_runner *runner) {
    ag_progress progress = ag_facilitator_progress(runner->facilitator);
    json_t *report = ag_runner_make_config(runner);
    json_t *limit = json_object_get(report, "steps");
    if (progress.outcome != AG_UNFINISHED || json_is_null(limit) ||
        json_integer_value(limit) != progress.steps)
        report = ag_json_set_member(report, "step_limit", json_incref(limit));
    report = ag_json_set_member(report, "steps", json_integer(progress.steps));
    if (json_object_update_new(report, make_result_json(runner, progress)) == 0) return report;
    json_decref(report);
    return nullptr;
}
