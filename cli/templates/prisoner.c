/* A strategy for the Prisoner's Dilemma: tit for tat that forgives the first three defections.
 *
 *     agency tournament prisoners --entrants all,starter.c
 *     agency run prisoners --set strategies=starter.c,defector
 */
#include <agency/prisoner.h>

static constexpr int32_t MAX_FORGIVEN = 3;

/* Keep state in `notes`, which starts at zero for each opponent. Never use a global variable:
 * matches run concurrently. */
static ag_move choose_move(ag_dilemma *dilemma) {
    int32_t *forgiven_count = &dilemma->history->notes[0];
    if (ag_their_move(dilemma, 1) == AG_COOPERATE) return AG_COOPERATE;
    if (*forgiven_count == MAX_FORGIVEN) return AG_DEFECT;
    ++*forgiven_count;
    return AG_COOPERATE;
}

AG_PRISONER_STRATEGY = {.name = "starter", .choose = choose_move};
