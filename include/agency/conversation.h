/* Three FIPA-style conversations, for agents with message handlers: a proposal with its reply, an
 * ascending auction, and the contract net. Their state is part of the agent's state, and starts
 * zeroed. The model chooses the message types and their contents. A deadline is a timer whose type
 * has the content ag_of_id; all conversations and the model's own timers can share one such type.
 */
#pragma once

#include <agency/directory.h>

/* The proposals that an agent has made, and that await a reply. */
typedef struct {
    ag_map open;
} ag_proposals;
AG_API extern const ag_record ag_of_proposals;

typedef struct {
    ag_id to;
    int type;
    const void *content;
    int64_t subject;  /* Any number. It is returned in the outcome. */
    ag_time patience; /* The timeout. Zero means none, and needs no `timer_type`. */
    int timer_type;
} ag_proposal;

/* Sends AG_PROPOSE in a new conversation, and returns the conversation's id. */
AG_API int64_t ag_propose(ag_agent *self, ag_proposals *proposals, ag_proposal proposal);

/* For the receiver: sends AG_ACCEPT_PROPOSAL or AG_REJECT_PROPOSAL. */
AG_API void ag_proposal_reply(ag_agent *self, const ag_message *proposal, bool accept, int type,
                              const void *content);

typedef struct {
    enum { AG_UNRELATED, AG_ACCEPTED, AG_REJECTED, AG_EXPIRED } result;
    ag_id partner;
    int64_t subject;
} ag_proposal_outcome;

/* Matches a message or timer against the open proposals. Each has exactly one outcome, so a late,
 * duplicate or third-party reply is AG_UNRELATED. AG_REFUSE, AG_FAILURE and AG_NOT_UNDERSTOOD count
 * as rejections. A reply that arrives exactly at the deadline is late. */
AG_API ag_proposal_outcome ag_proposal_settle(ag_agent *self, ag_proposals *proposals,
                                              const ag_message *message);

/* Prices are integers, such as cents. */
typedef struct {
    int64_t reserve;   /* The minimum first bid. */
    int64_t increment; /* The minimum raise. It is at least 1, so that bids never tie. */
    ag_time quiet;     /* The lot closes this long after the last announcement. */
    int32_t timer_type;
} ag_auction_rules;

/* The auctioneer's state for one lot. */
typedef struct {
    ag_auction_rules rules;
    int64_t conversation;
    ag_list bidders; /* Of ag_id. */
    ag_id leader;    /* AG_NOBODY until there is a valid bid. */
    int64_t highest;
    ag_timer timer; /* Zero unless the lot is open. */
} ag_auction;
AG_API extern const ag_record ag_of_auction;

/* Sends AG_CFP to the bidders in a new conversation, abandoning any lot that is still open. */
AG_API void ag_auction_open(ag_agent *self, ag_auction *auction, ag_auction_rules rules,
                            ag_roster bidders, int type, const void *content);

/* For a bidder: sends AG_PROPOSE in the conversation of the AG_CFP message. */
AG_API void ag_auction_bid(ag_agent *self, ag_id auctioneer, int64_t conversation, int type,
                           const void *content);

/* The minimum valid bid. `highest` is ignored unless `has_leader`. */
AG_API int64_t ag_auction_least(ag_auction_rules rules, bool has_leader, int64_t highest);

/* Returns whether a bid is valid: from a bidder, for the open lot, and high enough. If so, the
 * bidder becomes the leader, all bidders receive `content` as AG_INFORM, and the `quiet` timer
 * restarts. Of equal bids, only the first to arrive is valid. */
AG_API bool ag_auction_take(ag_agent *self, ag_auction *auction, const ag_message *bid,
                            int64_t price, int type, const void *content);

/* Whether this is the timer that ends the lot. It fires before any bid of the same instant. */
AG_API bool ag_auction_is_due(const ag_auction *auction, const ag_message *message);

/* Closes the lot, and sends the bidders `content` as AG_INFORM. `leader` and `highest` remain. */
AG_API void ag_auction_close(ag_agent *self, ag_auction *auction, int type, const void *content);

/* The contract net: a manager announces a task, awards it to the bidder with the lowest cost, and
 * awaits the result. This holds the manager's unfinished tasks, of which it can have any number. */
typedef struct {
    ag_map open;
} ag_contracts;
AG_API extern const ag_record ag_of_contracts;

/* Usually a constant of the model. Every call for one ag_contracts takes the same rules. */
typedef struct {
    int bid_type; /* No other conversation of the manager may send it AG_PROPOSE of this type. */
    int decision_type; /* For the manager's answers to bidders. Any content is zeroed. */
    int timer_type;

    /* Evaluates each valid bid once, and must not change the manager's ag_contracts. Of equal costs
     * the first to arrive wins. A bid whose cost is INFINITY or NaN never wins. */
    double (*get_cost)(ag_agent *self, const ag_message *bid, int64_t subject);
} ag_contract_rules;

/* A timeout of zero means none. A message that arrives exactly at a deadline is late. */
typedef struct {
    ag_roster contractors; /* Copied, without duplicates. It may be empty. */
    int type;
    const void *content;
    int64_t subject;        /* Any number. It is returned in the outcome. */
    ag_time bid_timeout;    /* Bidding also ends as soon as every contractor has replied. */
    ag_time result_timeout; /* From the award. */
} ag_contract_task;

/* Sends AG_CFP to the contractors in a new conversation, and returns the conversation's id. */
AG_API int64_t ag_contract_announce(ag_agent *self, ag_contracts *contracts,
                                    const ag_contract_rules *rules, ag_contract_task task);

/* For a contractor, in the conversation of the AG_CFP message. These send AG_PROPOSE and AG_REFUSE.
 * The manager answers a contractor's bid once, even a late one: with AG_ACCEPT_PROPOSAL or
 * AG_REJECT_PROPOSAL. */
AG_API void ag_contract_bid(ag_agent *self, ag_id manager, int64_t conversation, int type,
                            const void *content);
AG_API void ag_contract_refuse(ag_agent *self, ag_id manager, int64_t conversation, int type,
                               const void *content);

/* For the winner: sends the result as AG_INFORM if `is_completed`, and otherwise as AG_FAILURE. */
AG_API void ag_contract_report(ag_agent *self, ag_id manager, int64_t conversation,
                               bool is_completed, int type, const void *content);

/* Each task ends with exactly one of the last four. */
typedef enum {
    AG_CONTRACT_UNCHANGED, /* Bidding continues, or the message is late, repeated or unrelated. */
    AG_CONTRACT_AWARDED,
    AG_CONTRACT_UNASSIGNED, /* Bidding ended without a bid that could win. */
    AG_CONTRACT_COMPLETED,
    AG_CONTRACT_FAILED,
    AG_CONTRACT_EXPIRED, /* `result_timeout` has passed. The winner is sent AG_CANCEL. */
} ag_contract_result;

typedef struct {
    ag_contract_result result;
    ag_id contractor; /* The winner, or AG_NOBODY. */
    int64_t subject;
    double cost; /* Of the winning bid, or zero. */
} ag_contract_outcome;

/* The manager calls this for each message and timer. AG_REFUSE, AG_FAILURE and AG_NOT_UNDERSTOOD
 * count as a refusal during bidding, and as a failure if they come from the winner afterwards. */
AG_API ag_contract_outcome ag_contract_settle(ag_agent *self, ag_contracts *contracts,
                                              const ag_contract_rules *rules,
                                              const ag_message *message);

/* For the manager's `on_undeliverable`, so that it need not wait for a dead contractor's timeout.
 * An undeliverable announcement counts as a refusal, and an undeliverable award as a failure. */
AG_API ag_contract_outcome ag_contract_settle_undeliverable(ag_agent *self, ag_contracts *contracts,
                                                            const ag_contract_rules *rules,
                                                            const ag_message *sent);
