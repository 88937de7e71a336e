/* With fibers, every boid keeps its own stack for its lifetime. */
#include "sim/fixture.h"

#include <agency/bundled.h>
#include <stdlib.h>
#include <string.h>

enum { BOID_COUNT = 200 };

static const ag_rule *flocking_rule;
static uintptr_t frames[BOID_COUNT];

static void record_frame_and_flock(ag_range *range) {
    for (size_t slot = range->begin; slot < range->end; slot++)
        frames[range->columns->ids[slot] - 1] = (uintptr_t)__builtin_frame_address(0);
    flocking_rule->run[AG_ISA_SCALAR](range);
}

static int compare_addresses(const void *a, const void *b) {
    return (*(const uintptr_t *)a > *(const uintptr_t *)b) -
           (*(const uintptr_t *)a < *(const uintptr_t *)b);
}

static void boids_keep_distinct_stacks_across_steps(void **state) {
    const ag_model *const *bundled = ag_bundled_models;
    while (strcmp((*bundled)->name, "boids") != 0) bundled++;
    ag_model model = **bundled;
    ag_kind boid = model.kinds.items[0];
    flocking_rule = boid.rule;
    boid.rule = &(ag_rule){.run[AG_ISA_SCALAR] = record_frame_and_flock};
    model.kinds.items = &boid;

    ag_facilitator *facilitator = ag_facilitator_create(&model, nullptr);
    assert_int_equal(ag_facilitator_set(facilitator, "boids", "200", nullptr), AG_OK);
    assert_int_equal(
        ag_facilitator_set_execution(facilitator, (ag_execution){AG_ENGINE_FIBERS, 2}, nullptr),
        AG_OK);
    assert_int_equal(ag_facilitator_set_up(facilitator, 1, nullptr), AG_OK);
    fixture_step(facilitator, 1);
    uintptr_t expected_frames[BOID_COUNT];
    memcpy(expected_frames, frames, sizeof expected_frames);
    for (int step = 0; step < 5; step++) {
        memset(frames, 0, sizeof frames);
        fixture_step(facilitator, 1);
        assert_memory_equal(frames, expected_frames, sizeof expected_frames);
    }
    qsort(expected_frames, BOID_COUNT, sizeof *expected_frames, compare_addresses);
    for (int i = 1; i < BOID_COUNT; i++)
        assert_true(expected_frames[i] - expected_frames[i - 1] > (uintptr_t)256 * 1024);
    ag_facilitator_destroy(facilitator);
}

int main() {
    const struct CMUnitTest tests[] = {cmocka_unit_test(boids_keep_distinct_stacks_across_steps)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
