/* The market game: managers rent their companies' income to investors, and bid for new companies.
 * docs/market.md gives the rules. The board, which is the facilitator, enforces them.
 *
 *     model.c        the model's table: parameters, state descriptions and metrics
 *     protocol.[ch]  the messages
 *     board.c        the board's state machine, with audit.c and settlement.c
 *     player.c       the players' state machine, with investor.c, manager.c and decision.c
 *     strategies.c   the bundled strategies
 *     tournament.c   one game of a tournament
 */
#include "board.h"
#include "player.h"
#include "strategies.h"

#define NUMBER_PARAMETER(member, ...) AG_PARAMETER(Settings, member, __VA_ARGS__)
#define MONEY_PARAMETER(member, ...)                                                               \
    {.field = {AG_FIELD(Settings, member), .decimals = 2}, .initial = __VA_ARGS__}

static const ag_parameter parameters[] = {
    NUMBER_PARAMETER(players, "7", 3, 2000, "Half, rounded down, become managers",
                     .slider_most = 30),
    AG_PARAMETER(Settings, strategies, "cautious,bold,adaptive,random",
                 .help = "Assigned round-robin: names, .c files or exec:COMMAND"),
    NUMBER_PARAMETER(rounds, "5", 1, 1000, "Rounds in a game", .slider_most = 20),
    MONEY_PARAMETER(starting_balance, "120", 0, 1e6, "Each player's initial balance",
                    .slider_most = 500),
    NUMBER_PARAMETER(companies, "3", 1, 100, "Each manager's initial companies", .slider_most = 10),
    MONEY_PARAMETER(min_value, "15", 0.01, 1e6, "A new company's minimum value",
                    .slider_most = 100),
    MONEY_PARAMETER(max_value, "45", 0.01, 1e6, "A new company's maximum value",
                    .slider_most = 100),
    NUMBER_PARAMETER(min_fluctuation, "0.1", 0, 1, "A new company's minimum fluctuation"),
    NUMBER_PARAMETER(max_fluctuation, "0.69", 0, 1, "A new company's maximum fluctuation"),
    NUMBER_PARAMETER(double_chance, "0.25", 0, 1,
                     "The probability that a new company has double revenue"),
    NUMBER_PARAMETER(negotiation, "120", 0.001, 86400, "The duration of a negotiation, in seconds",
                     .slider_most = 600),
    MONEY_PARAMETER(min_offer, "1", 0.01, 1e6, "The minimum offer", .slider_most = 20),
    MONEY_PARAMETER(offer_step, "1", 0.01, 1e6, "The minimum increment over a standing offer",
                    .slider_most = 20),
    NUMBER_PARAMETER(max_offers, "50", 1, 1e6, "The offer limit per investor, company and round",
                     .slider_most = 100),
    MONEY_PARAMETER(fee, "10", 0, 1e6, "What a manager pays for a company each round",
                    .slider_most = 50),
    MONEY_PARAMETER(resale, "5", 0, 1e6, "What the bank pays in a forced sale", .slider_most = 50),
    NUMBER_PARAMETER(lots_per_manager, "2", 1, 10,
                     "An auction has this many lots per manager, minus one"),
    NUMBER_PARAMETER(auction_wait, "3", 0.001, 3600, "Seconds without a bid that close a lot",
                     .slider_most = 10),
    MONEY_PARAMETER(min_bid, "5", 0.01, 1e6, "The minimum bid", .slider_most = 50),
    MONEY_PARAMETER(bid_step, "1", 0.01, 1e6, "The minimum increment over the highest bid",
                    .slider_most = 20),
    NUMBER_PARAMETER(latency, "0.01", 1e-9, 1800, "The delivery time of a message, in seconds",
                     .slider_most = 1.4),
    NUMBER_PARAMETER(patience, "5", 0.001, 86400,
                     "The timeout for an external process's answer, in real seconds",
                     .slider_most = 60),
};

static const ag_record deal_record = AG_FIELDS(Deal, investor, (price, .decimals = 2), closed);

static const char *const player_state_names[] = {"joining", "waiting", "dealing",  "attending",
                                                 "bidding", "kicked",  "finished", nullptr};
static const ag_record book_record =
    AG_FIELDS(OfferBook, (deal, .of = &deal_record), (offers, .of = &ag_of_int32));

/* Every field is optional, because a file of starting players gives only their strategies. */
#define OPTIONAL .optional = true
static const ag_kind kinds[] = {{
    .name = "player",
    .state = AG_FIELDS(
        Player, (role, OPTIONAL, .choices = market_role_names), (strategy, OPTIONAL),
        (balance, OPTIONAL, .decimals = 2), (state, OPTIONAL, .choices = player_state_names),
        (won, OPTIONAL), (illegal, OPTIONAL), (name, OPTIONAL), (contestant, OPTIONAL),
        (seed, OPTIONAL), (memory, OPTIONAL), (process, OPTIONAL, .of = &ag_of_exec_link),
        (round, OPTIONAL), (nr_managers, OPTIONAL), (nr_investors, OPTIONAL), (closes, OPTIONAL),
        (alarm, OPTIONAL), (wakes, OPTIONAL), (listings, OPTIONAL, .of = &market_listing_record),
        (proposals, OPTIONAL, .of = &ag_of_proposals), (promised, OPTIONAL, .decimals = 2),
        (books, OPTIONAL, .of = &book_record), (investors, OPTIONAL, .of = &ag_of_id),
        (lot, OPTIONAL, .of = &market_company_record), (auction, OPTIONAL), (leader, OPTIONAL),
        (highest, OPTIONAL, .decimals = 2)),
    .count = "players",
    .create = market_player_create,
    .admit = market_player_admit,
    .start = market_player_start,
    .on_message = market_player_handle_message,
    .look = {.colour = "role"},
}};

static const char *const board_state_names[] = {
    "gathering", "negotiating", "collecting", "settling", "auctioning", "ending", nullptr};
static const ag_record account_record = AG_FIELDS(
    Account, (application, .of = &market_application_record), (role, .choices = market_role_names),
    (balance, .decimals = 2), (companies, .of = &market_company_record), negotiating, reported,
    bankrupt, forfeited, kicked, chances, deals);
static const ag_record holding_record =
    AG_FIELDS(Holding, (company, .of = &market_company_record), (deal, .of = &deal_record),
              (claimed, .of = &deal_record));
static const ag_record action_record = AG_FIELDS(
    InvestorAction, company, withdrawal, (offer, .of = &deal_record), manager, conversation);
static const ag_record reply_record = AG_FIELDS(Reply, from, to, accepted);

static const ag_metric metrics[METRIC_COUNT] = {
    [ROUND] = {"round", "The current round"},
    [OFFERS] = {"offers", "Offers that reached a manager"},
    [DEALS] = {"deals", "Deals that the board honoured"},
    [LOTS_SOLD] = {"lots_sold", "Companies bought at auction"},
    [BANKRUPTCIES] = {"bankruptcies", "Players who could not pay"},
    [FORFEITS] = {"forfeits", "Players whose process failed"},
    [FALSE_REPORTS] = {"false_reports", "Deals that a manager reported, and that never stood"},
    [ILLEGAL_ANSWERS] = {"illegal_answers", "Strategies' answers that broke the rules"},
    [PLAYERS_CASH] = {"players_cash", "The sum of all balances, including kicked players'"},
    [BANK_PAID] = {"bank_paid", "Income and forced sales"},
    [BANK_RECEIVED] = {"bank_received", "Fees and winning bids"},
};

/* A player who has not joined yet counts with the starting balance. */
static void compute_metrics(ag_facilitator *facilitator, double *values) {
    const Settings *settings = ag_facilitator_parameters(facilitator);
    const Board *board = ag_facilitator_find(facilitator, AG_FACILITATOR, nullptr);
    const Account *accounts = board->accounts.items;
    ag_cents cash =
        (settings->players - (int32_t)board->accounts.count) * settings->starting_balance;
    for (uint32_t i = 0; i < board->accounts.count; i++) cash += accounts[i].balance;
    values[PLAYERS_CASH] = cents_to_units(cash);
    values[BANK_PAID] = cents_to_units(ag_facilitator_tally(facilitator, BANK_PAID));
    values[BANK_RECEIVED] = cents_to_units(ag_facilitator_tally(facilitator, BANK_RECEIVED));
}

AG_MODEL(market) = {
    .name = "market",
    .help = "Managers and investors negotiate, settle and bid, by FIPA messages",
    .parameters = AG_TABLE(parameters),
    .kinds = AG_TABLE(kinds),
    .messages = AG_TABLE(market_messages),
    .metrics = AG_TABLE(metrics),
    .facilitator =
        {
            .name = "board",
            .state = AG_FIELDS(Board, (state, .choices = board_state_names), round, founded,
                               (directory, .of = &ag_of_directory),
                               (accounts, .of = &account_record), (holdings, .of = &holding_record),
                               (moves, .of = &action_record), (replies, .of = &reply_record),
                               (auction, .of = &ag_of_auction), (lot, .of = &market_company_record),
                               lots_left, told),
            .create = market_board_create,
            .on_message = market_board_handle_message,
        },
    .observe = market_board_observe,
    .measure = compute_metrics,
    .tournament = &market_tournament,
};
