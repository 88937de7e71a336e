/* The lifecycle of a key thread, and how one that is a fiber parks. */
#include "engine/key_threads.h"

#include <inttypes.h>
#include <stdlib.h>

ag_key_thread_table *ag_key_thread_table_create(bool use_fibers, ag_error *error) {
    ag_key_thread_table *table = aligned_alloc(AG_CACHE_LINE, sizeof *table);
    if (!table) return nullptr;
    *table = (ag_key_thread_table){.stacks = use_fibers ? ag_stack_pool_create(error) : nullptr};
    for (int i = 0; i < AG_WORKER_SLOT_COUNT; i++) {
        table->slots[i].worker = i;
        ag_queue_push(&table->free_slots, &table->slots[i].queue_node);
    }
    if ((table->stacks || !use_fibers) && ag_concurrent_map_init(&table->map, 0)) return table;
    ag_stack_pool_destroy(table->stacks);
    free(table);
    return nullptr;
}

static void destroy_entry(void *, ag_concurrent_map_entry *entry) {
    ag_key_thread_destroy((ag_key_thread *)entry, 0);
}

void ag_key_thread_table_clear(ag_key_thread_table *table) {
    ag_concurrent_map_drain(&table->map, destroy_entry, nullptr);
}

void ag_key_thread_table_destroy(ag_key_thread_table *table) {
    if (!table) return;
    ag_key_thread_table_clear(table);
    ag_concurrent_map_free(&table->map);
    ag_stack_pool_destroy(table->stacks);
    free(table);
}

static void run_task_loop(void *argument) {
    ag_key_thread *self = argument;
    while (ag_queue_pop(&self->task_queue, &self->waiter)) {
        ag_queue *slots = self->carrier ? nullptr : &self->table->free_slots;
        auto slot = slots ? (ag_worker_slot *)ag_queue_pop(slots, &self->waiter) : nullptr;
        self->pending.run(self->pending.context, self, slot ? slot->worker : self->carrier->worker);
        if (slot) ag_queue_push(slots, &slot->queue_node);
    }
}

static void *run_os_thread(void *thread) {
    run_task_loop(thread);
    return nullptr;
}

static ag_key_thread *get_waiter_thread(ag_waiter *waiter) {
    return (ag_key_thread *)((char *)waiter - offsetof(ag_key_thread, waiter));
}

static void park_fiber(ag_waiter *waiter) { ag_fiber_yield(get_waiter_thread(waiter)->fiber); }

/* Only a fiber's own carrier unparks it, so the carrier's list needs no lock. */
static void unpark_fiber(ag_waiter *waiter) {
    ag_key_thread *thread = get_waiter_thread(waiter);
    ag_carrier *carrier = thread->carrier;
    thread->next = nullptr;
    *(carrier->first ? &carrier->last->next : &carrier->first) = thread;
    carrier->last = thread;
}

static bool start_thread(ag_key_thread *thread, int worker, ag_error *error) {
    ag_stack_pool *stacks = thread->table->stacks;
    if (!stacks) return ag_thread_start(&thread->os_thread, run_os_thread, thread, error) == AG_OK;
    thread->waiter = (ag_waiter){.park = park_fiber, .unpark = unpark_fiber};
    thread->fiber = ag_fiber_create(stacks, worker, run_task_loop, thread, error);
    if (thread->fiber) ag_fiber_resume(thread->fiber);
    return thread->fiber;
}

ag_key_thread *ag_key_thread_create(ag_key_thread_table *table, int64_t key, int worker) {
    if (ag_first_error_is_set(&table->first_error)) return nullptr;
    ag_error error;
    ag_key_thread *thread = malloc(sizeof *thread);
    if (thread) {
        *thread = (ag_key_thread){.table = table};
        if (start_thread(thread, worker, &error)) {
            ag_concurrent_map_insert(&table->map, &thread->entry, key);
            return thread;
        }
        free(thread);
    } else {
        ag_error_set(&error, AG_NO_MEMORY, "out of memory for a thread");
    }
    ag_error_prefix(&error, "agent %" PRId64, key);
    ag_first_error_set(&table->first_error, &error);
    return nullptr;
}

void ag_key_thread_destroy(ag_key_thread *thread, int worker) {
    if (thread->fiber) {
        ag_fiber_destroy(thread->table->stacks, worker, thread->fiber);
    } else {
        ag_queue_close(&thread->task_queue);
        ag_thread_join(thread->os_thread);
    }
    free(thread);
}

void ag_key_thread_submit(ag_key_thread *thread, ag_thread_task task, ag_carrier *carrier) {
    thread->pending = task;
    if (carrier) thread->carrier = carrier;
    ag_queue_push(&thread->task_queue, &thread->queue_node);
}

void ag_carrier_run(ag_carrier *carrier) {
    /* Each stack is on its own page, and prefetching overlaps the TLB misses. */
    for (const ag_key_thread *thread = carrier->first; thread; thread = thread->next)
        __builtin_prefetch(thread->fiber);
    while (carrier->first) {
        ag_key_thread *thread = carrier->first;
        carrier->first = thread->next;
        if (thread->next) ag_fiber_prefetch(thread->next->fiber);
        if (ag_fiber_resume(thread->fiber) != AG_FIBER_OVERFLOWED) continue;
        ag_error error;
        ag_error_set(&error, AG_FAILED,
                     "agent %" PRId64 " overflowed its stack of %d KB: look for endless recursion "
                     "or a large local array",
                     ag_atomic_load(&thread->entry.key, relaxed), AG_STACK_SIZE / 1024);
        ag_first_error_set(&thread->table->first_error, &error);
    }
}
