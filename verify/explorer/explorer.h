/* The interfaces between the explorer's modules.
 *
 * The code under test is compiled unchanged with -fsanitize=thread, but linked with these modules
 * instead of the sanitizer's runtime and src/sync/platform.c. So every atomic operation, plain
 * access, wait and wake calls into them. The explorer runs one search per process, on one OS
 * thread, so its state is global. */
#pragma once

#include "scenario.h"

#include <agency/random.h>

constexpr int MAX_THREADS = 8;

#define CALLER __builtin_return_address(0)

AG_INLINE uint64_t extend_history(uint64_t history, uint64_t event) {
    return ag_mix(ag_mix(history + 1) ^ event);
}

/* search.c: enumerates the schedules. */

typedef struct {
    int preemptions; /* Switches away from a runnable thread. */
    int spurious; /* Waits that end with no wake, or time out while another thread is runnable. */
} search_budget;

typedef struct {
    uint8_t thread;
    bool preempts, is_spurious;
} schedule_option;

typedef struct {
    uint64_t schedules; /* Each runs to completion, or to a state that is already covered. */
    uint64_t states, outcomes, threads;
} search_statistics;

search_statistics search_schedules(const scenario *target, search_budget limit, bool prune);
void replay_schedule(const scenario *target, const char *schedule);

/* The thread to run next, or -1 if every successor of `state` is covered. The first option must
 * cost no budget. */
int choose_thread(const schedule_option *options, int count, uint64_t state, int current_thread);

/* threads.c: runs one schedule. */

/* For each thread, its latest epoch that happens before some event. */
typedef struct {
    uint32_t epochs[MAX_THREADS];
} vector_clock;

AG_INLINE void merge_clocks(vector_clock *into, const vector_clock *from) {
    for (int i = 0; i < MAX_THREADS; i++)
        into->epochs[i] = from->epochs[i] > into->epochs[i] ? from->epochs[i] : into->epochs[i];
}

typedef struct {
    int index;
    uint64_t history; /* A hash of its operations, and of the writes that it has read from. */
    vector_clock clock;
    ag_time now;

    /* The object of its last atomic operation, and that object's value afterwards. */
    const void *last_address;
    size_t last_size;
    uint64_t last_value;
} thread_view;

extern thread_view *running; /* Null outside a schedule. */
extern int started_thread_count;

/* False if the search pruned the schedule before it finished. */
bool run_schedule(const scenario *target, void *prepared, uint64_t *outcome);

/* A scheduling point, before each operation that another thread can observe. */
void offer_switch(void);

/* atomics.c: models atomic operations. */

void reset_atomics(void);
uint32_t __tsan_atomic32_load(const void *address, int order);

/* heap.c: one arena holds the heap and the stacks, so restoring it undoes a schedule. */

enum { HEAP_SIZE = 64 << 20 };
extern char heap[HEAP_SIZE];

void save_heap(void);
void restore_heap(void);

/* races.c: checks that conflicting accesses are ordered. */

enum { READS = 0, WRITES = 1, IS_ATOMIC = 2, FREES = 4, RETURNS = 8 };
void check_access(const void *address, size_t size, unsigned flags, const void *caller);
void reset_accesses(void);

/* trace.c: prints the events of a replay. */

extern bool is_tracing;

/* Prints one line about the running thread, with its innermost calls. */
void trace_event(const char *format, ...) AG_PRINTF(1, 2);

typedef struct {
    char text[160];
} source_location;

source_location get_source_location(const void *caller);
