/* Aggregates a tournament's games into standings and a table of pairs. */
#include "experiment/tournament/scores.h"

#include <agency/status.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

ag_status ag_scores_init(ag_scores *scores, ag_ranking *ranking, const ag_match_schedule *schedule,
                         ag_error *error) {
    const char *const *roles = ranking->tournament->roles;
    size_t count = schedule->entrant_count;
    *scores = (ag_scores){ranking, schedule, .role_count = 1};
    while (roles && roles[scores->role_count]) scores->role_count++;

    ranking->replicates = ranking->games = ranking->turns = 0;
    ranking->standings.count = 0;
    for (size_t i = 0; i < scores->role_count * count; i++) {
        ag_standing *standing = ag_list_append(&ranking->standings, sizeof *standing);
        if (!standing) return ag_set_out_of_memory(error);
        *standing = (ag_standing){.entrant = (int)(i % count), .role = (int)(i / count)};
    }
    scores->replicate = calloc(scores->role_count * count, sizeof *scores->replicate);
    if (!scores->replicate) return ag_set_out_of_memory(error);
    if (schedule->type != AG_ROUND_ROBIN) return AG_OK;

    free(ranking->pairs);
    ranking->pairs = calloc(count * count, sizeof *ranking->pairs);
    scores->match_counts = calloc(count * count, sizeof *scores->match_counts);
    return ranking->pairs && scores->match_counts ? AG_OK : ag_set_out_of_memory(error);
}

void ag_scores_free(ag_scores *scores) {
    free(scores->replicate);
    free(scores->match_counts);
}

static void add_pair(ag_scores *scores, size_t a, size_t b, double total_a, double total_b) {
    size_t cell = a * scores->schedule->entrant_count + b;
    scores->ranking->pairs[cell][0] += total_a;
    scores->ranking->pairs[cell][1] += total_b;
    scores->match_counts[cell]++;
}

static void end_replicate(ag_scores *scores) {
    ag_ranking *ranking = scores->ranking;
    ag_standing *standings = ranking->standings.items;
    for (size_t i = 0; i < ranking->standings.count; i++)
        for (size_t measure = 0; measure < ranking->tournament->measures.count; measure++)
            if (scores->replicate[i][measure].count > 0)
                ag_sample_add(&standings[i].measures[measure], scores->replicate[i][measure].mean);
    memset(scores->replicate, 0, ranking->standings.count * sizeof *scores->replicate);
    ranking->replicates++;
}

ag_status ag_scores_add_game(ag_scores *scores, const ag_game *game, ag_error *error) {
    ag_ranking *ranking = scores->ranking;
    const ag_match_schedule *schedule = scores->schedule;
    bool is_ranked = true;
    if (ranking->pairs) {
        size_t a = game->seats[0].entrant - schedule->entrants;
        size_t b = game->seats[1].entrant - schedule->entrants;
        add_pair(scores, a, b, game->totals[0], game->totals[1]);
        if (a != b) add_pair(scores, b, a, game->totals[1], game->totals[0]);
        is_ranked = a != b || schedule->entrant_count == 1;
    }
    for (size_t i = 0; is_ranked && i < game->seat_count; i++) {
        const ag_seat *seat = &game->seats[i];
        if (seat->role < 0 || (size_t)seat->role >= scores->role_count)
            return ag_error_set(error, AG_FAILED, "the tournament has no role %d", seat->role);
        size_t index = seat->role * schedule->entrant_count + (seat->entrant - schedule->entrants);
        for (size_t measure = 0; measure < ranking->tournament->measures.count; measure++)
            ag_sample_add(&scores->replicate[index][measure], seat->measures[measure]);
    }
    ranking->turns += game->turns;
    ranking->games++;
    if (ranking->games % ag_schedule_count_games_per_replicate(schedule) == 0)
        end_replicate(scores);
    return AG_OK;
}

static double get_score(const ag_standing *standing) {
    return standing->measures[0].count ? standing->measures[0].mean : -INFINITY;
}

static int compare_standings(const void *left, const void *right) {
    const ag_standing *a = left, *b = right;
    if (a->role != b->role) return a->role - b->role;
    if (get_score(a) != get_score(b)) return get_score(a) > get_score(b) ? -1 : 1;
    return a->entrant - b->entrant;
}

/* Equal scores that were summed in different orders differ by rounding. */
static bool are_tied(double a, double b) { return a == b || fabs(a - b) < 1e-12 * fabs(a); }

void ag_scores_compute_ranks(ag_scores *scores) {
    ag_ranking *ranking = scores->ranking;
    size_t count = scores->schedule->entrant_count;
    for (size_t cell = 0; ranking->pairs && cell < count * count; cell++)
        for (int side = 0; side < 2; side++)
            ranking->pairs[cell][side] /= (double)scores->match_counts[cell];

    ag_standing *standings = ranking->standings.items;
    qsort(standings, ranking->standings.count, sizeof *standings, compare_standings);
    for (size_t i = 0; i < ranking->standings.count; i++) {
        int rank = (int)(i % count) + 1;
        bool is_tied = rank > 1 && are_tied(get_score(&standings[i - 1]), get_score(&standings[i]));
        standings[i].rank = is_tied ? standings[i - 1].rank : rank;
    }
}
