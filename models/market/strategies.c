/* The bundled strategies. `cautious`, `bold` and `adaptive` run one algorithm with different
 * parameters. `random` is the baseline. */
#include "strategies.h"

#include <math.h>

/* Prices are fractions of a company's expected income. */
typedef struct {
    /* As an investor. */
    double first_offer, offer_increment, max_offer;
    double closing_progress; /* The fraction of the round after which it closes its offers. */
    double max_leverage;     /* The limit on its standing offers, as a multiple of its balance. */

    /* As a manager. */
    double asking_price;  /* The minimum closed offer at the start of a round. It falls to 0. */
    double expected_rent; /* Of a new company. */
    double max_stake;     /* The limit on a bid, as a fraction of its balance after fees. */
} StrategyParameters;

/* Sampling a fixed number of companies makes a decision's cost independent of the market's size. */
static constexpr int SAMPLED_LISTING_COUNT = 4;

static ag_cents scale_cents(ag_cents amount, double factor) {
    return llround((double)amount * factor);
}

static ag_cents min_cents(ag_cents a, ag_cents b) { return a < b ? a : b; }
static ag_cents max_cents(ag_cents a, ag_cents b) { return a > b ? a : b; }

/* The elapsed fraction of the negotiation. */
static double get_progress(const ag_market_question *question) {
    return 1 - question->remaining / question->duration;
}

/* Returns 1/8 to 8/8 of `max_seconds`. The coarse steps make simultaneous actions common, which
 * exercises the protocol's races. */
static double sample_delay(ag_agent *self, double max_seconds) {
    return max_seconds * (double)(1 + ag_random_below(self, 8)) / 8;
}

static const ag_listing *sample_listing(ag_agent *self, const ag_market_question *question) {
    const ag_listing *listings = question->listings.items;
    return &listings[ag_random_below(self, question->listings.count)];
}

/* Returns the price of the next offer on a company, or 0 for no offer. */
static ag_cents compute_next_price(const ag_market_question *question, const ag_listing *listing,
                                   const StrategyParameters *strategy) {
    if (!ag_listing_is_open(listing) || listing->standing) return 0;
    ag_cents income = ag_company_income(&listing->company);
    ag_cents max_price = min_cents(scale_cents(income, strategy->max_offer), AG_MARKET_MAX_PRICE);
    ag_cents min_price = listing->beaten ? listing->beaten + question->step : question->least;
    ag_cents target = max_cents(scale_cents(income, strategy->first_offer),
                                listing->beaten + scale_cents(income, strategy->offer_increment));
    ag_cents price = min_cents(max_cents(target, min_price), max_price);
    ag_cents budget = scale_cents(question->balance, strategy->max_leverage);
    return price >= min_price && question->promised + price <= budget ? price : 0;
}

/* Returns the offer with the highest expected gain among a sample of the companies. */
static ag_market_answer choose_offer(ag_agent *self, const ag_market_question *question,
                                     const StrategyParameters *strategy) {
    ag_market_answer best = {.action = AG_MARKET_PASS};
    ag_cents best_gain = INT64_MIN;
    bool is_closing = get_progress(question) >= strategy->closing_progress;
    for (int i = 0; i < SAMPLED_LISTING_COUNT; i++) {
        const ag_listing *listing = sample_listing(self, question);
        bool should_close = is_closing && listing->standing && ag_listing_is_open(listing);
        ag_cents price =
            should_close ? listing->standing : compute_next_price(question, listing, strategy);
        ag_cents gain = ag_company_income(&listing->company) - price;
        if (!price || gain <= best_gain) continue;
        best_gain = gain;
        best = (ag_market_answer){.action = should_close ? AG_MARKET_CLOSE : AG_MARKET_OFFER,
                                  .company = listing->company.number,
                                  .price = price};
    }
    return best;
}

/* Samples the market periodically, and raises a rejected or outbid offer immediately. */
static ag_market_answer decide_offer(ag_agent *self, const ag_market_question *question,
                                     const StrategyParameters *strategy) {
    if (question->news == AG_NEWS_OPENED || question->news == AG_NEWS_WOKE) {
        ag_market_answer answer = choose_offer(self, question, strategy);
        answer.wait = sample_delay(self, question->duration / 10);
        return answer;
    }
    ag_cents price = compute_next_price(question, ag_market_subject(question), strategy);
    return (ag_market_answer){.action = price ? AG_MARKET_OFFER : AG_MARKET_PASS, .price = price};
}

/* Accepts every open offer, because it can still be outbid. */
static ag_market_answer decide_reply(const ag_market_question *question,
                                     const StrategyParameters *strategy) {
    double progress = get_progress(question);
    double asking_price = strategy->asking_price * (1 - progress * progress);
    ag_cents min_closed_price = scale_cents(ag_company_income(&question->company), asking_price);
    bool is_acceptable = !question->closed || question->price >= min_closed_price;
    return (ag_market_answer){.action = is_acceptable ? AG_MARKET_ACCEPT : AG_MARKET_REJECT};
}

/* After a random delay, bids halfway between the minimum price and its own limit. */
static ag_market_answer decide_bid(ag_agent *self, const ag_market_question *question,
                                   const StrategyParameters *strategy) {
    ag_cents rent = scale_cents(ag_company_income(&question->company), strategy->expected_rent);
    ag_cents valuation = (rent - question->fee) * (question->rounds - question->round);
    ag_cents free_cash = question->balance - question->fee * (question->listings.count + 1);
    ag_cents budget = min_cents(scale_cents(free_cash, strategy->max_stake), AG_MARKET_MAX_PRICE);
    ag_cents max_price = min_cents(valuation, budget);
    if (max_price < question->least) return (ag_market_answer){.action = AG_MARKET_PASS};
    if (question->news != AG_NEWS_WOKE)
        return (ag_market_answer){.wait = sample_delay(self, question->remaining / 2)};
    return (ag_market_answer){.action = AG_MARKET_BID, .price = (question->least + max_price) / 2};
}

static ag_market_answer decide_action(ag_agent *self, const ag_market_question *question,
                                      const StrategyParameters *strategy) {
    switch (question->decision) {
    case AG_DECIDE_OFFER: return decide_offer(self, question, strategy);
    case AG_DECIDE_REPLY: return decide_reply(question, strategy);
    default: return decide_bid(self, question, strategy);
    }
}

/* Never promises more than its balance, so it cannot go bankrupt as an investor. */
static ag_market_answer play_cautious(ag_agent *self, const ag_market_question *question,
                                      double memory[AG_MARKET_MEMORY]) {
    static constexpr StrategyParameters strategy = {
        .first_offer = 0.3,
        .offer_increment = 0.2,
        .max_offer = 0.7,
        .closing_progress = 0.7,
        .max_leverage = 1,
        .asking_price = 0.7,
        .expected_rent = 0.55,
        .max_stake = 0.5,
    };
    return decide_action(self, question, &strategy);
}

/* Offers more than a company's expected income, and bids with all of its free cash. */
static ag_market_answer play_bold(ag_agent *self, const ag_market_question *question,
                                  double memory[AG_MARKET_MEMORY]) {
    static constexpr StrategyParameters strategy = {
        .first_offer = 0.9,
        .offer_increment = 0.3,
        .max_offer = 1.3,
        .closing_progress = 0.2,
        .max_leverage = 6,
        .asking_price = 1,
        .expected_rent = 0.8,
        .max_stake = 1,
    };
    return decide_action(self, question, &strategy);
}

/* Derives its parameters from an exponential moving average of the ratio of price to income. */
static ag_market_answer play_adaptive(ag_agent *self, const ag_market_question *question,
                                      double memory[AG_MARKET_MEMORY]) {
    constexpr double INITIAL_RATIO = 0.55;
    constexpr double SMOOTHING_FACTOR = 0.1;
    double *mean_ratio = &memory[0];
    if (*mean_ratio == 0) *mean_ratio = INITIAL_RATIO;
    ag_cents income = ag_company_income(&question->company);
    if (question->decision != AG_DECIDE_BID && question->price > 0 && income > 0) {
        double ratio = fmin((double)question->price / (double)income, 1);
        /* An accepted price is only an upper bound on the market price. */
        if (question->news == AG_NEWS_ACCEPTED) ratio -= 0.1;
        *mean_ratio += SMOOTHING_FACTOR * (fmax(ratio, 0.1) - *mean_ratio);
    }
    StrategyParameters strategy = {
        .first_offer = 0.5 * *mean_ratio,
        .offer_increment = 0.25,
        .max_offer = 0.9,
        .closing_progress = 0.75,
        .max_leverage = 3,
        .asking_price = *mean_ratio + 0.25,
        .expected_rent = *mean_ratio,
        .max_stake = 0.7,
    };
    return decide_action(self, question, &strategy);
}

static ag_market_answer decide_random_offer(ag_agent *self, const ag_market_question *question) {
    if (question->news != AG_NEWS_OPENED && question->news != AG_NEWS_WOKE)
        return (ag_market_answer){.action = AG_MARKET_PASS};
    const ag_listing *listing = sample_listing(self, question);
    ag_market_answer answer = {.company = listing->company.number,
                               .wait = sample_delay(self, question->duration / 10)};
    if (!ag_listing_is_open(listing)) return answer;
    if (listing->standing && ag_chance(self, 0.5)) {
        answer.action = AG_MARKET_WITHDRAW;
    } else {
        ag_cents limit = min_cents(2 * ag_company_income(&listing->company), AG_MARKET_MAX_PRICE);
        answer.action = ag_chance(self, 0.25) ? AG_MARKET_CLOSE : AG_MARKET_OFFER;
        answer.price = ag_random_below(self, limit);
    }
    return answer;
}

/* Some bids are too low, too high or too late, which exercises the board's validation. */
static ag_market_answer decide_random_bid(ag_agent *self, const ag_market_question *question) {
    if (question->news == AG_NEWS_WOKE) {
        ag_cents limit = min_cents(scale_cents(question->balance, 1.1), AG_MARKET_MAX_PRICE);
        return (ag_market_answer){.action = AG_MARKET_BID, .price = ag_random_below(self, limit)};
    }
    if (ag_chance(self, 0.5)) return (ag_market_answer){.action = AG_MARKET_PASS};
    return (ag_market_answer){.wait = sample_delay(self, question->remaining)};
}

static ag_market_answer play_random(ag_agent *self, const ag_market_question *question,
                                    double memory[AG_MARKET_MEMORY]) {
    if (question->decision == AG_DECIDE_OFFER) return decide_random_offer(self, question);
    if (question->decision != AG_DECIDE_REPLY) return decide_random_bid(self, question);
    return (ag_market_answer){.action = ag_chance(self, 0.5) ? AG_MARKET_ACCEPT : AG_MARKET_REJECT};
}

const ag_market_strategy market_strategies[] = {
    {.name = "cautious", .decide = play_cautious},
    {.name = "bold", .decide = play_bold},
    {.name = "adaptive", .decide = play_adaptive},
    {.name = "random", .decide = play_random},
};
