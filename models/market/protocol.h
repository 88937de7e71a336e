/* The game's 24 messages and their payloads. docs/market-protocol.md specifies them, including
 * the camelCase member names, which appear in traces. */
#pragma once

#include <agency/market.h>

enum {
    JOIN_GAME,
    SET_PLAYER_ROLE,
    SET_INITIAL_BALANCE,
    PRE_ROUND,
    UPDATE_INVESTOR_COMPANIES,
    UPDATE_MANAGER_COMPANIES,
    START_ROUND,
    SEND_OFFER,
    REPLY_OFFER,
    CLOSE_COMPANY,
    OUTBID_OFFER,
    WITHDRAW_OFFER,
    AVAILABLE_COMPANY,
    END_ROUND,
    SEND_OFFERS,
    UPDATE_BALANCE,
    KICK_PLAYER,
    START_AUCTION,
    START_COMPANY_AUCTION,
    SEND_BID,
    REPLY_BID,
    END_COMPANY_AUCTION,
    END_AUCTION,
    END_GAME,
    ALARM, /* A timer's type. It is never sent. */
    MESSAGE_TYPE_COUNT,
};

static constexpr size_t PLAYER_NAME_SIZE = 32;

typedef struct {
    char name[PLAYER_NAME_SIZE];
    char strategy[64]; /* The strategy's name, truncated to fit. */
} Application;

typedef struct {
    uint8_t role;
} SetupPlayer;

typedef struct {
    ag_cents balance;
    ag_list companies; /* Of ag_company. */
    int32_t nrInvestors, nrManagers;
    ag_list investors; /* Of ag_id: CloseCompany's receivers. Only in UpdateManagerCompanies. */
} UpdatePlayer;

/* An UpdatePlayer without the per-player members, so that all investors share one payload. */
typedef struct {
    ag_list companies; /* Of ag_company. */
    int32_t nrInvestors, nrManagers;
} UpdateMarket;

enum { STANDBY, START_NEGOTIATION, END_NEGOTIATION, AUCTION_STARTS, AUCTION_ENDS };

typedef struct {
    uint8_t state;
    int32_t round;
    int32_t nrCompanies; /* In play or, in StartAuction, for sale. */
} UpdateState;

typedef struct {
    ag_company currentCompany;
    int32_t remainingCompanies; /* Excluding the current company. */
} AuctionSale;

typedef struct {
    ag_company targetCompany;
    ag_cents offeredValue;
    bool isClosed;
} Offer;

enum { OUTBID, WITHDRAW, AVAILABLE, CLOSED };

typedef struct {
    uint8_t update;
    ag_company targetCompany;
} OfferUpdate;

/* A deal or a bid. For an unsold lot, investorName is empty and buyer is AG_NOBODY. */
typedef struct {
    ag_company purchasedCompany;
    ag_cents value;
    char investorName[PLAYER_NAME_SIZE];
    ag_id buyer;
} Purchase;

typedef struct {
    ag_list purchases; /* Of Purchase. */
} Report;

typedef struct {
    char message[64];
} Kick;

typedef struct {
    ag_id player;
    char name[PLAYER_NAME_SIZE];
    uint8_t role;
    ag_cents balance;
} Winner;

typedef struct {
    ag_list winners; /* Of Winner. */
} Result;

extern const ag_message_type market_messages[MESSAGE_TYPE_COUNT];
extern const ag_record market_company_record, market_application_record;
extern const char *const market_role_names[];

/* A name is a function of the id, so a manager can name an investor from a message's sender. */
void market_format_player_name(ag_id id, char name[PLAYER_NAME_SIZE]);

/* Returns the item of `list` whose company has `number`, or null. The first member of each item
 * must be an ag_company, and the items must be sorted by number. */
void *market_find_company(const ag_list *list, size_t item_size, int32_t number);

/* Converts cents to currency units, for logs and metrics. */
AG_INLINE double cents_to_units(ag_cents cents) { return (double)cents / 100; }
