/* The settlement of a round. Companies are revalued, investors collect their income and pay their
 * rents, and then managers pay their fees to the bank. */
#include "board.h"

#include <math.h>

static void pay_from_bank(ag_agent *self, Account *account, ag_cents amount) {
    account->balance += amount;
    ag_tally(self, BANK_PAID, amount);
}

static void declare_bankruptcy(ag_agent *self, Account *account) {
    account->bankrupt = true;
    ag_tally(self, BANKRUPTCIES, 1);
}

static void revalue_company(ag_agent *self, ag_company *company) {
    double factor = 1 + ag_random_between(self, -1, 1) * company->fluctuation;
    company->value = llround(fmin((double)company->value * factor, (double)AG_MARKET_MAX_PRICE));
}

/* Lists the company in its manager's account. If it is rented, also lists it in the investor's
 * account, and pays the investor its income. */
static void credit_holding(ag_agent *self, const Holding *holding) {
    const Board *board = ag_state(self);
    const ag_company *company = &holding->company;
    Account *manager = find_account(board, company->manager);
    append_company(self, &manager->companies, company);
    manager->chances++;
    if (!holding->deal.price) return;

    Account *investor = find_account(board, holding->deal.investor);
    ag_cents income = ag_company_income(company);
    append_company(self, &investor->companies, company);
    pay_from_bank(self, investor, income);
    manager->deals++;
    investor->deals++;
    ag_tally(self, DEALS, 1);
    ag_log(self, "  %s rents %s from %s for %.2f%s, and collects %.2f", investor->application.name,
           company->name, manager->application.name, cents_to_units(holding->deal.price),
           holding->deal.closed ? " (closed)" : "", cents_to_units(income));
}

/* Scales the debts so that they add up to `cash`. Rounding down leaves fewer cents than creditors,
 * and selection sampling gives those to random creditors, one each. */
static void prorate_debts(ag_agent *self, ag_cents *debts, size_t creditor_count,
                          ag_cents total_debt, ag_cents cash) {
    ag_cents remainder = cash;
    for (size_t i = 0; i < creditor_count; i++) {
        debts[i] = (ag_cents)((__int128)debts[i] * cash / total_debt);
        remainder -= debts[i];
    }
    for (size_t i = 0; remainder > 0; i++) {
        if (ag_random_below(self, (int64_t)(creditor_count - i)) >= remainder) continue;
        debts[i]++;
        remainder--;
    }
}

static void settle_investor(ag_agent *self, Account *investor) {
    const Board *board = ag_state(self);
    investor->chances += (int32_t)board->holdings.count;

    ag_map debts = {}; /* Of ag_cents, by manager id. */
    ag_cents total_debt = 0;
    const ag_company *companies = investor->companies.items;
    for (uint32_t i = 0; i < investor->companies.count; i++) {
        ag_cents rent = find_holding(board, companies[i].number)->deal.price;
        ag_cents *debt = ag_put(self, &debts, sizeof *debt, companies[i].manager);
        *debt += rent;
        total_debt += rent;
    }
    if (total_debt > investor->balance) {
        ag_log(self, "  %s owes %.2f but has %.2f, and is bankrupt", investor->application.name,
               cents_to_units(total_debt), cents_to_units(investor->balance));
        prorate_debts(self, debts.items, debts.count, total_debt, investor->balance);
        declare_bankruptcy(self, investor);
    }
    const ag_cents *payments = debts.items;
    for (uint32_t i = 0; i < debts.count; i++) {
        investor->balance -= payments[i];
        find_account(board, debts.keys[i])->balance += payments[i];
    }
    ag_map_free(&debts);
}

/* Returns the manager's unsold company with the lowest value. On a tie, the oldest. */
static Holding *find_cheapest_holding(const Board *board, ag_id id, const Account *manager) {
    const ag_company *companies = manager->companies.items;
    Holding *cheapest = nullptr;
    for (uint32_t i = 0; i < manager->companies.count; i++) {
        Holding *holding = find_holding(board, companies[i].number);
        if (holding->company.manager != id) continue;
        if (!cheapest || holding->company.value < cheapest->company.value) cheapest = holding;
    }
    return cheapest;
}

/* The manager sells companies to the bank until it can pay the fees on the remaining ones. */
static void settle_manager(ag_agent *self, ag_id id, Account *manager) {
    const Settings *settings = ag_parameters(self);
    int64_t company_count = manager->companies.count;
    for (; manager->balance < company_count * settings->fee; company_count--) {
        Holding *sold = find_cheapest_holding(ag_state(self), id, manager);
        sold->company.manager = AG_FACILITATOR;
        pay_from_bank(self, manager, settings->resale);
        ag_log(self, "  %s is short, and sells %s to the bank", manager->application.name,
               sold->company.name);
    }
    manager->balance -= company_count * settings->fee;
    ag_tally(self, BANK_RECEIVED, company_count * settings->fee);
    if (company_count > 0) return;
    ag_log(self, "  %s has no company left, and is bankrupt", manager->application.name);
    declare_bankruptcy(self, manager);
}

/* Clears the deals, and removes the companies of the bank and of managers who have forfeited. */
static void reset_holdings(Board *board) {
    Holding *holdings = board->holdings.items;
    uint32_t kept_count = 0;
    for (uint32_t i = 0; i < board->holdings.count; i++) {
        ag_company company = holdings[i].company;
        if (company.manager != AG_FACILITATOR && !find_account(board, company.manager)->forfeited)
            holdings[kept_count++] = (Holding){.company = company};
    }
    board->holdings.count = kept_count;
}

void market_settle_round(ag_agent *self) {
    Board *board = ag_state(self);
    Account *accounts = board->accounts.items;
    Holding *holdings = board->holdings.items;
    for (uint32_t i = 0; i < board->accounts.count; i++) accounts[i].companies.count = 0;
    for (uint32_t i = 0; i < board->holdings.count; i++) {
        revalue_company(self, &holdings[i].company);
        credit_holding(self, &holdings[i]);
    }
    for (uint32_t i = 0; i < board->accounts.count; i++)
        if (accounts[i].role == AG_INVESTOR && !accounts[i].kicked)
            settle_investor(self, &accounts[i]);
    for (uint32_t i = 0; i < board->accounts.count; i++)
        if (accounts[i].role == AG_MANAGER && !accounts[i].kicked)
            settle_manager(self, board->accounts.keys[i], &accounts[i]);
    reset_holdings(board);
}
