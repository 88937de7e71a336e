/* A strategy for the market game, as an investor and as a manager. Prices are in cents.
 *
 *     agency tournament market --entrants all,starter.c
 *     agency run market --set strategies=starter.c,bold,adaptive
 */
#include <agency/market.h>

static constexpr double SECONDS_BETWEEN_OFFERS = 5;

/* As an investor: periodically offers on a random company, up to 80% of its income. */
static ag_market_answer decide_offer(ag_agent *self, const ag_market_question *question) {
    if (question->news != AG_NEWS_OPENED && question->news != AG_NEWS_WOKE)
        return (ag_market_answer){.action = AG_MARKET_PASS};

    const ag_listing *listings = question->listings.items;
    const ag_listing *listing = &listings[ag_random_below(self, question->listings.count)];
    ag_cents income = ag_company_income(&listing->company);
    ag_cents price = listing->beaten ? listing->beaten + 4 * question->step : income / 2;
    if (!ag_listing_is_open(listing) || listing->standing || price > income * 4 / 5)
        return (ag_market_answer){.action = AG_MARKET_PASS, .wait = SECONDS_BETWEEN_OFFERS};
    return (ag_market_answer){.action = AG_MARKET_OFFER,
                              .company = listing->company.number,
                              .price = price,
                              .wait = SECONDS_BETWEEN_OFFERS};
}

/* As a manager: accepts every open offer, because it can still be outbid. A closed offer is final,
 * so it must reach 80% of the income. */
static ag_market_answer decide_reply(const ag_market_question *question) {
    ag_cents min_closed_price = ag_company_income(&question->company) * 4 / 5;
    bool is_acceptable = !question->closed || question->price >= min_closed_price;
    return (ag_market_answer){.action = is_acceptable ? AG_MARKET_ACCEPT : AG_MARKET_REJECT};
}

/* As a manager: values a new company at its expected rent minus the fee, over the remaining
 * rounds. Bids the minimum price, if that is within the valuation and half of the balance. */
static ag_market_answer decide_bid(const ag_market_question *question) {
    ag_cents margin = ag_company_income(&question->company) * 3 / 5 - question->fee;
    ag_cents valuation = margin * (question->rounds - question->round);
    ag_cents min_price = question->least;
    if (min_price > valuation || min_price > question->balance / 2)
        return (ag_market_answer){.action = AG_MARKET_PASS};
    return (ag_market_answer){.action = AG_MARKET_BID, .price = min_price};
}

/* Keep state in `memory`, which starts at zero and persists for the game. */
static ag_market_answer decide_action(ag_agent *self, const ag_market_question *question,
                                      double memory[AG_MARKET_MEMORY]) {
    switch (question->decision) {
    case AG_DECIDE_OFFER: return decide_offer(self, question);
    case AG_DECIDE_REPLY: return decide_reply(question);
    default: return decide_bid(question);
    }
}

AG_MARKET_STRATEGY = {.name = "starter", .decide = decide_action};
