/* Workers form groups (1, 2 to 3, 4 to 7, and so on), each with its own barrier. A call opens only
 * the groups that it needs, so the other workers go to sleep, and worker indices keep their caches.
 * Workers beyond the CPU count form the last group, which never spins. */
#include "engine/thread_pool.h"

#include "fiber/stack_overflow.h"
#include "sync/barrier.h"

#include <agency/status.h>
#include <stdlib.h>

/* Workers skip a call that ends sooner than this, which leaves its data in the caller's cache. */
constexpr ag_time JOIN_DELAY_NS = 1500;

constexpr int MAX_GROUP_COUNT = 11;
static_assert(AG_MAX_THREADS <= 1 << (MAX_GROUP_COUNT - 1));

typedef struct {
    ag_thread_pool *pool;
    ag_barrier *barrier;
    int worker;
    ag_thread thread;
} pool_thread;

struct ag_thread_pool {
    ag_barrier barriers[MAX_GROUP_COUNT];
    void (*run)(void *context, int worker);
    void *context;
    int worker_count;

    alignas(AG_CACHE_LINE) int group_starts[MAX_GROUP_COUNT + 1]; /* First worker indices. */
    int group_count;
    int started_count;    /* Including the caller. */
    pool_thread *threads; /* By worker index. */
};

ag_thread_pool *ag_thread_pool_create(int thread_count, int cpu_count) {
    ag_thread_pool *pool = aligned_alloc(AG_CACHE_LINE, sizeof *pool);
    pool_thread *threads = calloc((size_t)thread_count, sizeof *threads);
    if (!pool || !threads) {
        free(pool);
        free(threads);
        return nullptr;
    }
    *pool = (ag_thread_pool){.group_starts = {1}, .started_count = 1, .threads = threads};
    for (int begin = 1, end; begin < thread_count; begin = end) {
        end = begin >= cpu_count ? thread_count : 2 * begin < cpu_count ? 2 * begin : cpu_count;
        ag_barrier *barrier = &pool->barriers[pool->group_count];
        barrier->worker_count = end - begin;
        barrier->max_spinning_workers = begin < cpu_count ? end - begin : 0;
        pool->group_starts[++pool->group_count] = end;
        for (int i = begin; i < end; i++)
            threads[i] = (pool_thread){.pool = pool, .barrier = barrier, .worker = i};
    }
    return pool;
}

void ag_thread_pool_destroy(ag_thread_pool *pool) {
    if (!pool) return;
    for (int group = 0; group < pool->group_count; group++)
        ag_barrier_shut_down(&pool->barriers[group]);
    for (int i = 1; i < pool->started_count; i++) ag_thread_join(pool->threads[i].thread);
    free(pool->threads);
    free(pool);
}

static void *run_pool_thread(void *argument) {
    const pool_thread *self = argument;
    ag_thread_pool *pool = self->pool;
    ag_install_signal_stack(); /* Lets a host's signal handler report a stack overflow. */
    ag_barrier_participant participant = {.delay = JOIN_DELAY_NS};
    while (ag_barrier_enter(self->barrier, &participant)) {
        if (self->worker < pool->worker_count) pool->run(pool->context, self->worker);
        ag_barrier_leave(self->barrier);
    }
    return nullptr;
}

ag_status ag_thread_pool_run(ag_thread_pool *pool, void (*run)(void *, int), void *context,
                             int worker_count, ag_error *error) {
    int group_count = 0;
    while (pool->group_starts[group_count] < worker_count) group_count++;
    for (; pool->started_count < pool->group_starts[group_count]; pool->started_count++) {
        pool_thread *next = &pool->threads[pool->started_count];
        AG_TRY(ag_thread_start(&next->thread, run_pool_thread, next, error));
    }
    pool->run = run;
    pool->context = context;
    pool->worker_count = worker_count;
    for (int group = 0; group < group_count; group++) {
        ag_barrier_open(&pool->barriers[group]);
        ag_barrier_wake_workers(&pool->barriers[group],
                                pool->group_starts[group + 1] - pool->group_starts[group]);
    }
    run(context, 0);
    for (int group = 0; group < group_count; group++) ag_barrier_close(&pool->barriers[group]);
    return AG_OK;
}
