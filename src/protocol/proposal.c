/* Proposals. Each ends with either one reply or its timeout. */
#include "protocol/deadline.h"

#include <agency/conversation.h>

typedef struct {
    ag_id partner;
    int64_t subject;
    ag_timer timer;
    int32_t timer_type;
} PendingProposal;

static const ag_record pending_record =
    AG_FIELDS(PendingProposal, partner, subject, timer, timer_type);
const ag_record ag_of_proposals = AG_FIELDS(ag_proposals, (open, .of = &pending_record));

int64_t ag_propose(ag_agent *self, ag_proposals *proposals, ag_proposal proposal) {
    int64_t conversation = ag_conversation_start(self);
    PendingProposal pending = {proposal.to, proposal.subject, 0, proposal.timer_type};
    pending.timer = ag_start_deadline(self, proposal.patience, proposal.timer_type, conversation);
    *(PendingProposal *)ag_put(self, &proposals->open, sizeof pending, conversation) = pending;
    ag_post(self, &proposal.to, 1, (ag_envelope){proposal.type, AG_PROPOSE, conversation},
            proposal.content);
    return conversation;
}

void ag_proposal_reply(ag_agent *self, const ag_message *proposal, bool accept, int type,
                       const void *content) {
    ag_performative performative = accept ? AG_ACCEPT_PROPOSAL : AG_REJECT_PROPOSAL;
    ag_post(self, &proposal->from, 1, (ag_envelope){type, performative, proposal->conversation},
            content);
}

static int classify_reply(const PendingProposal *pending, const ag_message *message) {
    if (ag_is_timer(message))
        return pending->timer && message->type == pending->timer_type ? AG_EXPIRED : AG_UNRELATED;
    if (message->from != pending->partner) return AG_UNRELATED;
    switch (message->performative) {
    case AG_ACCEPT_PROPOSAL: return AG_ACCEPTED;
    case AG_REJECT_PROPOSAL:
    case AG_REFUSE:
    case AG_FAILURE:
    case AG_NOT_UNDERSTOOD: return AG_REJECTED;
    default: return AG_UNRELATED;
    }
}

ag_proposal_outcome ag_proposal_settle(ag_agent *self, ag_proposals *proposals,
                                       const ag_message *message) {
    int64_t conversation = ag_get_conversation(message);
    const PendingProposal *pending = ag_map_find(&proposals->open, sizeof *pending, conversation);
    int result = pending ? classify_reply(pending, message) : AG_UNRELATED;
    if (result == AG_UNRELATED) return (ag_proposal_outcome){AG_UNRELATED, AG_NOBODY, 0};

    ag_proposal_outcome outcome = {result, pending->partner, pending->subject};
    if (pending->timer) ag_timer_cancel(self, pending->timer);
    ag_map_remove(&proposals->open, sizeof *pending, conversation);
    return outcome;
}
