/* An ascending auction that closes after a period without valid bids. */
#include "protocol/deadline.h"

#include <agency/conversation.h>
#include <stdckdint.h>
#include <sys/param.h>

static const ag_record rules_record =
    AG_FIELDS(ag_auction_rules, reserve, increment, quiet, timer_type);
const ag_record ag_of_auction = AG_FIELDS(ag_auction, (rules, .of = &rules_record), conversation,
                                          (bidders, .of = &ag_of_id), leader, highest, timer);

static void cancel_timer(ag_agent *self, ag_auction *auction) {
    if (auction->timer) ag_timer_cancel(self, auction->timer);
    auction->timer = 0;
}

static void restart_timer(ag_agent *self, ag_auction *auction) {
    cancel_timer(self, auction);
    auction->timer = ag_timer_start(self, auction->rules.quiet, auction->rules.timer_type,
                                    &auction->conversation);
}

static void notify_bidders(ag_agent *self, const ag_auction *auction, ag_performative performative,
                           int type, const void *content) {
    ag_post(self, auction->bidders.items, auction->bidders.count,
            (ag_envelope){type, performative, auction->conversation}, content);
}

static bool is_bidder(const ag_auction *auction, ag_id id) {
    const ag_id *bidders = auction->bidders.items;
    for (uint32_t i = 0; i < auction->bidders.count; i++)
        if (bidders[i] == id) return true;
    return false;
}

void ag_auction_open(ag_agent *self, ag_auction *auction, ag_auction_rules rules, ag_roster bidders,
                     int type, const void *content) {
    auction->rules = rules;
    auction->conversation = ag_conversation_start(self);
    auction->leader = AG_NOBODY;
    auction->highest = 0;
    ag_assign(self, &auction->bidders, bidders.ids, bidders.count, sizeof(ag_id));
    notify_bidders(self, auction, AG_CFP, type, content);
    restart_timer(self, auction);
}

void ag_auction_bid(ag_agent *self, ag_id auctioneer, int64_t conversation, int type,
                    const void *content) {
    ag_post(self, &auctioneer, 1, (ag_envelope){type, AG_PROPOSE, conversation}, content);
}

static int64_t get_increment(ag_auction_rules rules) { return MAX(rules.increment, 1); }

int64_t ag_auction_least(ag_auction_rules rules, bool has_leader, int64_t highest) {
    if (!has_leader) return rules.reserve;
    int64_t min_bid;
    return ckd_add(&min_bid, highest, get_increment(rules)) ? INT64_MAX : min_bid;
}

bool ag_auction_take(ag_agent *self, ag_auction *auction, const ag_message *bid, int64_t price,
                     int type, const void *content) {
    bool has_leader = auction->leader != AG_NOBODY;
    if (!auction->timer || bid->conversation != auction->conversation) return false;
    if (has_leader && auction->highest > INT64_MAX - get_increment(auction->rules)) return false;
    if (price < ag_auction_least(auction->rules, has_leader, auction->highest)) return false;
    if (!is_bidder(auction, bid->from)) return false;
    auction->leader = bid->from;
    auction->highest = price;
    notify_bidders(self, auction, AG_INFORM, type, content);
    restart_timer(self, auction);
    return true;
}

bool ag_auction_is_due(const ag_auction *auction, const ag_message *message) {
    return auction->timer && ag_is_timer(message) && message->type == auction->rules.timer_type &&
           ag_get_conversation(message) == auction->conversation;
}

void ag_auction_close(ag_agent *self, ag_auction *auction, int type, const void *content) {
    cancel_timer(self, auction);
    notify_bidders(self, auction, AG_INFORM, type, content);
}
