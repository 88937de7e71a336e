/* The descriptions of the message types and payloads, which name the fields in a trace. */
#include "protocol.h"

#include <inttypes.h>
#include <stdio.h>

const char *const market_role_names[] = {"None", "Manager", "Investor", nullptr};
static const char *const state_names[] = {"Standby",      "StartNegotiation", "EndNegotiation",
                                          "StartAuction", "EndAuction",       nullptr};
static const char *const update_names[] = {"Outbid", "Withdraw", "Available", "Closed", nullptr};

const ag_record market_company_record = AG_FIELDS(ag_company, name, number, (value, .decimals = 2),
                                                  fluctuation, isDoubleRevenue, isClosed, manager);

const ag_record market_application_record = AG_FIELDS(Application, name, strategy);
static const ag_record setup_player_record =
    AG_FIELDS(SetupPlayer, (role, .choices = market_role_names));
static const ag_record update_player_record =
    AG_FIELDS(UpdatePlayer, (balance, .decimals = 2), (companies, .of = &market_company_record),
              nrInvestors, nrManagers, (investors, .of = &ag_of_id));
static const ag_record update_market_record =
    AG_FIELDS(UpdateMarket, (companies, .of = &market_company_record), nrInvestors, nrManagers);
static const ag_record update_state_record =
    AG_FIELDS(UpdateState, (state, .choices = state_names), round, nrCompanies);
static const ag_record auction_sale_record =
    AG_FIELDS(AuctionSale, (currentCompany, .of = &market_company_record), remainingCompanies);
static const ag_record offer_record = AG_FIELDS(
    Offer, (targetCompany, .of = &market_company_record), (offeredValue, .decimals = 2), isClosed);
static const ag_record offer_update_record = AG_FIELDS(
    OfferUpdate, (update, .choices = update_names), (targetCompany, .of = &market_company_record));
static const ag_record purchase_record =
    AG_FIELDS(Purchase, (purchasedCompany, .of = &market_company_record), (value, .decimals = 2),
              investorName, buyer);
static const ag_record report_record = AG_FIELDS(Report, (purchases, .of = &purchase_record));
static const ag_record kick_record = AG_FIELDS(Kick, message);
static const ag_record winner_record =
    AG_FIELDS(Winner, player, name, (role, .choices = market_role_names), (balance, .decimals = 2));
static const ag_record result_record = AG_FIELDS(Result, (winners, .of = &winner_record));

const ag_message_type market_messages[MESSAGE_TYPE_COUNT] = {
    [JOIN_GAME] = {"JoinGame", &market_application_record, AG_REQUEST},
    [SET_PLAYER_ROLE] = {"SetPlayerRole", &setup_player_record},
    [SET_INITIAL_BALANCE] = {"SetInitialBalance", &update_player_record},
    [PRE_ROUND] = {"PreRound", &update_state_record},
    [UPDATE_INVESTOR_COMPANIES] = {"UpdateInvestorCompanies", &update_market_record},
    [UPDATE_MANAGER_COMPANIES] = {"UpdateManagerCompanies", &update_player_record},
    [START_ROUND] = {"StartRound", &update_state_record, .observed = true},
    [SEND_OFFER] = {"SendOffer", &offer_record, AG_PROPOSE, .observed = true},
    [REPLY_OFFER] = {"ReplyOffer", &offer_record, AG_REJECT_PROPOSAL, .observed = true},
    [CLOSE_COMPANY] = {"CloseCompany", &offer_update_record},
    [OUTBID_OFFER] = {"OutbidOffer", &offer_update_record},
    [WITHDRAW_OFFER] = {"WithdrawOffer", &offer_update_record, AG_CANCEL, .observed = true},
    [AVAILABLE_COMPANY] = {"AvailableCompany", &offer_update_record},
    [END_ROUND] = {"EndRound", &update_state_record, .observed = true},
    [SEND_OFFERS] = {"SendOffers", &report_record},
    [UPDATE_BALANCE] = {"UpdateBalance", &update_player_record},
    [KICK_PLAYER] = {"KickPlayer", &kick_record},
    [START_AUCTION] = {"StartAuction", &update_state_record},
    [START_COMPANY_AUCTION] = {"StartCompanyAuction", &auction_sale_record, AG_CFP},
    [SEND_BID] = {"SendBid", &purchase_record, AG_PROPOSE},
    [REPLY_BID] = {"ReplyBid", &purchase_record},
    [END_COMPANY_AUCTION] = {"EndCompanyAuction", &purchase_record},
    [END_AUCTION] = {"EndAuction", &update_state_record},
    [END_GAME] = {"EndGame", &result_record, .observed = true},
    [ALARM] = {"Alarm", &ag_of_id},
};

void market_format_player_name(ag_id id, char name[PLAYER_NAME_SIZE]) {
    snprintf(name, PLAYER_NAME_SIZE, "player%" PRId64, id);
}

/* A branchless binary search, because the comparisons are unpredictable. */
void *market_find_company(const ag_list *list, size_t item_size, int32_t number) {
    if (list->count == 0) return nullptr;
    char *first = list->items;
    for (size_t count = list->count; count > 1; count -= count / 2) {
        char *middle = first + count / 2 * item_size;
        first = ((ag_company *)middle)->number <= number ? middle : first;
    }
    return ((ag_company *)first)->number == number ? first : nullptr;
}
