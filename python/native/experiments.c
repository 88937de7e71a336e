/* Sweeps, their results, and tournaments. */
#include "native.h"

#include <agency/results.h>
#include <agency/status.h>
#include <agency/tournament.h>
#include <stdlib.h>

static bool watch_sweep(void *host, ag_run_counts counts) {
    return ((const native_host *)host)->should_continue();
}

/* The strings belong to `array`. `items` is null if allocation fails. */
static ag_texts read_strings(const json_t *array) {
    const char **items = calloc(json_array_size(array) + 1, sizeof *items);
    for (size_t i = 0; items && i < json_array_size(array); i++)
        items[i] = json_string_value(json_array_get(array, i));
    return (ag_texts){items, json_array_size(array)};
}

ag_status native_run_sweep(const ag_run_spec *spec, uint64_t host_code_hash, const char *plan,
                           const native_host *host, ag_error *error) {
    ag_sweep sweep = {.spec = spec,
                      .host_code_hash = host_code_hash,
                      .context = (void *)host,
                      .watch = watch_sweep,
                      .fork = host->fork,
                      .prepare_run = host->prepare_run};
    json_error_t parse_error;
    json_auto_t *json = json_loads(plan, 0, &parse_error);
    json_t *vary, *ranges, *design;
    int paired, retry, extend;
    // clang-format off
    if (!json || json_unpack_ex(json, &parse_error, 0, "{ss so so so sI sI sI sI si sF sb sb sb}",
            "path", &sweep.path, "vary", &vary, "ranges", &ranges, "design", &design,
            "samples", &sweep.samples, "replicates", &sweep.replicates,
            "every", &sweep.every, "period", &sweep.period, "jobs", &sweep.jobs,
            "timeout", &sweep.timeout, "paired", &paired, "retry", &retry, "extend", &extend))
        return ag_error_set(error, AG_BAD_INPUT, "the sweep's options: %s", parse_error.text);
    // clang-format on
    sweep.design = json_string_value(design);
    sweep.paired = paired;
    sweep.retry = retry;
    sweep.extend = extend;
    sweep.vary = read_strings(vary);
    sweep.ranges = read_strings(ranges);
    ag_status status = sweep.vary.items && sweep.ranges.items
                           ? ag_sweep_run(&sweep, &(ag_sweep_summary){}, error)
                           : ag_set_out_of_memory(error);
    free((void *)sweep.vary.items);
    free((void *)sweep.ranges.items);
    return status;
}

static ag_status write_table(ag_results *results, bool is_series, const char *csv_path,
                             ag_error *error) {
    ag_output *output = ag_output_open(csv_path, error);
    if (!output) return error->status;
    auto write_csv = is_series ? ag_results_write_series : ag_results_write_runs;
    if (write_csv(results, ag_output_stream(output), error) == AG_OK)
        return ag_output_commit(output, error);
    ag_output_discard(output);
    return error->status;
}

static char *summarise_results(ag_results *results, ag_error *error) {
    constexpr int MAX_WARNINGS = 100;
    const ag_experiment *experiment = ag_results_experiment(results);
    json_auto_t *causes = ag_results_causes(results, 1, error);
    json_auto_t *warnings =
        causes ? ag_results_get_warnings(results, MAX_WARNINGS, error) : nullptr;
    if (!warnings) return nullptr;
    // clang-format off
    return native_format_json(json_pack("{sI sI sI sI sO sO ss?}",
        "runs", (json_int_t)experiment->counts.planned,
        "ended", (json_int_t)ag_runs_ended(experiment->counts),
        "ok", (json_int_t)experiment->counts.ended[AG_RUN_OK],
        "warning_count", (json_int_t)experiment->warning_count,
        "causes", causes,
        "warnings", warnings,
        "version_warning", experiment->version_warning), error);
    // clang-format on
}

char *native_export_results(const char *path, bool is_series, const char *csv_path,
                            ag_error *error) {
    ag_results *results = ag_results_open(path, error);
    bool is_written = results && write_table(results, is_series, csv_path, error) == AG_OK;
    char *summary = is_written ? summarise_results(results, error) : nullptr;
    ag_results_close(results);
    return summary;
}

static bool watch_tournament(void *host, int64_t played, int64_t games) {
    return ((const native_host *)host)->should_continue();
}

static json_t *standing_to_json(const ag_ranking *ranking, const ag_standing *standing) {
    const ag_tournament *tournament = ranking->tournament;
    const ag_entrant *entrant = (const ag_entrant *)ranking->entrants.items + standing->entrant;
    json_t *measures = json_object();
    for (size_t i = 0; i < tournament->measures.count; i++) {
        ag_estimate estimate = ag_estimate_mean(&standing->measures[i]);
        json_object_set_new(measures, tournament->measures.items[i].name,
                            json_pack("[ooo]", ag_json_of_number(estimate.value),
                                      ag_json_of_number(estimate.low),
                                      ag_json_of_number(estimate.high)));
    }
    return json_pack(
        "{si so ss* so}", "rank", standing->rank, "entrant", ag_json_of_text(entrant->name), "role",
        tournament->roles ? tournament->roles[standing->role] : nullptr, "measures", measures);
}

char *native_run_tournament(ag_run_spec *spec, const char *entrants, int64_t replicates,
                            int threads, const native_host *host, ag_error *error) {
    ag_tournament_plan plan = {.entrants = entrants,
                               .replicates = replicates,
                               .watch = watch_tournament,
                               .context = (void *)host};
    spec->execution.threads = threads;
    if (ag_tournament_resolve_plan(spec, &plan, error) != AG_OK) return nullptr;
    ag_runner *runner = ag_runner_create(spec, error);
    if (!runner) return nullptr;
    ag_ranking ranking;
    ag_status status = ag_tournament_play(ag_runner_get_facilitator(runner), plan, &ranking, error);
    ag_runner_destroy(runner);
    if (status != AG_OK) return nullptr;
    json_t *rows = json_array(), *forfeits = json_object();
    for (size_t i = 0; i < ranking.standings.count; i++)
        json_array_append_new(
            rows, standing_to_json(&ranking, (const ag_standing *)ranking.standings.items + i));
    for (size_t i = 0; i < ranking.forfeits.count; i++) {
        const ag_forfeit *forfeit = (const ag_forfeit *)ranking.forfeits.items + i;
        json_object_set_new(forfeits, forfeit->name, ag_json_of_text(forfeit->reason));
    }
    json_t *warnings = json_object();
    for (size_t i = 0; i < ranking.warnings.count; i++) {
        auto warning = (const ag_counted_warning *)ranking.warnings.items + i;
        json_auto_t *message = ag_json_of_text(warning->message);
        json_object_set_new(warnings, json_string_value(message), json_integer(warning->count));
    }
    ag_ranking_free(&ranking);
    return native_format_json(json_pack("{so so so sI}", "standings", rows, "forfeits", forfeits,
                                        "warnings", warnings, "seed", (json_int_t)plan.seed),
                              error);
}
