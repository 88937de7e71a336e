/* Evolution among a round robin's entrants, by the Moran process.
 *
 * Each individual's payoff is its mean total against all the others, from the table of pairs. At
 * each step one is chosen in proportion to its fitness, and its copy replaces one chosen uniformly,
 * itself included. A trial ends when one strategy is left: it has fixed. */
#pragma once

#include <agency/tournament.h>

enum { AG_MAX_POPULATION = 100000 };

typedef struct {
    int64_t population;    /* Divided evenly, with the remainder assigned at random. */
    const int64_t *counts; /* If not NULL, replaces `population`: a count for each entrant. */
    double selection;      /* From 0 to 1. Fitness is 1 - selection + selection * payoff. */
    int64_t trials, seed;

    /* Strategies can coexist almost indefinitely, so a trial is undecided after this many
     * generations of `population` steps each. Zero means 2000 + 20 * population. */
    int64_t generations;
    int threads;

    /* As in ag_tournament_plan. */
    bool (*watch)(void *context, int64_t trials_done, int64_t trials);
    void *context;
} ag_moran_plan;

typedef struct {
    int64_t population, generations, trials;
    int64_t undecided;
    int64_t fixations[AG_MAX_ENTRANTS];
} ag_moran_result;

/* Validates the plan for `entrant_count` entrants, so that a host can do so before the tournament.
 */
AG_API ag_status ag_moran_check(ag_moran_plan plan, size_t entrant_count, ag_error *error);

AG_API ag_status ag_moran_run(const ag_ranking *ranking, ag_moran_plan plan,
                              ag_moran_result *result, ag_error *error);
