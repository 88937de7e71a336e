/* FIPA's contract net: announcement, bids, award and result. */
#include "protocol/deadline.h"

#include <agency/conversation.h>
#include <math.h>

typedef enum : int32_t { REPLY_PENDING, REPLY_REFUSAL, REPLY_BID } Reply;

typedef struct {
    ag_map replies; /* Of Reply, by contractor. */
    int64_t subject;
    ag_time result_timeout;
    ag_timer timer; /* The deadline for bids or, after the award, for the result. */
    ag_id leader;   /* The bidder with the lowest cost, or AG_NOBODY. */
    double cost;
    uint32_t pending_count; /* Contractors that have not replied. */
    bool is_awarded;
} Contract;

static const ag_record contract_record =
    AG_FIELDS(Contract, (replies, .of = &ag_of_int32), subject, result_timeout, timer, leader, cost,
              pending_count, is_awarded);
const ag_record ag_of_contracts = AG_FIELDS(ag_contracts, (open, .of = &contract_record));

/* The manager's view of one conversation, during one call. */
typedef struct {
    ag_agent *self;
    ag_contracts *contracts;
    const ag_contract_rules *rules;
    int64_t conversation;
    Contract *contract; /* Null unless the conversation is an unfinished task. */
} Context;

static const ag_contract_outcome unchanged = {AG_CONTRACT_UNCHANGED, AG_NOBODY};

int64_t ag_contract_announce(ag_agent *self, ag_contracts *contracts,
                             const ag_contract_rules *rules, ag_contract_task task) {
    if (!rules->get_cost) {
        ag_fail(self, "ag_contract_announce: the rules have no .get_cost");
        return 0;
    }
    int64_t conversation = ag_conversation_start(self);
    Contract contract = {
        .subject = task.subject, .result_timeout = task.result_timeout, .leader = AG_NOBODY};
    for (size_t i = 0; i < task.contractors.count; i++)
        ag_put(self, &contract.replies, sizeof(Reply), task.contractors.ids[i]);
    contract.pending_count = contract.replies.count;
    /* Without contractors no reply will end the bidding, so an immediate timer does. */
    contract.timer =
        contract.pending_count
            ? ag_start_deadline(self, task.bid_timeout, rules->timer_type, conversation)
            : ag_timer_start(self, 0, rules->timer_type, &conversation);
    ag_post(self, contract.replies.keys, contract.replies.count,
            (ag_envelope){task.type, AG_CFP, conversation}, task.content);
    *(Contract *)ag_put(self, &contracts->open, sizeof contract, conversation) = contract;
    return conversation;
}

void ag_contract_bid(ag_agent *self, ag_id manager, int64_t conversation, int type,
                     const void *content) {
    ag_post(self, &manager, 1, (ag_envelope){type, AG_PROPOSE, conversation}, content);
}

void ag_contract_refuse(ag_agent *self, ag_id manager, int64_t conversation, int type,
                        const void *content) {
    ag_post(self, &manager, 1, (ag_envelope){type, AG_REFUSE, conversation}, content);
}

void ag_contract_report(ag_agent *self, ag_id manager, int64_t conversation, bool is_completed,
                        int type, const void *content) {
    ag_performative performative = is_completed ? AG_INFORM : AG_FAILURE;
    ag_post(self, &manager, 1, (ag_envelope){type, performative, conversation}, content);
}

static void send_decision(const Context *context, ag_id contractor, ag_performative performative) {
    ag_envelope envelope = {context->rules->decision_type, performative, context->conversation};
    ag_post(context->self, &contractor, 1, envelope, nullptr);
}

static ag_contract_outcome make_outcome(const Contract *contract, ag_contract_result result) {
    return (ag_contract_outcome){result, contract->leader, contract->subject, contract->cost};
}

static ag_contract_outcome finish_contract(const Context *context, ag_contract_result result) {
    Contract *contract = context->contract;
    ag_contract_outcome outcome = make_outcome(contract, result);
    if (contract->timer) ag_timer_cancel(context->self, contract->timer);
    ag_map_free(&contract->replies);
    ag_map_remove(&context->contracts->open, sizeof *contract, context->conversation);
    return outcome;
}

static ag_contract_outcome close_bidding(const Context *context) {
    Contract *contract = context->contract;
    const Reply *replies = contract->replies.items;
    for (uint32_t i = 0; i < contract->replies.count; i++) {
        ag_id contractor = contract->replies.keys[i];
        if (replies[i] != REPLY_BID) continue;
        send_decision(context, contractor,
                      contractor == contract->leader ? AG_ACCEPT_PROPOSAL : AG_REJECT_PROPOSAL);
    }
    if (contract->leader == AG_NOBODY) return finish_contract(context, AG_CONTRACT_UNASSIGNED);
    if (contract->timer) ag_timer_cancel(context->self, contract->timer);
    contract->timer = ag_start_deadline(context->self, contract->result_timeout,
                                        context->rules->timer_type, context->conversation);
    contract->is_awarded = true;
    return make_outcome(contract, AG_CONTRACT_AWARDED);
}

static Reply *find_reply(const Contract *contract, ag_id contractor) {
    return contract ? ag_map_find(&contract->replies, sizeof(Reply), contractor) : nullptr;
}

static ag_contract_outcome record_reply(const Context *context, Reply *entry, Reply reply) {
    *entry = reply;
    return --context->contract->pending_count ? unchanged : close_bidding(context);
}

static ag_contract_outcome handle_bid(const Context *context, const ag_message *bid) {
    Contract *contract = context->contract;
    Reply *entry = find_reply(contract, bid->from);
    if (entry && *entry == REPLY_BID) return unchanged; /* Its first bid gets the answer. */
    if (!entry || *entry == REPLY_REFUSAL || contract->is_awarded) {
        send_decision(context, bid->from, AG_REJECT_PROPOSAL);
        return unchanged;
    }
    double cost = context->rules->get_cost(context->self, bid, contract->subject);
    if (cost < (contract->leader == AG_NOBODY ? INFINITY : contract->cost)) {
        contract->leader = bid->from;
        contract->cost = cost;
    }
    return record_reply(context, entry, REPLY_BID);
}

static bool is_winner(const Contract *contract, ag_id contractor) {
    return contract && contract->is_awarded && contractor == contract->leader;
}

static ag_contract_outcome handle_refusal(const Context *context, ag_id contractor) {
    if (is_winner(context->contract, contractor))
        return finish_contract(context, AG_CONTRACT_FAILED);
    Reply *entry = find_reply(context->contract, contractor);
    if (!entry || *entry != REPLY_PENDING || context->contract->is_awarded) return unchanged;
    return record_reply(context, entry, REPLY_REFUSAL);
}

static ag_contract_outcome handle_timer(const Context *context, const ag_message *timer) {
    const Contract *contract = context->contract;
    if (!contract || !contract->timer || timer->type != context->rules->timer_type)
        return unchanged;
    if (!contract->is_awarded) return close_bidding(context);
    send_decision(context, contract->leader, AG_CANCEL);
    return finish_contract(context, AG_CONTRACT_EXPIRED);
}

static Context make_context(ag_agent *self, ag_contracts *contracts, const ag_contract_rules *rules,
                            const ag_message *message) {
    int64_t conversation = ag_get_conversation(message);
    return (Context){self, contracts, rules, conversation,
                     ag_map_find(&contracts->open, sizeof(Contract), conversation)};
}

ag_contract_outcome ag_contract_settle(ag_agent *self, ag_contracts *contracts,
                                       const ag_contract_rules *rules, const ag_message *message) {
    const Context context = make_context(self, contracts, rules, message);
    if (ag_is_timer(message)) return handle_timer(&context, message);
    switch (message->performative) {
    case AG_PROPOSE:
        return message->type == rules->bid_type ? handle_bid(&context, message) : unchanged;
    case AG_REFUSE:
    case AG_FAILURE:
    case AG_NOT_UNDERSTOOD: return handle_refusal(&context, message->from);
    case AG_INFORM:
        if (!is_winner(context.contract, message->from)) return unchanged;
        return finish_contract(&context, AG_CONTRACT_COMPLETED);
    default: return unchanged;
    }
}

ag_contract_outcome ag_contract_settle_undeliverable(ag_agent *self, ag_contracts *contracts,
                                                     const ag_contract_rules *rules,
                                                     const ag_message *sent) {
    if (sent->performative != AG_CFP && sent->performative != AG_ACCEPT_PROPOSAL) return unchanged;
    const Context context = make_context(self, contracts, rules, sent);
    return handle_refusal(&context, sent->to);
}
