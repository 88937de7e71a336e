/* Checks a settlement, by recomputing it from the deals and the new values. */
#include "checker.h"

#include <math.h>
#include <string.h>

/* The cents left over from prorating bankrupt investors' debts. The trace does not show which
 * managers received them, so the checker tracks their total and each manager's upper bound. */
typedef struct {
    ag_cents total;
    int max_cents[MAX_SEATS];
} RoundingRemainder;

static void read_new_values(Checker *checker, const TraceEntry *entry) {
    for (uint32_t i = 0; i < entry->player.companies.count; i++) {
        const ag_company *company = (const ag_company *)entry->player.companies.items + i;
        REQUIRE(entry, company->number >= 1 && company->number <= checker->company_count);
        ag_company *known = &checker->companies[company->number].company;
        double change = fabs((double)(company->value - known->value));
        REQUIRE(entry, change <= (double)known->value * known->fluctuation + 0.5001);
        known->value = company->value;
    }
}

static void settle_investor(Checker *checker, ag_id id, RoundingRemainder *rounding) {
    Seat *seat = &checker->seats[id];
    ag_cents debts[MAX_SEATS] = {}, owed = 0;
    FOR_EACH_COMPANY(tracked) {
        if (tracked->investor != id) continue;
        ag_cents income = tracked->company.value * (tracked->company.isDoubleRevenue ? 2 : 1);
        seat->balance += income;
        checker->summary.bank_paid += income;
        checker->summary.deals++;
        debts[tracked->company.manager] += tracked->rent;
        owed += tracked->rent;
    }
    ag_cents cash = seat->balance;
    seat->is_leaving = cash < owed;
    FOR_EACH_IN_ROLE(manager, AG_MANAGER) {
        ag_cents payment = seat->is_leaving ? debts[manager] * cash / owed : debts[manager];
        seat->balance -= payment;
        checker->seats[manager].balance += payment;
        rounding->max_cents[manager] += seat->is_leaving && debts[manager] > 0;
    }
    if (!seat->is_leaving) return;
    rounding->total += seat->balance;
    seat->balance = 0;
}

static int count_forced_sales(const Rules *rules, ag_cents cash, int owned) {
    int sales = 0;
    while (cash + sales * rules->resale < (owned - sales) * rules->fee) sales++;
    return sales;
}

static void sell_cheapest_company(Checker *checker, ag_id manager) {
    CompanyState *cheapest = nullptr;
    FOR_EACH_COMPANY(tracked) {
        if (tracked->company.manager == manager &&
            (!cheapest || tracked->company.value < cheapest->company.value))
            cheapest = tracked;
    }
    if (cheapest) cheapest->in_play = false;
}

static void settle_manager(Checker *checker, const TraceEntry *entry, RoundingRemainder *rounding) {
    const Rules *rules = &checker->rules;
    Seat *manager = &checker->seats[entry->to];
    int owned = (int)entry->player.companies.count;
    for (int cents = 0; cents <= rounding->max_cents[entry->to]; cents++) {
        int sales = count_forced_sales(rules, manager->balance + cents, owned);
        ag_cents proceeds = sales * rules->resale, fees = (owned - sales) * rules->fee;
        if (manager->balance + cents + proceeds - fees != entry->player.balance) continue;
        manager->balance = entry->player.balance;
        manager->is_leaving = sales == owned;
        rounding->total -= cents;
        checker->summary.bank_paid += proceeds;
        checker->summary.bank_received += fees;
        while (sales-- > 0) sell_cheapest_company(checker, entry->to);
        return;
    }
    checker_fail(checker, entry,
                 "the balance follows from the rents, the fees and the forced sales");
}

static void expect_kicks(Checker *checker) {
    FOR_EACH_PLAYER(id) {
        Seat *seat = &checker->seats[id];
        bool bankrupt = seat->is_leaving;
        checker->summary.bankruptcies += bankrupt;
        seat->is_leaving |= seat->forfeit_time && seat->forfeit_time < checker->now;
        if (!seat->is_leaving) continue;
        const TraceEntry *entry = expect_inform(checker, 0, id, KICK_PLAYER, checker->now);
        REQUIRE(entry, strcmp(entry->kick.message,
                              bankrupt ? "You are bankrupt." : "You forfeited.") == 0);
    }
}

void check_settlement(Checker *checker) {
    const TraceEntry *updates[MAX_SEATS] = {};
    FOR_EACH_PLAYER(id) updates[id] = expect_inform(checker, 0, id, UPDATE_BALANCE, checker->now);
    FOR_EACH_IN_ROLE(id, AG_MANAGER) read_new_values(checker, updates[id]);
    FOR_EACH_PLAYER(id) check_holdings(checker, updates[id]);

    RoundingRemainder rounding = {};
    FOR_EACH_IN_ROLE(id, AG_INVESTOR) settle_investor(checker, id, &rounding);
    FOR_EACH_IN_ROLE(id, AG_MANAGER) settle_manager(checker, updates[id], &rounding);
    REQUIRE(nullptr, rounding.total == 0);

    expect_kicks(checker);
    FOR_EACH_PLAYER(id) check_balance_and_counts(checker, updates[id]);
    FOR_EACH_PLAYER(id) checker->seats[id].is_playing = !checker->seats[id].is_leaving;
    FOR_EACH_COMPANY(tracked) {
        *tracked = (CompanyState){tracked->company,
                                  .in_play = checker->seats[tracked->company.manager].is_playing};
    }
    expect_manager_updates(checker);
}
