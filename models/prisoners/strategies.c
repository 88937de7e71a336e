/* The bundled strategies, which docs/prisoners.md specifies. Those named after people are entries
 * in Axelrod's tournament of 1980, as Axelrod-Python interprets his descriptions. */
#include "prisoners.h"

static constexpr ag_move C = AG_COOPERATE;
static constexpr ag_move D = AG_DEFECT;

static ag_move invert_move(ag_move move) { return ag_defect_if(move == C); }
static bool is_first_turn(const ag_dilemma *dilemma) { return ag_turn(dilemma) == 1; }
static bool last_moves_match(const ag_dilemma *dilemma) {
    return ag_my_move(dilemma, 1) == ag_their_move(dilemma, 1);
}

/* The opponent's defections minus its cooperations. */
static int64_t count_excess_defections(const ag_dilemma *dilemma) {
    return 2 * (int64_t)dilemma->history->their_defections - dilemma->history->turns;
}

/* Deterministic strategies that depend only on the history of moves. */

static ag_move play_cooperator(ag_dilemma *dilemma) { return C; }
static ag_move play_defector(ag_dilemma *dilemma) { return D; }
static ag_move play_tit_for_tat(ag_dilemma *dilemma) { return ag_their_move(dilemma, 1); }

static ag_move play_tit_for_2_tats(ag_dilemma *dilemma) {
    return ag_defect_if(ag_their_defections(dilemma, 2) == 2);
}

static ag_move play_two_tits_for_tat(ag_dilemma *dilemma) {
    return ag_defect_if(ag_their_defections(dilemma, 2) > 0);
}

static ag_move play_hard_tit_for_tat(ag_dilemma *dilemma) {
    return ag_defect_if(ag_their_defections(dilemma, 3) > 0);
}

static ag_move play_hard_tit_for_2_tats(ag_dilemma *dilemma) {
    return ag_defect_if(ag_their_move(dilemma, 2) == D && ag_their_defections(dilemma, 3) >= 2);
}

static ag_move play_suspicious_tit_for_tat(ag_dilemma *dilemma) {
    return is_first_turn(dilemma) ? D : ag_their_move(dilemma, 1);
}

static ag_move play_bully(ag_dilemma *dilemma) { return invert_move(ag_their_move(dilemma, 1)); }
static ag_move play_anti_tit_for_tat(ag_dilemma *dilemma) {
    return is_first_turn(dilemma) ? C : play_bully(dilemma);
}

static ag_move play_grudger(ag_dilemma *dilemma) {
    return ag_defect_if(dilemma->history->their_defections > 0);
}

static ag_move play_davis(ag_dilemma *dilemma) {
    return ag_turn(dilemma) <= 10 ? C : play_grudger(dilemma);
}
static ag_move play_win_stay_lose_shift(ag_dilemma *dilemma) {
    return ag_defect_if(!last_moves_match(dilemma));
}
static ag_move play_win_shift_lose_stay(ag_dilemma *dilemma) {
    return ag_defect_if(last_moves_match(dilemma));
}

static ag_move play_alternator(ag_dilemma *dilemma) {
    return is_first_turn(dilemma) ? C : invert_move(ag_my_move(dilemma, 1));
}

static ag_move play_cycler_dc(ag_dilemma *dilemma) {
    return ag_defect_if(ag_turn(dilemma) % 2 == 1);
}
static ag_move play_cycler_ccd(ag_dilemma *dilemma) {
    return ag_defect_if(ag_turn(dilemma) % 3 == 0);
}
static ag_move play_cycler_ddc(ag_dilemma *dilemma) {
    return ag_defect_if(ag_turn(dilemma) % 3 != 0);
}
static ag_move play_soft_majority(ag_dilemma *dilemma) {
    return ag_defect_if(count_excess_defections(dilemma) > 0);
}
static ag_move play_hard_majority(ag_dilemma *dilemma) {
    return ag_defect_if(count_excess_defections(dilemma) >= 0);
}

/* Encodes the outcomes of the last three turns in six bits, and looks the move up in a table. */
static ag_move play_nydegger(ag_dilemma *dilemma) {
    static constexpr bool defects_on_code[64] = {
        [1] = true,  [6] = true,  [7] = true,  [17] = true, [22] = true, [23] = true, [26] = true,
        [29] = true, [30] = true, [31] = true, [33] = true, [38] = true, [39] = true, [45] = true,
        [49] = true, [54] = true, [55] = true, [58] = true, [61] = true};
    if (ag_turn(dilemma) == 3 && ag_their_move(dilemma, 2) == D) return D;
    if (ag_turn(dilemma) <= 3) return ag_their_move(dilemma, 1);
    unsigned code = 0;
    for (int ago = 1; ago <= 3; ago++)
        code = 4 * code + 2 * ag_their_move(dilemma, ago) + ag_my_move(dilemma, ago);
    return ag_defect_if(defects_on_code[code]);
}

/* Strategies that classify the opponent, and store the result in `notes`. */

static ag_move play_spiteful_tit_for_tat(ag_dilemma *dilemma) {
    int32_t *is_spiteful = &dilemma->history->notes[0];
    if (ag_their_defections(dilemma, 2) == 2) *is_spiteful = true;
    return *is_spiteful ? D : ag_their_move(dilemma, 1);
}

static ag_move play_prober(ag_dilemma *dilemma) {
    int32_t *is_exploitable = &dilemma->history->notes[0];
    if (ag_turn(dilemma) <= 3) return ag_defect_if(is_first_turn(dilemma));
    if (ag_turn(dilemma) == 4) *is_exploitable = ag_their_defections(dilemma, 2) == 0;
    return *is_exploitable ? D : ag_their_move(dilemma, 1);
}

/* Defects while a chi-squared test at 5% cannot distinguish the opponent from a fair coin. */
static ag_move play_stein_rapoport(ag_dilemma *dilemma) {
    constexpr double CRITICAL_VALUE = 3.841459; /* For one degree of freedom. */
    int32_t *looks_random = &dilemma->history->notes[0];
    if (ag_is_ending(dilemma, 2)) return D;
    if (ag_turn(dilemma) <= 4) return C;
    if (ag_turn(dilemma) % 15 == 0) {
        double excess = (double)count_excess_defections(dilemma);
        *looks_random = excess * excess / dilemma->history->turns <= CRITICAL_VALUE;
    }
    return *looks_random ? D : ag_their_move(dilemma, 1);
}

/* Estimates the probability that the opponent cooperates after each move, and plays the move with
 * the higher expected payoff. */
static ag_move play_downing(ag_dilemma *dilemma) {
    ag_history *history = dilemma->history;
    int32_t *cooperations_after = history->notes; /* Indexed by the preceding own move. */
    if (!is_first_turn(dilemma) && ag_their_move(dilemma, 1) == C)
        cooperations_after[ag_my_move(dilemma, 2)]++;
    if (ag_turn(dilemma) <= 2) return D;

    double response_to_c = cooperations_after[C] / (history->turns - history->my_defections + 1.0);
    double response_to_d =
        history->my_defections ? cooperations_after[D] / (double)history->my_defections : 0;
    double cooperation_payoff =
        response_to_c * dilemma->payoffs.reward + (1 - response_to_c) * dilemma->payoffs.sucker;
    double defection_payoff = response_to_d * dilemma->payoffs.temptation +
                              (1 - response_to_d) * dilemma->payoffs.punishment;
    if (cooperation_payoff == defection_payoff) return invert_move(ag_my_move(dilemma, 1));
    return ag_defect_if(defection_payoff > cooperation_payoff);
}

/* Strategies that punish with a block of moves, during which they ignore the opponent. */

enum { BLOCK_MOVES_LEFT, BLOCK_COUNT }; /* Indices in `notes`. */

static bool is_between_blocks(const ag_dilemma *dilemma) {
    return dilemma->history->notes[BLOCK_MOVES_LEFT] == 0;
}
static bool is_provoked(const ag_dilemma *dilemma) {
    return is_between_blocks(dilemma) && ag_their_move(dilemma, 1) == D;
}
static void start_block(ag_dilemma *dilemma, int32_t move_count) {
    dilemma->history->notes[BLOCK_MOVES_LEFT] = move_count;
}

/* Returns the next move of a block of defections that ends in `cooperation_count` cooperations.
 * Cooperates between blocks. */
static ag_move play_block(ag_dilemma *dilemma, int32_t cooperation_count) {
    return is_between_blocks(dilemma)
               ? C
               : ag_defect_if(dilemma->history->notes[BLOCK_MOVES_LEFT]-- > cooperation_count);
}

static ag_move play_soft_grudger(ag_dilemma *dilemma) {
    if (is_provoked(dilemma)) start_block(dilemma, 4 + 2);
    return play_block(dilemma, 2);
}

static ag_move play_gradual(ag_dilemma *dilemma) {
    if (is_provoked(dilemma)) start_block(dilemma, dilemma->history->their_defections + 2);
    return play_block(dilemma, 2);
}

static ag_move play_original_gradual(ag_dilemma *dilemma) {
    if (is_provoked(dilemma)) start_block(dilemma, ++dilemma->history->notes[BLOCK_COUNT] + 2);
    return play_block(dilemma, 2);
}

static ag_move play_shubik(ag_dilemma *dilemma) {
    if (is_provoked(dilemma) && ag_my_move(dilemma, 1) == C)
        start_block(dilemma, ++dilemma->history->notes[BLOCK_COUNT]);
    return play_block(dilemma, 0);
}

/* Lengthens each punishment by one move. Resets that length, at most every 20 turns, if the
 * opponent is 10 points behind and its moves are three standard deviations from random. */
static ag_move play_tideman_chieruzzi(ag_dilemma *dilemma) {
    enum { FORGIVEN_COUNT = BLOCK_COUNT + 1, RESTART_TURN };
    ag_history *history = dilemma->history;
    int32_t *notes = history->notes, turn = ag_turn(dilemma);
    if (ag_is_ending(dilemma, 2)) return D;
    if (is_first_turn(dilemma) || (notes[RESTART_TURN] && turn == notes[RESTART_TURN] + 1))
        return C;

    double lead = (dilemma->payoffs.temptation - dilemma->payoffs.sucker) *
                  (history->my_defections - history->their_defections);
    int64_t excess = count_excess_defections(dilemma) - 2 * (int64_t)notes[FORGIVEN_COUNT];
    if (lead >= 10 && ag_their_move(dilemma, 1) == C && !ag_is_ending(dilemma, 10) &&
        (!notes[RESTART_TURN] || turn - notes[RESTART_TURN] >= 20) &&
        excess * excess >= 9 * (int64_t)history->turns) {
        notes[BLOCK_MOVES_LEFT] = notes[BLOCK_COUNT] = 0;
        notes[FORGIVEN_COUNT] = history->their_defections;
        notes[RESTART_TURN] = turn;
    } else if (is_provoked(dilemma)) {
        start_block(dilemma, ++notes[BLOCK_COUNT]);
    }
    return play_block(dilemma, 0);
}

/* Stochastic strategies. */

static ag_move play_random(ag_dilemma *dilemma) { return ag_cooperate_with_chance(dilemma, 0.5); }

static ag_move play_generous_tit_for_tat(ag_dilemma *dilemma) {
    return ag_their_move(dilemma, 1) == C ? C : ag_cooperate_with_chance(dilemma, 1.0 / 3);
}

static ag_move play_grofman(ag_dilemma *dilemma) {
    return last_moves_match(dilemma) ? C : ag_cooperate_with_chance(dilemma, 2.0 / 7);
}

static ag_move play_joss(ag_dilemma *dilemma) {
    if (is_first_turn(dilemma)) return C;
    return ag_their_move(dilemma, 1) == D ? D : ag_cooperate_with_chance(dilemma, 0.9);
}

static ag_move play_tullock(ag_dilemma *dilemma) {
    if (ag_turn(dilemma) <= 11) return C;
    return ag_cooperate_with_chance(dilemma, (9 - ag_their_defections(dilemma, 10)) / 10.0);
}

static ag_move play_feld(ag_dilemma *dilemma) {
    if (ag_their_move(dilemma, 1) == D) return D;
    double chance = 1 - dilemma->history->turns * (0.5 / 200);
    return ag_cooperate_with_chance(dilemma, chance > 0.5 ? chance : 0.5);
}

/* Cooperates first, then with a probability for each last outcome: CC, CD, DC and DD. */
static ag_move play_memory_one(ag_dilemma *dilemma) {
    if (is_first_turn(dilemma)) return C;
    unsigned outcome = 2 * ag_my_move(dilemma, 1) + ag_their_move(dilemma, 1);
    return ag_cooperate_with_chance(dilemma, dilemma->numbers[outcome]);
}

// clang-format off
#define STRATEGY_ROW(name) {#name, play_##name},
const ag_prisoner_strategy prisoners_strategies[BUNDLED_STRATEGY_COUNT] = {
    FOR_EACH_STRATEGY(STRATEGY_ROW)
    [STRATEGY_memory_one] = {"memory_one:CC:CD:DC:DD", play_memory_one},
};
// clang-format on

ag_status prisoners_validate_entrant(const ag_entrant *entrant, ag_error *error) {
    for (int i = 0; i < AG_ENTRANT_NUMBERS; i++)
        if (entrant->numbers[i] < 0 || entrant->numbers[i] > 1)
            return ag_error_set(error, AG_BAD_INPUT, "%s: %g is not a probability from 0 to 1",
                                entrant->name, entrant->numbers[i]);
    return AG_OK;
}
