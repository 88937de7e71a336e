/* How ag_parallel_for applies its cost estimate and the tuner's limit, and how the pool obeys. */
#include "engine/parallel_for.h"
#include "engine/thread_pool.h"
#include "support/testing.h"

#include <unistd.h>

constexpr size_t ITEM_COUNT = 100;

typedef struct {
    _Atomic size_t range_count, item_count;
} range_counts;

static void count_range(void *context, size_t begin, size_t end, int) {
    range_counts *counts = context;
    counts->range_count++;
    counts->item_count += end - begin;
    usleep(100);
}

/* The threads engine makes one range for each worker that it is given. */
static size_t count_workers(ag_engine *engine, ag_cost_estimate *estimate, ag_time initial_cost) {
    range_counts counts = {};
    ag_job job = {count_range, &counts, ITEM_COUNT, .initial_item_cost = initial_cost};
    assert_int_equal(ag_parallel_for(engine, job, estimate, nullptr), AG_OK);
    assert_int_equal(counts.item_count, ITEM_COUNT);
    return counts.range_count;
}

/* The tuner is given eight CPUs, whatever this machine has. */
static int create_engine(void **state) {
    ag_engine *engine = ag_engine_create(&(ag_engine_type){AG_ENGINE_THREADS}, &(int){8}, nullptr);
    if (engine) engine->tuner = ag_tuner_create(8, 8);
    *state = engine;
    return !engine;
}

static int destroy_engine(void **state) {
    ag_engine_destroy(*state);
    return 0;
}

static void the_estimate_sets_the_worker_count(void **state) {
    assert_int_equal(count_workers(*state, &(ag_cost_estimate){.item_cost = 100}, 0), 1);
    assert_int_equal(count_workers(*state, &(ag_cost_estimate){.item_cost = 300}, 0), 4);
    assert_int_equal(count_workers(*state, &(ag_cost_estimate){}, AG_MILLISECOND), 8);

    ag_cost_estimate estimate = {};
    assert_int_equal(count_workers(*state, &estimate, 0), 1);
    assert_true(estimate.item_cost >= 1000);
    assert_int_equal(count_workers(*state, &estimate, 0), 8);
}

static void a_stale_low_estimate_is_corrected(void **state) {
    ag_cost_estimate estimate = {.item_cost = 1};
    assert_true(ag_should_run_inline(*state, ITEM_COUNT, &estimate));
    for (int i = 0; i < 16; i++) count_workers(*state, &estimate, 0);
    assert_false(ag_should_run_inline(*state, ITEM_COUNT, &estimate));
}

static void the_limit_applies_only_within_steps(void **state) {
    ag_engine *engine = *state;
    engine->tuner.worker_limit = engine->tuner.best_limit = 2;
    assert_int_equal(count_workers(engine, &(ag_cost_estimate){}, AG_MILLISECOND), 8);
    ag_engine_begin_step(engine);
    assert_int_equal(count_workers(engine, &(ag_cost_estimate){}, AG_MILLISECOND), 2);
    ag_engine_end_step(engine, ITEM_COUNT);
    assert_int_equal(count_workers(engine, &(ag_cost_estimate){}, AG_MILLISECOND), 8);
}

static void steps_without_parallel_jobs_stop_being_timed(void **state) {
    ag_engine *engine = *state;
    count_workers(engine, &(ag_cost_estimate){}, AG_MILLISECOND);
    for (int step = 0; step < 2 * AG_TIMED_STEP_COUNT; step++) {
        ag_engine_begin_step(engine);
        assert_int_equal(engine->is_timing_step, step < AG_TIMED_STEP_COUNT);
        ag_engine_end_step(engine, 1);
    }
}

typedef struct {
    unsigned expected_mask;
    _Atomic unsigned arrived_mask;
} rendezvous;

static void wait_for_workers(void *context, int worker) {
    rendezvous *self = context;
    self->arrived_mask |= 1U << worker;
    while ((self->arrived_mask & self->expected_mask) != self->expected_mask) usleep(50);
}

static void the_pool_runs_exactly_the_requested_workers(void **) {
    constexpr int THREAD_COUNT = 13;
    for (int cpu_count = 1; cpu_count <= THREAD_COUNT; cpu_count += 4) {
        ag_thread_pool *pool = ag_thread_pool_create(THREAD_COUNT, cpu_count);
        for (int i = 0; i < THREAD_COUNT; i++) {
            int worker_count = 1 + i * 5 % THREAD_COUNT;
            rendezvous call = {.expected_mask = (1U << worker_count) - 1};
            assert_int_equal(
                ag_thread_pool_run(pool, wait_for_workers, &call, worker_count, nullptr), AG_OK);
            assert_int_equal(call.arrived_mask, call.expected_mask);
        }
        ag_thread_pool_destroy(pool);
    }
}

#define ENGINE_TEST(name) cmocka_unit_test_setup_teardown(name, create_engine, destroy_engine)

int main() {
    const struct CMUnitTest tests[] = {
        ENGINE_TEST(the_estimate_sets_the_worker_count),
        ENGINE_TEST(a_stale_low_estimate_is_corrected),
        ENGINE_TEST(the_limit_applies_only_within_steps),
        ENGINE_TEST(steps_without_parallel_jobs_stop_being_timed),
        cmocka_unit_test(the_pool_runs_exactly_the_requested_workers),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
