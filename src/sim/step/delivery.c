/* Walks a sorted batch of messages, switching the turn context at each new receiver. */
#include "sim/step/delivery.h"

#include "sim/agents/update_plan.h"
#include "sim/messages/batch.h"
#include "sim/step/update.h"
#include "sim/turn/dispatch.h"
#include "sim/turn/prefetch.h"

/* In messages: how far ahead to prefetch, and how soon to call ag_should_prefetch again. */
constexpr size_t PREFETCH_DISTANCE = 12;
constexpr size_t PREFETCH_RECHECK_INTERVAL = 256;

static void open_batch(ag_message_batch *batch, ag_worker *worker, size_t first_bucket,
                       size_t end_bucket) {
    if (!ag_batch_open(batch, worker->set->router, &worker->port, first_bucket, end_bucket,
                       ag_run_get_stream_key(worker->run, AG_STREAM_ARRIVAL)))
        ag_worker_fail_out_of_memory(worker);
}

/* Whether the receiver whose messages begin at `index` has a start signal among them. */
static bool has_start_signal(const ag_message_batch *batch, size_t index) {
    if (!(batch->flags & AG_START_SIGNAL)) return false;
    ag_id receiver = ag_batch_get_receiver(batch, index);
    for (; ag_batch_has_receiver(batch, index, receiver); index++)
        if (ag_batch_get_message(batch, index)->flags_ & AG_START_SIGNAL) return true;
    return false;
}

/* Returns the end of the dead receiver's messages. */
static size_t reject_messages(ag_worker *worker, const ag_message_batch *batch, size_t begin) {
    ag_id receiver = ag_batch_get_receiver(batch, begin);
    size_t end = begin;
    for (; ag_batch_has_receiver(batch, end, receiver); end++)
        ag_handle_undeliverable(worker, ag_batch_get_message(batch, end), (uint32_t)(end - begin));
    return end;
}

static void select_population(ag_agent *self, ag_population *population) {
    self->population = population;
    self->components = population->columns.components;
    self->dead_flags = population->columns.gone;
    self->needs_flush = false;
}

/* Points `self` at the receiver's population and slot. False if the receiver is dead. */
static bool locate_receiver(ag_agent *self, ag_id id) {
    ag_agent_location agent = {self->population,
                               ag_population_find_after(self->population, self->slot, id)};
    if (agent.slot == SIZE_MAX) agent = ag_store_locate(self->worker->agents, id);
    if (!agent.population) return false;
    select_population(self, agent.population);
    self->slot = (uint32_t)agent.slot;
    return true;
}

/* Prefetches the next receivers of the current kind. Returns the index at which to call it again.
 */
static size_t prefetch_receivers(const ag_message_batch *batch, const ag_agent *current,
                                 size_t index, size_t end) {
    if (!ag_should_prefetch(current->population)) return index + PREFETCH_RECHECK_INTERVAL;
    uint32_t slots[AG_PREFETCH_BATCH_SIZE], last_slot = current->slot;
    size_t count = 0;
    end = AG_MIN(end, index + AG_PREFETCH_BATCH_SIZE);
    for (; index < end; index++) {
        size_t slot = ag_population_find_after(current->population, last_slot,
                                               ag_batch_get_receiver(batch, index));
        if (slot != SIZE_MAX && (!count || slot != last_slot))
            slots[count++] = last_slot = (uint32_t)slot;
    }
    ag_prefetch_agents(current->population, slots, count);
    return end;
}

/* Starts a turn or, for the same receiver, keeps its random stream and sequence, without a branch.
 */
AG_INLINE void select_receiver(ag_agent *self, size_t slot, uint64_t stream_key,
                               bool is_same_receiver) {
    uint64_t keep_mask = -(uint64_t)is_same_receiver, random = self->random;
    uint32_t sequence = self->sequence;
    ag_select_agent(self, slot, stream_key);
    self->random ^= (self->random ^ random) & keep_mask;
    self->sequence = sequence & (uint32_t)keep_mask;
}

/* Runs the turns of the receivers of messages `begin` to `end`. Returns whether the last existed.
 *
 * A change of receiver is unpredictable, so for agents without components nothing branches on it.
 */
static bool deliver_range(ag_agent *self, const ag_message_batch *shared_batch, size_t begin,
                          size_t end) {
    const ag_message_batch batch = *shared_batch; /* A copy, which can stay in registers. */
    uint64_t stream_key = ag_run_get_stream_key(self->worker->run, AG_STREAM_MESSAGES);
    ag_id last_id = AG_FACILITATOR; /* No receiver yet: agent 0 has a bucket of its own. */
    for (size_t index = begin, prefetched_end = begin + 1; index < end; index++) {
        if (index + PREFETCH_DISTANCE < end) {
            const ag_message *later = ag_batch_get_message(&batch, index + PREFETCH_DISTANCE);
            if (index >= prefetched_end)
                prefetched_end = prefetch_receivers(shared_batch, self, index, end);
            if (batch.flags & AG_HEAP_CONTENT_)
                ag_prefetch_content(later);
            else
                __builtin_prefetch(&later->flags_);
        }
        ag_id id = ag_batch_get_receiver(&batch, index);
        size_t slot = ag_population_try_direct_lookup(self->population, id);
        if (slot == SIZE_MAX && id != last_id && !locate_receiver(self, id)) {
            index = reject_messages(self->worker, shared_batch, index) - 1;
            if (index + 1 == end) return false;
            continue;
        }
        /* If the direct lookup missed, `self` has the slot, from this message or the last. */
        select_receiver(self, slot == SIZE_MAX ? self->slot : slot, stream_key, id == last_id);
        if (AG_UNLIKELY(batch.flags & AG_START_SIGNAL || ag_get_components(self)) && id != last_id)
            ag_begin_delivery(self, has_start_signal(shared_batch, index));
        ag_deliver_message(self, ag_batch_get_message(&batch, index));
        if (ag_get_components(self) && !ag_batch_has_receiver(&batch, index + 1, id))
            ag_end_delivery(self);
        last_id = id;
    }
    return true;
}

static ag_agent make_turn_context(ag_facilitator *simulation, int worker_index) {
    return ag_make_turn_context(simulation->workers.contexts.items[worker_index],
                                simulation->agents.summary.first);
}

/* A job whose items are the agents' buckets, which follow the facilitator's. */
static void deliver_buckets(void *context, size_t begin, size_t end, int worker_index) {
    ag_facilitator *simulation = context;
    ag_agent self = make_turn_context(simulation, worker_index);
    for (size_t bucket = begin + 1; bucket <= end; bucket++) {
        ag_message_batch batch;
        simulation->router.bucket_readers[bucket] = (uint16_t)worker_index;
        open_batch(&batch, self.worker, bucket, bucket + 1);
        deliver_range(&self, &batch, 0, batch.count);
        ag_batch_close(&batch);
    }
}

/* All the agents' messages in one batch. The receivers' ids are in `scratch_ids`. */
typedef struct {
    ag_facilitator *simulation;
    ag_message_batch batch;
    size_t count;
    uint32_t *offsets; /* `count + 1` indexes into the batch, and then `count` scratch items. */
} ReceiverList;

static void list_receivers(ag_facilitator *simulation, ReceiverList *receivers) {
    ag_message_batch *batch = &receivers->batch;
    receivers->simulation = simulation;
    receivers->count = 0;
    open_batch(batch, ag_get_main_worker(&simulation->workers), 1,
               simulation->router.inbox_bucket_count);
    if (!batch->count) return;
    if (!ag_array_reserve(&simulation->scratch_indexes, 2 * batch->count + 1) ||
        !ag_array_reserve(&simulation->scratch_ids, batch->count)) {
        ag_run_fail_out_of_memory(&simulation->run);
        batch->count = 0;
        return;
    }
    uint32_t *offsets = receivers->offsets = simulation->scratch_indexes.items;
    ag_id *ids = simulation->scratch_ids.items;
    size_t count = 0;
    for (size_t index = 0; index < batch->count; index++) {
        offsets[count] = (uint32_t)index;
        ids[count] = ag_batch_get_receiver(batch, index);
        count += !index || ids[count] != ag_batch_get_receiver(batch, index - 1);
    }
    offsets[count] = (uint32_t)batch->count;
    receivers->count = count;
}

/* A job whose items are receivers. */
static void deliver_receivers(void *context, size_t begin, size_t end, int worker_index) {
    const ReceiverList *receivers = context;
    ag_agent self = make_turn_context(receivers->simulation, worker_index);
    deliver_range(&self, &receivers->batch, receivers->offsets[begin], receivers->offsets[end]);
}

static void deliver_by_receiver(ag_facilitator *simulation, ag_cost_estimate *cost) {
    ag_worker_set *workers = &simulation->workers;
    ReceiverList receivers;
    list_receivers(simulation, &receivers);
    const ag_id *ids = simulation->scratch_ids.items;
    ag_job job = {deliver_receivers, &receivers, receivers.count, .keys = ids,
                  .has_own_stacks = simulation->config.has_scripts};
    ag_run_on_workers(workers, job, cost);
    /* A receiver that does not exist must not keep the fiber or thread that the job gave it. */
    for (size_t i = 0; workers->has_thread_per_key && i < receivers.count; i++)
        if (!ag_store_locate(&simulation->agents, ids[i]).population)
            ag_engine_release_key(workers->engine, ids[i]);
    ag_batch_close(&receivers.batch);
}

void ag_deliver_parallel(ag_facilitator *simulation) {
    ag_worker_set *workers = &simulation->workers;
    ag_router *router = &simulation->router;
    ag_phase_statistics *statistics = ag_get_phase_statistics(simulation);
    size_t message_count = ag_router_count_inbox_messages(router, 1, router->inbox_bucket_count);
    if (!message_count) return;
    size_t bucket_count = router->inbox_bucket_count - 1;
    if (!workers->has_thread_per_key && bucket_count > 1) {
        ag_run_on_workers(workers, (ag_job){deliver_buckets, simulation, bucket_count},
                          &statistics->bucket_cost);
        ag_router_reuse_inboxes(router);
    } else if (!workers->has_thread_per_key &&
               ag_should_run_inline(workers->engine, message_count, &statistics->delivery_cost)) {
        deliver_buckets(simulation, 0, 1, 0);
    } else {
        deliver_by_receiver(simulation, &statistics->delivery_cost);
    }
}

void ag_deliver_sequential(ag_facilitator *simulation) {
    const ag_phase *phase = ag_run_get_phase(&simulation->run);
    ReceiverList receivers;
    list_receivers(simulation, &receivers);
    if (!receivers.count) return;
    uint32_t *order =
        phase->order == AG_SHUFFLED ? receivers.offsets + receivers.count + 1 : nullptr;
    if (order)
        ag_generate_permutation(order, receivers.count,
                                ag_run_get_stream_key(&simulation->run, AG_STREAM_SHUFFLE));
    ag_agent self = ag_make_turn_context(ag_get_main_worker(&simulation->workers),
                                         simulation->agents.kinds.items);
    for (size_t i = 0; i < receivers.count; i++) {
        const uint32_t *offsets = &receivers.offsets[order ? order[i] : i];
        select_population(&self, self.population); /* A spawn may have moved the columns. */
        if (!deliver_range(&self, &receivers.batch, offsets[0], offsets[1])) continue;
        ag_turn_settle(&self);
        if (ag_has_update(self.population, phase))
            ag_update_agent(simulation, self.population, self.slot);
    }
    ag_batch_close(&receivers.batch);
}

void ag_deliver_to_facilitator(ag_facilitator *simulation, ag_agent *self) {
    ag_message_batch batch;
    open_batch(&batch, self->worker, AG_FACILITATOR_BUCKET, AG_FACILITATOR_BUCKET + 1);
    ag_begin_delivery(self, has_start_signal(&batch, 0));
    for (size_t index = 0; index < batch.count; index++) {
        if (index + PREFETCH_DISTANCE < batch.count)
            __builtin_prefetch(&ag_batch_get_message(&batch, index + PREFETCH_DISTANCE)->flags_);
        ag_deliver_message(self, ag_batch_get_message(&batch, index));
    }
    ag_end_delivery(self);
    ag_batch_close(&batch);
}
