/* What the board and the players share: parameters, metrics, offer rules and message dispatch. */
#pragma once

#include "protocol.h"

#include <agency/conversation.h>

typedef struct {
    int32_t players, rounds, companies, max_offers, lots_per_manager;
    ag_cents starting_balance, min_value, max_value, fee, resale;
    ag_cents min_offer, offer_step, min_bid, bid_step;
    double min_fluctuation, max_fluctuation, double_chance;
    double negotiation, auction_wait, latency; /* In simulated seconds. */
    double patience;                           /* An external process's timeout, in real seconds. */
    char strategies[4096];
} Settings;

/* Metrics. */
enum {
    ROUND,
    OFFERS,
    DEALS,
    LOTS_SOLD,
    BANKRUPTCIES,
    FORFEITS,
    FALSE_REPORTS,
    ILLEGAL_ANSWERS,
    PLAYERS_CASH,
    BANK_PAID,
    BANK_RECEIVED,
    METRIC_COUNT,
};

/* The standing offer on a company. A legal price is positive, so 0 means that there is none. */
typedef struct {
    ag_id investor;
    ag_cents price;
    bool closed; /* Final: it cannot be outbid or withdrawn. */
} Deal;

/* The standing investor may close at its own price. Every other offer must exceed that price. */
AG_INLINE ag_cents compute_min_price(const Settings *settings, Deal standing, ag_id investor,
                                     bool is_closed) {
    if (!standing.price) return settings->min_offer;
    if (is_closed && investor == standing.investor) return standing.price;
    return standing.price + settings->offer_step;
}

AG_INLINE bool can_replace_deal(const Settings *settings, Deal standing, Deal offer) {
    return !standing.closed && offer.price <= AG_MARKET_MAX_PRICE &&
           offer.price >= compute_min_price(settings, standing, offer.investor, offer.closed);
}

AG_INLINE bool can_withdraw_deal(Deal standing, ag_id investor) {
    return standing.price && !standing.closed && standing.investor == investor;
}

AG_INLINE ag_auction_rules get_auction_rules(const Settings *settings) {
    return (ag_auction_rules){.reserve = settings->min_bid,
                              .increment = settings->bid_step,
                              .quiet = ag_seconds(settings->auction_wait),
                              .timer_type = ALARM};
}

/* A state machine is a table of these, indexed by message type. */
typedef struct {
    unsigned state_mask; /* The IN_STATE bits of the states in which the message is legal. */
    void (*handle)(ag_agent *self, const ag_message *message);
} Transition;

#define IN_STATE(state) (1U << (state))

/* Ignores a message that is illegal in `state`, and an ALARM that another agent has sent. */
AG_INLINE void dispatch_message(ag_agent *self, const Transition transitions[MESSAGE_TYPE_COUNT],
                                int state, const ag_message *message) {
    if (message->type == ALARM && !ag_is_timer(message)) return;
    const Transition *transition = &transitions[message->type];
    if (transition->state_mask & IN_STATE(state)) transition->handle(self, message);
}
