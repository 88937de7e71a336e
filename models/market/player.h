/* The state of a player, and the functions that the players' files share. */
#pragma once

#include "rules.h"

#include <agency/entrant.h>
#include <agency/exec.h>

typedef enum : uint8_t {
    JOINING,   /* Until SetPlayerRole. */
    WAITING,   /* Outside negotiations and auctions. */
    DEALING,   /* From StartRound to EndRound. */
    ATTENDING, /* A manager, between the lots of an auction. */
    BIDDING,   /* A manager, during a lot. */
    KICKED,
    FINISHED,
} PlayerState;

/* A manager's record of the negotiation on one company. */
typedef struct {
    Deal deal;
    ag_map offers; /* Of int32_t, by investor id: the number of offers made. */
} OfferBook;

typedef struct {
    uint8_t role;
    char strategy[AG_ENTRANT_NAME];
    ag_cents balance;
    PlayerState state;
    bool won;
    int32_t illegal; /* The number of its answers that broke the rules. */

    char name[PLAYER_NAME_SIZE];
    int32_t contestant; /* Its strategy's index, for ag_contestant_at. */
    int64_t seed;
    double memory[AG_MARKET_MEMORY];
    ag_exec_link process;

    int32_t round, nr_managers, nr_investors;
    ag_time closes;   /* Its estimate of the deadline for an offer or a bid. */
    ag_timer alarm;   /* The timer for the strategy's `wait`, or 0. */
    ag_time wakes;    /* That timer's deadline. */
    ag_list listings; /* Of ag_listing, sorted by company number. */

    /* Investors only. */
    ag_proposals proposals;
    ag_cents promised; /* The sum of its standing offers. */

    /* Managers only. */
    ag_list books;     /* Of OfferBook, parallel to `listings`. */
    ag_list investors; /* Of ag_id. */
    ag_company lot;
    int64_t auction; /* The lot's conversation. */
    ag_id leader;
    ag_cents highest;
} Player;

/* Returns null if the player has no listing of that company. */
AG_INLINE ag_listing *find_listing(const Player *me, int32_t company_number) {
    return market_find_company(&me->listings, sizeof(ag_listing), company_number);
}

AG_INLINE int32_t get_listing_index(const Player *me, const ag_listing *listing) {
    const ag_listing *listings = me->listings.items;
    return (int32_t)(listing - listings);
}

/* player.c */
void market_player_create(ag_agent *self);
void market_player_admit(ag_agent *self);
void market_player_start(ag_agent *self);
void market_player_handle_message(ag_agent *self, const ag_message *message);
void market_reset_listings(ag_agent *self, const ag_list *companies);
Application market_make_application(const Player *player);

/* decision.c */
extern const ag_record market_listing_record;
void market_reject_answer(ag_agent *self, ag_market_answer answer, const char *reason);
void market_cancel_alarm(ag_agent *self);

/* The caller sets the members of `question` that describe the event, and this sets the others.
 * `listing` is the company that the event concerns, or null. */
ag_market_answer market_query_strategy(ag_agent *self, ag_market_question *question,
                                       const ag_listing *listing);

/* investor.c and manager.c: each role's transitions, in addition to those of every player. */
extern const Transition market_investor_transitions[MESSAGE_TYPE_COUNT];
extern const Transition market_manager_transitions[MESSAGE_TYPE_COUNT];
