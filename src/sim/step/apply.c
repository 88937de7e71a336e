/* Applies the commands that sim/spaces does not, in a fixed order. */
#include "sim/step/apply.h"

#include "sim/commands/log.h"
#include "sim/step/lifecycle.h"
#include "sim/turn/pairing.h"

#include <inttypes.h>

static void apply_pair_requests(ag_facilitator *simulation) {
    ag_merged_commands requests = ag_merge_commands(&simulation->workers, AG_PAIR_COMMAND);
    if (!requests.count) return;
    /* Dead agents are not paired, and a second request in one phase is ignored. */
    size_t count = 0;
    AG_FOR_EACH(entry, requests) {
        const ag_command *request = entry->item;
        if ((!count || requests.items[count - 1].key != entry->key) &&
            ag_store_locate(&simulation->agents, request->source_id).population)
            requests.items[count++] = (ag_sort_entry){entry->key, .index = request->argument};
    }
    ag_agent self = ag_begin_facilitator_turn(simulation, AG_STREAM_PAIRING);
    ag_answer_pair_requests(&self, requests.items, requests.items + requests.count, count);
    ag_end_facilitator_turn(simulation, &self);
}

static void queue_events(ag_facilitator *simulation) {
    ag_worker_set *workers = &simulation->workers;
    const ag_run_counters *counters = &simulation->run.counters;
    bool are_queued = true;
    AG_FOR_EACH(worker, workers->contexts) {
        if (!(*worker)->commands.wakeups.count) continue;
        are_queued &= ag_event_queue_add_wakeups(&simulation->events, *worker);
        ag_event_queue_remove_stale(&simulation->events, workers);
    }
    if (counters->latency) {
        ag_time deadline = ag_add_delay(counters->now, counters->latency);
        ag_merged_commands sends = ag_merge_commands(workers, AG_DELAYED_SEND_COMMAND);
        AG_FOR_EACH(entry, sends) {
            const ag_message_command *send = entry->item;
            are_queued &= ag_event_queue_add_message(&simulation->events, deadline, &send->message);
        }
    }
    if (!are_queued) ag_run_fail_out_of_memory(&simulation->run);
}

/* The lowest id's failure is reported, so that the message does not depend on the thread count. */
static void apply_failures(ag_worker_set *workers) {
    const ag_worker *first = nullptr;
    AG_FOR_EACH(worker, workers->contexts)
        if ((*worker)->failure.status &&
            (!first || (*worker)->failed_agent_id < first->failed_agent_id))
            first = *worker;
    if (first) ag_run_fail_with(workers->run, &first->failure);
}

static void apply_counts(ag_run_state *run, ag_worker *worker) {
    ag_run_counters *counters = &run->counters;
    size_t tally_count = worker->config->tally_count;
    counters->update_count += worker->update_count;
    counters->messages.sent += worker->message_counts.sent;
    counters->messages.read += worker->message_counts.read;
    counters->messages.undeliverable += worker->message_counts.undeliverable;
    counters->has_ended |= worker->has_ended;
    counters->is_irreproducible |= worker->is_irreproducible;
    worker->update_count = 0;
    worker->message_counts = (ag_mail_counts){};
    worker->needs_merge = worker->has_ended = worker->is_irreproducible = false;
    for (size_t i = 0; i < tally_count; i++) {
        run->tallies[i] += worker->tallies[i];
        worker->tallies[i] = 0;
    }
    if (worker->tallies[tally_count])
        ag_run_fail(run, run->is_set_up ? AG_FAILED : AG_BAD_INPUT,
                    "step %" PRId64 ": ag_tally was given a tally that does not exist. The model "
                    "has %zu, from 0: one for each metric, or as many as its `.tallies`",
                    counters->step_count, tally_count);
}

void ag_apply_commands(ag_facilitator *simulation) {
    ag_worker_set *workers = &simulation->workers;
    bool needs_merge = false, has_kills_or_spawns = false, has_pair_requests = false;
    AG_FOR_EACH(worker, workers->contexts) {
        if (!(*worker)->needs_merge) continue;
        const ag_command_buffer *commands = &(*worker)->commands;
        needs_merge = true;
        has_kills_or_spawns |= commands->kills.count || commands->spawns.count;
        has_pair_requests |= commands->pair_requests.count != 0;
    }
    if (needs_merge) {
        ag_apply_log_commands(workers);
        ag_apply_override_commands(workers);
        if (has_kills_or_spawns) ag_apply_kills_and_spawns(workers);
        if (has_pair_requests) apply_pair_requests(simulation);
        queue_events(simulation);
        apply_failures(workers);
    }
    AG_FOR_EACH(worker, workers->contexts) apply_counts(&simulation->run, *worker);
}
