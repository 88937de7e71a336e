/* A turn runs the actor's timers, messages, script and one update, and then flushes its commands.
 */
#include "sim/async/turn.h"

#include "sim/async/commands.h"
#include "sim/async/registry.h"
#include "sim/turn/attributes.h"
#include "sim/turn/claims.h"

/* An actor with no update takes its messages in batches, so that others can start on what it sends.
 * Cheap handlers get large batches, to amortise the cost of a turn. */
constexpr size_t LARGE_BATCH_SIZE = AG_CONGESTED_LENGTH;
constexpr size_t SMALL_BATCH_SIZE = 4;

static void run_rule(ag_agent *self, const ag_rule *rule) {
    ag_columns row = {.ids = &self->id,
                      .states = self->state,
                      .previous = self->state,
                      .gone = self->dead_flags,
                      .components = self->components,
                      .count = 1,
                      .size = self->population->columns.size};
    rule->run[AG_ISA_SCALAR](
        &(ag_range){.agent = *self, .columns = &row, .end = 1, .key = ag_random_bits(self)});
}

/* Without steps, each actor cycles through the model's phases by itself, one in each turn. */
static void run_update(ag_agent *self, const ag_actor_pool *pool, ag_actor *actor) {
    const ag_update_plan *plan = &pool->updates.items[actor->next_update];
    if (++actor->next_update == pool->updates.count) actor->next_update = 0;
    if (plan->is_overridable && actor->components && actor->components->has_update_override)
        ag_run_update_override(self);
    else if (plan->rule)
        run_rule(self, plan->rule);
    else if (plan->update)
        plan->update(self);
    else
        return;
    self->worker->update_count += self->id != AG_FACILITATOR;
}

static ag_inbox *split_inbox(ag_async_worker *worker, ag_inbox *inbox, size_t count) {
    ag_inbox *batch = nullptr;
    if (ag_inbox_append(worker, &batch, &inbox->messages[inbox->first], count))
        inbox->first += (uint32_t)count;
    else
        ag_worker_fail_out_of_memory(worker->context);
    return batch;
}

AG_INLINE ag_inbox *take_messages(ag_async_worker *worker, const ag_actor_pool *pool,
                                  ag_actor *actor) {
    size_t batch_size =
        worker->output->is_communication_bound ? LARGE_BATCH_SIZE : SMALL_BATCH_SIZE;
    ag_actor_lock(worker, actor);
    ag_inbox *inbox = actor->inbox;
    size_t length = ag_inbox_get_length(inbox);
    if (length > SMALL_BATCH_SIZE && length > batch_size && !ag_actor_has_update(pool, actor))
        inbox = split_inbox(worker, inbox, batch_size);
    else
        actor->inbox = nullptr;
    worker->is_dead = actor->is_killed;
    ag_schedule_state_begin_turn(&actor->schedule);
    ag_actor_unlock(actor);
    return inbox;
}

/* Reschedules, blocks or idles the actor, and unblocks its senders if it is no longer congested. */
AG_INLINE void finish_turn(ag_async_worker *worker, ag_actor *actor, bool has_update,
                           bool has_read_messages) {
    bool has_backlog = has_read_messages && ag_actor_has_long_mailbox(actor);
    bool may_block = worker->congested_receiver != AG_NOBODY;
    ag_actor *unblocked_senders = nullptr;
    ag_actor_lock(worker, actor);
    bool is_scheduled =
        ag_schedule_state_end_turn(&actor->schedule, has_update || actor->inbox || may_block);
    actor->has_backlog = has_backlog && is_scheduled;
    if (actor->blocked_senders && !ag_actor_is_congested(actor))
        AG_SWAP(unblocked_senders, actor->blocked_senders);
    ag_actor_unlock(actor);
    if (unblocked_senders) ag_async_unblock_senders(worker, unblocked_senders);
    if (is_scheduled && !(may_block && ag_async_block_sender(worker, actor)))
        ag_task_list_append(&worker->output->ready, &actor->task);
}

AG_INLINE void run_turn(ag_async_worker *worker, ag_actor *actor) {
    const ag_actor_pool *pool = &worker->async->pools.items[actor->pool_index];
    ag_task_output *output = worker->output;
    const ag_mail_counts *counts = &worker->context->message_counts;
    worker->congested_receiver = AG_NOBODY;

    ag_agent *self = &worker->agent;
    self->state = ag_actor_get_state(actor);
    self->id = ag_actor_get_id(actor);
    self->population = pool->population;
    self->components = &actor->components;
    ag_inbox *inbox = take_messages(worker, pool, actor);
    int64_t previous_read_count = counts->read;
    bool is_first_turn = actor->needs_start;
    actor->needs_start = false;

    ag_begin_delivery(self, is_first_turn);
    if (inbox) {
        const ag_message *message = &inbox->messages[inbox->first];
        const ag_message *end = &inbox->messages[inbox->end];
        output->communication_cost += (ag_time)ag_inbox_get_length(inbox) * AG_MESSAGE_COST_NS;
        for (; message < end; message++) ag_deliver_message(self, message);
        ag_inbox_recycle(worker, inbox);
    }
    ag_end_delivery(self);
    bool has_update = ag_actor_has_update(pool, actor);
    if (has_update && !worker->is_dead) run_update(self, pool, actor);
    if (worker->context->commands.claims.count) ag_answer_turn_claims(self);

    if (worker->is_dead) {
        /* It is removed before the flush, so the receivers of its last messages see it as dead. */
        ag_release_agent(self);
        ag_actor_remove(worker, actor);
        output->is_finished = true;
        ag_async_flush(worker);
        return;
    }
    ag_async_flush(worker);
    finish_turn(worker, actor, has_update && ag_actor_has_update(pool, actor),
                counts->read > previous_read_count);
}

void ag_async_run_task(void *context, ag_task *task, ag_task_output *output) {
    ag_async_worker *worker = &((ag_async_run *)context)->workers[output->worker];
    worker->output = output;
    do {
        run_turn(worker, (ag_actor *)task);
        task = output->get_next_task ? output->get_next_task(output) : nullptr;
    } while (task);
}
