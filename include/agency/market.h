/* A strategy for the `market` game. It only makes decisions: the player agent that calls it
 * implements the protocol.
 *
 * A strategy in an external process receives the same question and returns the same answer, as
 * JSON. */
#pragma once

#include <agency/agency.h>

/* An amount of money. JSON and CSV show it in currency units, with two decimals. */
typedef int64_t ag_cents;
#define AG_MARKET_MAX_PRICE ((ag_cents)100000000000)

/* The camelCase member names are those of the protocol. */
typedef struct {
    char name[16];
    int32_t number; /* From 1, in order of creation. */
    bool isDoubleRevenue;
    bool isClosed; /* A closed deal has rented it for this round. */
    ag_cents value;
    double fluctuation; /* The maximum relative change of `value` in a round, up or down. */
    ag_id manager;      /* AG_FACILITATOR while it is up for auction. */
} ag_company;

/* The expected income from renting the company for one round. */
AG_INLINE ag_cents ag_company_income(const ag_company *company) {
    return company->isDoubleRevenue ? 2 * company->value : company->value;
}

/* An investor's view of a company, built from the messages that it has received in this round. */
typedef struct {
    ag_company company;
    ag_cents standing; /* The investor's own standing offer, or 0. */
    ag_cents beaten;   /* Its highest rejected or outbid offer since the last withdrawal. */
    int32_t offers;    /* The number of offers that it may still make. */
    bool pending;      /* An offer awaits its reply, which blocks other actions on the company. */
} ag_listing;

/* Whether the rules allow the investor to make an offer on the company now. */
AG_INLINE bool ag_listing_is_open(const ag_listing *listing) {
    return !listing->company.isClosed && !listing->pending && listing->offers > 0;
}

typedef enum { AG_NO_ROLE, AG_MANAGER, AG_INVESTOR } ag_market_role;

typedef enum {
    AG_DECIDE_OFFER, /* An investor may offer, close, withdraw or pass. */
    AG_DECIDE_REPLY, /* A manager accepts or rejects an offer that the rules allow. */
    AG_DECIDE_BID,   /* A manager may bid or pass. */
} ag_market_decision;

/* The event that triggered the question. */
typedef enum {
    AG_NEWS_OPENED,    /* A negotiation or a lot has opened. */
    AG_NEWS_WOKE,      /* The strategy's `wait` has elapsed. */
    AG_NEWS_OFFERED,   /* An offer has arrived. */
    AG_NEWS_ACCEPTED,  /* The manager has accepted its offer. */
    AG_NEWS_REJECTED,  /* The manager has rejected its offer. */
    AG_NEWS_OUTBID,    /* Its offer no longer stands, or another manager has bid. */
    AG_NEWS_AVAILABLE, /* Another investor has withdrawn from a company that it offered on. */
} ag_market_news;

typedef struct {
    int64_t seed; /* Specific to the player, constant during the game, and below 2^53. */
    ag_id player;
    uint8_t role, decision, news; /* ag_market_role, ag_market_decision and ag_market_news. */
    int32_t round, rounds;
    int32_t managers, investors; /* The numbers still playing. */
    double remaining;            /* Seconds left to negotiate, or to send a bid. */
    double duration;             /* A negotiation's length, or a lot's timeout, in seconds. */

    ag_cents balance;
    ag_cents promised; /* The sum of an investor's standing offers. */
    ag_cents fee;      /* What a manager pays for each company, each round. */
    ag_cents step;     /* The minimum increment over a standing offer or the highest bid. */
    ag_cents least; /* The minimum legal price, given the messages that the player has received. */

    /* The company that the event concerns. Its `number` is 0 if there is none. */
    ag_company company;
    int32_t listing; /* Its index in `listings`, or -1. */
    ag_id opponent;  /* The other party to the offer, or the highest bidder; or AG_NOBODY. */
    ag_cents price;  /* Of that offer or bid. */
    bool closed;     /* That offer is a closed one. */

    ag_list listings; /* Of ag_listing: for an investor every company, and for a manager its own. */
} ag_market_question;

/* Returns the listing of the company that the event concerns, or null if there is none. */
AG_INLINE const ag_listing *ag_market_subject(const ag_market_question *question) {
    const ag_listing *listings = question->listings.items;
    return question->listing < 0 ? NULL : &listings[question->listing];
}

typedef enum {
    AG_MARKET_PASS, /* In reply to an offer, equivalent to AG_MARKET_REJECT. */
    AG_MARKET_OFFER,
    AG_MARKET_CLOSE,
    AG_MARKET_WITHDRAW,
    AG_MARKET_ACCEPT,
    AG_MARKET_REJECT,
    AG_MARKET_BID,
} ag_market_action;

/* An answer that breaks the rules is logged, and treated as a pass. */
typedef struct {
    uint8_t action;  /* An ag_market_action. */
    int32_t company; /* A company's number. 0 selects the question's company. */
    ag_cents price;
    double wait; /* If positive, requests another offer or bid question within this many seconds. */
} ag_market_answer;

enum { AG_MARKET_MEMORY = 16 };

typedef struct {
    const char *name;

    /* `memory` starts at zero and persists for the game. `self` provides random numbers, the log
     * and, for state that does not fit in `memory`, the parameter map. */
    ag_market_answer (*decide)(ag_agent *self, const ag_market_question *question,
                               double memory[AG_MARKET_MEMORY]);
} ag_market_strategy;

/* Exports a file's strategy: `AG_MARKET_STRATEGY = {.name = "mine", .decide = decide_action};`. */
#define AG_MARKET_STRATEGY AG_API const ag_market_strategy ag_market_entrant
