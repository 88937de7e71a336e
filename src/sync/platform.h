/* The platform layer under the monitors and engines: atomics, futexes, threads and the clock.
 * The schedule explorer in verify/ links its own versions of these functions. */
#pragma once

#include <agency/base.h>
#include <pthread.h>
#include <stdatomic.h>

/* The alignment that prevents false sharing, in bytes. */
#define AG_CACHE_LINE 64

/* `order` is the name of a memory order without its prefix. */
#define ag_atomic_load(object, order) atomic_load_explicit(object, memory_order_##order)
#define ag_atomic_store(object, value, order)                                                      \
    atomic_store_explicit(object, value, memory_order_##order)
#define ag_atomic_exchange(object, value, order)                                                   \
    atomic_exchange_explicit(object, value, memory_order_##order)
#define ag_atomic_fetch_add(object, value, order)                                                  \
    atomic_fetch_add_explicit(object, value, memory_order_##order)
#define ag_atomic_compare_exchange atomic_compare_exchange_strong

/* Blocks while `*word` is `expected`, until a wake or `deadline`. It may return spuriously. */
void ag_futex_wait(_Atomic uint32_t *word, uint32_t expected, ag_time deadline);

/* Wakes one blocked thread. `word` is not dereferenced, so it may already have been freed. */
void ag_futex_wake(_Atomic uint32_t *word);

ag_time ag_get_monotonic_time(void);

/* The number of CPUs in this process's affinity mask, limited by its cgroup's quota, rounded up. */
int ag_get_cpu_count(void);

/* A bounded busy wait: `for (ag_spin spin = {.timeout = ...}; !done && ag_spin_once(&spin);)`. */
typedef struct {
    ag_time timeout, start_time;
    unsigned iteration;
} ag_spin;

/* Pauses briefly. False once the timeout has expired. */
bool ag_spin_once(ag_spin *spin);

/* For a wait with no waker: pauses, yields or sleeps, as `attempt` grows from 0. */
void ag_back_off(unsigned attempt);

/* Makes every thread of the process execute a full memory fence, if the kernel supports it. */
bool ag_can_fence_all_threads(void);
void ag_fence_all_threads(void);

typedef pthread_t ag_thread;

/* The new thread blocks all asynchronous signals. */
ag_status ag_thread_start(ag_thread *thread, void *(*entry)(void *), void *argument,
                          ag_error *error);
void ag_thread_join(ag_thread thread);
void ag_thread_yield(void);
