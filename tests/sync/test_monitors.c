/* The monitors and the concurrent map, on OS threads. The counters are not atomic, so that
 * ThreadSanitizer reports any missing synchronisation. */
#include "support/testing.h"
#include "sync/barrier.h"
#include "sync/biased_lock.h"
#include "sync/concurrent_map.h"
#include "sync/latch.h"
#include "sync/queue.h"
#include "sync/run_control.h"

#include <unistd.h>

enum { THREAD_COUNT = 4, ITERATION_COUNT = 2000 };

static void start_threads(ag_thread *threads, void *(*entry)(void *), void *argument) {
    for (int i = 0; i < THREAD_COUNT; i++)
        assert_int_equal(ag_thread_start(&threads[i], entry, argument, nullptr), AG_OK);
}

static void join_threads(const ag_thread *threads) {
    for (int i = 0; i < THREAD_COUNT; i++) ag_thread_join(threads[i]);
}

typedef struct {
    ag_mutex lock;
    ag_spin_lock spin_lock;
    ag_latch latch;
    int under_lock, under_spin_lock;
} lock_test;

static void *count_under_locks(void *argument) {
    lock_test *shared = argument;
    for (int i = 0; i < ITERATION_COUNT; i++) {
        ag_mutex_lock(&shared->lock);
        shared->under_lock++;
        ag_mutex_unlock(&shared->lock);
        ag_spin_lock_acquire(&shared->spin_lock);
        shared->under_spin_lock++;
        ag_spin_lock_release(&shared->spin_lock);
    }
    ag_latch_count_down(&shared->latch);
    ag_latch_wait(&shared->latch, nullptr);
    return nullptr;
}

static void locks_are_exclusive_and_a_latch_releases_all_waiters(void **state) {
    lock_test shared = {.latch = {.count = THREAD_COUNT}};
    ag_thread threads[THREAD_COUNT];
    start_threads(threads, count_under_locks, &shared);
    ag_latch_wait(&shared.latch, nullptr);
    assert_int_equal(shared.under_lock, THREAD_COUNT * ITERATION_COUNT);
    assert_int_equal(shared.under_spin_lock, THREAD_COUNT * ITERATION_COUNT);
    join_threads(threads);
}

typedef struct {
    ag_lock_bias bias;
    ag_spin_lock lock;
    _Atomic bool stop_requested;
    _Atomic int has_started;
    int count, owner_count;
} biased_lock_test;

static void *run_bias_owner(void *argument) {
    biased_lock_test *shared = argument;
    for (; !ag_atomic_load(&shared->stop_requested, relaxed); shared->owner_count++) {
        ag_biased_lock_acquire(&shared->bias, &shared->lock);
        shared->count++;
        ag_spin_lock_release(&shared->lock);
        ag_atomic_store(&shared->has_started, true, relaxed);
    }
    return nullptr;
}

static void biased_lock_is_exclusive_across_revocation(void **state) {
    if (!ag_can_fence_all_threads()) skip();
    for (int trial = 0; trial < 20; trial++) {
        biased_lock_test shared = {};
        ag_thread owner;
        ag_lock_bias_grant(&shared.bias);
        assert_int_equal(ag_thread_start(&owner, run_bias_owner, &shared, nullptr), AG_OK);
        for (unsigned i = 0; !ag_atomic_load(&shared.has_started, relaxed); i++) ag_back_off(i);
        ag_lock_bias_revoke(&shared.bias);
        for (int i = 0; i < ITERATION_COUNT; i++) {
            ag_spin_lock_acquire(&shared.lock);
            shared.count++;
            ag_spin_lock_release(&shared.lock);
        }
        ag_atomic_store(&shared.stop_requested, true, relaxed);
        ag_thread_join(owner);
        assert_int_equal(shared.count, shared.owner_count + ITERATION_COUNT);
    }
}

static void timed_out_waiter_is_removed_from_the_condition(void **state) {
    ag_mutex lock = {};
    ag_condition condition = {};
    ag_time deadline = ag_get_monotonic_time() + 2 * AG_MILLISECOND;
    ag_mutex_lock(&lock);
    while (ag_get_monotonic_time() < deadline)
        ag_condition_wait(&condition, &lock, nullptr, deadline);
    assert_null(condition.first);
    assert_null(condition.last);
    ag_mutex_unlock(&lock);
}

typedef struct {
    ag_queue_node node;
    int number, pop_count;
} queue_element;

static void *pop_elements(void *queue) {
    int last = -1;
    for (queue_element *element; (element = (queue_element *)ag_queue_pop(queue, nullptr));
         last = element->number)
        element->pop_count += element->number > last ? 1 : 100;
    return nullptr;
}

static void queue_pops_each_element_once_in_order(void **state) {
    static queue_element elements[ITERATION_COUNT];
    ag_queue queue = {};
    ag_thread threads[THREAD_COUNT];
    start_threads(threads, pop_elements, &queue);
    for (int i = 0; i < ITERATION_COUNT; i++) {
        elements[i].number = i;
        ag_queue_push(&queue, &elements[i].node);
    }
    ag_queue_close(&queue);
    join_threads(threads);
    for (int i = 0; i < ITERATION_COUNT; i++) assert_int_equal(elements[i].pop_count, 1);
}

typedef struct {
    ag_barrier barrier;
    int generation, last_generations[THREAD_COUNT];
    _Atomic int worker_count, entries, duplicate_count;
} barrier_test;

static void *run_barrier_worker(void *argument) {
    barrier_test *shared = argument;
    int *last_generation = &shared->last_generations[shared->worker_count++];
    for (ag_barrier_participant participant = {};
         ag_barrier_enter(&shared->barrier, &participant);) {
        shared->duplicate_count += *last_generation == shared->generation;
        ag_atomic_fetch_add(&shared->entries, 1, relaxed);
        if (shared->generation % 50 == 0) usleep(300);
        *last_generation = shared->generation;
        ag_barrier_leave(&shared->barrier);
    }
    return nullptr;
}

static void barrier_wakes_all_workers_and_waits_for_participants(void **state) {
    barrier_test shared = {.barrier = {.worker_count = THREAD_COUNT, .max_spinning_workers = 1}};
    ag_thread threads[THREAD_COUNT];
    start_threads(threads, run_barrier_worker, &shared);
    for (shared.generation = 1; shared.generation <= 200; shared.generation++) {
        ag_atomic_store(&shared.entries, 0, relaxed);
        ag_barrier_open(&shared.barrier);
        ag_barrier_wake_workers(&shared.barrier, THREAD_COUNT);
        while (shared.generation % 10 == 0 &&
               ag_atomic_load(&shared.entries, relaxed) < THREAD_COUNT)
            usleep(50);
        ag_barrier_close(&shared.barrier);
        int entered_count = 0;
        for (int i = 0; i < THREAD_COUNT; i++)
            entered_count += shared.last_generations[i] == shared.generation;
        assert_int_equal(entered_count, shared.entries);
    }
    ag_barrier_shut_down(&shared.barrier);
    join_threads(threads);
    assert_int_equal(shared.duplicate_count, 0);
}

typedef struct {
    ag_run_control control;
    volatile long steps;
    _Atomic int torn_read_count;
} run_control_test;

static void *run_steps(void *argument) {
    run_control_test *shared = argument;
    while (ag_run_control_enter_safepoint(&shared->control)) {
        do {
            shared->steps += 1;
            shared->steps += 1;
        } while (!ag_run_control_is_safepoint_requested(&shared->control));
    }
    ag_run_control_end(&shared->control);
    return nullptr;
}

static void *read_while_suspended(void *argument) {
    run_control_test *shared = argument;
    for (int i = 0; i < 200; i++) {
        ag_run_control_suspend(&shared->control);
        shared->torn_read_count += (int)(shared->steps % 2);
        ag_run_control_resume(&shared->control);
    }
    return nullptr;
}

static void suspended_run_is_at_a_safepoint_and_can_be_stopped(void **state) {
    run_control_test shared = {};
    ag_run_control_stop(&shared.control);
    assert_true(ag_run_control_begin(&shared.control));
    assert_false(ag_run_control_begin(&shared.control));
    ag_thread runner, threads[THREAD_COUNT];
    assert_int_equal(ag_thread_start(&runner, run_steps, &shared, nullptr), AG_OK);
    start_threads(threads, read_while_suspended, &shared);
    join_threads(threads);
    ag_run_control_suspend(&shared.control);
    ag_run_control_stop(&shared.control);
    ag_thread_join(runner);
    assert_int_equal(shared.torn_read_count, 0);
}

typedef struct {
    ag_concurrent_map map;
    ag_concurrent_map_entry entries[THREAD_COUNT][ITERATION_COUNT];
    _Atomic int threads, error_count;
} map_test;

static void *update_map(void *argument) {
    map_test *shared = argument;
    int thread = shared->threads++;
    ag_concurrent_map_entry *entries = shared->entries[thread];
    for (int i = 0; i < ITERATION_COUNT; i++) {
        int64_t key = (int64_t)(i * THREAD_COUNT + thread + 1) << (thread % 2 ? 32 : 0);
        ag_concurrent_map_insert(&shared->map, &entries[i], key);
        if (i % 3 == 0) {
            ag_concurrent_map_remove(&shared->map, &entries[i]);
            ag_concurrent_map_insert(&shared->map, &entries[i], -key);
            shared->error_count += ag_concurrent_map_find(&shared->map, key) != nullptr;
        }
        shared->error_count +=
            ag_concurrent_map_find(&shared->map, entries[i / 2].key) != &entries[i / 2];
    }
    return nullptr;
}

static void map_lookups_are_correct_during_updates_and_growth(void **state) {
    static map_test shared;
    assert_true(ag_concurrent_map_init(&shared.map, 0));
    ag_thread threads[THREAD_COUNT];
    start_threads(threads, update_map, &shared);
    join_threads(threads);
    assert_int_equal(shared.error_count, 0);
    assert_int_equal(shared.map.count, THREAD_COUNT * ITERATION_COUNT);
    ag_concurrent_map_free(&shared.map);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(locks_are_exclusive_and_a_latch_releases_all_waiters),
        cmocka_unit_test(biased_lock_is_exclusive_across_revocation),
        cmocka_unit_test(timed_out_waiter_is_removed_from_the_condition),
        cmocka_unit_test(queue_pops_each_element_once_in_order),
        cmocka_unit_test(barrier_wakes_all_workers_and_waits_for_participants),
        cmocka_unit_test(suspended_run_is_at_a_safepoint_and_can_be_stopped),
        cmocka_unit_test(map_lookups_are_correct_during_updates_and_growth),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
