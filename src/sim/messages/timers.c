/* Adding, cancelling, expiring and serialising one agent's timers. */
#include "sim/messages/timers.h"

#include <inttypes.h>
#include <stdlib.h>

static ag_delayed_message *find_timer(ag_timers *timers, ag_timer handle) {
    if (handle == timers->inline_handle) return handle ? &timers->inline_entry : nullptr;
    return ag_map_find(&timers->others, sizeof(ag_delayed_message), handle);
}

static bool is_pending(void *timers, ag_deadline_entry entry) {
    return find_timer(timers, entry.id);
}

/* The timer must be pending. */
static void remove_timer(ag_timers *timers, ag_timer handle) {
    ag_map *others = &timers->others;
    if (handle == timers->inline_handle) {
        handle = timers->inline_handle = others->count ? others->keys[others->count - 1] : 0;
        if (!handle) return;
        timers->inline_entry = ((ag_delayed_message *)others->items)[others->count - 1];
    }
    ag_map_remove(others, sizeof(ag_delayed_message), handle);
}

static ag_delayed_message *allocate_entry(ag_timers *timers, ag_timer handle, ag_time deadline) {
    if (!timers->inline_handle) {
        timers->inline_handle = handle;
        return &timers->inline_entry;
    }
    if (timers->heap.count > 2 * timers->others.count + 8)
        ag_deadline_heap_filter(&timers->heap, is_pending, timers);
    if (!ag_deadline_heap_push(&timers->heap, (ag_deadline_entry){deadline, handle}))
        return nullptr;
    return ag_map_put(&timers->others, sizeof(ag_delayed_message), handle);
}

bool ag_timers_add(ag_timers *timers, ag_timer handle, ag_delayed_message entry) {
    ag_delayed_message *stored = allocate_entry(timers, handle, entry.deadline);
    if (stored)
        *stored = entry;
    else
        ag_message_release(nullptr, &entry.message);
    return stored;
}

bool ag_timers_cancel(ag_timers *timers, ag_timer handle, ag_payload_pool *pool) {
    const ag_delayed_message *entry = find_timer(timers, handle);
    if (!entry) return false;
    ag_message_release(pool, &entry->message);
    remove_timer(timers, handle);
    return true;
}

/* The id is the handle, or zero if there is no timer. */
static ag_deadline_entry find_earliest(ag_timers *timers) {
    while (timers->heap.count && !is_pending(timers, ag_deadline_heap_peek(&timers->heap)))
        ag_deadline_heap_pop(&timers->heap);
    ag_deadline_entry first = {timers->inline_entry.deadline, timers->inline_handle};
    ag_deadline_entry other = ag_deadline_heap_peek(&timers->heap);
    return first.id && (!other.id || ag_deadline_is_before(first, other)) ? first : other;
}

ag_time ag_timers_get_deadline(ag_timers *timers) { return find_earliest(timers).deadline; }

bool ag_timers_pop_due(ag_timers *timers, ag_time now, ag_timer max_handle, ag_message *message) {
    ag_deadline_entry earliest = find_earliest(timers);
    if (!earliest.id || earliest.deadline > now || earliest.id > max_handle) return false;
    *message = find_timer(timers, earliest.id)->message;
    remove_timer(timers, earliest.id);
    return true;
}

void ag_timers_destroy(ag_timers *timers) {
    if (!timers) return;
    const ag_delayed_message *others = timers->others.items;
    if (timers->inline_handle) ag_message_release(nullptr, &timers->inline_entry.message);
    for (size_t i = 0; i < timers->others.count; i++)
        ag_message_release(nullptr, &others[i].message);
    ag_map_free(&timers->others);
    ag_list_free(&timers->heap);
    free(timers);
}

/* Adding the timers in the written order reproduces the same layout, and so the same hash. */
void ag_write_timers(ag_writer *writer, const ag_model *model, const ag_timers *timers) {
    ag_write_int64(writer, timers ? timers->last_handle : 0);
    if (!timers || !timers->last_handle) return;
    const ag_delayed_message *others = timers->others.items;
    size_t count = (timers->inline_handle != 0) + (size_t)timers->others.count;
    ag_write_int64(writer, (int64_t)count);
    for (size_t i = 0; i < count; i++) {
        const ag_delayed_message *entry = i ? &others[i - 1] : &timers->inline_entry;
        ag_write_int64(writer, i ? timers->others.keys[i - 1] : timers->inline_handle);
        ag_write_message(writer, model, &entry->message, entry->deadline);
    }
}

void ag_read_timers(ag_reader *reader, const ag_model *model, ag_timers **timers) {
    ag_timer last_handle = ag_read_int64(reader);
    if (!last_handle || !ag_reader_check(reader, last_handle > 0 && last_handle < AG_MAX_ID,
                                         "invalid last timer handle %" PRId64, last_handle))
        return;
    *timers = calloc(1, sizeof **timers);
    if (!ag_reader_check_allocation(reader, *timers)) return;
    (*timers)->last_handle = last_handle;
    for (size_t count = ag_read_count(reader); count > 0; count--) {
        ag_timer handle = ag_read_int64(reader);
        ag_delayed_message entry;
        ag_reader_check(reader, handle > 0 && handle <= last_handle && !find_timer(*timers, handle),
                        "timer handle %" PRId64 " is a duplicate or is outside 1 to %" PRId64,
                        handle, last_handle);
        if (!ag_read_message(reader, model, AG_TIMER_, &entry)) return;
        ag_reader_check_allocation(reader, ag_timers_add(*timers, handle, entry));
    }
}
