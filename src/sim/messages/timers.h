/* One agent's pending timers. */
#pragma once

#include "base/deadline_heap.h"
#include "sim/messages/message.h"

/* Most agents have one timer at a time, so one is stored inline whenever there are any. A cancelled
 * timer stays in the heap until it reaches the top. Zero-initialised is empty. */
typedef struct {
    ag_timer inline_handle; /* Zero if there are no timers. */
    ag_delayed_message inline_entry;
    ag_timer last_handle; /* The latest that was issued. */
    ag_list heap;         /* A deadline heap of handles, which includes all in `others`. */
    ag_map others;        /* Of ag_delayed_message, by handle. */
} ag_timers;

/* Takes ownership of the message, even on failure. False if allocation fails. */
bool ag_timers_add(ag_timers *timers, ag_timer handle, ag_delayed_message entry);

/* False unless the timer was pending. Its message is released to `pool`. */
bool ag_timers_cancel(ag_timers *timers, ag_timer handle, ag_payload_pool *pool);

/* The earliest deadline, or AG_FOREVER. */
ag_time ag_timers_get_deadline(ag_timers *timers);

/* Removes the earliest timer, if it is due by `now` and its handle is at most `max_handle`. */
bool ag_timers_pop_due(ag_timers *timers, ag_time now, ag_timer max_handle, ag_message *message);

/* `timers` may be null in the next two. The reader allocates it if any handle has been issued. */
void ag_timers_destroy(ag_timers *timers);
void ag_write_timers(ag_writer *writer, const ag_model *model, const ag_timers *timers);
void ag_read_timers(ag_reader *reader, const ag_model *model, ag_timers **timers);
