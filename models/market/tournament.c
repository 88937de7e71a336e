/* Plays one game of a tournament, and measures each seat's result. */
#include "board.h"
#include "player.h"
#include "strategies.h"

#include <agency/tournament.h>
#include <string.h>

enum { PROFIT, DEAL_RATE, BANKRUPTCY, ILLEGAL };

static const ag_metric measures[] = {
    [PROFIT] = {"profit", "The final balance minus the starting balance"},
    [DEAL_RATE] = {"deal_rate", "The fraction of the available companies on which it had a deal"},
    [BANKRUPTCY] = {"bankruptcy", "The fraction of games in which it went bankrupt"},
    [ILLEGAL] = {"illegal", "Answers per game that broke the rules; `agency run` logs the reasons"},
};

static const char *find_forfeit_reason(ag_facilitator *facilitator, ag_id id) {
    size_t count;
    const ag_attribute *attributes = ag_facilitator_attributes(facilitator, id, &count);
    for (size_t i = 0; i < count; i++)
        if (strcmp(attributes[i].name, AG_FORFEIT_NAME) == 0) return attributes[i].text;
    return "forfeited";
}

static void measure_seat(ag_game *game, size_t index) {
    const Settings *settings = ag_facilitator_parameters(game->facilitator);
    ag_id id = (ag_id)index + 1;
    const Board *board = ag_facilitator_find(game->facilitator, AG_FACILITATOR, nullptr);
    const Account *account = find_account(board, id);
    ag_seat *seat = &game->seats[index];
    seat->role = account->role - AG_MANAGER;
    seat->measures[PROFIT] = cents_to_units(account->balance - settings->starting_balance);
    seat->measures[DEAL_RATE] = (double)account->deals / account->chances;
    seat->measures[BANKRUPTCY] = account->bankrupt;

    const Player *player = ag_facilitator_find(game->facilitator, id, nullptr);
    seat->measures[ILLEGAL] = player->illegal;
    ag_verdict verdict = player->process.verdict;
    if (verdict != AG_ANSWERED)
        ag_game_forfeit(game, index, verdict, find_forfeit_reason(game->facilitator, id));
}

static ag_status play_game(ag_game *game, ag_error *error) {
    ag_status status = AG_OK;
    for (size_t i = 0; i < game->seat_count && status == AG_OK; i++) {
        Player player = {};
        memcpy(player.strategy, game->seats[i].entrant->name, sizeof player.strategy);
        status = ag_facilitator_supply(game->facilitator, 0, (ag_id)i + 1, &player, error);
    }
    if (status == AG_OK) status = ag_facilitator_set_up(game->facilitator, game->seed, error);
    if (status == AG_OK) status = ag_facilitator_run(game->facilitator, (ag_run){}, error);
    if (status != AG_OK) return status;
    if (ag_facilitator_progress(game->facilitator).outcome != AG_ENDED)
        return ag_error_set(error, AG_FAILED, "a market game stopped before EndGame");

    for (size_t i = 0; i < game->seat_count; i++) measure_seat(game, i);
    return AG_OK;
}

const ag_tournament market_tournament = {
    .strategies = {market_strategies, AG_COUNT(market_strategies), sizeof *market_strategies},
    .symbol = "ag_market_entrant",
    .lineup = "strategies",
    .schedule = AG_ROTATION,
    .seats = "players",
    .replicates = 200,
    .roles = &market_role_names[AG_MANAGER],
    .measures = AG_TABLE(measures),
    .play = play_game,
};
