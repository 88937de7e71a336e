/* `agency tournament`: ranks a model's strategies. */
#include "report.h"
#include "run_options.h"
#include "signals.h"
#include "terminal.h"
#include "tournament/results.h"

#include <agency/experiment.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

static const struct {
    const char *option;
    bool needs_pairs;
    void (*write)(FILE *stream, const ag_ranking *ranking);
} output_files[] = {
    {.option = "standings-out", .write = cli_write_standings},
    {.option = "pairs-out", .needs_pairs = true, .write = cli_write_pairs},
    {.option = "matrix-out", .needs_pairs = true, .write = cli_draw_payoff_matrix},
};

typedef struct {
    const cli_arguments *arguments;
    ag_run_spec *spec;
    ag_runner *runner; /* It is never started: each game copies its parameters. */
    ag_output *outputs[AG_COUNT(output_files)];
    cli_progress progress;

    ag_tournament_plan tournament;
    ag_ranking ranking;
    double seconds;

    bool runs_moran;
    ag_moran_plan moran;
    int64_t counts[AG_MAX_ENTRANTS];
    size_t population_entry_count;
    ag_moran_result fixations;
} tournament_state;

static bool update_progress(void *context, int64_t completed_count, int64_t total) {
    cli_progress *progress = context;
    progress->total = total;
    cli_progress_update(progress, completed_count);
    return !ag_is_interrupted();
}

static ag_status require_round_robin(const tournament_state *state, const char *option,
                                     ag_error *error) {
    const ag_model *model = state->spec->model;
    if (!cli_get_string(state->arguments, option) || model->tournament->schedule == AG_ROUND_ROBIN)
        return AG_OK;
    return ag_error_set(error, AG_BAD_INPUT,
                        "--%s needs a round robin, and %s does not play in pairs", option,
                        model->name);
}

static ag_status read_population(tournament_state *state, const char *text, ag_error *error) {
    for (const char *cursor = text; cursor;
         cursor = strchr(cursor, ',') ? strchr(cursor, ',') + 1 : nullptr) {
        char number[AG_VALUE_TEXT];
        snprintf(number, sizeof number, "%.*s", (int)strcspn(cursor, ","), cursor);
        if (state->population_entry_count == AG_MAX_ENTRANTS)
            return ag_error_set(error, AG_BAD_INPUT, "more than %d counts", AG_MAX_ENTRANTS);
        AG_TRY(ag_value_parse(ag_of_int64.fields, number,
                              &state->counts[state->population_entry_count++], error));
    }
    state->moran.population = state->counts[0];
    state->moran.counts = state->population_entry_count > 1 ? state->counts : nullptr;
    return AG_OK;
}

static ag_status read_moran(tournament_state *state, ag_error *error) {
    static const char *const moran_options[] = {"trials", "selection", "generations"};
    const cli_arguments *arguments = state->arguments;
    const char *population = cli_get_string(arguments, "moran");
    for (size_t i = 0; i < AG_COUNT(moran_options); i++)
        if (!population && cli_get_string(arguments, moran_options[i]))
            return ag_error_set(error, AG_BAD_INPUT, "--%s needs --moran", moran_options[i]);
    if (!population) return AG_OK;

    state->runs_moran = true;
    state->moran = (ag_moran_plan){.selection = 1,
                                   .trials = 1000,
                                   .seed = state->tournament.seed,
                                   .threads = state->tournament.threads,
                                   .watch = update_progress,
                                   .context = &state->progress};
    AG_TRY(require_round_robin(state, "moran", error));
    AG_TRY(cli_parse_integer(arguments, "trials", 1, 1000000000, &state->moran.trials, error));
    AG_TRY(cli_parse_integer(arguments, "generations", 1, 1000000000, &state->moran.generations,
                             error));
    AG_TRY(cli_parse_number(arguments, "selection", 0, 1, &state->moran.selection, error));
    return read_population(state, population, error) == AG_OK ? AG_OK
                                                              : ag_error_prefix(error, "--moran");
}

/* Resolves the entrants in advance, so that an error names its option before any game is played. */
static ag_status read_entrants(tournament_state *state, ag_error *error) {
    ag_list entrants = {0};
    bool is_valid = ag_entrants_find(ag_runner_get_facilitator(state->runner),
                                     state->tournament.entrants, &entrants, error) == AG_OK;
    size_t count = entrants.count;
    ag_list_free(&entrants);
    if (!is_valid) return ag_error_prefix(error, "--entrants");
    if (state->runs_moran && state->population_entry_count > 1 &&
        state->population_entry_count != count)
        return ag_error_set(error, AG_BAD_INPUT, "--moran: there are %zu numbers for %zu entrants",
                            state->population_entry_count, count);
    if (state->runs_moran && ag_moran_check(state->moran, count, error) != AG_OK)
        return ag_error_prefix(error, "--moran");
    return AG_OK;
}

static ag_status prepare_tournament(tournament_state *state, const cli_arguments *arguments,
                                    ag_error *error) {
    AG_TRY(cli_read_run_spec(arguments, &state->spec, error));
    state->tournament = (ag_tournament_plan){.entrants = cli_get_string(arguments, "entrants"),
                                             .watch = update_progress,
                                             .context = &state->progress};
    AG_TRY(ag_tournament_resolve_plan(state->spec, &state->tournament, error));
    AG_TRY(cli_parse_integer(arguments, "replicates", 1, AG_MAX_REPLICATES,
                             &state->tournament.replicates, error));
    AG_TRY(read_moran(state, error));
    state->runner = ag_runner_create(state->spec, error);
    if (!state->runner) return error->status;
    AG_TRY(read_entrants(state, error));
    AG_TRY(cli_check_file_extension(arguments, "matrix-out", ".svg", error));
    for (size_t i = 0; i < AG_COUNT(output_files); i++) {
        if (output_files[i].needs_pairs)
            AG_TRY(require_round_robin(state, output_files[i].option, error));
        AG_TRY(cli_open_output(arguments, output_files[i].option, &state->outputs[i], error));
    }
    return AG_OK;
}

static ag_status play_tournament(tournament_state *state, ag_error *error) {
    state->progress = cli_progress_start("games", 0, 0);
    double start = cli_get_monotonic_seconds();
    ag_status status = ag_tournament_play(ag_runner_get_facilitator(state->runner),
                                          state->tournament, &state->ranking, error);
    state->seconds = cli_get_monotonic_seconds() - start;
    cli_progress_clear(&state->progress);
    for (size_t i = 0; i < state->ranking.forfeits.count; i++) {
        const ag_forfeit *forfeit = (const ag_forfeit *)state->ranking.forfeits.items + i;
        fprintf(stderr, "agency: %s forfeits and is excluded: it %s%s\n", forfeit->name,
                forfeit->reason,
                ag_verdict_repeats(forfeit->verdict)
                    ? ""
                    : " (judged in real time, so not reproducible)");
    }
    for (size_t i = 0; i < state->ranking.warnings.count; i++) {
        auto warning = (const ag_counted_warning *)state->ranking.warnings.items + i;
        char text[AG_VALUE_TEXT];
        fputs("agency: warning: ", stderr);
        cli_print_sanitized(stderr, warning->message, 0);
        if (warning->count > 1)
            fprintf(stderr, " (%s times)", cli_format_count(warning->count, text));
        putc('\n', stderr);
    }
    return status;
}

static ag_status run_moran_process(tournament_state *state, ag_error *error) {
    if (state->moran.counts && state->ranking.forfeits.count > 0)
        return ag_error_set(error, AG_FAILED,
                            "--moran: the counts include an entrant that forfeited");
    state->progress = cli_progress_start("trials", 0, 0);
    ag_status status = ag_moran_run(&state->ranking, state->moran, &state->fixations, error);
    cli_progress_clear(&state->progress);
    return status;
}

static void print_report(FILE *stream, const tournament_state *state) {
    const ag_ranking *ranking = &state->ranking;
    char text[3][AG_VALUE_TEXT];
    fprintf(stream, "%s: %u entrant%s, %s replicate%s\n", state->spec->model->name,
            ranking->entrants.count, ranking->entrants.count == 1 ? "" : "s",
            cli_format_count(ranking->replicates, text[0]), ranking->replicates == 1 ? "" : "s");
    cli_print_standings(stream, ranking);
    if (state->runs_moran) cli_print_fixations(stream, ranking, &state->fixations);
    putc('\n', stream);
    cli_print_report_line(stream, "played", "%s games in %s, on %d thread%s",
                          cli_format_count(ranking->games, text[0]),
                          cli_format_duration(state->seconds, text[1]), ranking->threads,
                          ranking->threads == 1 ? "" : "s");
    int64_t work_count = ranking->turns ? ranking->turns : ranking->games;
    cli_print_report_line(stream, "speed", "%s %s a second",
                          cli_format_count(llround((double)work_count / state->seconds), text[2]),
                          ranking->turns ? "turns" : "games");
    cli_print_report_line(stream, "seed", "%" PRId64, state->tournament.seed);
}

static ag_status report_result(const tournament_state *state, ag_error *error) {
    const cli_arguments *arguments = state->arguments;
    if (!cli_get_string(arguments, "json")) {
        print_report(stdout, state);
        return AG_OK;
    }
    json_t *configuration =
        json_pack("{ss so sI so sf}", "model", state->spec->model->name, "parameters",
                  ag_json_of_parameters(ag_runner_get_facilitator(state->runner)), "seed",
                  (json_int_t)state->tournament.seed, "entrants",
                  ag_json_of_text(state->tournament.entrants), "seconds", state->seconds);
    json_t *result =
        cli_make_ranking_json(&state->ranking, state->runs_moran ? &state->fixations : nullptr);
    return cli_print_json(cli_report_merge(configuration, result), error);
}

/* Returns the first failure, after attempting every file. */
static ag_status write_output_files(tournament_state *state, ag_error *error) {
    ag_status first_failure = AG_OK;
    for (size_t i = 0; i < AG_COUNT(output_files); i++) {
        if (state->outputs[i])
            output_files[i].write(ag_output_stream(state->outputs[i]), &state->ranking);
        ag_status status = cli_commit_output(&state->outputs[i], first_failure ? nullptr : error);
        if (first_failure == AG_OK) first_failure = status;
    }
    return first_failure;
}

static ag_status execute_tournament(tournament_state *state, const cli_arguments *arguments,
                                    ag_error *error) {
    AG_TRY(prepare_tournament(state, arguments, error));
    cli_install_interrupt_handler();
    AG_TRY(play_tournament(state, error));
    if (state->ranking.replicates == 0)
        return AG_OK; /* Interrupted before the first replicate finished. */
    ag_error write_error;
    ag_status write_status = write_output_files(state, &write_error);
    state->runs_moran &= !ag_is_interrupted();
    if (state->runs_moran) AG_TRY(run_moran_process(state, error));
    AG_TRY(report_result(state, error));
    if (write_status != AG_OK) *error = write_error;
    return write_status;
}

static ag_status run_command(const cli_arguments *arguments, ag_error *error) {
    tournament_state state = {.arguments = arguments};
    ag_status status = execute_tournament(&state, arguments, error);
    for (size_t i = 0; i < AG_COUNT(output_files); i++) ag_output_discard(state.outputs[i]);
    ag_ranking_free(&state.ranking);
    ag_runner_destroy(state.runner);
    ag_run_spec_destroy(state.spec);
    return status;
}

static const cli_option options[] = {
    {"entrants", "A,B,C", "Bundled names, `all` (the default), C files or exec:COMMAND"},
    {"replicates", "N", "How often the whole schedule is played (default: the model's)"},
    {"standings-out", "FILE.csv", "Writes the ranked table", CLI_OUTPUT},
    {"pairs-out", "FILE.csv", "Writes the mean totals of every ordered pair", CLI_OUTPUT},
    {"matrix-out", "FILE.svg", "Draws those totals as a heat map", CLI_OUTPUT},
    {"moran", "N|N1,N2,...", "Then evolves a population of N, or of so many of each entrant"},
    {"trials", "N", "How many times it evolves (default: 1000)"},
    {"selection", "X", "From 0, pure drift, to 1, where fitness is payoff (default: 1)"},
    {"generations", "N", "The generation limit of a trial (default: 2000 + 20 x the population)"},
    {0},
};

CLI_COMMAND(tournament) = {
    .name = "tournament",
    .operand = "MODEL",
    .summary = "Ranks the strategies of prisoners or market",
    .examples = "agency tournament prisoners --set noise=0.05 --matrix-out payoffs.svg\n"
                "agency tournament prisoners --entrants 'all,mine.c,exec:python3 mine.py'\n"
                "agency tournament prisoners --entrants tit_for_tat,defector --moran 1,19\n"
                "agency tournament market --replicates 500\n",
    .options = options,
    .option_groups = CLI_SETTINGS | CLI_EXECUTION | CLI_JSON,
    .run = run_command,
};
