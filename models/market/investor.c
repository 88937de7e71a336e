/* An investor's state machine. It maintains a listing of each company, and sends offers. */
#include "player.h"

static void set_standing_offer(Player *me, ag_listing *listing, ag_cents price) {
    me->promised += price - listing->standing;
    listing->standing = price;
}

static void record_beaten_price(ag_listing *listing, ag_cents price) {
    if (price > listing->beaten) listing->beaten = price;
}

/* Returns the rule that `answer` breaks, or null if it is legal. */
static const char *validate_action(ag_market_answer answer, const ag_listing *listing) {
    if (answer.action > AG_MARKET_WITHDRAW) return "an investor offers, closes or withdraws";
    if (!listing) return "no company in play has that number";
    if (listing->company.isClosed) return "the company is closed";
    if (listing->pending) return "its last offer on the company awaits a reply";
    if (answer.action == AG_MARKET_WITHDRAW)
        return listing->standing ? nullptr : "no offer of its own stands";
    if (listing->offers == 0) return "it has made max_offers offers on the company";
    if (answer.price < 0 || answer.price > AG_MARKET_MAX_PRICE) return "the price is out of range";
    return nullptr;
}

static void withdraw_offer(ag_agent *self, ag_listing *listing) {
    set_standing_offer(ag_state(self), listing, 0);
    listing->beaten = 0;
    ag_send(self, listing->company.manager, WITHDRAW_OFFER,
            &(OfferUpdate){.update = WITHDRAW, .targetCompany = listing->company});
}

static void send_offer(ag_agent *self, ag_listing *listing, ag_market_answer answer) {
    Player *me = ag_state(self);
    listing->pending = true;
    listing->offers--;
    Offer offer = {.targetCompany = listing->company,
                   .offeredValue = answer.price,
                   .isClosed = answer.action == AG_MARKET_CLOSE};
    ag_propose(self, &me->proposals,
               (ag_proposal){.to = listing->company.manager,
                             .type = SEND_OFFER,
                             .content = &offer,
                             .subject = answer.company});
}

/* Reports an event to the strategy, and executes its answer. `subject`, which may be null, `price`
 * and `is_closed` describe the offer that the event concerns. */
static void decide_action(ag_agent *self, ag_market_news news, const ag_listing *subject,
                          ag_cents price, bool is_closed) {
    const Settings *settings = ag_parameters(self);
    const Player *me = ag_state(self);
    if (me->state != DEALING) return;
    ag_market_question question = {.decision = AG_DECIDE_OFFER,
                                   .news = news,
                                   .least = settings->min_offer,
                                   .opponent = subject ? subject->company.manager : AG_NOBODY,
                                   .price = price,
                                   .closed = is_closed};
    ag_market_answer answer = market_query_strategy(self, &question, subject);
    if (answer.action == AG_MARKET_PASS) return;

    ag_listing *listing = find_listing(me, answer.company);
    const char *violation = validate_action(answer, listing);
    if (violation)
        market_reject_answer(self, answer, violation);
    else if (answer.action == AG_MARKET_WITHDRAW)
        withdraw_offer(self, listing);
    else
        send_offer(self, listing, answer);
}

static void handle_companies(ag_agent *self, const ag_message *message) {
    const UpdateMarket *update = ag_content(message);
    Player *me = ag_state(self);
    me->promised = 0;
    market_reset_listings(self, &update->companies);
}

static void handle_start_round(ag_agent *self, const ag_message *message) {
    decide_action(self, AG_NEWS_OPENED, nullptr, 0, false);
}

static void handle_alarm(ag_agent *self, const ag_message *message) {
    decide_action(self, AG_NEWS_WOKE, nullptr, 0, false);
}

static void handle_reply(ag_agent *self, const ag_message *message) {
    const Offer *offer = ag_content(message);
    Player *me = ag_state(self);
    ag_proposal_outcome outcome = ag_proposal_settle(self, &me->proposals, message);
    ag_listing *listing = find_listing(me, (int32_t)outcome.subject);
    if (!listing) return;

    bool is_accepted = outcome.result == AG_ACCEPTED;
    listing->pending = false;
    if (is_accepted) {
        set_standing_offer(me, listing, offer->offeredValue);
        listing->company.isClosed = offer->isClosed;
    } else if (!offer->isClosed) {
        record_beaten_price(listing, offer->offeredValue);
    }
    decide_action(self, is_accepted ? AG_NEWS_ACCEPTED : AG_NEWS_REJECTED, listing,
                  offer->offeredValue, offer->isClosed);
}

static void handle_offer_update(ag_agent *self, const ag_message *message) {
    const OfferUpdate *update = ag_content(message);
    Player *me = ag_state(self);
    ag_listing *listing = find_listing(me, update->targetCompany.number);
    if (!listing || listing->company.manager != message->from) return;

    listing->company.isClosed = update->targetCompany.isClosed;
    if (message->type == AVAILABLE_COMPANY) {
        listing->beaten = 0;
        decide_action(self, AG_NEWS_AVAILABLE, listing, 0, false);
    } else if (message->type == OUTBID_OFFER) {
        ag_cents outbid_price = listing->standing;
        set_standing_offer(me, listing, 0);
        record_beaten_price(listing, outbid_price);
        decide_action(self, AG_NEWS_OUTBID, listing, outbid_price, false);
    }
}

/* A manager's message can cross StartRound or EndRound. In the state WAITING it updates the
 * listing, but the strategy is not queried. */
const Transition market_investor_transitions[MESSAGE_TYPE_COUNT] = {
    [UPDATE_INVESTOR_COMPANIES] = {IN_STATE(WAITING), handle_companies},
    [START_ROUND] = {IN_STATE(WAITING), handle_start_round},
    [ALARM] = {IN_STATE(DEALING), handle_alarm},
    [REPLY_OFFER] = {IN_STATE(DEALING) | IN_STATE(WAITING), handle_reply},
    [OUTBID_OFFER] = {IN_STATE(DEALING) | IN_STATE(WAITING), handle_offer_update},
    [AVAILABLE_COMPANY] = {IN_STATE(DEALING) | IN_STATE(WAITING), handle_offer_update},
    [CLOSE_COMPANY] = {IN_STATE(DEALING) | IN_STATE(WAITING), handle_offer_update},
};
