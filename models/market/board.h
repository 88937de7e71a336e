/* The state of the board, which is the facilitator, and the functions that its files share. */
#pragma once

#include "rules.h"

typedef enum : uint8_t {
    GATHERING,   /* Until every player has sent JoinGame. */
    NEGOTIATING, /* From StartRound to EndRound. */
    COLLECTING,  /* While the messages that crossed EndRound are in flight. */
    SETTLING,    /* Until every report and reply has arrived. */
    AUCTIONING,
    ENDING, /* Until EndGame has reached every player. */
} BoardState;

/* The board's record of a player. */
typedef struct {
    Application application;
    uint8_t role;
    ag_cents balance;
    ag_list companies; /* Of ag_company: those owned or rented, for the next message to it. */
    bool negotiating;  /* It has received StartRound, and not yet EndRound. */
    bool reported;     /* It has sent SendOffers in this round. */
    bool bankrupt, forfeited;
    bool kicked;
    int32_t chances, deals; /* The companies available to it so far, and its deals on them. */
} Account;

/* A company in play. */
typedef struct {
    ag_company company;
    Deal deal;    /* The standing offer when EndRound reached the manager. */
    Deal claimed; /* The deal that the manager reported. */
} Holding;

/* An offer or a withdrawal that reached a manager during the negotiation. */
typedef struct {
    int32_t company;
    bool withdrawal;
    Deal offer;
    ag_id manager;
    int64_t conversation;
} InvestorAction;

/* A manager's reply to an offer. */
typedef struct {
    ag_id from, to;
    bool accepted;
} Reply;

typedef struct {
    BoardState state;
    int32_t round;
    int32_t founded;        /* The number of companies created so far. */
    ag_directory directory; /* The active players, under "player", "manager" and "investor". */
    ag_map accounts;        /* Of Account, by player id. */
    ag_list holdings;       /* Of Holding, sorted by company number. */
    ag_list moves;          /* Of InvestorAction, in each manager's order of receipt. */
    ag_map replies;         /* Of Reply, by conversation. */
    ag_auction auction;
    ag_company lot;
    int32_t lots_left;
    int32_t told; /* The number of players who have received EndGame. */
} Board;

/* Returns null if `player` has not joined. */
AG_INLINE Account *find_account(const Board *board, ag_id player) {
    return ag_map_find(&board->accounts, sizeof(Account), player);
}

/* Returns null if no company in play has that number. */
AG_INLINE Holding *find_holding(const Board *board, int32_t company_number) {
    return market_find_company(&board->holdings, sizeof(Holding), company_number);
}

AG_INLINE void append_company(ag_agent *self, ag_list *companies, const ag_company *company) {
    *(ag_company *)ag_append(self, companies, sizeof *company) = *company;
}

/* board.c */
void market_board_create(ag_agent *self);
void market_board_handle_message(ag_agent *self, const ag_message *message);
void market_board_observe(ag_agent *self, const ag_message *message);

/* audit.c */
void market_record_message(ag_agent *self, const ag_message *message);
void market_record_report(ag_agent *self, const ag_message *message);
bool market_has_all_reports(const Board *board);

/* Sets each holding's `deal` to the deal to honour: one that both stood and was reported. */
void market_verify_deals(ag_agent *self);

/* settlement.c. Leaves in each account the companies that it owned or rented, at the new values. */
void market_settle_round(ag_agent *self);
