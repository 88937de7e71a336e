/* Checks a complete game, and defines the checks that its stages share. */
#include "checker.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void checker_fail(Checker *checker, const TraceEntry *entry, const char *rule) {
    snprintf(checker->summary.violation, sizeof checker->summary.violation,
             "round %d, line %td (%s): %s", checker->round,
             entry ? entry - checker->entries + 1 : 0,
             entry ? market_messages[entry->type].name : "none", rule);
    longjmp(checker->failure_exit, 1);
}

const TraceEntry *expect_message(Checker *checker, ag_id from, ag_id to, int type, ag_time sent) {
    size_t index = checker->channel_heads[from][to];
    if (index == checker->count) checker_fail(checker, nullptr, market_messages[type].name);
    const TraceEntry *entry = &checker->entries[index];
    REQUIRE(entry, entry->type == type);
    REQUIRE(entry, entry->time == sent + checker->rules.latency);
    checker->channel_heads[from][to] = checker->next_in_channel[index];
    checker->is_checked[index] = true;
    return entry;
}

const TraceEntry *expect_inform(Checker *checker, ag_id from, ag_id to, int type, ag_time sent) {
    const TraceEntry *entry = expect_message(checker, from, to, type, sent);
    REQUIRE(entry, entry->performative == AG_INFORM && entry->conversation == 0);
    return entry;
}

void check_company(Checker *checker, const TraceEntry *entry, const ag_company *actual,
                   ag_company expected) {
    REQUIRE(entry, strcmp(actual->name, expected.name) == 0);
    REQUIRE(entry, actual->number == expected.number);
    REQUIRE(entry, actual->value == expected.value);
    REQUIRE(entry, actual->fluctuation == expected.fluctuation);
    REQUIRE(entry, actual->isDoubleRevenue == expected.isDoubleRevenue);
    REQUIRE(entry, actual->isClosed == expected.isClosed);
    REQUIRE(entry, actual->manager == expected.manager);
}

void check_purchase(Checker *checker, const TraceEntry *entry, const Purchase *actual,
                    ag_company company, ag_cents value, ag_id buyer) {
    check_company(checker, entry, &actual->purchasedCompany, company);
    REQUIRE(entry, actual->value == value && actual->buyer == buyer);
    REQUIRE(entry, strcmp(actual->investorName, buyer > 0 ? checker->seats[buyer].name : "") == 0);
}

void expect_state_broadcast(Checker *checker, int type, int state, int companies) {
    FOR_EACH_PLAYER(id) {
        const TraceEntry *entry = expect_inform(checker, 0, id, type, checker->now);
        REQUIRE(entry, entry->state.state == state && entry->state.round == checker->round);
        REQUIRE(entry, entry->state.nrCompanies == companies);
    }
}

CompanyState *check_new_company(Checker *checker, const TraceEntry *entry,
                                const ag_company *company, ag_id owner) {
    const Rules *rules = &checker->rules;
    REQUIRE(entry,
            company->number == checker->company_count + 1 && company->number < MAX_COMPANIES);
    REQUIRE(entry, company->value >= rules->min_value && company->value <= rules->max_value);
    REQUIRE(entry, company->fluctuation >= rules->min_fluctuation);
    REQUIRE(entry, company->fluctuation <= rules->max_fluctuation);
    REQUIRE(entry, company->name[0] && !company->isClosed && company->manager == owner);
    for (int older = 1; older <= checker->company_count; older++)
        REQUIRE(entry, strcmp(company->name, checker->companies[older].company.name) != 0);
    CompanyState *tracked = &checker->companies[++checker->company_count];
    *tracked = (CompanyState){*company, .in_play = owner != 0};
    return tracked;
}

int count_in_role(const Checker *checker, int role) {
    int count = 0;
    FOR_EACH_IN_ROLE(id, role) count += !checker->seats[id].is_leaving;
    return count;
}

int count_companies(Checker *checker) {
    int count = 0;
    FOR_EACH_COMPANY(tracked) count++;
    return count;
}

static void check_company_list(Checker *checker, const TraceEntry *entry, const ag_list *list,
                               ag_id holder) {
    uint32_t listed = 0;
    FOR_EACH_COMPANY(tracked) {
        if (holder && tracked->company.manager != holder && tracked->investor != holder) continue;
        REQUIRE(entry, listed < list->count);
        check_company(checker, entry, (const ag_company *)list->items + listed++, tracked->company);
    }
    REQUIRE(entry, listed == list->count);
}

void check_holdings(Checker *checker, const TraceEntry *entry) {
    check_company_list(checker, entry, &entry->player.companies, entry->to);
    REQUIRE(entry, entry->type == UPDATE_MANAGER_COMPANIES || entry->player.investors.count == 0);
}

void check_balance_and_counts(Checker *checker, const TraceEntry *entry) {
    REQUIRE(entry, entry->player.balance == checker->seats[entry->to].balance);
    REQUIRE(entry, entry->player.nrManagers == count_in_role(checker, AG_MANAGER));
    REQUIRE(entry, entry->player.nrInvestors == count_in_role(checker, AG_INVESTOR));
}

void expect_manager_updates(Checker *checker) {
    FOR_EACH_IN_ROLE(manager, AG_MANAGER) {
        const TraceEntry *entry =
            expect_inform(checker, 0, manager, UPDATE_MANAGER_COMPANIES, checker->now);
        check_holdings(checker, entry);
        check_balance_and_counts(checker, entry);
        const ag_list *investors = &entry->player.investors;
        REQUIRE(entry, (int32_t)investors->count == entry->player.nrInvestors);
        FOR_EACH_IN_ROLE(investor, AG_INVESTOR) {
            bool listed = false;
            for (uint32_t i = 0; i < investors->count; i++)
                listed |= ((const ag_id *)investors->items)[i] == investor;
            REQUIRE(entry, listed);
        }
    }
}

static void check_setup(Checker *checker) {
    for (ag_id id = 1; id <= checker->rules.players; id++) {
        const TraceEntry *entry = expect_message(checker, id, 0, JOIN_GAME, 0);
        REQUIRE(entry, entry->performative == AG_REQUEST && entry->conversation == 0);
        REQUIRE(entry, entry->application.name[0] && entry->application.strategy[0]);
        FOR_EACH_PLAYER(other)
        REQUIRE(entry, strcmp(entry->application.name, checker->seats[other].name) != 0);
        checker->seats[id] = (Seat){.is_playing = true, .balance = checker->rules.starting_balance};
        memcpy(checker->seats[id].name, entry->application.name, PLAYER_NAME_SIZE);
    }
    checker->now = checker->rules.latency;
    FOR_EACH_PLAYER(id) {
        const TraceEntry *entry = expect_inform(checker, 0, id, SET_PLAYER_ROLE, checker->now);
        REQUIRE(entry, entry->setup.role == AG_MANAGER || entry->setup.role == AG_INVESTOR);
        checker->seats[id].role = entry->setup.role;
    }
    REQUIRE(nullptr, count_in_role(checker, AG_MANAGER) == checker->rules.players / 2);
    FOR_EACH_PLAYER(id) {
        const TraceEntry *entry = expect_inform(checker, 0, id, SET_INITIAL_BALANCE, checker->now);
        check_holdings(checker, entry);
        check_balance_and_counts(checker, entry);
    }
}

static void read_forfeits(Checker *checker) {
    for (const TraceEntry *entry = checker->entries; entry < checker->entries + checker->count;
         entry++) {
        if (entry->type != JOIN_GAME || entry->performative != AG_CANCEL) continue;
        Seat *seat = &checker->seats[entry->from];
        REQUIRE(entry, entry->to == 0 && entry->conversation == 0 && !seat->forfeit_time);
        REQUIRE(entry, strcmp(entry->application.name, seat->name) == 0);
        seat->forfeit_time = entry->time;
        checker->is_checked[entry - checker->entries] = true;
    }
}

static void read_initial_companies(Checker *checker, const TraceEntry *entry) {
    int owned[MAX_SEATS] = {};
    for (uint32_t i = 0; i < entry->market.companies.count; i++) {
        const ag_company *company = (const ag_company *)entry->market.companies.items + i;
        REQUIRE(entry, company->manager > 0 && company->manager <= checker->rules.players);
        check_new_company(checker, entry, company, company->manager);
        owned[company->manager]++;
    }
    FOR_EACH_PLAYER(id) {
        bool is_manager = checker->seats[id].role == AG_MANAGER;
        REQUIRE(entry, owned[id] == (is_manager ? checker->rules.companies : 0));
    }
}

static void check_pre_round(Checker *checker) {
    int first = checker->rules.companies * (checker->rules.players / 2);
    expect_state_broadcast(checker, PRE_ROUND, STANDBY,
                           checker->round == 1 ? first : count_companies(checker));
    FOR_EACH_IN_ROLE(id, AG_INVESTOR) {
        const TraceEntry *entry =
            expect_inform(checker, 0, id, UPDATE_INVESTOR_COMPANIES, checker->now);
        if (!checker->company_count) read_initial_companies(checker, entry);
        check_company_list(checker, entry, &entry->market.companies, 0);
        REQUIRE(entry, entry->market.nrManagers == count_in_role(checker, AG_MANAGER));
        REQUIRE(entry, entry->market.nrInvestors == count_in_role(checker, AG_INVESTOR));
    }
    expect_manager_updates(checker);
}

static bool has_won(const Checker *checker, ag_id id) {
    const Seat *seat = &checker->seats[id];
    FOR_EACH_IN_ROLE(rival, seat->role)
    if (checker->seats[rival].balance > seat->balance) return false;
    return true;
}

static void check_winners(Checker *checker, const TraceEntry *entry) {
    const Winner *winners = entry->result.winners.items;
    uint32_t count = 0;
    FOR_EACH_PLAYER(id) {
        if (!has_won(checker, id)) continue;
        const Seat *seat = &checker->seats[id];
        uint32_t index = 0;
        while (index < entry->result.winners.count && winners[index].player != id) index++;
        REQUIRE(entry, index < entry->result.winners.count);
        REQUIRE(entry,
                winners[index].role == seat->role && winners[index].balance == seat->balance);
        REQUIRE(entry, strcmp(winners[index].name, seat->name) == 0);
        count++;
    }
    REQUIRE(entry, count == entry->result.winners.count);
}

static void check_end_game(Checker *checker) {
    CheckResult *sums = &checker->summary;
    for (ag_id id = 1; id <= checker->rules.players; id++) {
        check_winners(checker, expect_inform(checker, 0, id, END_GAME, checker->now));
        sums->cash += checker->seats[id].balance;
    }
    ag_cents initial_cash = checker->rules.players * checker->rules.starting_balance;
    REQUIRE(nullptr, sums->cash == initial_cash + sums->bank_paid - sums->bank_received);
    for (size_t i = 0; i < checker->count; i++)
        REQUIRE(&checker->entries[i], checker->is_checked[i]);
}

static bool is_required(const TraceEntry *entry) {
    return entry->type != SEND_OFFER && entry->type != WITHDRAW_OFFER && entry->type != SEND_BID &&
           !(entry->type == JOIN_GAME && entry->performative == AG_CANCEL);
}

static void build_channels(Checker *checker) {
    int players = checker->rules.players;
    REQUIRE(nullptr, players < MAX_SEATS);
    for (int from = 0; from <= players; from++)
        for (int to = 0; to <= players; to++) checker->channel_heads[from][to] = checker->count;
    for (size_t i = checker->count; i-- > 0;) {
        const TraceEntry *entry = &checker->entries[i];
        REQUIRE(entry, entry->from >= 0 && entry->from <= players);
        REQUIRE(entry, entry->to >= 0 && entry->to <= players);
        REQUIRE(entry, i == 0 || entry[-1].time <= entry->time);
        if (!is_required(entry)) continue;
        checker->next_in_channel[i] = checker->channel_heads[entry->from][entry->to];
        checker->channel_heads[entry->from][entry->to] = i;
    }
}

static void check_game(Checker *checker) {
    if (setjmp(checker->failure_exit)) return;
    build_channels(checker);
    check_setup(checker);
    read_forfeits(checker);
    for (checker->round = 1;; checker->round++) {
        check_pre_round(checker);
        check_negotiation(checker);
        check_settlement(checker);
        if (checker->round == checker->rules.rounds || !count_in_role(checker, AG_MANAGER) ||
            !count_in_role(checker, AG_INVESTOR))
            break;
        check_auction(checker);
    }
    check_end_game(checker);
}

static double get_parameter(const ag_facilitator *game, const char *name) {
    ag_names names = AG_NAMES(ag_model_market.parameters.items, ag_model_market.parameters.count);
    const ag_field *field =
        &ag_model_market.parameters.items[ag_name_find(names, name, "parameter", nullptr)].field;
    return ag_value_number(field, (const char *)ag_facilitator_parameters(game) + field->offset);
}

#define PLAIN(name) .name = get_parameter(game, #name)
#define MONEY(name) .name = llround(100 * get_parameter(game, #name))
#define TIME(name) .name = ag_seconds(get_parameter(game, #name))

static Rules read_rules(const ag_facilitator *game) {
    return (Rules){PLAIN(players),         PLAIN(rounds),           PLAIN(companies),
                   PLAIN(max_offers),      PLAIN(lots_per_manager), MONEY(starting_balance),
                   MONEY(min_value),       MONEY(max_value),        MONEY(fee),
                   MONEY(resale),          MONEY(min_offer),        MONEY(offer_step),
                   MONEY(min_bid),         MONEY(bid_step),         PLAIN(min_fluctuation),
                   PLAIN(max_fluctuation), TIME(negotiation),       TIME(auction_wait),
                   TIME(latency)};
}

CheckResult transcript_check(const Transcript *transcript, const ag_facilitator *parameters) {
    Checker checker = {read_rules(parameters), transcript->entries, transcript->count,
                       .next_in_channel = calloc(transcript->count + 1, sizeof(size_t)),
                       .is_checked = calloc(transcript->count + 1, sizeof(bool))};
    check_game(&checker);
    free(checker.next_in_channel);
    free(checker.is_checked);
    return checker.summary;
}
