/* Tournaments. A model says how one game is played and measured; the library schedules the games,
 * plays them in parallel and ranks the entrants. The result depends on the seed alone. */
#pragma once

#include <agency/entrant.h>
#include <agency/exec.h>
#include <agency/statistics.h>

typedef enum {
    /* Two seats. In each replicate every pair meets once, and every entrant meets itself. Games
     * against itself go into the table of pairs, and not into the ranking. */
    AG_ROUND_ROBIN,

    /* Each replicate assigns the entrants to the seats in a new random order, then plays one game
       for each rotation of that order, all with one seed. So every entrant has every seat once,
       with the role and the random numbers that the seed gives that seat. */
    AG_ROTATION,
} ag_schedule;

enum { AG_MAX_MEASURES = 8, AG_MAX_REPLICATES = 1000000000 };

typedef struct {
    const ag_entrant *entrant;

    /* For `play` to fill in. They start at zero, and NaN stands for "no value". */
    int role;
    double measures[AG_MAX_MEASURES];
} ag_seat;

typedef struct {
    /* Private to this thread: not set up, with the parameters set, external strategies added and
     * the sequential engine. A game may run it, or only read it. It is reset after a game that ran.
     */
    ag_facilitator *facilitator;
    int64_t seed;
    int64_t number; /* From 1, and distinct within the tournament. */
    ag_seat *seats;
    size_t seat_count;

    /* For `play` to fill in. */
    int64_t turns;    /* If it has turns, for the rate that is reported. */
    double totals[2]; /* In a round robin, each seat's total for the table of pairs. */

    struct ag_tournament_worker *worker; /* Private to the library. */
} ag_game;

/* Disqualifies the entrant in `seat`. The tournament restarts without it, so the current game only
 * has to terminate. */
AG_API void ag_game_forfeit(ag_game *game, size_t seat, ag_verdict verdict, const char *reason);

/* For a round robin's game that runs no agents: sends a request to the process of the entrant in
 * `seat`, which persists across games. False if the entrant has forfeited. */
AG_API bool ag_game_ask(ag_game *game, size_t seat, ag_exchange exchange);

struct ag_tournament {
    /* A row begins with its name. One such as "memory_one:CC:CD:DC:DD" takes that many numbers. */
    ag_names strategies;
    const char *symbol; /* Under which a user's file exports a struct like those rows. */
    const char *lineup; /* The text parameter that lists the strategies of a single run. */

    ag_schedule schedule;
    const char *seats;        /* In a rotation, the parameter that gives their number. */
    int64_t replicates;       /* The default. */
    const char *const *roles; /* Names, then NULL. NULL if there is only one role. */

    /* Each is averaged over a replicate's games, and the replicates give the intervals. The first
     * one ranks the entrants, highest first. */
    struct {
        const ag_metric *items;
        size_t count;
    } measures;

    /* Called concurrently by several threads. */
    ag_status (*play)(ag_game *game, ag_error *error);
};

/* The rest is for the host. */

typedef struct {
    const char *entrants;    /* A list, as for ag_entrants_find. NULL means "all". */
    const ag_guests *guests; /* The external strategies in that list. May be NULL. */
    int64_t replicates;      /* Zero means the model's default. */
    int64_t seed;
    int threads; /* Zero means every processor. */

    /* Called periodically, on one thread at a time. Returning false stops the tournament. */
    bool (*watch)(void *context, int64_t games_played, int64_t games);
    void *context;
} ag_tournament_plan;

/* One entrant in one role. */
typedef struct {
    int entrant, role;
    int rank; /* Within the role, from 1. Tied entrants have the same rank. */
    ag_sample measures[AG_MAX_MEASURES];
} ag_standing;

typedef struct {
    char name[AG_ENTRANT_NAME];
    char reason[512];
    ag_verdict verdict;
} ag_forfeit;

typedef struct {
    const ag_tournament *tournament;
    ag_list entrants;  /* Of ag_entrant: those that did not forfeit. */
    ag_list standings; /* Of ag_standing, by role and then rank. */
    ag_list forfeits;  /* Of ag_forfeit. */

    /* In a round robin, at [a * entrants.count + b]: the mean total of a, and that of b. */
    double (*pairs)[2];

    int64_t replicates, games, turns;
    int threads;
    bool stopped; /* By `watch`. The results then cover the `replicates` that were finished. */
    bool is_reproducible; /* False if a strategy has hidden state, which a warning names. */
    ag_list warnings;     /* Of ag_counted_warning: from the games that count, in their order. */
} ag_ranking;

/* Takes the model and its parameters from `settings`, which it does not modify. */
AG_API ag_status ag_tournament_play(const ag_facilitator *settings, ag_tournament_plan plan,
                                    ag_ranking *ranking, ag_error *error);
AG_API void ag_ranking_free(ag_ranking *ranking);
