/* Checks a negotiation, by following each manager's incoming messages in order of receipt. */
#include "checker.h"

static ag_company get_current_company(const CompanyState *tracked) {
    ag_company company = tracked->company;
    company.isClosed = tracked->closed;
    return company;
}

static void expect_offer_update(Checker *checker, const TraceEntry *cause,
                                const CompanyState *tracked, ag_id to, int type, int update) {
    const TraceEntry *entry = expect_inform(checker, cause->to, to, type, cause->time);
    REQUIRE(entry, entry->update.update == update);
    check_company(checker, entry, &entry->update.targetCompany, get_current_company(tracked));
}

/* An offer or withdrawal goes from an investor, during its negotiation, to the company's owner. */
static CompanyState *check_investor_message(Checker *checker, const TraceEntry *entry,
                                            const ag_company *company) {
    const Rules *rules = &checker->rules;
    const Seat *sender = &checker->seats[entry->from];
    ag_time elapsed = entry->time - 2 * rules->latency - checker->now;
    REQUIRE(entry, sender->is_playing && sender->role == AG_INVESTOR);
    REQUIRE(entry, !sender->forfeit_time || entry->time <= sender->forfeit_time);
    REQUIRE(entry, elapsed >= 0 && elapsed <= rules->negotiation);
    REQUIRE(entry, company->number >= 1 && company->number <= checker->company_count);
    CompanyState *tracked = &checker->companies[company->number];
    REQUIRE(entry, tracked->in_play && tracked->company.manager == entry->to);
    check_company(checker, entry, company, tracked->company);
    checker->is_checked[entry - checker->entries] = true;
    return tracked;
}

static bool is_acceptable(const Rules *rules, const CompanyState *tracked,
                          const TraceEntry *entry) {
    ag_cents price = entry->offer.offeredValue;
    if (tracked->closed) return false;
    if (tracked->investor == entry->from && entry->offer.isClosed && price >= tracked->rent)
        return true;
    return price >= rules->min_offer &&
           (!tracked->investor || price >= tracked->rent + rules->offer_step);
}

static void check_offer(Checker *checker, const TraceEntry *entry, bool in_time) {
    CompanyState *tracked = check_investor_message(checker, entry, &entry->offer.targetCompany);
    REQUIRE(entry, entry->performative == AG_PROPOSE && entry->conversation > 0);
    REQUIRE(entry, tracked->offers[entry->from]++ < checker->rules.max_offers);

    const TraceEntry *reply =
        expect_message(checker, entry->to, entry->from, REPLY_OFFER, entry->time);
    REQUIRE(reply, reply->conversation == entry->conversation);
    REQUIRE(reply, reply->offer.offeredValue == entry->offer.offeredValue);
    REQUIRE(reply, reply->offer.isClosed == entry->offer.isClosed);
    check_company(checker, reply, &reply->offer.targetCompany, tracked->company);
    if (reply->performative == AG_REJECT_PROPOSAL) return;
    REQUIRE(reply, reply->performative == AG_ACCEPT_PROPOSAL);
    REQUIRE(reply, in_time && is_acceptable(&checker->rules, tracked, entry));

    ag_id previous_investor = tracked->investor;
    tracked->investor = entry->from;
    tracked->rent = entry->offer.offeredValue;
    tracked->closed = entry->offer.isClosed;
    tracked->may_withdraw[entry->from] = !tracked->closed;
    if (previous_investor && previous_investor != entry->from)
        expect_offer_update(checker, entry, tracked, previous_investor, OUTBID_OFFER, OUTBID);
    if (!tracked->closed) return;
    FOR_EACH_IN_ROLE(id, AG_INVESTOR)
    expect_offer_update(checker, entry, tracked, id, CLOSE_COMPANY, CLOSED);
}

static void check_withdrawal(Checker *checker, const TraceEntry *entry, bool in_time) {
    CompanyState *tracked = check_investor_message(checker, entry, &entry->update.targetCompany);
    REQUIRE(entry, entry->performative == AG_CANCEL && entry->conversation == 0);
    REQUIRE(entry, entry->update.update == WITHDRAW && tracked->may_withdraw[entry->from]);
    tracked->may_withdraw[entry->from] = false;
    if (!in_time || tracked->investor != entry->from) return;
    tracked->investor = tracked->rent = 0;
    FOR_EACH_IN_ROLE(id, AG_INVESTOR) {
        if (id != entry->from && tracked->offers[id])
            expect_offer_update(checker, entry, tracked, id, AVAILABLE_COMPANY, AVAILABLE);
    }
}

static void expect_report(Checker *checker, const TraceEntry *end_round) {
    const TraceEntry *entry =
        expect_inform(checker, end_round->to, 0, SEND_OFFERS, end_round->time);
    const ag_list *purchases = &entry->report.purchases;
    uint32_t listed = 0;
    FOR_EACH_COMPANY(tracked) {
        if (tracked->company.manager != entry->from || !tracked->investor) continue;
        REQUIRE(entry, listed < purchases->count);
        check_purchase(checker, entry, (const Purchase *)purchases->items + listed++,
                       get_current_company(tracked), tracked->rent, tracked->investor);
    }
    REQUIRE(entry, listed == purchases->count);
}

static void check_manager(Checker *checker, ag_id manager, ag_time until) {
    bool in_time = false;
    size_t *index = &checker->seats[manager].next_unread;
    for (; *index < checker->count && checker->entries[*index].time <= until; ++*index) {
        const TraceEntry *entry = &checker->entries[*index];
        if (entry->to != manager) continue;
        if (entry->type == START_ROUND || entry->type == END_ROUND)
            in_time = entry->type == START_ROUND;
        if (entry->type == END_ROUND) expect_report(checker, entry);
        if (entry->type == SEND_OFFER) check_offer(checker, entry, in_time);
        if (entry->type == WITHDRAW_OFFER) check_withdrawal(checker, entry, in_time);
    }
}

void check_negotiation(Checker *checker) {
    ag_time end_time = checker->now + checker->rules.negotiation;
    ag_time settlement_time = end_time + 4 * checker->rules.latency;
    expect_state_broadcast(checker, START_ROUND, START_NEGOTIATION, count_companies(checker));
    FOR_EACH_IN_ROLE(id, AG_MANAGER) check_manager(checker, id, settlement_time);
    checker->now = end_time;
    expect_state_broadcast(checker, END_ROUND, END_NEGOTIATION, count_companies(checker));
    checker->now = settlement_time;
}
