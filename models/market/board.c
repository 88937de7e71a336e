/* The board's state machine. It registers the players, runs each round's negotiation, settlement
 * and auction, and announces the winners. */
#include "board.h"

#include <stdio.h>
#include <string.h>

static const char *get_role_service(int role) {
    return role == AG_MANAGER ? "manager" : "investor";
}

/* Returns the active players that are registered under `service`. */
static ag_roster find_players(ag_agent *self, const char *service) {
    Board *board = ag_state(self);
    return ag_directory_find(self, &board->directory, service);
}

/* Returns an UpdatePlayer with only the numbers of active investors and managers set. */
static UpdatePlayer count_players(ag_agent *self) {
    return (UpdatePlayer){.nrInvestors = (int32_t)find_players(self, "investor").count,
                          .nrManagers = (int32_t)find_players(self, "manager").count};
}

static void send_to_group(ag_agent *self, const char *service, int type, const void *content) {
    ag_roster group = find_players(self, service);
    ag_multicast(self, group.ids, group.count, type, content);
}

static void send_game_state(ag_agent *self, int type, uint8_t state, size_t company_count) {
    const Board *board = ag_state(self);
    UpdateState update = {
        .state = state, .round = board->round, .nrCompanies = (int32_t)company_count};
    send_to_group(self, "player", type, &update);
}

/* Sends `update` to each member of a group, with that member's balance and companies. */
static void send_accounts(ag_agent *self, const char *service, int type, UpdatePlayer update) {
    ag_roster group = find_players(self, service);
    for (size_t i = 0; i < group.count; i++) {
        const Account *account = find_account(ag_state(self), group.ids[i]);
        update.balance = account->balance;
        update.companies = account->companies;
        ag_send(self, group.ids[i], type, &update);
    }
}

static void send_manager_companies(ag_agent *self) {
    Board *board = ag_state(self);
    Account *accounts = board->accounts.items;
    const Holding *holdings = board->holdings.items;
    for (uint32_t i = 0; i < board->accounts.count; i++) accounts[i].companies.count = 0;
    for (uint32_t i = 0; i < board->holdings.count; i++) {
        const ag_company *company = &holdings[i].company;
        append_company(self, &find_account(board, company->manager)->companies, company);
    }

    /* Sending copies the payload, so the list can point into the directory. */
    UpdatePlayer update = count_players(self);
    ag_roster investors = find_players(self, "investor");
    update.investors = (ag_list){
        .items = (void *)investors.ids, .count = investors.count, .capacity = investors.count};
    send_accounts(self, "manager", UPDATE_MANAGER_COMPANIES, update);
}

static void send_investor_companies(ag_agent *self) {
    const Board *board = ag_state(self);
    const Holding *holdings = board->holdings.items;
    UpdatePlayer counts = count_players(self);
    UpdateMarket update = {.nrInvestors = counts.nrInvestors, .nrManagers = counts.nrManagers};
    for (uint32_t i = 0; i < board->holdings.count; i++)
        append_company(self, &update.companies, &holdings[i].company);
    send_to_group(self, "investor", UPDATE_INVESTOR_COMPANIES, &update);
    ag_list_free(&update.companies);
}

/* Names repeat with a numeric suffix: Amber, ..., Zinc, Amber2, and so on. */
static ag_company create_company(ag_agent *self, ag_id manager) {
    static const char *const names[] = {
        "Amber",  "Birch", "Cobalt", "Delta", "Ember",  "Flint", "Garnet", "Harbour", "Indigo",
        "Jasper", "Kelp",  "Linen",  "Maple", "Nickel", "Onyx",  "Pewter", "Quartz",  "Rowan",
        "Sable",  "Teak",  "Umber",  "Vale",  "Willow", "Xenon", "Yarrow", "Zinc"};
    const Settings *settings = ag_parameters(self);
    Board *board = ag_state(self);
    int32_t index = board->founded++;
    int32_t suffix = 1 + index / (int32_t)AG_COUNT(names);

    ag_company company = {.number = index + 1, .manager = manager};
    snprintf(company.name, sizeof company.name, suffix > 1 ? "%s%d" : "%s",
             names[index % AG_COUNT(names)], suffix);
    company.value =
        settings->min_value + ag_random_below(self, settings->max_value - settings->min_value + 1);
    company.fluctuation =
        ag_random_between(self, settings->min_fluctuation, settings->max_fluctuation);
    company.isDoubleRevenue = ag_chance(self, settings->double_chance);
    return company;
}

static void add_holding(ag_agent *self, ag_company company) {
    Board *board = ag_state(self);
    Holding *holding = ag_append(self, &board->holdings, sizeof *holding);
    holding->company = company;
}

static void start_round(ag_agent *self) {
    const Settings *settings = ag_parameters(self);
    Board *board = ag_state(self);
    Account *accounts = board->accounts.items;
    board->state = NEGOTIATING;
    board->round++;
    ag_tally(self, ROUND, 1);
    ag_log(self, "Round %d of %d, with %u companies", board->round, settings->rounds,
           board->holdings.count);
    for (uint32_t i = 0; i < board->accounts.count; i++) accounts[i].reported = false;

    send_game_state(self, PRE_ROUND, STANDBY, board->holdings.count);
    send_investor_companies(self);
    send_manager_companies(self);
    send_game_state(self, START_ROUND, START_NEGOTIATION, board->holdings.count);
    ag_timer_start(self, ag_seconds(settings->negotiation), ALARM, nullptr);
}

/* Selection sampling makes a uniformly random half of the players managers. */
static void start_game(ag_agent *self) {
    const Settings *settings = ag_parameters(self);
    Board *board = ag_state(self);
    Account *accounts = board->accounts.items;
    int64_t player_count = board->accounts.count;
    int64_t remaining_managers = player_count / 2;
    for (int64_t i = 0; i < player_count; i++) {
        ag_id id = board->accounts.keys[i];
        Account *account = &accounts[i];
        bool is_manager = ag_random_below(self, player_count - i) < remaining_managers;
        remaining_managers -= is_manager;
        account->role = is_manager ? AG_MANAGER : AG_INVESTOR;
        ag_directory_add(self, &board->directory, get_role_service(account->role), id);
        ag_send(self, id, SET_PLAYER_ROLE, &(SetupPlayer){.role = account->role});
        ag_log(self, "%s (%s) is %s", account->application.name, account->application.strategy,
               is_manager ? "a manager" : "an investor");
        if (!is_manager) continue;
        for (int32_t k = 0; k < settings->companies; k++)
            add_holding(self, create_company(self, id));
    }
    send_accounts(self, "player", SET_INITIAL_BALANCE, count_players(self));
    start_round(self);
}

/* A player joins with the performative AG_REQUEST, and forfeits with AG_CANCEL. */
static void handle_join(ag_agent *self, const ag_message *message) {
    const Settings *settings = ag_parameters(self);
    Board *board = ag_state(self);
    Account *account = find_account(board, message->from);
    if (account && message->performative == AG_CANCEL) {
        if (account->forfeited || account->kicked) return;
        account->forfeited = true;
        ag_tally(self, FORFEITS, 1);
    } else if (!account && message->performative == AG_REQUEST && board->state == GATHERING) {
        account = ag_put(self, &board->accounts, sizeof *account, message->from);
        account->application = *(const Application *)ag_content(message);
        account->balance = settings->starting_balance;
        ag_directory_add(self, &board->directory, "player", message->from);
        if (board->accounts.count == (uint32_t)settings->players) start_game(self);
    }
}

/* Appends every active player in `role` who has the highest balance. */
static void add_winners(ag_agent *self, uint8_t role, ag_list *winners) {
    const Board *board = ag_state(self);
    const char *service = get_role_service(role);
    ag_roster group = find_players(self, service);
    ag_cents max_balance = 0;
    for (size_t i = 0; i < group.count; i++) {
        ag_cents balance = find_account(board, group.ids[i])->balance;
        if (balance > max_balance) max_balance = balance;
    }
    for (size_t i = 0; i < group.count; i++) {
        const Account *account = find_account(board, group.ids[i]);
        if (account->balance < max_balance) continue;
        Winner *winner = ag_append(self, winners, sizeof *winner);
        *winner = (Winner){.player = group.ids[i], .role = role, .balance = max_balance};
        memcpy(winner->name, account->application.name, sizeof winner->name);
        ag_log(self, "The winning %s is %s (%s), with %.2f", service, winner->name,
               account->application.strategy, cents_to_units(max_balance));
    }
    if (group.count == 0) ag_log(self, "No %s is left", service);
}

/* market_board_observe ends the run once EndGame has reached every player, even a kicked one. */
static void end_game(ag_agent *self) {
    Board *board = ag_state(self);
    board->state = ENDING;
    Result result = {};
    add_winners(self, AG_MANAGER, &result.winners);
    add_winners(self, AG_INVESTOR, &result.winners);
    ag_multicast(self, board->accounts.keys, board->accounts.count, END_GAME, &result);
    ag_list_free(&result.winners);
}

/* After the last lot, ends the auction and starts the next round. */
static void open_next_lot(ag_agent *self) {
    Board *board = ag_state(self);
    if (board->lots_left == 0) {
        send_game_state(self, END_AUCTION, AUCTION_ENDS, board->holdings.count);
        start_round(self);
        return;
    }
    board->lot = create_company(self, AG_FACILITATOR);
    board->lots_left--;
    AuctionSale sale = {.currentCompany = board->lot, .remainingCompanies = board->lots_left};
    ag_auction_open(self, &board->auction, get_auction_rules(ag_parameters(self)),
                    find_players(self, "manager"), START_COMPANY_AUCTION, &sale);
}

static Purchase make_lot_purchase(const Board *board, ag_id buyer, ag_cents price) {
    Purchase purchase = {.purchasedCompany = board->lot, .value = price, .buyer = buyer};
    const Account *account = find_account(board, buyer);
    if (account) memcpy(purchase.investorName, account->application.name, PLAYER_NAME_SIZE);
    return purchase;
}

/* ag_auction_take checks the reserve and the increment, and announces a new highest bid. */
static void handle_bid(ag_agent *self, const ag_message *message) {
    Board *board = ag_state(self);
    const Purchase *bid = ag_content(message);
    const Account *bidder = find_account(board, message->from);
    if (!bidder || bid->value > bidder->balance) return;
    if (bid->purchasedCompany.number != board->lot.number) return;
    Purchase announcement = make_lot_purchase(board, message->from, bid->value);
    ag_auction_take(self, &board->auction, message, bid->value, REPLY_BID, &announcement);
}

static void close_lot(ag_agent *self) {
    Board *board = ag_state(self);
    Purchase sale = make_lot_purchase(board, board->auction.leader, board->auction.highest);
    ag_auction_close(self, &board->auction, END_COMPANY_AUCTION, &sale);
    if (sale.buyer == AG_NOBODY) {
        ag_log(self, "  nobody bids for %s", board->lot.name);
    } else {
        find_account(board, sale.buyer)->balance -= sale.value;
        ag_tally(self, BANK_RECEIVED, sale.value);
        ag_tally(self, LOTS_SOLD, 1);
        board->lot.manager = sale.buyer;
        add_holding(self, board->lot);
        ag_log(self, "  %s buys %s, which yields %.2f, for %.2f", sale.investorName,
               board->lot.name, cents_to_units(ag_company_income(&board->lot)),
               cents_to_units(sale.value));
    }
    open_next_lot(self);
}

static bool must_be_kicked(const Account *account) {
    return !account->kicked && (account->bankrupt || account->forfeited);
}

/* A player who must be kicked receives a final balance, whose player counts already exclude it. */
static void announce_balances(ag_agent *self) {
    Board *board = ag_state(self);
    Account *accounts = board->accounts.items;
    const ag_id *ids = board->accounts.keys;
    for (uint32_t i = 0; i < board->accounts.count; i++) {
        const Account *account = &accounts[i];
        if (account->kicked) continue;
        ag_log(self, "  %s has %.2f%s", account->application.name, cents_to_units(account->balance),
               must_be_kicked(account) ? ", and is out" : "");
        if (must_be_kicked(account))
            ag_directory_remove(&board->directory, get_role_service(account->role), ids[i]);
    }
    send_accounts(self, "player", UPDATE_BALANCE, count_players(self));
    for (uint32_t i = 0; i < board->accounts.count; i++) {
        if (!must_be_kicked(&accounts[i])) continue;
        accounts[i].kicked = true;
        ag_directory_remove(&board->directory, "player", ids[i]);
        ag_send(self, ids[i], KICK_PLAYER,
                accounts[i].bankrupt ? &(Kick){"You are bankrupt."} : &(Kick){"You forfeited."});
    }
    send_manager_companies(self);
}

static void finish_round(ag_agent *self) {
    const Settings *settings = ag_parameters(self);
    Board *board = ag_state(self);
    market_verify_deals(self);
    market_settle_round(self);
    announce_balances(self);

    UpdatePlayer counts = count_players(self);
    if (board->round == settings->rounds || counts.nrManagers == 0 || counts.nrInvestors == 0) {
        end_game(self);
        return;
    }
    board->state = AUCTIONING;
    board->lots_left = settings->lots_per_manager * counts.nrManagers - 1;
    ag_log(self, "Auction of %d new %s", board->lots_left,
           board->lots_left == 1 ? "company" : "companies");
    send_game_state(self, START_AUCTION, AUCTION_STARTS, board->lots_left);
    open_next_lot(self);
}

/* EndRound, an offer that crosses it, and the reply to that offer take one latency each. After four
 * latencies, no message is in flight to a player who may be kicked. */
static void end_negotiation(ag_agent *self) {
    const Settings *settings = ag_parameters(self);
    Board *board = ag_state(self);
    board->state = COLLECTING;
    send_game_state(self, END_ROUND, END_NEGOTIATION, board->holdings.count);
    ag_timer_start(self, 4 * ag_seconds(settings->latency), ALARM, nullptr);
}

/* In real time, reports and replies can take longer than those four latencies. */
static void finish_round_if_ready(ag_agent *self) {
    const Board *board = ag_state(self);
    if (board->state == SETTLING && market_has_all_reports(board)) finish_round(self);
}

static void handle_alarm(ag_agent *self, const ag_message *alarm) {
    Board *board = ag_state(self);
    if (board->state == NEGOTIATING)
        end_negotiation(self);
    else if (board->state == COLLECTING)
        board->state = SETTLING;
    else if (ag_auction_is_due(&board->auction, alarm))
        close_lot(self);
}

static const Transition transitions[MESSAGE_TYPE_COUNT] = {
    [JOIN_GAME] = {~IN_STATE(ENDING), handle_join},
    [SEND_OFFERS] = {IN_STATE(COLLECTING) | IN_STATE(SETTLING), market_record_report},
    [SEND_BID] = {IN_STATE(AUCTIONING), handle_bid},
    [ALARM] = {IN_STATE(NEGOTIATING) | IN_STATE(COLLECTING) | IN_STATE(AUCTIONING), handle_alarm},
};

/* Receives a copy of each delivered message whose type is `observed`. */
void market_board_observe(ag_agent *self, const ag_message *message) {
    Board *board = ag_state(self);
    if (message->type != END_GAME) {
        market_record_message(self, message);
    } else if (message->from == AG_FACILITATOR) {
        board->told++;
        if (board->told == (int32_t)board->accounts.count) ag_end(self);
    }
    finish_round_if_ready(self);
}

void market_board_handle_message(ag_agent *self, const ag_message *message) {
    const Board *board = ag_state(self);
    dispatch_message(self, transitions, board->state, message);
    finish_round_if_ready(self);
}

void market_board_create(ag_agent *self) {
    const Settings *settings = ag_parameters(self);
    if (2 * ag_seconds(settings->latency) >= ag_seconds(settings->auction_wait))
        ag_fail(self, "latency (%g) must be under half of auction_wait (%g), or every bid is late",
                settings->latency, settings->auction_wait);
    if (settings->min_value > settings->max_value)
        ag_fail(self, "min_value (%.2f) must not exceed max_value (%.2f)",
                cents_to_units(settings->min_value), cents_to_units(settings->max_value));
    if (settings->min_fluctuation > settings->max_fluctuation)
        ag_fail(self, "min_fluctuation (%g) must not exceed max_fluctuation (%g)",
                settings->min_fluctuation, settings->max_fluctuation);
    ag_latency_set(self, ag_seconds(settings->latency));
}
