/* Running a job on each engine, with every thread of its pool. */
#include "engine/engine.h"
#include "support/testing.h"
#include "sync/platform.h"

#include <string.h>
#include <unistd.h>

enum { MAX_ITEM_COUNT = 300, KEY_COUNT = 40 };

static ag_engine *create_engine(ag_engine_type type, int threads) {
    ag_engine *engine = ag_engine_create(&type, &threads, nullptr);
    assert_non_null(engine);
    return engine;
}

typedef struct {
    size_t grain;
    int worker_count, runs[MAX_ITEM_COUNT], runs_by_worker[AG_MAX_THREADS];
    bool is_slow;
    _Atomic int invalid_range_count;
} run_counts;

static void count_runs(void *context, size_t begin, size_t end, int worker) {
    run_counts *recorded = context;
    recorded->invalid_range_count +=
        begin % recorded->grain != 0 || begin >= end || worker >= recorded->worker_count;
    if (recorded->is_slow) usleep(200);
    for (size_t i = begin; i < end; i++) recorded->runs[i]++;
    recorded->runs_by_worker[worker]++;
}

static void every_item_runs_once(void **state) {
    for (ag_engine_type type = AG_ENGINE_SEQUENTIAL; type < AG_ENGINE_COUNT; type++) {
        for (int threads = 1; threads <= 8; threads += threads < 3 ? 1 : 5) {
            ag_engine *engine = create_engine(type, threads);
            for (size_t count = 0; count < MAX_ITEM_COUNT; count += 7) {
                run_counts recorded = {1 + count % 11, ag_engine_get_worker_count(engine),
                                       .is_slow = count % 91 == 0};
                ag_job job = {count_runs, &recorded, count, recorded.grain};
                assert_int_equal(ag_engine_run_job(engine, job, engine->thread_count, nullptr),
                                 AG_OK);
                assert_int_equal(recorded.invalid_range_count, 0);
                for (size_t i = 0; i < MAX_ITEM_COUNT; i++)
                    assert_int_equal(recorded.runs[i], i < count);
            }
            ag_engine_destroy(engine);
        }
    }
}

/* Neither item can return until both have started. */
static void wait_for_both_items(void *context, size_t begin, size_t end, int worker) {
    _Atomic int *arrived_count = context;
    for (++*arrived_count; *arrived_count < 2;) usleep(50);
}

static void two_threads_run_at_once(void **state) {
    if (ag_get_cpu_count() < 2) skip();
    ag_engine *engine = create_engine(AG_ENGINE_THREADS, 2);
    for (int repetition = 0; repetition < 5; repetition++) {
        _Atomic int arrived_count = 0;
        assert_int_equal(ag_engine_run_job(engine,
                                           (ag_job){wait_for_both_items, &arrived_count, 2, 1},
                                           engine->thread_count, nullptr),
                         AG_OK);
        assert_int_equal(arrived_count, 2);
        usleep(500);
    }
    ag_engine_destroy(engine);
}

typedef struct {
    int64_t keys[KEY_COUNT];
    uintptr_t frames[KEY_COUNT];
} frame_records;

static void record_frame(void *context, size_t begin, size_t end, int worker) {
    frame_records *recorded = context;
    recorded->frames[recorded->keys[begin]] =
        end == begin + 1 ? (uintptr_t)__builtin_frame_address(0) : 0;
}

static void check_stacks(ag_engine *engine) {
    frame_records first = {}, second = {};
    for (int i = 0; i < KEY_COUNT; i++) first.keys[i] = second.keys[KEY_COUNT - 1 - i] = i;
    assert_int_equal(ag_engine_run_job(engine,
                                       (ag_job){record_frame, &first, KEY_COUNT, 4, first.keys},
                                       engine->thread_count, nullptr),
                     AG_OK);
    ag_engine_release_key(engine, 0);
    assert_int_equal(ag_engine_run_job(engine,
                                       (ag_job){record_frame, &second, KEY_COUNT, 4, second.keys},
                                       engine->thread_count, nullptr),
                     AG_OK);
    for (int i = 1; i < KEY_COUNT; i++) {
        assert_int_equal(first.frames[i], second.frames[i]);
        for (int j = 0; j < i; j++) assert_true(first.frames[i] >> 16 != first.frames[j] >> 16);
    }
    ag_engine_destroy(engine);
}

static void each_key_keeps_its_own_stack(void **state) {
    check_stacks(create_engine(AG_ENGINE_FIBERS, 3));
    check_stacks(create_engine(AG_ENGINE_THREADS, AG_THREAD_PER_AGENT));
}

[[gnu::noinline]] static size_t consume_stack(size_t depth) {
    volatile size_t frame[64] = {depth};
    return depth ? consume_stack(depth - 1) + frame[0] : 0;
}

static void overflow_on_item_five(void *context, size_t begin, size_t end, int worker) {
    consume_stack(begin == 5 ? 1000000 : 1);
}

static void an_overflow_names_its_key(void **state) {
    ag_engine *engine = create_engine(AG_ENGINE_FIBERS, 2);
    const int64_t keys[] = {10, 11, 12, 13, 14, 15, 16};
    ag_job job = {overflow_on_item_five, nullptr, AG_COUNT(keys), 1, keys};
    ag_error error;
    assert_int_equal(ag_engine_run_job(engine, job, engine->thread_count, &error), AG_FAILED);
    assert_non_null(strstr(error.message, "agent 15 overflowed its stack"));
    ag_engine_destroy(engine);
}

static void invalid_settings_are_rejected(void **state) {
    const ag_execution invalid[] = {{AG_ENGINE_COUNT, 1},
                                    {AG_ENGINE_TASKS, AG_THREAD_PER_AGENT},
                                    {AG_ENGINE_THREADS, -2},
                                    {AG_ENGINE_THREADS, AG_MAX_THREADS + 1}};
    for (size_t i = 0; i < AG_COUNT(invalid); i++) {
        ag_execution execution = invalid[i];
        ag_error error;
        assert_null(ag_engine_create(&execution.engine, &execution.threads, &error));
        assert_int_equal(error.status, AG_BAD_INPUT);
    }
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_item_runs_once),
        cmocka_unit_test(two_threads_run_at_once),
        cmocka_unit_test(each_key_keeps_its_own_stack),
        cmocka_unit_test(an_overflow_names_its_key),
        cmocka_unit_test(invalid_settings_are_rejected),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
