/* Spawning and removing agents, and access to other agents under each update order. */
#include "sim/fixture.h"

#include <malloc.h>
#include <string.h>

DEFINE_TEST_MODEL(die_lockstep, AG_LOCKSTEP, .update = ag_die);
DEFINE_TEST_MODEL(die_shuffled, AG_SHUFFLED, .update = ag_die);

static void run_is_extinct_when_every_agent_dies(void **state) {
    const ag_model *models[] = {&die_lockstep, &die_shuffled};
    for (size_t i = 0; i < AG_COUNT(models); i++) {
        ag_facilitator *run = fixture_start(models[i], 10, 1, SEQUENTIAL);
        fixture_step(run, 5);
        ag_progress progress = ag_facilitator_progress(run);
        assert_int_equal(progress.updates, 10);
        assert_int_equal(progress.agents, 0);
        assert_int_equal(progress.steps, 1);
        assert_int_equal(progress.outcome, AG_EXTINCT);
        ag_facilitator_destroy(run);
    }
}

static void kill_agent_2_twice(ag_agent *self) {
    if (ag_self(self) != 1) return;
    ag_kill(self, 2);
    fixture_record(self, ag_is_alive(self, 2));
    ag_kill(self, 2);
    fixture_record(self, (int64_t)ag_alive_count(self, AG_ANY));
}

DEFINE_TEST_MODEL(kill_in_turn, AG_IN_TURN, .update = kill_agent_2_twice);
DEFINE_TEST_MODEL(kill_lockstep, AG_LOCKSTEP, .update = kill_agent_2_twice);

static void kill_in_turn_is_immediate_and_idempotent(void **state) {
    ag_facilitator *run = fixture_start(&kill_in_turn, 3, 1, SEQUENTIAL);
    fixture_step(run, 1);
    EXPECT_RECORDED(run, 1, false, 2);
    assert_int_equal(ag_facilitator_progress(run).updates, 2);
    ag_facilitator_destroy(run);
}

static void kill_in_lockstep_is_deferred_to_the_end_of_the_phase(void **state) {
    ag_facilitator *run = fixture_start(&kill_lockstep, 3, 1, SEQUENTIAL);
    fixture_step(run, 2);
    EXPECT_RECORDED(run, 1, true, 3, false, 2);
    assert_int_equal(ag_facilitator_progress(run).updates, 3 + 2);
    ag_facilitator_destroy(run);
}

static void spawn_child(ag_agent *self) {
    TestAgent *agent = ag_state(self);
    TestAgent *child = ag_spawn(self, 0);
    child->value = ag_self(self);
    agent->count++;
}

DEFINE_TEST_MODEL(spawn_lockstep, AG_LOCKSTEP, .update = spawn_child);
DEFINE_TEST_MODEL(spawn_in_turn, AG_IN_TURN, .update = spawn_child);

static void spawned_ids_follow_parent_order(void **state) {
    const ag_model *models[] = {&spawn_lockstep, &spawn_in_turn};
    for (size_t i = 0; i < AG_COUNT(models); i++) {
        ag_facilitator *run = fixture_start(models[i], 1, 1, (ag_execution){AG_ENGINE_TASKS, 4});
        for (int step = 1; step <= 13; step++) {
            fixture_step(run, 1);
            assert_int_equal(ag_facilitator_progress(run).agents, 1 << step);
        }
        for (ag_id parent = 1; parent <= 4096; parent++)
            assert_int_equal(fixture_get_agent(run, 4096 + parent)->value, parent);
        assert_int_equal(fixture_get_agent(run, 1)->count, 13);
        ag_facilitator_destroy(run);
    }
}

static void ids_are_never_reused(void **state) {
    ag_facilitator *run = fixture_start(&die_lockstep, 3, 1, SEQUENTIAL);
    fixture_step(run, 1);
    ag_id id = 0;
    assert_int_equal(ag_facilitator_add(run, 0, &(TestAgent){.value = 9}, &id, nullptr), AG_OK);
    assert_int_equal(id, 4);
    assert_int_equal(fixture_get_agent(run, 4)->value, 9);
    for (ag_id dead_id = 1; dead_id <= 3; dead_id++)
        assert_null(ag_facilitator_find(run, dead_id, nullptr));
    ag_facilitator_destroy(run);
}

/* Records the step at which a value, propagating in id order, reaches this agent. */
static void propagate_from_predecessor(ag_agent *self) {
    TestAgent *agent = ag_state(self);
    const TestAgent *predecessor = ag_self(self) > 1 ? ag_read(self, ag_self(self) - 1) : nullptr;
    if (predecessor && predecessor->recorded.count > agent->recorded.count)
        fixture_record(self, ag_step(self));
}

DEFINE_TEST_MODEL(propagate_lockstep, AG_LOCKSTEP, .update = propagate_from_predecessor,
                  .readable = true);
DEFINE_TEST_MODEL(propagate_in_turn, AG_IN_TURN, .update = propagate_from_predecessor,
                  .readable = true);

static void lockstep_reads_a_snapshot_and_in_turn_reads_current_state(void **state) {
    const ag_model *models[] = {&propagate_lockstep, &propagate_in_turn};
    for (size_t i = 0; i < AG_COUNT(models); i++) {
        ag_facilitator *run = fixture_start(models[i], 4, 1, SEQUENTIAL);
        ag_list_append(&((TestAgent *)ag_facilitator_edit(run, 1))->recorded, sizeof(int64_t));
        fixture_step(run, 3);
        for (ag_id id = 2; id <= 4; id++) EXPECT_RECORDED(run, id, i ? 1 : id - 1);
        ag_facilitator_destroy(run);
    }
}

static void write_other_agent(ag_agent *self) {
    ((TestAgent *)ag_write(self, 3 - ag_self(self)))->value++;
}
DEFINE_TEST_MODEL(write_lockstep, AG_LOCKSTEP, .update = write_other_agent);
DEFINE_TEST_MODEL(write_in_turn, AG_IN_TURN, .update = write_other_agent);
DEFINE_TEST_MODEL(read_unreadable, AG_LOCKSTEP, .update = propagate_from_predecessor);

static void write_requires_in_turn_and_read_requires_readable(void **state) {
    ag_facilitator *run = fixture_start(&write_in_turn, 2, 1, SEQUENTIAL);
    fixture_step(run, 3);
    assert_int_equal(fixture_get_agent(run, 2)->value, 3);
    ag_facilitator_destroy(run);
    fixture_expect_failure(fixture_start(&write_lockstep, 2, 1, SEQUENTIAL), 1,
                           "step 1: subject 1: ag_write: only");
    fixture_expect_failure(fixture_start(&read_unreadable, 2, 1, SEQUENTIAL), 1, "not `.readable`");
}

static void sample_chance(ag_agent *self) {
    const double probabilities[] = {NAN, -INFINITY, 0, 0.25, 1, INFINITY};
    ((TestAgent *)ag_state(self))->value += ag_chance(self, probabilities[ag_self(self) - 1]);
    if (ag_step(self) > 1000) ag_tally(self, -1, 1);
}

DEFINE_TEST_MODEL(chance_model, AG_LOCKSTEP, .update = sample_chance);

static void probabilities_are_clamped_and_an_invalid_tally_fails(void **state) {
    const int expected_ranges[][2] = {{0, 0},     {0, 0},       {0, 0},
                                      {190, 310}, {1000, 1000}, {1000, 1000}};
    ag_facilitator *run = fixture_start(&chance_model, 6, 1, SEQUENTIAL);
    fixture_step(run, 1000);
    for (ag_id id = 1; id <= 6; id++)
        assert_in_range(fixture_get_agent(run, id)->value, expected_ranges[id - 1][0],
                        expected_ranges[id - 1][1]);
    fixture_expect_failure(run, 1, "step 1001: ag_tally was given a tally that does not");
}

/* Agent 1 stays alive, so the range of live ids keeps widening. */
static void replace_self(ag_agent *self) {
    if (ag_self(self) == 1) return;
    ag_spawn(self, 0);
    ag_timer_start(self, 1000000 * AG_SECOND, PING, nullptr);
    ag_die(self);
}

DEFINE_TEST_MODEL(replacement_model, AG_LOCKSTEP, .update = replace_self);

static void memory_scales_with_live_agents_and_not_issued_ids(void **state) {
    ag_facilitator *run = fixture_start(&replacement_model, 1000, 1, SEQUENTIAL);
    fixture_step(run, 20);
    size_t initial_bytes = mallinfo2().uordblks + mallinfo2().hblkhd;
    fixture_step(run, 200);
    assert_true(mallinfo2().uordblks + mallinfo2().hblkhd <= initial_bytes + 100000);
    assert_non_null(ag_facilitator_find(run, 1000 + 220 * 999, nullptr));
    assert_null(ag_facilitator_find(run, 1000 + 219 * 999, nullptr));
    ag_facilitator_destroy(run);
}

static void supplied_ids_may_be_unordered_but_not_duplicated(void **state) {
    ag_error error;
    ag_facilitator *run = ag_facilitator_create(&die_lockstep, nullptr);
    const ag_id ids[] = {70000, 3, AG_MAX_ID, 5, 3};
    for (size_t count = 5; count >= 4; count--) {
        for (size_t i = 0; i < count; i++)
            assert_int_equal(
                ag_facilitator_supply(run, 0, ids[i], &(TestAgent){.value = ids[i]}, nullptr),
                AG_OK);
        assert_int_equal(ag_facilitator_set_up(run, 1, &error), count == 5 ? AG_BAD_INPUT : AG_OK);
    }
    assert_string_equal(error.message, "two agents have id 3");
    for (size_t i = 0; i < 4; i++) assert_int_equal(fixture_get_agent(run, ids[i])->value, ids[i]);
    assert_null(ag_facilitator_find(run, 4, nullptr));
    assert_int_equal(ag_facilitator_add(run, 0, nullptr, nullptr, &error), AG_FAILED);
    ag_facilitator_destroy(run);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(run_is_extinct_when_every_agent_dies),
        cmocka_unit_test(kill_in_turn_is_immediate_and_idempotent),
        cmocka_unit_test(kill_in_lockstep_is_deferred_to_the_end_of_the_phase),
        cmocka_unit_test(spawned_ids_follow_parent_order),
        cmocka_unit_test(ids_are_never_reused),
        cmocka_unit_test(lockstep_reads_a_snapshot_and_in_turn_reads_current_state),
        cmocka_unit_test(write_requires_in_turn_and_read_requires_readable),
        cmocka_unit_test(probabilities_are_clamped_and_an_invalid_tally_fails),
        cmocka_unit_test(memory_scales_with_live_agents_and_not_issued_ids),
        cmocka_unit_test(supplied_ids_may_be_unordered_but_not_duplicated),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
