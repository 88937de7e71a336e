/* Choosing partners: one at random, or by a random matching of all who request one. */
#include "sim/turn/pairing.h"

#include "sim/turn/async_ops.h"

/* In immediate mode, slots were compacted when the phase began, and a sampled dead agent is sampled
 * again. In lockstep a kind may hold older dead slots, whose number must not affect the result. */
static size_t count_candidates(const ag_population *population, bool is_immediate) {
    return is_immediate ? population->columns.count : ag_population_count_live(population);
}

/* Negative for a dead agent, and AG_FACILITATOR if allocation fails. */
static ag_id get_candidate(ag_population *population, size_t index, bool is_immediate) {
    const ag_id *ids = population->columns.ids;
    if (population->dead_count && !is_immediate) {
        const uint32_t *live_slots = ag_population_get_live_slots(population);
        return live_slots ? ids[live_slots[index]] : AG_FACILITATOR;
    }
    return ag_population_has_contiguous_ids(population) ? ids[0] + (ag_id)index : ids[index];
}

[[gnu::noinline]] static ag_id sample_any_kind(ag_agent *self) {
    const ag_agent_store *agents = self->worker->agents;
    bool is_immediate = ag_is_immediate(self);
    ag_store_summary summary = agents->summary;
    size_t candidate_count = summary.live_count;
    if (is_immediate) {
        summary = (ag_store_summary){.first = agents->kinds.items};
        candidate_count = 0;
        AG_FOR_EACH(population, agents->kinds) {
            summary.live_count += ag_population_count_live(population);
            candidate_count += population->columns.count;
        }
    }
    if (summary.live_count <= (self->id != AG_FACILITATOR)) return AG_NOBODY;
    for (;;) {
        size_t index = ag_stream_below(&self->random, candidate_count);
        ag_population *population = summary.first;
        for (; index >= count_candidates(population, is_immediate); population++)
            index -= count_candidates(population, is_immediate);
        ag_id id = get_candidate(population, index, is_immediate);
        if (id == AG_FACILITATOR) return AG_NOBODY;
        if (id > 0 && id != self->id) return id;
    }
}

ag_id ag_random_partner(ag_agent *self) {
    const ag_store_summary *summary = &self->worker->agents->summary;
    if (ag_is_async(self)) return ag_get_async_ops(self)->sample_partner(self);
    if (ag_is_immediate(self) || !summary->first_contiguous_id) return sample_any_kind(self);
    ag_id id = self->id;
    while (id == self->id)
        id = summary->first_contiguous_id +
             (ag_id)ag_stream_below(&self->random, summary->live_count);
    return id;
}

void ag_pair_request(ag_agent *self, int type) {
    const ag_model *model = self->worker->config->model;
    if ((size_t)type < model->messages.count && model->messages.items[type].content == &ag_of_id)
        AG_PUSH_COMMAND(self, pair_requests, ag_make_command_header(self, type));
    else
        ag_fail(self, "ag_pair_request: the content of message type %d is not &ag_of_id", type);
}

void ag_answer_pair_requests(ag_agent *facilitator, const ag_sort_entry *requests,
                             ag_sort_entry *scratch, size_t count) {
    ag_id *partners = (ag_id *)scratch;
    uint32_t *order = (uint32_t *)(partners + count);
    ag_generate_permutation(order, count, facilitator->random);
    for (size_t i = 0; i < count; i++)
        partners[order[i]] = (i ^ 1) < count ? (ag_id)requests[order[i ^ 1]].key : AG_NOBODY;
    /* In the requests' order, which in a stepped run fills one outbox at a time. */
    for (size_t i = 0; i < count; i++)
        ag_send(facilitator, (ag_id)requests[i].key, (int)requests[i].index, &partners[i]);
}
