/* The board's audit log of a negotiation, against which it verifies the managers' reports.
 *
 * The board observes a manager's incoming messages in the order of receipt. It observes the replies
 * as each investor receives them, which is in no defined order across investors. So it stores both,
 * and replays the negotiation at the end of the round. */
#include "board.h"

/* Records only an action that an active investor sent to a negotiating manager. */
static void record_action(ag_agent *self, const ag_message *message, InvestorAction action) {
    Board *board = ag_state(self);
    const Account *manager = find_account(board, message->to);
    const Account *investor = find_account(board, message->from);
    if (!manager || manager->role != AG_MANAGER || !manager->negotiating) return;
    if (!investor || investor->role != AG_INVESTOR || investor->kicked) return;
    action.offer.investor = message->from;
    action.manager = message->to;
    action.conversation = message->conversation;
    *(InvestorAction *)ag_append(self, &board->moves, sizeof action) = action;
}

static void record_reply(ag_agent *self, const ag_message *message) {
    Board *board = ag_state(self);
    Reply *reply = ag_put(self, &board->replies, sizeof *reply, message->conversation);
    if (reply->from) return; /* Only the first reply counts, as it does for the investor. */
    *reply = (Reply){.from = message->from,
                     .to = message->to,
                     .accepted = message->performative == AG_ACCEPT_PROPOSAL};
}

void market_record_message(ag_agent *self, const ag_message *message) {
    if (message->type == SEND_OFFER) {
        const Offer *offer = ag_content(message);
        InvestorAction action = {
            .company = offer->targetCompany.number,
            .offer = {.price = offer->offeredValue, .closed = offer->isClosed}};
        ag_tally(self, OFFERS, 1);
        record_action(self, message, action);
    } else if (message->type == WITHDRAW_OFFER) {
        const OfferUpdate *update = ag_content(message);
        InvestorAction action = {.company = update->targetCompany.number, .withdrawal = true};
        record_action(self, message, action);
    } else if (message->type == REPLY_OFFER) {
        record_reply(self, message);
    } else if (message->from == AG_FACILITATOR) { /* StartRound or EndRound. */
        find_account(ag_state(self), message->to)->negotiating = message->type == START_ROUND;
    }
}

static void reject_reported_deal(ag_agent *self, ag_id manager, const char *company_name) {
    ag_tally(self, FALSE_REPORTS, 1);
    ag_log(self, "  %s reports a deal on %s that the board did not see stand",
           find_account(ag_state(self), manager)->application.name, company_name);
}

void market_record_report(ag_agent *self, const ag_message *message) {
    Board *board = ag_state(self);
    Account *manager = find_account(board, message->from);
    if (!manager || manager->role != AG_MANAGER || manager->kicked || manager->reported) return;
    manager->reported = true;

    const Report *report = ag_content(message);
    const Purchase *purchases = report->purchases.items;
    for (uint32_t i = 0; i < report->purchases.count; i++) {
        const Purchase *purchase = &purchases[i];
        const ag_company *company = &purchase->purchasedCompany;
        Holding *holding = find_holding(board, company->number);
        bool is_owner = holding && holding->company.manager == message->from;
        if (is_owner && !holding->claimed.price && purchase->value > 0)
            holding->claimed = (Deal){
                .investor = purchase->buyer, .price = purchase->value, .closed = company->isClosed};
        else
            reject_reported_deal(self, message->from, company->name);
    }
}

static const Reply *find_reply(const Board *board, const InvestorAction *action) {
    return ag_map_find(&board->replies, sizeof(Reply), action->conversation);
}

/* Whether every active manager has reported, and every recorded offer has a reply. */
bool market_has_all_reports(const Board *board) {
    const Account *accounts = board->accounts.items;
    for (uint32_t i = 0; i < board->accounts.count; i++)
        if (accounts[i].role == AG_MANAGER && !accounts[i].kicked && !accounts[i].reported)
            return false;
    const InvestorAction *actions = board->moves.items;
    for (uint32_t i = 0; i < board->moves.count; i++)
        if (!actions[i].withdrawal && !find_reply(board, &actions[i])) return false;
    return true;
}

static void replay_action(Board *board, const Settings *settings, const InvestorAction *action) {
    Holding *holding = find_holding(board, action->company);
    if (!holding || holding->company.manager != action->manager) return;
    if (action->withdrawal) {
        if (can_withdraw_deal(holding->deal, action->offer.investor)) holding->deal = (Deal){};
        return;
    }
    const Reply *reply = find_reply(board, action);
    if (!reply || reply->from != action->manager || reply->to != action->offer.investor) return;
    if (reply->accepted && can_replace_deal(settings, holding->deal, action->offer))
        holding->deal = action->offer;
}

void market_verify_deals(ag_agent *self) {
    Board *board = ag_state(self);
    const InvestorAction *actions = board->moves.items;
    for (uint32_t i = 0; i < board->moves.count; i++)
        replay_action(board, ag_parameters(self), &actions[i]);
    board->moves.count = 0;
    ag_map_free(&board->replies);

    Holding *holdings = board->holdings.items;
    for (uint32_t i = 0; i < board->holdings.count; i++) {
        Holding *holding = &holdings[i];
        Deal claimed = holding->claimed;
        if (claimed.price == holding->deal.price && claimed.investor == holding->deal.investor)
            continue;
        if (claimed.price)
            reject_reported_deal(self, holding->company.manager, holding->company.name);
        holding->deal = (Deal){};
    }
}
