/* In lockstep, claims take two merges: by target, to pick the winners; and by claimant, to run the
 * handlers. Both passes are parallel, and their input is plain records.
 *
 * A claim's `target` is an id, its argument is the claimant's kind, and its `index` is the
 * claimant's slot. A result's `target` is that kind and slot, its argument is whether the claim has
 * won, and its `index` is the claimed id. */
#include "sim/turn/claims.h"

#include "sim/commands/merge.h"
#include "sim/turn/async_ops.h"
#include "sim/turn/dispatch.h"

#include <inttypes.h>

constexpr int KIND_SHIFT = 32;

static void push_result(ag_agent *self, const ag_targeted_command *claim, bool has_won) {
    AG_PUSH_COMMAND(
        self, claim_results,
        (ag_targeted_command){{claim->header.source_id, claim->header.sequence, has_won},
                              (uint64_t)claim->header.argument << KIND_SHIFT | claim->index,
                              .index = claim->target});
}

void ag_claim(ag_agent *self, ag_id target) {
    ag_worker *worker = self->worker;
    const char *cause = self->id == AG_FACILITATOR          ? "the facilitator cannot claim"
                        : !self->population->kind->on_claim ? "the agent's kind has no .on_claim"
                        : !worker->run->is_set_up           ? "not allowed during set-up"
                        : worker->is_answering_claims       ? "not allowed in .on_claim"
                                                            : nullptr;
    if (cause) {
        ag_fail(self, "ag_claim: %s", cause);
        return;
    }
    ag_targeted_command claim = {ag_make_command_header(self, self->population->index),
                                 (uint64_t)target, .index = self->slot};
    self->needs_flush |= ag_is_immediate(self);
    /* As a merge key, AG_NOBODY would put all the other claims in one partition. */
    if (target < 0 && worker->run->mode == AG_DEFERRED_MODE)
        push_result(self, &claim, false);
    else
        AG_PUSH_COMMAND(self, claims, claim);
}

static void call_handler(ag_agent *self, ag_id target, bool has_won) {
    self->worker->is_answering_claims = true;
    self->population->kind->on_claim(self, target, has_won);
    self->worker->is_answering_claims = false;
}

static bool try_acquire_in_turn(ag_agent *self, ag_id target) {
    ag_map *claimed_ids = &self->worker->set->claimed_ids;
    if (!ag_is_alive(self, target) || ag_map_find(claimed_ids, 0, target)) return false;
    ag_put(self, claimed_ids, 0, target);
    return true;
}

void ag_answer_turn_claims(ag_agent *self) {
    const ag_async_ops *async = ag_get_async_ops(self);
    auto claims = &self->worker->commands.claims;
    AG_FOR_EACH(claim, *claims) {
        if (ag_is_agent_dead(self)) break;
        ag_id target = (ag_id)claim->target;
        bool has_won = (async ? async->try_acquire_claim : try_acquire_in_turn)(self, target);
        call_handler(self, target, has_won);
        if (async && has_won) async->release_claim(self, target);
    }
    ag_array_clear(claims);
}

typedef struct {
    ag_worker_set *workers;
    ag_merged_commands commands;
    uint64_t stream_key;
} ClaimPass;

/* The commands of the groups that begin from `begin` to `end`. */
static ag_merged_commands get_whole_groups(ag_merged_commands all, size_t begin, size_t end) {
    while (begin > 0 && begin < end && all.items[begin].key == all.items[begin - 1].key) begin++;
    while (begin < end && end < all.count && all.items[end].key == all.items[end - 1].key) end++;
    return (ag_merged_commands){all.items + begin, end - begin};
}

/* Keyed by the target too, so that an agent's claims on different targets are independent. */
static uint64_t get_priority(const ag_targeted_command *claim, uint64_t stream_key) {
    return ag_stream_derive(ag_stream_derive(stream_key, claim->target),
                            (uint64_t)claim->header.source_id);
}

static void resolve_claims(void *context, size_t begin, size_t end, int worker_index) {
    const ClaimPass *pass = context;
    ag_agent self = {.worker = pass->workers->contexts.items[worker_index]};
    const ag_agent_store *agents = pass->workers->agents;
    for (auto claims = get_whole_groups(pass->commands, begin, end); claims.count;) {
        ag_merged_commands group = ag_take_command_group(&claims), live = {group.items};
        /* Claimants that have called ag_die withdraw. Other workers read the keys. */
        AG_FOR_EACH(entry, group) {
            const ag_targeted_command *claim = entry->item;
            if (!agents->kinds.items[claim->header.argument].columns.gone[claim->index])
                live.items[live.count++].item = entry->item;
        }
        ag_agent_location target = ag_store_locate(agents, (ag_id)group.items[0].key);
        bool is_available = target.population && !target.population->columns.gone[target.slot];
        const ag_targeted_command *winner =
            is_available ? ag_resolve_conflict(live, pass->stream_key, get_priority) : nullptr;
        AG_FOR_EACH(entry, live) push_result(&self, entry->item, entry->item == winner);
    }
}

static void run_handlers(void *context, size_t begin, size_t end, int worker_index) {
    const ClaimPass *pass = context;
    ag_worker *worker = pass->workers->contexts.items[worker_index];
    for (auto results = get_whole_groups(pass->commands, begin, end); results.count;) {
        ag_merged_commands group = ag_take_command_group(&results);
        uint64_t location = group.items[0].key;
        ag_agent self =
            ag_make_turn_context(worker, &worker->agents->kinds.items[location >> KIND_SHIFT]);
        ag_select_agent(&self, (uint32_t)location, pass->stream_key);
        self.sequence = AG_CLAIM_SEQUENCE;
        AG_FOR_EACH(entry, group) {
            const ag_targeted_command *result = entry->item;
            if (!ag_is_agent_dead(&self))
                call_handler(&self, (ag_id)result->index, result->header.argument);
        }
    }
}

void ag_answer_lockstep_claims(ag_worker_set *workers) {
    uint64_t stream_key = ag_run_get_stream_key(workers->run, AG_STREAM_CLAIMS);
    ClaimPass pass = {workers, ag_merge_commands(workers, AG_CLAIM_COMMAND), ag_mix(stream_key)};
    if (pass.commands.count)
        ag_run_on_workers(workers, (ag_job){resolve_claims, &pass, pass.commands.count},
                          &workers->claim_costs[0]);
    pass = (ClaimPass){workers, ag_merge_commands(workers, AG_CLAIM_RESULT_COMMAND), stream_key};
    if (pass.commands.count)
        ag_run_on_workers(workers, (ag_job){run_handlers, &pass, pass.commands.count},
                          &workers->claim_costs[1]);
}

void ag_reject_contested_kills(ag_worker_set *workers) {
    for (auto kills = ag_merge_commands(workers, AG_CHECKED_KILL_COMMAND); kills.count;) {
        ag_merged_commands group = ag_take_command_group(&kills);
        const ag_command *first = group.items[0].item, *last = group.items[group.count - 1].item;
        if (first->source_id == last->source_id) continue;
        ag_run_fail(workers->run, AG_FAILED,
                    "step %" PRId64 ": contested ag_kill: agents %" PRId64 " and %" PRId64
                    " both kill %s %" PRIu64 " in one lockstep phase, and each continues as if "
                    "it were the only killer. Use ag_claim, and kill in .on_claim if the claim "
                    "has won; or make the phase AG_SHUFFLED",
                    workers->run->counters.step_count, first->source_id, last->source_id,
                    workers->agents->kinds.items[first->argument].kind->name, group.items[0].key);
        return;
    }
}
