/* Checks an auction, by following the board's incoming messages in order of receipt. */
#include "checker.h"

typedef struct {
    CompanyState *tracked;
    int64_t conversation;
    ag_time opened;
    ag_id leader;
    ag_cents highest;
} Lot;

static void expect_announcement(Checker *checker, const Lot *lot, int type) {
    FOR_EACH_IN_ROLE(id, AG_MANAGER) {
        const TraceEntry *entry = expect_message(checker, 0, id, type, checker->now);
        REQUIRE(entry,
                entry->performative == AG_INFORM && entry->conversation == lot->conversation);
        check_purchase(checker, entry, &entry->purchase, lot->tracked->company, lot->highest,
                       lot->leader);
    }
}

static Lot expect_call_for_bids(Checker *checker, int remaining, int64_t last_conversation) {
    Lot lot = {.opened = checker->now, .leader = AG_NOBODY};
    FOR_EACH_IN_ROLE(id, AG_MANAGER) {
        const TraceEntry *entry =
            expect_message(checker, 0, id, START_COMPANY_AUCTION, checker->now);
        if (!lot.tracked) {
            lot.tracked = check_new_company(checker, entry, &entry->sale.currentCompany, 0);
            lot.conversation = entry->conversation;
        }
        REQUIRE(entry, entry->performative == AG_CFP && entry->conversation == lot.conversation);
        REQUIRE(entry, lot.conversation > 0 && lot.conversation != last_conversation);
        REQUIRE(entry, entry->sale.remainingCompanies == remaining);
        check_company(checker, entry, &entry->sale.currentCompany, lot.tracked->company);
    }
    return lot;
}

static void check_bid(Checker *checker, Lot *lot, const TraceEntry *entry) {
    const Rules *rules = &checker->rules;
    const Seat *bidder = &checker->seats[entry->from];
    ag_cents price = entry->purchase.value;
    REQUIRE(entry, entry->to == 0 && entry->performative == AG_PROPOSE);
    REQUIRE(entry, bidder->is_playing && bidder->role == AG_MANAGER);
    REQUIRE(entry, !bidder->forfeit_time || entry->time <= bidder->forfeit_time);
    REQUIRE(entry, entry->time >= lot->opened + 2 * rules->latency);
    check_purchase(checker, entry, &entry->purchase, lot->tracked->company, price, entry->from);
    checker->is_checked[entry - checker->entries] = true;

    if (entry->time >= checker->now + rules->auction_wait) return;
    if (price < rules->min_bid || price > bidder->balance) return;
    if (lot->leader != AG_NOBODY && price < lot->highest + rules->bid_step) return;
    lot->leader = entry->from;
    lot->highest = price;
    checker->now = entry->time;
    expect_announcement(checker, lot, REPLY_BID);
}

/* A bid may be sent until EndCompanyAuction arrives, so it can be two latencies late. */
static void check_lot(Checker *checker, Lot *lot) {
    const Rules *rules = &checker->rules;
    size_t *first = &checker->seats[0].next_unread;
    while (*first < checker->count && checker->entries[*first].time < lot->opened) ++*first;
    for (const TraceEntry *entry = checker->entries + *first;
         entry < checker->entries + checker->count; entry++) {
        if (entry->time > checker->now + rules->auction_wait + 2 * rules->latency) break;
        if (entry->type == SEND_BID && entry->conversation == lot->conversation)
            check_bid(checker, lot, entry);
    }
    checker->now += rules->auction_wait;
    expect_announcement(checker, lot, END_COMPANY_AUCTION);
    if (lot->leader == AG_NOBODY) return;
    checker->seats[lot->leader].balance -= lot->highest;
    checker->summary.bank_received += lot->highest;
    lot->tracked->company.manager = lot->leader;
    lot->tracked->in_play = true;
}

void check_auction(Checker *checker) {
    int lots = checker->rules.lots_per_manager * count_in_role(checker, AG_MANAGER) - 1;
    expect_state_broadcast(checker, START_AUCTION, AUCTION_STARTS, lots);
    for (Lot lot = {}; lots-- > 0;) {
        lot = expect_call_for_bids(checker, lots, lot.conversation);
        check_lot(checker, &lot);
    }
    expect_state_broadcast(checker, END_AUCTION, AUCTION_ENDS, count_companies(checker));
}
