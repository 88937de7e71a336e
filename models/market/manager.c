/* A manager's state machine. It replies to offers on its companies, reports the standing deals, and
 * bids for new companies. */
#include "player.h"

#include <string.h>

static OfferBook *get_book(const Player *me, const ag_listing *listing) {
    OfferBook *books = me->books.items;
    return &books[get_listing_index(me, listing)];
}

static bool is_investor(const Player *me, ag_id id) {
    const ag_id *investors = me->investors.items;
    for (uint32_t i = 0; i < me->investors.count; i++)
        if (investors[i] == id) return true;
    return false;
}

static void set_deal(const Player *me, ag_listing *listing, Deal deal) {
    get_book(me, listing)->deal = deal;
    listing->standing = deal.price;
    listing->company.isClosed = deal.closed;
}

static void handle_companies(ag_agent *self, const ag_message *message) {
    const UpdatePlayer *update = ag_content(message);
    Player *me = ag_state(self);
    market_reset_listings(self, &update->companies);

    OfferBook *old_books = me->books.items;
    for (uint32_t i = 0; i < me->books.count; i++) ag_map_free(&old_books[i].offers);
    me->books.count = 0;
    for (uint32_t i = 0; i < me->listings.count; i++)
        ag_append(self, &me->books, sizeof(OfferBook));
    ag_assign(self, &me->investors, update->investors.items, update->investors.count,
              sizeof(ag_id));
}

/* Returns whether the offer is accepted. The strategy is queried only about a legal offer. */
static bool evaluate_offer(ag_agent *self, const ag_listing *listing, Deal offer) {
    const Settings *settings = ag_parameters(self);
    const Player *me = ag_state(self);
    if (me->state != DEALING || !listing || !is_investor(me, offer.investor)) return false;
    OfferBook *book = get_book(me, listing);
    int32_t *offer_count = ag_put(self, &book->offers, sizeof *offer_count, offer.investor);
    if (*offer_count == settings->max_offers) return false;
    ++*offer_count;
    if (!can_replace_deal(settings, book->deal, offer)) return false;

    ag_market_question question = {
        .decision = AG_DECIDE_REPLY,
        .news = AG_NEWS_OFFERED,
        .least = compute_min_price(settings, book->deal, offer.investor, offer.closed),
        .opponent = offer.investor,
        .price = offer.price,
        .closed = offer.closed};
    ag_market_answer answer = market_query_strategy(self, &question, listing);
    if (answer.action == AG_MARKET_ACCEPT) return true;
    if (answer.action != AG_MARKET_REJECT && answer.action != AG_MARKET_PASS)
        market_reject_answer(self, answer, "an offer is accepted or rejected");
    return false;
}

/* Every offer gets a reply, even one that arrives after EndRound. */
static void handle_offer(ag_agent *self, const ag_message *message) {
    const Offer *offer = ag_content(message);
    const Player *me = ag_state(self);
    ag_listing *listing = find_listing(me, offer->targetCompany.number);
    Deal deal = {
        .investor = message->from, .price = offer->offeredValue, .closed = offer->isClosed};
    bool is_accepted = evaluate_offer(self, listing, deal);
    ag_proposal_reply(self, message, is_accepted, REPLY_OFFER, offer);
    if (!is_accepted) return;

    Deal previous = get_book(me, listing)->deal;
    set_deal(me, listing, deal);
    if (previous.price && previous.investor != deal.investor)
        ag_send(self, previous.investor, OUTBID_OFFER,
                &(OfferUpdate){.update = OUTBID, .targetCompany = listing->company});
    if (deal.closed)
        ag_multicast(self, me->investors.items, me->investors.count, CLOSE_COMPANY,
                     &(OfferUpdate){.update = CLOSED, .targetCompany = listing->company});
}

/* Notifies the other investors who have offered on the company. */
static void handle_withdrawal(ag_agent *self, const ag_message *message) {
    const OfferUpdate *update = ag_content(message);
    const Player *me = ag_state(self);
    ag_listing *listing = find_listing(me, update->targetCompany.number);
    if (!listing || !can_withdraw_deal(get_book(me, listing)->deal, message->from)) return;
    set_deal(me, listing, (Deal){});

    const ag_map *offers = &get_book(me, listing)->offers;
    OfferUpdate available = {.update = AVAILABLE, .targetCompany = listing->company};
    for (uint32_t i = 0; i < offers->count; i++)
        if (offers->keys[i] != message->from)
            ag_send(self, offers->keys[i], AVAILABLE_COMPANY, &available);
}

static void report_deals(ag_agent *self, const ag_message *end_round) {
    const Player *me = ag_state(self);
    const ag_listing *listings = me->listings.items;
    Report report = {};
    for (uint32_t i = 0; i < me->listings.count; i++) {
        Deal deal = get_book(me, &listings[i])->deal;
        if (!deal.price) continue;
        Purchase *purchase = ag_append(self, &report.purchases, sizeof *purchase);
        *purchase = (Purchase){
            .purchasedCompany = listings[i].company, .value = deal.price, .buyer = deal.investor};
        market_format_player_name(deal.investor, purchase->investorName);
    }
    ag_send(self, AG_FACILITATOR, SEND_OFFERS, &report);
    ag_list_free(&report.purchases);
}

/* The board validates bids, so a bid below the minimum or above the balance is still sent. */
static void decide_bid(ag_agent *self, ag_market_news news) {
    const Player *me = ag_state(self);
    ag_auction_rules rules = get_auction_rules(ag_parameters(self));
    ag_market_question question = {
        .decision = AG_DECIDE_BID,
        .news = news,
        .least = ag_auction_least(rules, me->leader != AG_NOBODY, me->highest),
        .company = me->lot,
        .opponent = me->leader,
        .price = me->highest};
    ag_market_answer answer = market_query_strategy(self, &question, nullptr);
    if (answer.action == AG_MARKET_PASS) return;
    if (answer.action != AG_MARKET_BID) {
        market_reject_answer(self, answer, "a manager bids or passes");
    } else if (answer.price < 0 || answer.price > AG_MARKET_MAX_PRICE) {
        market_reject_answer(self, answer, "the price is out of range");
    } else {
        Purchase bid = {.purchasedCompany = me->lot, .value = answer.price, .buyer = ag_self(self)};
        memcpy(bid.investorName, me->name, sizeof me->name);
        ag_auction_bid(self, AG_FACILITATOR, me->auction, SEND_BID, &bid);
    }
}

/* The lot's timeout started one latency ago, and a bid takes another latency to arrive. */
static void record_highest_bid(ag_agent *self, ag_id bidder, ag_cents price) {
    const Settings *settings = ag_parameters(self);
    Player *me = ag_state(self);
    me->leader = bidder;
    me->highest = price;
    me->closes =
        ag_now(self) + ag_seconds(settings->auction_wait) - 2 * ag_seconds(settings->latency);
}

static void handle_start_auction(ag_agent *self, const ag_message *message) {
    Player *me = ag_state(self);
    me->state = ATTENDING;
}

static void handle_start_lot(ag_agent *self, const ag_message *message) {
    const AuctionSale *sale = ag_content(message);
    Player *me = ag_state(self);
    me->state = BIDDING;
    me->lot = sale->currentCompany;
    me->auction = message->conversation;
    record_highest_bid(self, AG_NOBODY, 0);
    decide_bid(self, AG_NEWS_OPENED);
}

static void handle_highest_bid(ag_agent *self, const ag_message *message) {
    const Purchase *bid = ag_content(message);
    record_highest_bid(self, bid->buyer, bid->value);
    if (bid->buyer == ag_self(self))
        market_cancel_alarm(self);
    else
        decide_bid(self, AG_NEWS_OUTBID);
}

static void handle_alarm(ag_agent *self, const ag_message *message) {
    decide_bid(self, AG_NEWS_WOKE);
}

static void handle_end_lot(ag_agent *self, const ag_message *message) {
    const Purchase *sale = ag_content(message);
    Player *me = ag_state(self);
    me->state = ATTENDING;
    market_cancel_alarm(self);
    if (sale->buyer != ag_self(self)) return;

    me->balance -= sale->value;
    me->lot.manager = sale->buyer;
    ag_listing *listing = ag_append(self, &me->listings, sizeof *listing);
    listing->company = me->lot;
    ag_append(self, &me->books, sizeof(OfferBook));
}

static void handle_end_auction(ag_agent *self, const ag_message *message) {
    Player *me = ag_state(self);
    me->state = WAITING;
}

const Transition market_manager_transitions[MESSAGE_TYPE_COUNT] = {
    [UPDATE_MANAGER_COMPANIES] = {IN_STATE(WAITING), handle_companies},
    [SEND_OFFER] = {IN_STATE(WAITING) | IN_STATE(DEALING) | IN_STATE(ATTENDING) | IN_STATE(BIDDING),
                    handle_offer},
    [WITHDRAW_OFFER] = {IN_STATE(DEALING), handle_withdrawal},
    [END_ROUND] = {IN_STATE(DEALING), report_deals},
    [START_AUCTION] = {IN_STATE(WAITING), handle_start_auction},
    [START_COMPANY_AUCTION] = {IN_STATE(ATTENDING), handle_start_lot},
    [REPLY_BID] = {IN_STATE(BIDDING), handle_highest_bid},
    [ALARM] = {IN_STATE(BIDDING), handle_alarm},
    [END_COMPANY_AUCTION] = {IN_STATE(BIDDING), handle_end_lot},
    [END_AUCTION] = {IN_STATE(ATTENDING), handle_end_auction},
};
