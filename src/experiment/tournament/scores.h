/* Accumulates games, in order of number, into the standings and pairs of a ranking. */
#pragma once

#include "experiment/tournament/schedule.h"

typedef struct {
    ag_ranking *ranking;
    const ag_match_schedule *schedule;
    size_t role_count;
    ag_sample (*replicate)[AG_MAX_MEASURES]; /* The current one, indexed like the standings. */
    int64_t *match_counts;                   /* Indexed like the pairs. */
} ag_scores;

/* Clears the ranking's results. Free `scores` even on failure. */
ag_status ag_scores_init(ag_scores *scores, ag_ranking *ranking, const ag_match_schedule *schedule,
                         ag_error *error);
ag_status ag_scores_add_game(ag_scores *scores, const ag_game *game, ag_error *error);
void ag_scores_compute_ranks(ag_scores *scores);
void ag_scores_free(ag_scores *scores);
