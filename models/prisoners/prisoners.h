/* The rules that the population model and the tournament share. */
#pragma once

#include <agency/agency.h>
#include <agency/prisoner.h>
#include <agency/tournament.h>

typedef struct {
    int32_t prisoners, games;
    char strategies[4096];
    double reward, sucker, temptation, punishment, noise;
    int32_t turns;
    double end_chance;
} Settings;

/* Each name is a function play_NAME in strategies.c, a choice of the field `strategy`, and a
 * metric. Checkpoints store the names and their order. */
// clang-format off
#define FOR_EACH_STRATEGY(X)                                                                       \
    X(cooperator) X(defector) X(tit_for_tat) X(tit_for_2_tats) X(two_tits_for_tat)                 \
    X(hard_tit_for_tat) X(hard_tit_for_2_tats) X(suspicious_tit_for_tat) X(anti_tit_for_tat)       \
    X(bully) X(spiteful_tit_for_tat) X(grudger) X(soft_grudger) X(win_stay_lose_shift)             \
    X(win_shift_lose_stay) X(alternator) X(cycler_dc) X(cycler_ccd) X(cycler_ddc) X(prober)        \
    X(soft_majority) X(hard_majority) X(gradual) X(original_gradual) X(davis) X(shubik)            \
    X(nydegger) X(downing) X(stein_rapoport) X(tideman_chieruzzi) X(random)                        \
    X(generous_tit_for_tat) X(grofman) X(joss) X(tullock) X(feld)

#define STRATEGY_INDEX(name) STRATEGY_##name,
enum {
    FOR_EACH_STRATEGY(STRATEGY_INDEX)
    STRATEGY_memory_one,
    BUNDLED_STRATEGY_COUNT,
    EXTERNAL_STRATEGY = BUNDLED_STRATEGY_COUNT, /* Any strategy from a file or a process. */
};
// clang-format on

extern const ag_prisoner_strategy prisoners_strategies[BUNDLED_STRATEGY_COUNT];
extern const ag_tournament prisoners_tournament;

/* Returns AG_BAD_INPUT unless all of the entrant's numbers are probabilities. */
[[nodiscard]] ag_status prisoners_validate_entrant(const ag_entrant *entrant, ag_error *error);

/* The request that an external process receives for each move. */
typedef struct {
    int64_t match; /* 0 in the population model. */
    ag_id player, opponent;
    int32_t turn, length;
    char mine[AG_MOVES_KEPT + 1], theirs[AG_MOVES_KEPT + 1]; /* 'C' or 'D', oldest first. */
    double my_score, their_score;
    int64_t seed;
} MoveRequest;

/* The process's response, and the payload of the message `move`. */
typedef struct {
    uint8_t move;
} Move;
extern const ag_record prisoners_move_record;

/* Fills in `request`, except for `match`, `player` and `opponent`, which the caller sets. */
ag_exchange prisoners_prepare_exchange(ag_dilemma *dilemma, MoveRequest *request, Move *response);

static inline ag_payoffs get_payoffs(const Settings *settings) {
    return (ag_payoffs){.reward = settings->reward,
                        .sucker = settings->sucker,
                        .temptation = settings->temptation,
                        .punishment = settings->punishment};
}

static inline void record_turn(ag_history *history, ag_move mine, ag_move theirs) {
    history->mine = history->mine << 1 | mine;
    history->theirs = history->theirs << 1 | theirs;
    history->turns++;
    history->my_defections += (int32_t)mine;
    history->their_defections += (int32_t)theirs;
    history->mutual_defections += (int32_t)(mine & theirs);
}

/* A player's total payoff. Both defection counts include the mutual defections. */
static inline double compute_score(ag_payoffs payoffs, int64_t turn_count, int64_t my_defections,
                                   int64_t their_defections, int64_t mutual_defections) {
    int64_t mutual_cooperations = turn_count - my_defections - their_defections + mutual_defections;
    return payoffs.reward * (double)mutual_cooperations +
           payoffs.sucker * (double)(their_defections - mutual_defections) +
           payoffs.temptation * (double)(my_defections - mutual_defections) +
           payoffs.punishment * (double)mutual_defections;
}

static inline double compute_my_score(ag_payoffs payoffs, const ag_history *history) {
    return compute_score(payoffs, history->turns, history->my_defections, history->their_defections,
                         history->mutual_defections);
}

static inline double compute_their_score(ag_payoffs payoffs, const ag_history *history) {
    return compute_score(payoffs, history->turns, history->their_defections, history->my_defections,
                         history->mutual_defections);
}
