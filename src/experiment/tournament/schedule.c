/* Computes the entrants and the seed of each game of a tournament. */
#include "experiment/tournament/schedule.h"

#include <agency/random.h>

/* Includes each entrant's game against itself. */
static int64_t count_pairs(int64_t count) { return count * (count + 1) / 2; }

int64_t ag_schedule_count_games_per_replicate(const ag_match_schedule *schedule) {
    int64_t count = (int64_t)schedule->entrant_count;
    return schedule->type == AG_ROUND_ROBIN ? count_pairs(count) : count;
}

/* Pairs are ordered by their second entrant, so appending an entrant changes no other game. */
static void assign_pair(const ag_match_schedule *schedule, int64_t pair, ag_game *game) {
    int64_t second = (int64_t)((__builtin_sqrt(8 * (double)pair + 1) - 1) / 2);
    game->seats[0] = (ag_seat){.entrant = &schedule->entrants[pair - count_pairs(second)]};
    game->seats[1] = (ag_seat){.entrant = &schedule->entrants[second]};
}

static void assign_rotation(const ag_match_schedule *schedule, size_t shift, uint64_t random,
                            ag_game *game) {
    uint16_t order[AG_MAX_ENTRANTS] = {};
    for (size_t i = 0; i < schedule->entrant_count; i++) {
        size_t index = ag_stream_below(&random, i + 1);
        order[i] = order[index];
        order[index] = (uint16_t)i;
    }
    for (size_t seat = 0; seat < game->seat_count; seat++) {
        game->seats[seat] = (ag_seat){.entrant = &schedule->entrants[order[shift]]};
        if (++shift == schedule->entrant_count) shift = 0;
    }
}

void ag_schedule_assign_seats(const ag_match_schedule *schedule, ag_game *game) {
    int64_t count = ag_schedule_count_games_per_replicate(schedule);
    int64_t replicate = (game->number - 1) / count, index = (game->number - 1) % count;
    uint64_t key = ag_stream_derive(ag_mix((uint64_t)schedule->seed), (uint64_t)replicate + 1);
    if (schedule->type == AG_ROUND_ROBIN) {
        assign_pair(schedule, index, game);
        key = ag_stream_derive(key, (uint64_t)index + 1);
    } else {
        assign_rotation(schedule, (size_t)index, key, game);
    }
    game->seed = (int64_t)(key >> 11);
}
