/* Queuing, expiring and serialising events. */
#include "sim/step/event_queue.h"

#include "sim/turn/async_ops.h"
#include "sim/turn/script.h"

void ag_event_queue_clear(ag_event_queue *queue) {
    for (size_t i = queue->first_message; i < queue->messages.count; i++)
        ag_message_release(nullptr, &queue->messages.items[i].message);
    ag_array_free(&queue->messages);
    ag_list_free(&queue->wakeups);
    *queue = (ag_event_queue){};
}

bool ag_event_queue_add_wakeups(ag_event_queue *queue, ag_worker *worker) {
    bool are_added = true;
    AG_FOR_EACH(wakeup, worker->commands.wakeups)
        are_added &= ag_deadline_heap_push(&queue->wakeups, *wakeup);
    ag_array_clear(&worker->commands.wakeups);
    return are_added;
}

bool ag_event_queue_add_message(ag_event_queue *queue, ag_time deadline,
                                const ag_message *message) {
    if (ag_array_append(&queue->messages, (ag_delayed_message){deadline, *message})) return true;
    ag_message_release(nullptr, message);
    return false;
}

static ag_time get_message_deadline(const ag_event_queue *queue) {
    size_t first = queue->first_message;
    return first < queue->messages.count ? queue->messages.items[first].deadline : AG_FOREVER;
}

ag_time ag_event_queue_peek_deadline(const ag_event_queue *queue) {
    return AG_MIN(ag_deadline_heap_peek(&queue->wakeups).deadline, get_message_deadline(queue));
}

const ag_message *ag_event_queue_pop_message(ag_event_queue *queue, ag_time now) {
    ag_delayed_message *messages = queue->messages.items;
    if (get_message_deadline(queue) <= now) return &messages[queue->first_message++].message;
    size_t remaining_count = queue->messages.count - queue->first_message;
    if (remaining_count < queue->first_message) {
        memmove(messages, messages + queue->first_message, remaining_count * sizeof *messages);
        queue->messages.count = (uint32_t)remaining_count;
        queue->first_message = 0;
    }
    return nullptr;
}

/* The components of the entry's agent, or null if the entry is stale. */
static ag_components *find_waiting_agent(const ag_worker_set *workers, ag_deadline_entry entry) {
    ag_components *components = nullptr;
    if (workers->run->mode == AG_ASYNC_MODE) {
        components = workers->async_ops->find_components(workers, entry.id);
    } else {
        ag_agent_location agent = ag_store_locate(workers->agents, entry.id);
        if (agent.population) components = agent.population->columns.components[agent.slot];
    }
    return components && components->wakeup_time == entry.deadline ? components : nullptr;
}

static bool is_current(void *workers, ag_deadline_entry entry) {
    return find_waiting_agent(workers, entry);
}

void ag_event_queue_remove_stale(ag_event_queue *queue, const ag_worker_set *workers) {
    if (queue->wakeups.count < queue->max_wakeup_count) return;
    ag_deadline_heap_filter(&queue->wakeups, is_current, (void *)workers);
    queue->max_wakeup_count = 2 * (size_t)queue->wakeups.count + 1024;
}

/* The earliest valid wake-up that is due by `limit`, or else one at AG_FOREVER. A wake-up whose
 * timer has been cancelled is postponed to its agent's next deadline. */
static ag_deadline_entry peek_wakeup(ag_event_queue *queue, const ag_worker_set *workers,
                                     ag_time limit) {
    for (;;) {
        ag_deadline_entry entry = ag_deadline_heap_peek(&queue->wakeups);
        if (entry.deadline == AG_FOREVER || entry.deadline > limit)
            return (ag_deadline_entry){AG_FOREVER, 0};
        ag_components *components = find_waiting_agent(workers, entry);
        ag_time deadline = components ? ag_get_next_deadline(components) : AG_FOREVER;
        if (deadline <= entry.deadline) return entry;
        ag_deadline_heap_pop(&queue->wakeups);
        if (components) components->wakeup_time = deadline;
        if (deadline != AG_FOREVER) /* This cannot fail, since the pop has left capacity. */
            ag_deadline_heap_push(&queue->wakeups, (ag_deadline_entry){deadline, entry.id});
    }
}

ag_time ag_event_queue_get_next_time(ag_event_queue *queue, const ag_worker_set *workers) {
    ag_time message_deadline = get_message_deadline(queue);
    return AG_MIN(peek_wakeup(queue, workers, message_deadline).deadline, message_deadline);
}

void ag_event_queue_dispatch_due(ag_event_queue *queue, ag_worker_set *workers) {
    ag_time now = workers->run->counters.now;
    bool are_queued = true;
    /* Messages from several phases may be due together, so requeuing renumbers them. */
    for (const ag_message *message; (message = ag_event_queue_pop_message(queue, now));)
        are_queued &= ag_router_requeue(workers->router, message);
    for (ag_deadline_entry entry;
         (entry = peek_wakeup(queue, workers, now)).deadline != AG_FOREVER;) {
        ag_deadline_heap_pop(&queue->wakeups);
        are_queued &=
            ag_port_send_signal(&ag_get_main_worker(workers)->port, entry.id, AG_WAKE_SIGNAL);
    }
    if (!are_queued) ag_run_fail_out_of_memory(workers->run);
}

void ag_write_event_queue(ag_writer *writer, const ag_model *model, const ag_event_queue *queue) {
    const ag_delayed_message *messages = queue->messages.items;
    ag_write_int64(writer, (int64_t)(queue->messages.count - queue->first_message));
    for (size_t i = queue->first_message; i < queue->messages.count; i++)
        ag_write_message(writer, model, &messages[i].message, messages[i].deadline);
}

void ag_read_event_queue(ag_reader *reader, const ag_model *model, ag_event_queue *queue) {
    ag_delayed_message entry;
    for (size_t count = ag_read_count(reader); count > 0; count--) {
        if (!ag_read_message(reader, model, AG_WRAPPER_FLAGS, &entry)) return;
        ag_reader_check_allocation(
            reader, ag_event_queue_add_message(queue, entry.deadline, &entry.message));
    }
}
