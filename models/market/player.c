/* The part of a player's state machine that both roles share: joining, rounds and leaving. */
#include "player.h"

#include <string.h>

/* Finds the entrant at `index`, modulo the count, in the comma-separated `names`. If a name is
 * invalid, fails the run and returns false. */
static bool find_entrant(ag_agent *self, const char *names, int64_t index, ag_entrant *entrant) {
    ag_list list = {};
    ag_error error;
    bool is_found = ag_entrants_find(ag_facilitator_of(self), names, &list, &error) == AG_OK;
    const ag_entrant *entrants = list.items;
    if (is_found)
        *entrant = entrants[index % list.count];
    else
        ag_fail(self, "%s", error.message);
    ag_list_free(&list);
    return is_found;
}

/* Assigns the strategies round-robin, in id order. */
void market_player_create(ag_agent *self) {
    const Settings *settings = ag_parameters(self);
    Player *me = ag_state(self);
    ag_entrant entrant;
    if (find_entrant(self, settings->strategies, ag_self(self) - 1, &entrant))
        memcpy(me->strategy, entrant.name, sizeof me->strategy);
}

Application market_make_application(const Player *player) {
    Application application = {};
    memcpy(application.name, player->name, sizeof application.name);
    memcpy(application.strategy, player->strategy, sizeof application.strategy - 1);
    return application;
}

/* An exact name may contain commas, so `name` is parsed as a list only if it matches none. */
static int find_contestant_index(ag_agent *self, const char *name) {
    const ag_facilitator *facilitator = ag_facilitator_of(self);
    const char *candidate;
    for (int index = 0; (candidate = ag_contestant_at(facilitator, index).name); index++)
        if (strcmp(candidate, name) == 0) return index;
    ag_entrant entrant;
    return find_entrant(self, name, 0, &entrant) ? entrant.index : 0;
}

/* A supplied player without a strategy is assigned one. */
void market_player_admit(ag_agent *self) {
    Player *me = ag_state(self);
    if (me->state != JOINING || me->role != AG_NO_ROLE || me->balance)
        ag_fail(self,
                "a starting player can be given only its strategy, not state, role or balance");
    if (!me->strategy[0]) market_player_create(self);
    me->contestant = find_contestant_index(self, me->strategy);
}

void market_player_start(ag_agent *self) {
    Player *me = ag_state(self);
    market_player_admit(self); /* The host may have modified the agent since set-up. */
    me->seed = (int64_t)(ag_random_bits(self) >> 11); /* 53 bits are exact in any JSON parser. */
    market_format_player_name(ag_self(self), me->name);

    Application application = market_make_application(me);
    ag_send(self, AG_FACILITATOR, JOIN_GAME, &application);
}

void market_reset_listings(ag_agent *self, const ag_list *companies) {
    const Settings *settings = ag_parameters(self);
    const ag_company *items = companies->items;
    Player *me = ag_state(self);
    me->listings.count = 0;
    for (uint32_t i = 0; i < companies->count; i++) {
        ag_listing *listing = ag_append(self, &me->listings, sizeof *listing);
        *listing = (ag_listing){.company = items[i], .offers = settings->max_offers};
    }
}

static void handle_role(ag_agent *self, const ag_message *message) {
    const SetupPlayer *setup = ag_content(message);
    Player *me = ag_state(self);
    me->role = setup->role;
    me->state = WAITING;
}

static void handle_balance(ag_agent *self, const ag_message *message) {
    const UpdatePlayer *update = ag_content(message);
    Player *me = ag_state(self);
    me->balance = update->balance;
    me->nr_managers = update->nrManagers;
    me->nr_investors = update->nrInvestors;
}

static void handle_pre_round(ag_agent *self, const ag_message *message) {
    const UpdateState *update = ag_content(message);
    Player *me = ag_state(self);
    me->round = update->round;
}

static void handle_start_round(ag_agent *self, const ag_message *message) {
    const Settings *settings = ag_parameters(self);
    Player *me = ag_state(self);
    me->state = DEALING;
    me->closes = ag_now(self) + ag_seconds(settings->negotiation);
}

static void handle_end_round(ag_agent *self, const ag_message *message) {
    Player *me = ag_state(self);
    me->state = WAITING;
    market_cancel_alarm(self);
}

static void handle_kick(ag_agent *self, const ag_message *message) {
    Player *me = ag_state(self);
    me->state = KICKED;
}

static void handle_end_game(ag_agent *self, const ag_message *message) {
    const Result *result = ag_content(message);
    const Winner *winners = result->winners.items;
    Player *me = ag_state(self);
    if (me->state != KICKED) me->state = FINISHED;
    for (uint32_t i = 0; i < result->winners.count; i++)
        me->won |= winners[i].player == ag_self(self);
}

static const Transition common_transitions[MESSAGE_TYPE_COUNT] = {
    [SET_PLAYER_ROLE] = {IN_STATE(JOINING), handle_role},
    [SET_INITIAL_BALANCE] = {IN_STATE(WAITING), handle_balance},
    [PRE_ROUND] = {IN_STATE(WAITING), handle_pre_round},
    [START_ROUND] = {IN_STATE(WAITING), handle_start_round},
    [END_ROUND] = {IN_STATE(DEALING), handle_end_round},
    [UPDATE_BALANCE] = {IN_STATE(WAITING), handle_balance},
    [KICK_PLAYER] = {IN_STATE(WAITING), handle_kick},
    [END_GAME] = {IN_STATE(WAITING) | IN_STATE(KICKED), handle_end_game},
};

/* Checks the invariants that the handlers index by. The host can break them, because it may write
 * any scalar field between steps. */
static bool is_state_consistent(const Player *me, const ag_message *message) {
    if (me->role == AG_MANAGER) return me->books.count == me->listings.count;
    return me->listings.count > 0 || (me->state != DEALING && message->type != START_ROUND);
}

void market_player_handle_message(ag_agent *self, const ag_message *message) {
    const Player *me = ag_state(self);
    /* Only the board may send the types outside this range. */
    bool is_player_type = message->type >= SEND_OFFER && message->type <= AVAILABLE_COMPANY;
    if (!is_player_type && !ag_is_timer(message) && message->from != AG_FACILITATOR) return;
    if (!is_state_consistent(me, message)) {
        ag_fail(self, "role or state was modified, which only the board's messages may do");
        return;
    }

    /* Both tables are indexed by the state before the message, which the first may change. */
    PlayerState state = me->state;
    dispatch_message(self, common_transitions, state, message);
    const Transition *role_transitions =
        me->role == AG_MANAGER ? market_manager_transitions : market_investor_transitions;
    dispatch_message(self, role_transitions, state, message);
}
