/* A range is halved recursively, and each upper half becomes a future in the worker's deque. A
 * worker pops its own newest future, and steals another worker's oldest, which is the largest. */
#include "engine/executor.h"

#include "sync/latch.h"

#include <stdlib.h>
#include <string.h>

constexpr unsigned DEQUE_CAPACITY = 128;
constexpr size_t LEAVES_PER_WORKER = 32;

typedef struct {
    size_t begin, end;
    ag_latch done;
} range_future;

typedef struct {
    alignas(AG_CACHE_LINE) ag_spin_lock lock;
    _Atomic unsigned count; /* Thieves read it without the lock. */
    unsigned head;
    range_future *futures[DEQUE_CAPACITY];
} future_deque;

struct ag_executor {
    ag_thread_pool *pool;
    const ag_job *job;
    size_t leaf_size;
    int worker_count;
    _Atomic bool is_finished;
    future_deque deques[];
};

ag_executor *ag_executor_create(ag_thread_pool *pool, int thread_count) {
    size_t size = sizeof(ag_executor) + (size_t)thread_count * sizeof(future_deque);
    ag_executor *executor = aligned_alloc(AG_CACHE_LINE, size);
    if (!executor) return nullptr;
    memset(executor, 0, size);
    executor->pool = pool;
    return executor;
}

void ag_executor_destroy(ag_executor *executor) { free(executor); }

static bool try_push(future_deque *deque, range_future *future) {
    ag_spin_lock_acquire(&deque->lock);
    unsigned count = ag_atomic_load(&deque->count, relaxed);
    if (count < DEQUE_CAPACITY) {
        deque->futures[(deque->head + count) % DEQUE_CAPACITY] = future;
        ag_atomic_store(&deque->count, count + 1, relaxed);
    }
    ag_spin_lock_release(&deque->lock);
    return count < DEQUE_CAPACITY;
}

/* Returns false if `future` has been stolen. */
static bool try_pop(future_deque *deque, const range_future *future) {
    ag_spin_lock_acquire(&deque->lock);
    unsigned count = ag_atomic_load(&deque->count, relaxed);
    bool found = count > 0 && deque->futures[(deque->head + count - 1) % DEQUE_CAPACITY] == future;
    if (found) ag_atomic_store(&deque->count, count - 1, relaxed);
    ag_spin_lock_release(&deque->lock);
    return found;
}

static range_future *try_steal(future_deque *deque) {
    if (ag_atomic_load(&deque->count, relaxed) == 0) return nullptr;
    ag_spin_lock_acquire(&deque->lock);
    unsigned count = ag_atomic_load(&deque->count, relaxed);
    range_future *future = count > 0 ? deque->futures[deque->head++ % DEQUE_CAPACITY] : nullptr;
    if (future) ag_atomic_store(&deque->count, count - 1, relaxed);
    ag_spin_lock_release(&deque->lock);
    return future;
}

// NOLINTBEGIN(misc-no-recursion): each level halves a range.
static void run_range(ag_executor *executor, size_t begin, size_t end, int worker);

static bool run_stolen_future(ag_executor *executor, int worker) {
    for (int i = 1; i < executor->worker_count; i++) {
        range_future *future = try_steal(&executor->deques[(worker + i) % executor->worker_count]);
        if (!future) continue;
        run_range(executor, future->begin, future->end, worker);
        ag_latch_count_down(&future->done);
        return true;
    }
    return false;
}

/* Steals until `awaited` (or the job, if it is null) is done, or until the spin timeout. */
static void steal_until_done(ag_executor *executor, range_future *awaited, int worker) {
    ag_spin spin = {.timeout = AG_SPIN_TIMEOUT_NS};
    while (awaited ? !ag_latch_is_open(&awaited->done)
                   : !ag_atomic_load(&executor->is_finished, relaxed)) {
        if (run_stolen_future(executor, worker))
            spin = (ag_spin){.timeout = AG_SPIN_TIMEOUT_NS};
        else if (!ag_spin_once(&spin))
            return;
    }
}

static void run_range(ag_executor *executor, size_t begin, size_t end, int worker) {
    size_t leaf_count = (end - begin + executor->leaf_size - 1) / executor->leaf_size;
    if (leaf_count == 1) {
        executor->job->run(executor->job->context, begin, end, worker);
        return;
    }
    size_t middle = begin + (leaf_count + 1) / 2 * executor->leaf_size;
    range_future upper = {.begin = middle, .end = end, .done = {.count = 1}};
    bool is_queued = try_push(&executor->deques[worker], &upper);
    run_range(executor, begin, middle, worker);
    if (!is_queued || try_pop(&executor->deques[worker], &upper)) {
        run_range(executor, middle, end, worker);
        return;
    }
    steal_until_done(executor, &upper, worker);
    ag_latch_wait(&upper.done, nullptr);
}
// NOLINTEND(misc-no-recursion)

static void run_worker(void *context, int worker) {
    ag_executor *executor = context;
    if (worker != 0) {
        steal_until_done(executor, nullptr, worker);
        return;
    }
    run_range(executor, 0, executor->job->count, worker);
    ag_atomic_store(&executor->is_finished, true, relaxed);
}

ag_status ag_executor_run(ag_executor *executor, const ag_job *job, int worker_count,
                          ag_error *error) {
    size_t leaf_count = (size_t)worker_count * LEAVES_PER_WORKER;
    executor->job = job;
    executor->leaf_size = (job->count / job->grain / leaf_count + 1) * job->grain;
    executor->worker_count = worker_count;
    ag_atomic_store(&executor->is_finished, false, relaxed);
    return ag_thread_pool_run(executor->pool, run_worker, executor, worker_count, error);
}
