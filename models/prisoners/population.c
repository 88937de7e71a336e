/* The iterated Prisoner's Dilemma in a population of agents. Each step is one game, in three
 * phases:
 *
 *     pair   Every prisoner requests a random partner.
 *     move   It chooses a move from its history with that partner, and sends it.
 *     score  It receives the partner's move, adds the payoff, and updates that history.
 *
 * A prisoner retires after `games` games, or when no other prisoner is alive. */
#include "prisoners.h"

#include <inttypes.h>
#include <string.h>

enum { PRISONER };                        /* Kinds. */
enum { PARTNER, MOVE, FORFEIT };          /* Message types. */
enum { COOPERATION, MOVES, FIRST_SCORE }; /* Metrics. There is a score for each strategy. */

/* Each strategy has these integer tallies. Its score is computed from them, so it does not depend
 * on the order of a floating-point sum. */
enum { GAMES, MY_DEFECTIONS, THEIR_DEFECTIONS, MUTUAL_DEFECTIONS, TALLIES_PER_STRATEGY };

/* Individual games are logged only if prisoners x games is within this limit. */
static constexpr int64_t MAX_LOGGED_MOVES = 1000;

/* One entry of the parameter `strategies`. */
typedef struct {
    uint8_t strategy;
    int32_t guest; /* For EXTERNAL_STRATEGY, the index among the external strategies. */
    double numbers[AG_ENTRANT_NUMBERS];
} StrategyConfig;

/* The game in progress. In an asynchronous run, MOVE can arrive before PARTNER. */
typedef struct {
    bool asked;     /* A partner has been requested. */
    bool moved;     /* This prisoner has sent its move. */
    bool answered;  /* The partner has sent MOVE or FORFEIT. */
    bool abandoned; /* The partner has forfeited. */
    uint8_t mine, theirs;
    ag_id partner;
    ag_history past; /* A working copy of the history with the partner. */
} Meeting;

/* A compact history of one game. In a large population, few opponents are met twice. */
typedef struct {
    uint8_t mine, theirs;
} FirstGame;

typedef struct {
    uint8_t strategy;
    int32_t played;
    double score;
    Meeting meeting;
    ag_map memories;    /* Of ag_history, by opponent id. Takes precedence over first_games. */
    ag_map first_games; /* Of FirstGame, by opponent id. */
    int32_t guest;      /* As in StrategyConfig. */
    double numbers[AG_ENTRANT_NUMBERS];
    ag_exec_link process;
} Prisoner;

typedef struct {
    ag_list lineup; /* Of StrategyConfig. */
} FacilitatorState;

static void parse_strategies(ag_agent *self) {
    const Settings *settings = ag_parameters(self);
    FacilitatorState *me = ag_state(self);
    ag_list list = {};
    ag_error error;
    ag_status status =
        ag_entrants_find(ag_facilitator_of(self), settings->strategies, &list, &error);
    const ag_entrant *entrants = list.items;
    for (uint32_t i = 0; i < list.count && status == AG_OK; i++) {
        const ag_entrant *entrant = &entrants[i];
        status = prisoners_validate_entrant(entrant, &error);
        StrategyConfig *config = ag_append(self, &me->lineup, sizeof *config);
        bool is_bundled = entrant->index < BUNDLED_STRATEGY_COUNT;
        config->strategy = is_bundled ? (uint8_t)entrant->index : EXTERNAL_STRATEGY;
        config->guest = entrant->index - config->strategy;
        memcpy(config->numbers, entrant->numbers, sizeof config->numbers);
    }
    if (status != AG_OK) ag_fail(self, "strategies: %s", error.message);
    ag_list_free(&list);
}

/* Assigns the strategies round-robin, in id order. */
static void create_prisoner(ag_agent *self) {
    const FacilitatorState *facilitator = ag_read(self, AG_FACILITATOR);
    const StrategyConfig *configs = facilitator->lineup.items;
    const StrategyConfig *config = &configs[(ag_self(self) - 1) % facilitator->lineup.count];
    Prisoner *me = ag_state(self);
    me->strategy = config->strategy;
    me->guest = config->guest;
    memcpy(me->numbers, config->numbers, sizeof me->numbers);
}

static ag_contestant get_contestant(ag_agent *self) {
    const Prisoner *me = ag_state(self);
    int index = me->strategy + (me->strategy == EXTERNAL_STRATEGY ? me->guest : 0);
    return ag_contestant_at(ag_facilitator_of(self), index);
}

static void fail_unknown_external_strategy(ag_agent *self) {
    const Prisoner *me = ag_state(self);
    ag_fail(self, "there is no guest %d in `strategies`", me->guest);
}

static void admit_prisoner(ag_agent *self) {
    Prisoner *me = ag_state(self);
    if (me->played < 0) ag_fail(self, "played must be at least 0, not %d", me->played);
    if (me->guest < 0 || me->guest > INT32_MAX - EXTERNAL_STRATEGY || !get_contestant(self).name)
        fail_unknown_external_strategy(self);
    for (int i = 0; i < AG_ENTRANT_NUMBERS; i++)
        if (me->numbers[i] < 0 || me->numbers[i] > 1)
            ag_fail(self, "numbers: %g is not a probability from 0 to 1", me->numbers[i]);
    me->meeting = (Meeting){}; /* A game begun in another run will get no messages. */
}

static void retire_prisoner(ag_agent *self) {
    const Prisoner *me = ag_state(self);
    ag_log(self, "Prisoner %" PRId64 " (%s) retires with %.15g points from %d games.",
           ag_self(self), get_contestant(self).name, me->score, me->played);
    ag_die(self);
}

static void request_partner(ag_agent *self) {
    const Settings *settings = ag_parameters(self);
    Prisoner *me = ag_state(self);
    if (me->meeting.asked) return;
    if (me->played >= settings->games) {
        retire_prisoner(self);
        return;
    }
    me->meeting.asked = true;
    ag_pair_request(self, PARTNER);
}

static ag_history load_history(const Prisoner *me, ag_id opponent) {
    const ag_history *stored = ag_map_find(&me->memories, sizeof *stored, opponent);
    if (stored) return *stored;
    ag_history history = {};
    const FirstGame *first_game = ag_map_find(&me->first_games, sizeof *first_game, opponent);
    if (first_game) record_turn(&history, first_game->mine, first_game->theirs);
    return history;
}

/* Adds the finished game to the history with the partner. */
static void store_history(ag_agent *self, Meeting *meeting) {
    static constexpr int32_t empty_notes[AG_NOTES] = {};
    Prisoner *me = ag_state(self);
    ag_history *history = &meeting->past;
    record_turn(history, meeting->mine, meeting->theirs);
    if (history->turns == 1 && memcmp(history->notes, empty_notes, sizeof empty_notes) == 0) {
        FirstGame *entry = ag_put(self, &me->first_games, sizeof *entry, meeting->partner);
        *entry = (FirstGame){.mine = meeting->mine, .theirs = meeting->theirs};
    } else {
        ag_history *entry = ag_put(self, &me->memories, sizeof *entry, meeting->partner);
        *entry = *history;
    }
}

/* Returns false if the strategy has forfeited. */
static bool choose_move(ag_agent *self, ag_id partner, Move *choice) {
    Prisoner *me = ag_state(self);
    ag_contestant contestant = get_contestant(self);
    me->meeting.past = load_history(me, partner);
    ag_dilemma dilemma = {.history = &me->meeting.past,
                          .payoffs = get_payoffs(ag_parameters(self)),
                          .numbers = me->numbers,
                          .random = ag_random_bits(self)};
    if (contestant.strategy) {
        const ag_prisoner_strategy *strategy = contestant.strategy;
        choice->move = strategy->choose(&dilemma) != AG_COOPERATE;
        return true;
    }
    if (!contestant.outsider) {
        fail_unknown_external_strategy(self);
        return false;
    }
    MoveRequest request = {.player = ag_self(self), .opponent = partner};
    return ag_exec_ask(self, &me->process, contestant.outsider,
                       prisoners_prepare_exchange(&dilemma, &request, choice));
}

/* `partner` is AG_NOBODY if the prisoner was left unpaired. */
static void start_game(ag_agent *self, ag_id partner) {
    const Settings *settings = ag_parameters(self);
    Prisoner *me = ag_state(self);
    Move choice = {};
    if (partner == AG_NOBODY) {
        me->meeting.asked = false;
        if (ag_alive_count(self, PRISONER) == 1) retire_prisoner(self);
    } else if (choose_move(self, partner, &choice)) {
        choice.move ^= ag_chance(self, settings->noise);
        ag_send(self, partner, MOVE, &choice);
        me->meeting.moved = true;
        me->meeting.mine = choice.move;
        me->meeting.partner = partner;
    } else {
        ag_send(self, partner, FORFEIT, nullptr);
        retire_prisoner(self);
    }
}

static void log_game(ag_agent *self, const Meeting *meeting, double payoff) {
    static const char *const verbs[] = {[AG_COOPERATE] = "cooperates", [AG_DEFECT] = "defects"};
    const Settings *settings = ag_parameters(self);
    if ((int64_t)settings->prisoners * settings->games > MAX_LOGGED_MOVES) return;
    ag_log(self, "Prisoner %" PRId64 " %s while prisoner %" PRId64 " %s, and gets %g.",
           ag_self(self), verbs[meeting->mine != 0], meeting->partner, verbs[meeting->theirs != 0],
           payoff);
}

static void score_game(ag_agent *self) {
    Prisoner *me = ag_state(self);
    ag_move mine = me->meeting.mine, theirs = me->meeting.theirs;
    store_history(self, &me->meeting);
    double payoff = compute_score(get_payoffs(ag_parameters(self)), 1, mine, theirs, mine & theirs);
    log_game(self, &me->meeting, payoff);
    me->score += payoff;
    me->played++;

    int first_tally = me->strategy * TALLIES_PER_STRATEGY;
    ag_tally(self, first_tally + GAMES, 1);
    ag_tally(self, first_tally + MY_DEFECTIONS, mine);
    ag_tally(self, first_tally + THEIR_DEFECTIONS, theirs);
    ag_tally(self, first_tally + MUTUAL_DEFECTIONS, mine & theirs);
}

static void handle_message(ag_agent *self, const ag_message *message) {
    Prisoner *me = ag_state(self);
    Meeting *meeting = &me->meeting;
    if (message->type == PARTNER) {
        start_game(self, *(const ag_id *)ag_content(message));
    } else {
        meeting->answered = true;
        meeting->abandoned = message->type == FORFEIT;
        if (message->type == MOVE) meeting->theirs = ((const Move *)ag_content(message))->move;
    }
    if (!meeting->moved || !meeting->answered) return;
    if (!meeting->abandoned) score_game(self);
    *meeting = (Meeting){};
}

static void compute_metrics(ag_facilitator *facilitator, double *metrics) {
    ag_payoffs payoffs = get_payoffs(ag_facilitator_parameters(facilitator));
    int64_t move_count = 0, defection_count = 0;
    for (int strategy = 0; strategy <= EXTERNAL_STRATEGY; strategy++) {
        int64_t tallies[TALLIES_PER_STRATEGY];
        for (int i = 0; i < TALLIES_PER_STRATEGY; i++)
            tallies[i] = ag_facilitator_tally(facilitator, strategy * TALLIES_PER_STRATEGY + i);
        double score = compute_score(payoffs, tallies[GAMES], tallies[MY_DEFECTIONS],
                                     tallies[THEIR_DEFECTIONS], tallies[MUTUAL_DEFECTIONS]);
        metrics[FIRST_SCORE + strategy] = tallies[GAMES] ? score / (double)tallies[GAMES] : NAN;
        move_count += tallies[GAMES];
        defection_count += tallies[MY_DEFECTIONS];
    }
    metrics[MOVES] = (double)move_count;
    metrics[COOPERATION] =
        move_count ? (double)(move_count - defection_count) / (double)move_count : NAN;
}

// clang-format off
#define STRATEGY_NAME(name) #name,
static const char *const strategy_names[] = {
    FOR_EACH_STRATEGY(STRATEGY_NAME)
    [STRATEGY_memory_one] = "memory_one",
    [EXTERNAL_STRATEGY] = "guest",
    nullptr,
};

#define SCORE_HELP "Mean points per game"
#define STRATEGY_METRIC(name) {"score_" #name, SCORE_HELP},
static const ag_metric metrics[] = {
    [COOPERATION] = {"cooperation", "The fraction of all moves so far that were cooperations"},
    [MOVES] = {"moves", "Moves scored so far: two per game"},
    FOR_EACH_STRATEGY(STRATEGY_METRIC)
    [FIRST_SCORE + STRATEGY_memory_one] = {"score_memory_one", SCORE_HELP},
    [FIRST_SCORE + EXTERNAL_STRATEGY] = {"score_guest", SCORE_HELP},
};
// clang-format on

static const ag_parameter parameters[] = {
    AG_PARAMETER(Settings, prisoners, "60", 0, AG_MAX_AGENTS, "The size of the population",
                 .slider_most = 1000),
    AG_PARAMETER(Settings, strategies, "cooperator,defector,tit_for_tat",
                 .help = "The population's strategies, assigned round-robin"),
    AG_PARAMETER(Settings, games, "1000", 0, 1e9, "Games that a prisoner plays before retiring",
                 .slider_most = 10'000),
    AG_PARAMETER(Settings, reward, "3", -1e9, 1e9, "Points when both cooperate", .slider_most = 10),
    AG_PARAMETER(Settings, sucker, "0", -1e9, 1e9, "Points for cooperating with a defector",
                 .slider_most = 10),
    AG_PARAMETER(Settings, temptation, "5", -1e9, 1e9, "Points for defecting against a cooperator",
                 .slider_most = 10),
    AG_PARAMETER(Settings, punishment, "1", -1e9, 1e9, "Points when both defect",
                 .slider_most = 10),
    AG_PARAMETER(Settings, noise, "0", 0, 1, "The probability that a move is flipped",
                 .live = true),
    AG_PARAMETER(Settings, turns, "200", 1, 1e9, "In a tournament, the length of a match",
                 .slider_most = 1000),
    AG_PARAMETER(Settings, end_chance, "0", 0, 1,
                 "In a tournament, instead of `turns`: the probability that a turn is the last"),
};

static const ag_record strategy_config_record =
    AG_FIELDS(StrategyConfig, (strategy, .choices = strategy_names), guest, numbers);
static const ag_record history_record = AG_FIELDS(ag_history, mine, theirs, turns, my_defections,
                                                  their_defections, mutual_defections, notes);
static const ag_record first_game_record = AG_FIELDS(FirstGame, mine, theirs);
static const ag_record meeting_record = AG_FIELDS(Meeting, asked, moved, answered, abandoned, mine,
                                                  theirs, partner, (past, .of = &history_record));

static const ag_kind kinds[] = {
    [PRISONER] = {
        .name = "prisoner",
        .state = AG_FIELDS(
            Prisoner, (strategy, .choices = strategy_names), (played, .optional = true),
            (score, .optional = true), (meeting, .of = &meeting_record, .optional = true),
            (memories, .of = &history_record, .optional = true),
            (first_games, .of = &first_game_record, .optional = true), (guest, .optional = true),
            (numbers, .optional = true), (process, .of = &ag_of_exec_link, .optional = true)),
        .count = "prisoners",
        .create = create_prisoner,
        .admit = admit_prisoner,
        .update = request_partner,
        .on_message = handle_message,
        .look = {.colour = "strategy"},
    }};

static const ag_phase phases[] = {
    {.name = "pair"},
    {.name = "move", .mail_only = true},
    {.name = "score", .mail_only = true},
};

static const ag_message_type messages[] = {
    [PARTNER] = {.name = "partner", .content = &ag_of_id},
    [MOVE] = {.name = "move", .content = &prisoners_move_record},
    [FORFEIT] = {.name = "forfeit", .performative = AG_CANCEL},
};

AG_MODEL(prisoners) = {
    .name = "prisoners",
    .help = "Axelrod's iterated Prisoner's Dilemma, as a society or a tournament",
    .parameters = AG_TABLE(parameters),
    .kinds = AG_TABLE(kinds),
    .phases = AG_TABLE(phases),
    .messages = AG_TABLE(messages),
    .metrics = AG_TABLE(metrics),
    .tallies = (size_t)(EXTERNAL_STRATEGY + 1) * TALLIES_PER_STRATEGY,
    .facilitator = {.name = "prison",
                    .state = AG_FIELDS(FacilitatorState, (lineup, .of = &strategy_config_record)),
                    .create = parse_strategies},
    .measure = compute_metrics,
    .tournament = &prisoners_tournament,
};
