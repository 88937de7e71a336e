/* Strategies for the iterated Prisoner's Dilemma. The same function plays in the population model,
 * in tournaments and in the Moran process. */
#pragma once

#include <agency/random.h>
#include <agency/stamp.h>

typedef enum { AG_COOPERATE, AG_DEFECT } ag_move;

enum { AG_MOVES_KEPT = 64, AG_NOTES = 4 };

/* A prisoner's history with one opponent. Moves are recorded after noise has been applied. */
typedef struct {
    uint64_t mine,
        theirs;    /* One bit per move, with the latest in bit 0. A set bit is a defection. */
    int32_t turns; /* The number of turns played. */
    int32_t my_defections, their_defections, mutual_defections;
    int32_t notes[AG_NOTES]; /* Initially zero. The only member that a strategy may write. */
} ag_history;

typedef struct {
    double reward, sucker, temptation, punishment;
} ag_payoffs;

/* The input of one decision. */
typedef struct {
    ag_history *history;
    int32_t length; /* The number of turns in the match, or 0 if the players do not know it. */
    ag_payoffs payoffs;
    const double *numbers; /* The arguments after the name, as in "memory_one:1:0:0:1". */
    uint64_t random;       /* A random stream, for the ag_stream_* functions. */
} ag_dilemma;

typedef struct {
    const char *name;
    ag_move (*choose)(ag_dilemma *dilemma);
} ag_prisoner_strategy;

/* Exports a file's strategy: `AG_PRISONER_STRATEGY = {.name = "mine", .choose = choose_move};`. */
#define AG_PRISONER_STRATEGY AG_API const ag_prisoner_strategy ag_prisoner_entrant

/* Returns the number of the current turn, from 1. */
AG_INLINE int32_t ag_turn(const ag_dilemma *dilemma) { return dilemma->history->turns + 1; }

/* These two return an earlier move. `turns_ago` is from 1 to AG_MOVES_KEPT. Moves before the first
 * turn are AG_COOPERATE. */
AG_INLINE ag_move ag_my_move(const ag_dilemma *dilemma, int turns_ago) {
    return (ag_move)(dilemma->history->mine >> (turns_ago - 1) & 1);
}

AG_INLINE ag_move ag_their_move(const ag_dilemma *dilemma, int turns_ago) {
    return (ag_move)(dilemma->history->theirs >> (turns_ago - 1) & 1);
}

/* Counts the opponent's defections in the last `turns` turns. `turns` is from 1 to AG_MOVES_KEPT.
 */
AG_INLINE int ag_their_defections(const ag_dilemma *dilemma, int turns) {
    return __builtin_popcountll(dilemma->history->theirs << (AG_MOVES_KEPT - turns));
}

/* Whether the current turn is among the last `turns`. False if the length is unknown. */
AG_INLINE bool ag_is_ending(const ag_dilemma *dilemma, int turns) {
    return dilemma->length != 0 && dilemma->length - dilemma->history->turns <= turns;
}

AG_INLINE ag_move ag_defect_if(bool condition) { return condition ? AG_DEFECT : AG_COOPERATE; }

AG_INLINE ag_move ag_cooperate_with_chance(ag_dilemma *dilemma, double probability) {
    return ag_defect_if(ag_stream_uniform(&dilemma->random) >= probability);
}
