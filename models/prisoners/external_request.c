/* Builds the request for a move from a strategy that runs in an external process. */
#include "prisoners.h"

static const char *const move_names[] = {[AG_COOPERATE] = "C", [AG_DEFECT] = "D", nullptr};
const ag_record prisoners_move_record = AG_FIELDS(Move, (move, .choices = move_names));

static const ag_record request_record = AG_FIELDS(
    MoveRequest, match, player, opponent, turn, length, mine, theirs, my_score, their_score, seed);

ag_exchange prisoners_prepare_exchange(ag_dilemma *dilemma, MoveRequest *request, Move *response) {
    const ag_history *history = dilemma->history;
    int move_count = history->turns < AG_MOVES_KEPT ? history->turns : AG_MOVES_KEPT;
    for (int i = 0; i < move_count; i++) {
        request->mine[i] = move_names[ag_my_move(dilemma, move_count - i)][0];
        request->theirs[i] = move_names[ag_their_move(dilemma, move_count - i)][0];
    }
    request->mine[move_count] = '\0';
    request->theirs[move_count] = '\0';
    request->turn = ag_turn(dilemma);
    request->length = dilemma->length;
    request->my_score = compute_my_score(dilemma->payoffs, history);
    request->their_score = compute_their_score(dilemma->payoffs, history);
    /* 53 bits, so that a JSON parser that uses doubles reads the seed exactly. */
    request->seed = (int64_t)(ag_stream_next(&dilemma->random) >> 11);
    return (ag_exchange){.question_record = &request_record,
                         .question = request,
                         .answer_record = &prisoners_move_record,
                         .answer = response};
}
