/* A tournament's games. Each is a function of its number, so they can be played in any order. */
#pragma once

#include <agency/tournament.h>

typedef struct {
    ag_schedule type;
    const ag_entrant *entrants;
    size_t entrant_count, seat_count;
    int64_t seed;
} ag_match_schedule;

int64_t ag_schedule_count_games_per_replicate(const ag_match_schedule *schedule);

/* Sets the seed and the seats of `game`, from its number. */
void ag_schedule_assign_seats(const ag_match_schedule *schedule, ag_game *game);
