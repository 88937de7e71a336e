/* Litmus tests: programs with known results, which test the explorer itself. */
#include "explorer/scenario.h"
#include "sync/lock.h"

#include <stdlib.h>

typedef struct {
    _Atomic int tickets;
    _Atomic uint32_t flag;
    int data;
    int *block;
    ag_mutex locks[2];
} shared_state;

typedef struct {
    _Atomic int *tickets;
    uint64_t ticket_mask;
} ticket_holder;

static void *take_two_tickets(void *argument) {
    ticket_holder *self = argument;
    for (int i = 0; i < 2; i++) self->ticket_mask |= 1U << atomic_fetch_add(self->tickets, 1);
    return nullptr;
}

/* Three threads can share six tickets in 6! / 2^3 = 90 ways, and in 3! = 6 with no preemption. */
static uint64_t run_tickets(const scenario *self, void *unused) {
    _Atomic int tickets = 0;
    ticket_holder holders[3];
    ag_thread threads[3];
    for (int i = 0; i < 3; i++) {
        holders[i] = (ticket_holder){&tickets};
        threads[i] = start_thread(take_two_tickets, &holders[i]);
    }
    for (int i = 0; i < 3; i++) ag_thread_join(threads[i]);
    return holders[0].ticket_mask << 8 | holders[1].ticket_mask;
}

static void *increment_non_atomically(void *argument) {
    shared_state *shared = argument;
    shared->tickets = shared->tickets + 1;
    if (atomic_fetch_add(&shared->flag, 1) == 1) EXPECT(shared->tickets == 2);
    return nullptr;
}

static void *lock_both(void *argument) {
    shared_state *shared = argument;
    int first = atomic_fetch_add(&shared->tickets, 1);
    ag_mutex_lock(&shared->locks[first]);
    ag_mutex_lock(&shared->locks[!first]);
    ag_mutex_unlock(&shared->locks[!first]);
    ag_mutex_unlock(&shared->locks[first]);
    return nullptr;
}

static void *wait_without_loop(void *argument) {
    shared_state *shared = argument;
    if (atomic_fetch_add(&shared->tickets, 1) == 0) {
        ag_futex_wait(&shared->flag, 0, AG_FOREVER);
        EXPECT(shared->flag);
    } else {
        shared->flag = 1;
        ag_futex_wake(&shared->flag);
    }
    return nullptr;
}

static void *publish_with_release(void *argument) {
    shared_state *shared = argument;
    if (ag_atomic_fetch_add(&shared->tickets, 1, relaxed) == 0) {
        shared->data = 1;
        ag_atomic_store(&shared->flag, 1, release);
    } else if (ag_atomic_load(&shared->flag, acquire)) {
        EXPECT(shared->data == 1);
    }
    return nullptr;
}

static void *publish_relaxed(void *argument) {
    shared_state *shared = argument;
    if (ag_atomic_fetch_add(&shared->tickets, 1, relaxed) == 0) {
        shared->data = 1;
        ag_atomic_store(&shared->flag, 1, relaxed);
    } else if (ag_atomic_load(&shared->flag, acquire)) {
        EXPECT(shared->data == 1);
    }
    return nullptr;
}

static void *read_after_free(void *argument) {
    shared_state *shared = argument;
    if (atomic_fetch_add(&shared->tickets, 1) == 0)
        free(shared->block);
    else
        EXPECT(*shared->block == 0);
    return nullptr;
}

static void *read_shared_local(void *argument) {
    const int *local = argument;
    EXPECT(*local == 1);
    return nullptr;
}

[[gnu::noinline]] static ag_thread share_local(void) {
    int local = 1;
    return start_thread(read_shared_local, &local);
}

static uint64_t run_use_after_return(const scenario *self, void *unused) {
    ag_thread_join(share_local());
    return 0;
}

static void *spin_forever(void *argument) {
    shared_state *shared = argument;
    while (!shared->flag) continue;
    return nullptr;
}

typedef struct {
    void *(*entry)(void *);
} thread_pair;

static uint64_t run_pair(const scenario *self, void *unused) {
    const thread_pair *pair = self->setting;
    shared_state shared = {.block = calloc(1, sizeof *shared.block)};
    ag_thread other = start_thread(pair->entry, &shared);
    pair->entry(&shared);
    ag_thread_join(other);
    return 0;
}

static const scenario scenarios[] = {
    {"litmus/tickets", run_tickets},
    {"litmus/lost-update", run_pair, .setting = &(const thread_pair){increment_non_atomically}},
    {"litmus/lock-order", run_pair, .setting = &(const thread_pair){lock_both}},
    {"litmus/spurious-wakeup", run_pair, .setting = &(const thread_pair){wait_without_loop}},
    {"litmus/release-acquire", run_pair, .setting = &(const thread_pair){publish_with_release}},
    {"litmus/relaxed", run_pair, .setting = &(const thread_pair){publish_relaxed}},
    {"litmus/use-after-free", run_pair, .setting = &(const thread_pair){read_after_free}},
    {"litmus/use-after-return", run_use_after_return},
    {"litmus/livelock", run_pair, .setting = &(const thread_pair){spin_forever}},
};
SCENARIOS(litmus);
