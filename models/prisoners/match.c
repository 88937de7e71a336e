/* One match of the round-robin tournament. It calls the two strategies directly, without agents. */
#include "prisoners.h"

enum { SCORE, WINS, COOPERATION };

static const ag_metric measures[] = {
    [SCORE] = {"score", "Mean points per turn"},
    [WINS] = {"wins", "The fraction of matches won"},
    [COOPERATION] = {"cooperation", "The fraction of moves that were cooperations"},
};

/* Limits a random match length, so that it fits in an int32_t. */
static constexpr double MAX_MATCH_LENGTH = 2e9;
static constexpr double MIN_END_CHANCE = 1e-8;

typedef struct {
    const ag_prisoner_strategy *strategy; /* Null for an external process. */
    ag_history history;
    ag_dilemma dilemma;
} MatchPlayer;

static bool request_external_move(ag_game *game, size_t seat, MatchPlayer *player, ag_move *move) {
    MoveRequest request = {
        .match = game->number, .player = 1 + (ag_id)seat, .opponent = 2 - (ag_id)seat};
    Move response = {};
    if (!ag_game_ask(game, seat, prisoners_prepare_exchange(&player->dilemma, &request, &response)))
        return false;
    *move = (ag_move)response.move;
    return true;
}

/* Returns false if the entrant has forfeited. Any value but AG_COOPERATE counts as a defection. */
static inline bool choose_move(ag_game *game, size_t seat, MatchPlayer *player, ag_move *move) {
    if (!player->strategy) return request_external_move(game, seat, player, move);
    *move = ag_defect_if(player->strategy->choose(&player->dilemma) != AG_COOPERATE);
    return true;
}

/* With `end_chance`, the length is geometrically distributed, and sampled by inversion. */
static int32_t sample_match_length(const Settings *settings, uint64_t *stream) {
    if (settings->end_chance == 0) return settings->turns;
    if (settings->end_chance == 1) return 1;
    double extra_turns =
        ag_math_log(1 - ag_stream_uniform(stream)) / ag_math_log(1 - settings->end_chance);
    return (int32_t)fmin(1 + extra_turns, MAX_MATCH_LENGTH);
}

static void play_turns(ag_game *game, MatchPlayer players[2], int32_t length, double noise,
                       uint64_t stream) {
    uint64_t flip_threshold = (uint64_t)(noise * 0x1p32);
    for (int32_t turn = 0; turn < length; turn++) {
        ag_move first, second;
        if (!choose_move(game, 0, &players[0], &first)) return;
        if (!choose_move(game, 1, &players[1], &second)) return;
        uint64_t bits = ag_stream_next(&stream); /* 32 bits of noise for each player. */
        first ^= (uint32_t)bits < flip_threshold;
        second ^= bits >> 32 < flip_threshold;
        record_turn(&players[0].history, first, second);
        record_turn(&players[1].history, second, first);
    }
}

static ag_status play_match(ag_game *game, ag_error *error) {
    const Settings *settings = ag_facilitator_parameters(game->facilitator);
    if (settings->end_chance > 0 && settings->end_chance < MIN_END_CHANCE)
        return ag_error_set(error, AG_BAD_INPUT, "end_chance must be 0, or from 1e-8 to 1, not %g",
                            settings->end_chance);
    ag_payoffs payoffs = get_payoffs(settings);
    uint64_t stream = ag_mix((uint64_t)game->seed);
    int32_t length = sample_match_length(settings, &stream);

    MatchPlayer players[2];
    for (size_t seat = 0; seat < AG_COUNT(players); seat++) {
        const ag_entrant *entrant = game->seats[seat].entrant;
        if (prisoners_validate_entrant(entrant, error) != AG_OK) return AG_BAD_INPUT;
        players[seat] = (MatchPlayer){
            .strategy = ag_contestant_at(game->facilitator, entrant->index).strategy,
            .dilemma = {.history = &players[seat].history,
                        .length = settings->end_chance == 0 ? length : 0,
                        .payoffs = payoffs,
                        .numbers = entrant->numbers,
                        .random = ag_stream_next(&stream)},
        };
    }
    play_turns(game, players, length, settings->noise, stream);

    game->turns = length;
    for (size_t seat = 0; seat < AG_COUNT(players); seat++) {
        const ag_history *history = &players[seat].history;
        double *results = game->seats[seat].measures;
        game->totals[seat] = compute_my_score(payoffs, history);
        results[SCORE] = game->totals[seat] / length;
        results[WINS] = game->totals[seat] > compute_their_score(payoffs, history);
        results[COOPERATION] = 1 - (double)history->my_defections / length;
    }
    return AG_OK;
}

const ag_tournament prisoners_tournament = {
    .strategies = {prisoners_strategies, BUNDLED_STRATEGY_COUNT, sizeof *prisoners_strategies},
    .symbol = "ag_prisoner_entrant",
    .lineup = "strategies",
    .schedule = AG_ROUND_ROBIN,
    .replicates = 10,
    .measures = AG_TABLE(measures),
    .play = play_match,
};
