/* Key threads: a fiber or an OS thread dedicated to each key, until the key is released. Both kinds
 * run the same loop: wait on a queue for a task, and run it. */
#pragma once

#include "engine/task.h"
#include "fiber/fiber.h"
#include "sync/concurrent_map.h"
#include "sync/first_error.h"
#include "sync/queue.h"

typedef struct ag_key_thread ag_key_thread;

/* A key thread holds one of these at a time. The next may be submitted once `run` has begun. */
typedef struct {
    void (*run)(void *context, ag_key_thread *thread, int worker);
    void *context;
    union {
        size_t index;
        ag_task *task;
    };
} ag_thread_task;

/* An OS thread's list of unparked fibers, which it runs until they park again. */
typedef struct {
    int worker;
    ag_key_thread *first, *last;
} ag_carrier;

struct ag_key_thread {
    ag_concurrent_map_entry entry;
    ag_queue_node queue_node;
    ag_thread_task pending;
    ag_queue task_queue;
    ag_waiter waiter;
    struct ag_key_thread_table *table;
    ag_key_thread *next; /* In its carrier's list, or in a list of finished threads. */
    ag_carrier *carrier; /* Null for an OS thread. */
    ag_fiber *fiber;
    ag_spin_lock carrier_lock;
    ag_thread os_thread;
};

/* A worker index, which an OS thread holds while it runs a task. */
typedef struct {
    ag_queue_node queue_node;
    int worker;
} ag_worker_slot;

/* The maximum number of OS threads that are running a task, or blocked in one. */
constexpr int AG_WORKER_SLOT_COUNT = 64;

typedef struct ag_key_thread_table {
    ag_concurrent_map map;
    ag_stack_pool *stacks; /* Null for OS threads. */
    ag_queue free_slots;
    ag_worker_slot slots[AG_WORKER_SLOT_COUNT];
    ag_first_error first_error;
} ag_key_thread_table;

/* Returns null if allocation fails. */
ag_key_thread_table *ag_key_thread_table_create(bool use_fibers, ag_error *error);
void ag_key_thread_table_clear(ag_key_thread_table *table);
void ag_key_thread_table_destroy(ag_key_thread_table *table);

/* Starts the thread of a key that has none. On failure, sets `first_error` and returns null. */
ag_key_thread *ag_key_thread_create(ag_key_thread_table *table, int64_t key, int worker);

/* Waits for the task of a thread that has been removed from the map, and frees the thread. */
void ag_key_thread_destroy(ag_key_thread *thread, int worker);

/* `carrier` is the caller's for a fiber, and null for an OS thread. */
void ag_key_thread_submit(ag_key_thread *thread, ag_thread_task task, ag_carrier *carrier);

/* Runs the fibers that have been submitted tasks. A stack overflow sets `first_error`. */
void ag_carrier_run(ag_carrier *carrier);
