/* Queries a player's strategy, in this process or an external one, and schedules its `wait`. */
#include "player.h"

#include <math.h>

/* Limits how often a strategy can have itself queried. */
static constexpr double MIN_WAIT_SECONDS = 0.01;

static const char *const decision_names[] = {"offer", "reply", "bid", nullptr};
static const char *const news_names[] = {"opened",   "woke",   "offered",   "accepted",
                                         "rejected", "outbid", "available", nullptr};
static const char *const action_names[] = {"pass",   "offer",  "close", "withdraw",
                                           "accept", "reject", "bid",   nullptr};

const ag_record market_listing_record =
    AG_FIELDS(ag_listing, (company, .of = &market_company_record), (standing, .decimals = 2),
              (beaten, .decimals = 2), offers, pending);

static const ag_record question_record =
    AG_FIELDS(ag_market_question, seed, player, (role, .choices = market_role_names),
              (decision, .choices = decision_names), (news, .choices = news_names), round, rounds,
              managers, investors, remaining, duration, (balance, .decimals = 2),
              (promised, .decimals = 2), (fee, .decimals = 2), (step, .decimals = 2),
              (least, .decimals = 2), (company, .of = &market_company_record), listing, opponent,
              (price, .decimals = 2), closed, (listings, .of = &market_listing_record));

static const ag_record answer_record =
    AG_FIELDS(ag_market_answer, (action, .choices = action_names), (company, .optional = true),
              (price, .decimals = 2, .optional = true), (wait, .optional = true));

static void complete_question(ag_agent *self, ag_market_question *question) {
    const Settings *settings = ag_parameters(self);
    const Player *me = ag_state(self);
    bool is_bid = question->decision == AG_DECIDE_BID;
    ag_time remaining = me->closes - ag_now(self);
    question->seed = me->seed;
    question->player = ag_self(self);
    question->role = me->role;
    question->round = me->round;
    question->rounds = settings->rounds;
    question->managers = me->nr_managers;
    question->investors = me->nr_investors;
    question->remaining = remaining > 0 ? (double)remaining / (double)AG_SECOND : 0;
    question->duration = is_bid ? settings->auction_wait : settings->negotiation;
    question->balance = me->balance;
    question->promised = me->promised;
    question->fee = settings->fee;
    question->step = is_bid ? settings->bid_step : settings->offer_step;
    question->listings = me->listings;
}

/* If the process forfeits, the player notifies the board, and passes until it is kicked. */
static ag_market_answer query_process(ag_agent *self, const ag_outsider *process,
                                      const ag_market_question *question) {
    const Settings *settings = ag_parameters(self);
    Player *me = ag_state(self);
    ag_market_answer answer = {.action = AG_MARKET_PASS};
    if (me->process.verdict != AG_ANSWERED) return answer;

    ag_exchange exchange = {.question_record = &question_record,
                            .question = question,
                            .answer_record = &answer_record,
                            .answer = &answer,
                            .patience = ag_seconds(settings->patience)};
    if (!ag_exec_ask(self, &me->process, process, exchange)) {
        Application application = market_make_application(me);
        ag_post(self, &(ag_id){AG_FACILITATOR}, 1,
                (ag_envelope){.type = JOIN_GAME, .performative = AG_CANCEL}, &application);
    }
    return answer;
}

void market_cancel_alarm(ag_agent *self) {
    Player *me = ag_state(self);
    if (me->alarm) ag_timer_cancel(self, me->alarm);
    me->alarm = 0;
}

/* Keeps an earlier alarm, and ignores a delay that would outlast any negotiation or lot. */
static void schedule_alarm(ag_agent *self, double seconds) {
    const Settings *settings = ag_parameters(self);
    Player *me = ag_state(self);
    if (seconds > settings->negotiation + settings->auction_wait) return;
    ag_time delay = ag_seconds(fmax(seconds, MIN_WAIT_SECONDS));
    if (me->alarm && me->wakes <= ag_now(self) + delay) return;
    market_cancel_alarm(self);
    me->alarm = ag_timer_start(self, delay, ALARM, nullptr);
    me->wakes = ag_now(self) + delay;
}

ag_market_answer market_query_strategy(ag_agent *self, ag_market_question *question,
                                       const ag_listing *listing) {
    Player *me = ag_state(self);
    question->listing = listing ? get_listing_index(me, listing) : -1;
    if (listing) question->company = listing->company;
    if (question->news == AG_NEWS_WOKE) me->alarm = 0;
    complete_question(self, question);

    ag_contestant contestant = ag_contestant_at(ag_facilitator_of(self), me->contestant);
    const ag_market_strategy *strategy = contestant.strategy;
    ag_market_answer answer = {.action = AG_MARKET_PASS};
    if (contestant.outsider)
        answer = query_process(self, contestant.outsider, question);
    else if (strategy && strategy->decide)
        answer = strategy->decide(self, question, me->memory);
    else
        ag_fail(self, "the strategy %.100s has no `decide`", me->strategy);

    if (answer.wait > 0 && question->decision != AG_DECIDE_REPLY) schedule_alarm(self, answer.wait);
    if (!answer.company) answer.company = question->company.number;
    return answer;
}

void market_reject_answer(ag_agent *self, ag_market_answer answer, const char *reason) {
    Player *me = ag_state(self);
    me->illegal++;
    ag_tally(self, ILLEGAL_ANSWERS, 1);
    ag_log(self, "  %s may not %s here: %s", me->name,
           answer.action <= AG_MARKET_BID ? action_names[answer.action] : "do that", reason);
}
