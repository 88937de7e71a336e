/* Plays a tournament's games in parallel.
 *
 * Games are played in batches and scored in order of number, so neither the thread count nor the
 * batch size affects the results. */
#include "engine/parallel_for.h"
#include "experiment/results/warning_set.h"
#include "experiment/tournament/scores.h"
#include "protocol/external_player.h"
#include "sync/platform.h"

#include <agency/host.h>
#include <agency/identity.h>
#include <agency/parameters.h>
#include <agency/status.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_SEATS_PER_BATCH = 1 << 14, MAX_SEATS = 1000000 };

/* The state of one thread. It plays no game beyond its first failed one. */
typedef struct ag_tournament_worker {
    ag_facilitator *facilitator;
    const ag_entrant *entrants;
    ag_external_player *players[AG_MAX_ENTRANTS];
    ag_warning_set *warnings; /* Of the current game. */

    int64_t failed_game_number;  /* Zero if no game has failed. */
    const ag_entrant *forfeiter; /* Null if the model failed. */
    ag_verdict verdict;
    ag_error error;
} Worker;

typedef struct {
    ag_tournament_plan plan;
    ag_ranking *ranking;
    ag_match_schedule schedule;
    ag_engine *engine;
    Worker *workers;
    size_t worker_count;

    ag_game *games; /* The current batch, whose seats are in `seats`. */
    ag_seat *seats;
    ag_warning_set *warnings; /* One for each game of the batch. */
    size_t max_batch_size;
} Tournament;

static bool is_cancelled(const ag_game *game) {
    int64_t failed_number = game->worker->failed_game_number;
    return failed_number != 0 && failed_number <= game->number;
}

static void record_failure(ag_game *game, const ag_entrant *forfeiter, const ag_error *error) {
    if (is_cancelled(game)) return;
    game->worker->failed_game_number = game->number;
    game->worker->forfeiter = forfeiter;
    game->worker->error = *error;
}

void ag_game_forfeit(ag_game *game, size_t seat, ag_verdict verdict, const char *reason) {
    ag_error error;
    ag_error_set(&error, AG_FAILED, "%s", reason);
    if (!is_cancelled(game)) game->worker->verdict = verdict;
    record_failure(game, game->seats[seat].entrant, &error);
}

bool ag_game_ask(ag_game *game, size_t seat, ag_exchange exchange) {
    const ag_entrant *entrant = game->seats[seat].entrant;
    ag_external_player **player = &game->worker->players[entrant - game->worker->entrants];
    ag_error error;
    if (!*player)
        *player = ag_external_player_start(
            ag_contestant_at(game->facilitator, entrant->index).outsider, &error);
    if (!*player) {
        record_failure(game, nullptr, &error);
        return false;
    }
    ag_verdict verdict = ag_external_player_request(*player, exchange, &error);
    if (verdict != AG_ANSWERED) ag_game_forfeit(game, seat, verdict, error.message);
    return verdict == AG_ANSWERED;
}

static bool record_warning(void *worker, ag_time, ag_id, const char *message) {
    return ag_warning_set_add(((Worker *)worker)->warnings, message, 1);
}

static ag_status add_warning(ag_ranking *ranking, const char *message, int64_t count,
                             ag_error *error) {
    ag_warning_set merged = {.list = ranking->warnings};
    bool succeeded = ag_warning_set_add(&merged, message, count);
    ranking->warnings = merged.list;
    return succeeded ? AG_OK : ag_set_out_of_memory(error);
}

static void play_games(void *context, size_t begin, size_t end, int worker_index) {
    const Tournament *self = context;
    Worker *worker = &self->workers[worker_index];
    for (size_t i = begin; i < end; i++) {
        ag_game *game = &self->games[i];
        *game = (ag_game){.facilitator = worker->facilitator,
                          .number = self->ranking->games + (int64_t)i + 1,
                          .seats = self->seats + i * self->schedule.seat_count,
                          .seat_count = self->schedule.seat_count,
                          .worker = worker};
        if (is_cancelled(game)) return;
        worker->warnings = &self->warnings[i];
        worker->warnings->count = 0;
        ag_schedule_assign_seats(&self->schedule, game);
        ag_error error;
        error.message[0] = '\0';
        error.status = self->ranking->tournament->play(game, &error);
        if (error.status != AG_OK) record_failure(game, nullptr, &error);
        /* A reset costs more than a short game that only reads the parameters. */
        if (ag_facilitator_needs_reset(game->facilitator)) ag_facilitator_reset(game->facilitator);
    }
}

/* The worker with the lowest failed game number, or null if no game has failed. */
static const Worker *find_first_failure(const Tournament *self) {
    const Worker *first = nullptr;
    for (size_t i = 0; i < self->worker_count; i++) {
        int64_t number = self->workers[i].failed_game_number;
        if (number && (!first || number < first->failed_game_number)) first = &self->workers[i];
    }
    return first;
}

static void reset_worker(Worker *worker) {
    for (size_t i = 0; i < AG_MAX_ENTRANTS; i++) ag_external_player_stop(worker->players[i]);
    *worker = (Worker){worker->facilitator, worker->entrants};
}

/* A signal that is sent to every process can end a player just before it reaches the host. */
static bool is_caused_by_stop(const Tournament *self, const Worker *failed, int64_t total) {
    constexpr useconds_t SIGNAL_DELAY_MICROSECONDS = 100000;
    if (!self->plan.watch || !failed->forfeiter || failed->verdict != AG_CRASHED) return false;
    usleep(SIGNAL_DELAY_MICROSECONDS);
    return !self->plan.watch(self->plan.context, self->ranking->games, total);
}

/* Plays until the last game, a stop or a failed game. A batch that takes under 0.1 s is doubled. */
static ag_status play_batches(Tournament *self, ag_error *error) {
    ag_ranking *ranking = self->ranking;
    [[gnu::cleanup(ag_scores_free)]] ag_scores scores = {};
    AG_TRY(ag_scores_init(&scores, ranking, &self->schedule, error));
    int64_t total = self->plan.replicates * ag_schedule_count_games_per_replicate(&self->schedule);
    size_t batch_size = self->worker_count;
    ag_cost_estimate estimate = {};
    ranking->warnings.count = 0;
    while (ranking->games < total && !ranking->stopped) {
        if ((int64_t)batch_size > total - ranking->games) batch_size = total - ranking->games;
        ag_job job = {play_games, self, batch_size, 1 + batch_size / (16 * self->worker_count),
                      .initial_item_cost = AG_MILLISECOND};
        ag_time start_time = ag_get_monotonic_time();
        AG_TRY(ag_parallel_for(self->engine, job, &estimate, error));
        const Worker *failed = find_first_failure(self);
        if (failed) {
            ranking->stopped = is_caused_by_stop(self, failed, total);
            if (!ranking->stopped) return AG_OK;
            batch_size = failed->failed_game_number - 1 - ranking->games;
        }
        for (size_t i = 0; i < batch_size; i++) {
            AG_TRY(ag_scores_add_game(&scores, &self->games[i], error));
            AG_FOR_EACH(warning, self->warnings[i])
                AG_TRY(add_warning(ranking, warning->message, warning->count, error));
            if (self->warnings[i].items) ag_array_free(&self->warnings[i]);
        }

        ag_time duration = ag_get_monotonic_time() - start_time;
        if (duration < AG_SECOND / 10 && 2 * batch_size <= self->max_batch_size) batch_size *= 2;
        if (self->plan.watch && !self->plan.watch(self->plan.context, ranking->games, total))
            ranking->stopped = ranking->games < total;
    }
    ag_scores_compute_ranks(&scores);
    return AG_OK;
}

/* Removes the entrant that forfeited or, if the model failed, returns its error. */
static ag_status handle_failure(Tournament *self, const Worker *worker, ag_error *error) {
    if (!worker->forfeiter)
        return ag_error_set(error, worker->error.status, "%s", worker->error.message);
    ag_ranking *ranking = self->ranking;
    ag_forfeit *forfeit = ag_list_append(&ranking->forfeits, sizeof *forfeit);
    if (!forfeit) return ag_set_out_of_memory(error);
    memcpy(forfeit->name, worker->forfeiter->name, sizeof forfeit->name);
    memcpy(forfeit->reason, worker->error.message, sizeof forfeit->reason);
    forfeit->verdict = worker->verdict;
    ag_list_remove(&ranking->entrants, sizeof(ag_entrant), worker->forfeiter - worker->entrants);
    if (--self->schedule.entrant_count > 0) return AG_OK;
    return ag_error_set(error, AG_FAILED, "every entrant has forfeited: %s %s", forfeit->name,
                        forfeit->reason);
}

/* Restarts the tournament after each forfeit. */
static ag_status play_with_retries(Tournament *self, ag_error *error) {
    for (;;) {
        ag_status status = play_batches(self, error);
        const Worker *failed = self->ranking->stopped ? nullptr : find_first_failure(self);
        if (status == AG_OK && failed) status = handle_failure(self, failed, error);
        for (size_t i = 0; i < self->worker_count; i++) reset_worker(&self->workers[i]);
        if (status != AG_OK || !failed) return status;
    }
}

/* Games share the process, so a strategy's global variables make them depend on each other. */
static ag_status play_and_check_globals(Tournament *self, ag_error *error) {
    ag_error cause;
    ag_identity *identity = ag_identity_create(self->workers[0].facilitator, &cause);
    if (!identity) return ag_error_set(error, cause.status, "%s", cause.message);
    ag_identity_finish_set_up(identity);
    ag_status status = play_with_retries(self, error);
    const char *reason = ag_identity_explain_irreproducibility(identity);
    self->ranking->is_reproducible = !reason;
    if (status == AG_OK && reason) status = add_warning(self->ranking, reason, 1, error);
    ag_identity_destroy(identity);
    return status;
}

/* A sequential facilitator with the parameters of `settings` and the external strategies. The
 * caller destroys `*copy`, even on failure. */
static ag_status copy_facilitator(const Tournament *self, const ag_facilitator *settings,
                                  ag_facilitator **copy, ag_error *error) {
    *copy = ag_facilitator_create(ag_facilitator_model(settings), error);
    if (!*copy) return AG_NO_MEMORY;
    ag_execution execution = {AG_ENGINE_SEQUENTIAL, 1, ag_facilitator_execution(settings).isa};
    AG_TRY(ag_facilitator_set_execution(*copy, execution, error));
    AG_TRY(ag_parameters_copy(*copy, settings, error));
    return self->plan.guests ? ag_guests_admit(self->plan.guests, *copy, error) : AG_OK;
}

static ag_status count_seats(const ag_facilitator *settings, size_t *seat_count, ag_error *error) {
    const ag_model *model = ag_facilitator_model(settings);
    *seat_count = 2;
    if (model->tournament->schedule == AG_ROUND_ROBIN) return AG_OK;
    const char *name = model->tournament->seats ? model->tournament->seats : "";
    if (!ag_parameter_find(model, name, error)) return ag_error_prefix(error, "the seats");
    double count = ag_parameter_get_number(settings, name);
    if (!(count >= 1 && count <= MAX_SEATS))
        return ag_error_set(error, AG_BAD_INPUT, "in a tournament, %s must be from 1 to %d", name,
                            MAX_SEATS);
    *seat_count = (size_t)count;
    return AG_OK;
}

/* An external process that persists across games must see them in order, so it needs one thread. */
static ag_status find_entrants(Tournament *self, const ag_facilitator *settings, ag_error *error) {
    ag_list *entrants = &self->ranking->entrants;
    const char *names = self->plan.entrants ? self->plan.entrants : "all";
    ag_facilitator *probe;
    ag_status status = copy_facilitator(self, settings, &probe, error);
    if (status == AG_OK) status = ag_entrants_find(probe, names, entrants, error);
    self->schedule.entrants = entrants->items;
    self->schedule.entrant_count = entrants->count;
    for (size_t i = 0; status == AG_OK && i < entrants->count; i++)
        if (self->schedule.type == AG_ROUND_ROBIN &&
            ag_contestant_at(probe, self->schedule.entrants[i].index).outsider)
            self->plan.threads = 1;
    ag_facilitator_destroy(probe);
    return status;
}

static ag_status create_workers(Tournament *self, const ag_facilitator *settings, ag_error *error) {
    ag_engine_type type = AG_ENGINE_TASKS;
    self->ranking->threads = self->plan.threads;
    self->engine = ag_engine_create(&type, &self->ranking->threads, error);
    if (!self->engine) return AG_BAD_INPUT;

    size_t count = (size_t)ag_engine_get_worker_count(self->engine),
           seat_count = self->schedule.seat_count;
    self->max_batch_size = count + MAX_SEATS_PER_BATCH / seat_count;
    self->games = calloc(self->max_batch_size, sizeof *self->games);
    self->seats = calloc(self->max_batch_size * seat_count, sizeof *self->seats);
    self->workers = calloc(count, sizeof *self->workers);
    self->warnings = calloc(self->max_batch_size, sizeof *self->warnings);
    if (!self->games || !self->seats || !self->warnings || !self->workers)
        return ag_set_out_of_memory(error);
    while (self->worker_count < count) {
        Worker *worker = &self->workers[self->worker_count++];
        worker->entrants = self->schedule.entrants;
        AG_TRY(copy_facilitator(self, settings, &worker->facilitator, error));
        ag_facilitator_set_sinks(worker->facilitator, (ag_sinks){worker, .warn = record_warning});
    }
    return AG_OK;
}

/* Also fills in the default number of replicates. */
static ag_status validate_plan(const ag_model *model, ag_tournament_plan *plan, ag_error *error) {
    const ag_tournament *tournament = model->tournament;
    if (!tournament)
        return ag_error_set(error, AG_BAD_INPUT, "the model %s has no tournament", model->name);
    if (!tournament->play || tournament->measures.count < 1 ||
        tournament->measures.count > AG_MAX_MEASURES)
        return ag_error_set(error, AG_BAD_INPUT, "a tournament needs `play`, and 1 to %d measures",
                            AG_MAX_MEASURES);
    if (plan->replicates == 0)
        plan->replicates = tournament->replicates ? tournament->replicates : 1;
    if (plan->replicates < 1 || plan->replicates > AG_MAX_REPLICATES)
        return ag_error_set(error, AG_BAD_INPUT, "replicates must be from 1 to %d",
                            AG_MAX_REPLICATES);
    if (plan->threads < 0) return ag_error_set(error, AG_BAD_INPUT, "threads cannot be negative");
    return AG_OK;
}

ag_status ag_tournament_play(const ag_facilitator *settings, ag_tournament_plan plan,
                             ag_ranking *ranking, ag_error *error) {
    const ag_model *model = ag_facilitator_model(settings);
    *ranking = (ag_ranking){.tournament = model->tournament};
    AG_TRY(validate_plan(model, &plan, error));

    Tournament self = {plan, ranking, {.type = model->tournament->schedule, .seed = plan.seed}};
    AG_TRY(count_seats(settings, &self.schedule.seat_count, error));
    ag_status status = find_entrants(&self, settings, error);
    if (status == AG_OK) status = create_workers(&self, settings, error);
    if (status == AG_OK) status = play_and_check_globals(&self, error);

    for (size_t i = 0; i < self.worker_count; i++)
        ag_facilitator_destroy(self.workers[i].facilitator);
    if (self.engine) ag_engine_destroy(self.engine);
    for (size_t i = 0; self.warnings && i < self.max_batch_size; i++)
        if (self.warnings[i].items) ag_array_free(&self.warnings[i]);
    free(self.warnings);
    free(self.workers);
    free(self.games);
    free(self.seats);
    if (status != AG_OK) ag_ranking_free(ranking);
    return status;
}

void ag_ranking_free(ag_ranking *ranking) {
    ag_list_free(&ranking->entrants);
    ag_list_free(&ranking->standings);
    ag_list_free(&ranking->forfeits);
    ag_list_free(&ranking->warnings);
    free(ranking->pairs);
    ranking->pairs = nullptr;
}
