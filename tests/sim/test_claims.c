/* Exclusive claims, in lockstep, in turn and in a free run; and the check for contested kills. */
#include "sim/fixture.h"

#include <agency/host.h>

typedef struct {
    int32_t hunters, prey;
    int32_t order;
} Settings;

typedef struct {
    int32_t claim_count, result_count, win_count;
} Hunter;

enum { HUNTER, PREY };
enum { MEALS };

static const ag_execution executions[] = {
    {AG_ENGINE_SEQUENTIAL}, {AG_ENGINE_THREADS, 3}, {AG_ENGINE_TASKS, 2}, {AG_ENGINE_FIBERS, 2}};

static void hunt(ag_agent *self) {
    const Settings *settings = ag_parameters(self);
    Hunter *me = ag_state(self);
    me->claim_count++;
    ag_claim(self, settings->hunters + 1 + ag_random_below(self, settings->prey));
    if (!ag_alive_count(self, PREY)) ag_end(self);
}

static void eat(ag_agent *self, ag_id prey, bool has_won) {
    Hunter *me = ag_state(self);
    me->result_count++;
    if (!has_won) return;
    me->win_count++;
    ag_kill(self, prey);
    ag_tally(self, MEALS, 1);
}

static void set_order(ag_agent *self) {
    ag_phase_set_order(self, 0, ((const Settings *)ag_parameters(self))->order);
}

static const ag_parameter parameters[] = {AG_PARAMETER(Settings, hunters, "3"),
                                          AG_PARAMETER(Settings, prey, "1"),
                                          AG_PARAMETER(Settings, order, "0")};
static const ag_kind kinds[] = {{"hunter", AG_FIELDS(Hunter, claim_count, result_count, win_count),
                                 "hunters", .update = hunt, .on_claim = eat},
                                {"prey", .count = "prey"}};
static const ag_model hunt_model = {"hunt", .parameters = AG_TABLE(parameters),
                                    .kinds = AG_TABLE(kinds), .tallies = 1,
                                    .facilitator.create = set_order};

static ag_facilitator *start_hunt(const char *hunters, const char *prey, ag_order order,
                                  int64_t seed, ag_execution execution) {
    ag_facilitator *run = ag_facilitator_create(&hunt_model, nullptr);
    assert_int_equal(ag_facilitator_set(run, "hunters", hunters, nullptr), AG_OK);
    assert_int_equal(ag_facilitator_set(run, "prey", prey, nullptr), AG_OK);
    assert_int_equal(ag_facilitator_set(run, "order", (char[]){(char)('0' + order), 0}, nullptr),
                     AG_OK);
    assert_int_equal(ag_facilitator_set_execution(run, execution, nullptr), AG_OK);
    assert_int_equal(ag_facilitator_set_up(run, seed, nullptr), AG_OK);
    ag_facilitator_check_kills(run, true);
    return run;
}

/* Each claim has one result, and each dead prey has fed one hunter. */
static void check_conservation(ag_facilitator *run, size_t initial_prey_count) {
    ag_agents agents = ag_facilitator_agents(run, HUNTER);
    const Hunter *hunters = agents.states;
    int64_t win_count = 0;
    for (size_t i = 0; i < agents.count; i++) {
        assert_int_equal(hunters[i].result_count, hunters[i].claim_count);
        win_count += hunters[i].win_count;
    }
    assert_true(win_count > 0);
    assert_int_equal(win_count, ag_facilitator_tally(run, MEALS));
    assert_int_equal(win_count, initial_prey_count - ag_facilitator_count_agents(run, PREY));
}

static void one_of_three_wins_and_no_id_is_favoured(void **state) {
    int win_counts[3] = {};
    for (int seed = 0; seed < 600; seed++) {
        ag_facilitator *run = start_hunt("3", "1", AG_LOCKSTEP, seed, SEQUENTIAL);
        fixture_step(run, 1);
        check_conservation(run, 1);
        for (int i = 0; i < 3; i++)
            win_counts[i] += ((const Hunter *)ag_facilitator_find(run, i + 1, nullptr))->win_count;
        ag_facilitator_destroy(run);
    }
    for (int i = 0; i < 3; i++) assert_in_range(win_counts[i], 160, 240);
}

static void each_order_has_one_hash_on_every_engine(void **state) {
    for (ag_order order = AG_LOCKSTEP; order <= AG_SHUFFLED; order++) {
        uint64_t expected_hash = 0;
        for (size_t i = 0; i < AG_COUNT(executions); i++) {
            ag_facilitator *run = start_hunt("3000", "2000", order, 1, executions[i]);
            fixture_step(run, 3);
            check_conservation(run, 2000);
            if (i == 0) expected_hash = ag_facilitator_hash(run);
            assert_int_equal(ag_facilitator_hash(run), expected_hash);
            ag_facilitator_destroy(run);
        }
    }
}

static void partitioned_merges_give_the_sequential_hash(void **state) {
    const char *prey_counts[] = {"2", "20000"};
    for (size_t i = 0; i < AG_COUNT(prey_counts); i++) {
        ag_facilitator *runs[2];
        for (int j = 0; j < 2; j++) {
            runs[j] = start_hunt("50000", prey_counts[i], AG_LOCKSTEP, 1, executions[j]);
            fixture_step(runs[j], 2);
        }
        assert_int_equal(ag_facilitator_hash(runs[1]), ag_facilitator_hash(runs[0]));
        for (int j = 0; j < 2; j++) ag_facilitator_destroy(runs[j]);
    }
}

static void a_free_run_feeds_one_hunter_for_each_prey(void **state) {
    for (size_t i = 0; i < AG_COUNT(executions); i++) {
        ag_facilitator *run = start_hunt("40", "500", AG_LOCKSTEP, 1, executions[i]);
        assert_int_equal(ag_facilitator_run(run, (ag_run){.free = true}, nullptr), AG_OK);
        assert_int_equal(ag_facilitator_count_agents(run, PREY), 0);
        check_conservation(run, 500);
        ag_facilitator_destroy(run);
    }
}

/* Records the target of a winning claim, or its complement. */
static void record_result(ag_agent *self, ag_id target, bool has_won) {
    fixture_record(self, has_won ? target : ~target);
}

/* Agent 1 dies, after a claim that must not block those of agent 3. */
static void make_several_claims(ag_agent *self) {
    if (ag_self(self) == 1) {
        ag_claim(self, 2);
        ag_die(self);
    } else if (ag_self(self) == 3) {
        const ag_id targets[] = {2, AG_NOBODY, 1, 99, 3};
        for (size_t i = 0; i < AG_COUNT(targets); i++) ag_claim(self, targets[i]);
        fixture_record(self, 0);
    }
}
DEFINE_TEST_MODEL(several_lockstep, AG_LOCKSTEP, .update = make_several_claims,
                  .on_claim = record_result);
DEFINE_TEST_MODEL(several_in_turn, AG_IN_TURN, .update = make_several_claims,
                  .on_claim = record_result);

static void results_follow_the_update_and_a_claim_lasts_one_phase(void **state) {
    const ag_model *models[] = {&several_lockstep, &several_in_turn};
    for (size_t i = 0; i < AG_COUNT(models); i++) {
        ag_facilitator *run = fixture_start(models[i], 3, 1, SEQUENTIAL);
        fixture_step(run, 2);
        EXPECT_RECORDED(run, 3, 0, 2, ~AG_NOBODY, ~1, ~99, 3, 0, 2, ~AG_NOBODY, ~1, ~99, 3);
        ag_facilitator_destroy(run);
    }
}

static void claim_first(ag_agent *self) { ag_claim(self, 1); }

static void claim_and_sleep(ag_agent *self) {
    claim_first(self);
    ag_sleep(self, AG_FOREVER);
}
DEFINE_TEST_MODEL(shared_in_turn, AG_SHUFFLED, .update = claim_first, .on_claim = record_result);
DEFINE_TEST_MODEL(shared_start, AG_LOCKSTEP, .start = claim_first, .on_claim = record_result);
DEFINE_TEST_MODEL(shared_script, AG_IN_TURN, .script = claim_and_sleep, .on_claim = record_result);

static void a_surviving_target_is_granted_once(void **state) {
    const ag_model *models[] = {&shared_in_turn, &shared_start, &shared_script};
    for (size_t i = 0; i < AG_COUNT(models); i++) {
        ag_facilitator *run = fixture_start(models[i], 20, 1, SEQUENTIAL);
        fixture_step(run, 1);
        int win_count = 0;
        for (ag_id id = 1; id <= 20; id++) {
            const ag_list *results = &fixture_get_agent(run, id)->recorded;
            assert_int_equal(results->count, 1);
            win_count += *(const int64_t *)results->items == 1;
        }
        assert_int_equal(win_count, 1);
        ag_facilitator_destroy(run);
    }
}

static void claim_again(ag_agent *self, ag_id target, bool has_won) { ag_claim(self, target); }
DEFINE_TEST_MODEL(no_handler, AG_LOCKSTEP, .update = claim_first);
DEFINE_TEST_MODEL(nested, AG_IN_TURN, .update = claim_first, .on_claim = claim_again);
DEFINE_TEST_MODEL(in_setup, AG_IN_TURN, .admit = claim_first, .on_claim = record_result);

static void invalid_claims_fail_the_run(void **state) {
    fixture_expect_failure(fixture_start(&no_handler, 2, 1, SEQUENTIAL), 1, "has no .on_claim");
    fixture_expect_failure(fixture_start(&nested, 2, 1, SEQUENTIAL), 1, "not allowed in .on_claim");
    ag_error error;
    ag_facilitator *run = ag_facilitator_create(&in_setup, nullptr);
    assert_int_equal(ag_facilitator_supply(run, 0, 1, nullptr, nullptr), AG_OK);
    assert_int_equal(ag_facilitator_set_up(run, 1, &error), AG_BAD_INPUT);
    fixture_expect_message(&error, "ag_claim: not allowed during set-up");
    ag_facilitator_destroy(run);
}

/* The victim kills itself, and each other agent kills it twice. */
static void kill_first_twice(ag_agent *self) {
    ag_kill(self, 1);
    ag_kill(self, 1);
}
DEFINE_TEST_MODEL(killers, AG_LOCKSTEP, .update = kill_first_twice);

static void only_several_killers_are_a_contested_kill(void **state) {
    ag_facilitator *run = fixture_start(&killers, 2, 1, SEQUENTIAL);
    ag_facilitator_check_kills(run, true);
    fixture_step(run, 1);
    ag_facilitator_destroy(run);

    run = fixture_start(&killers, 3, 1, SEQUENTIAL);
    ag_facilitator_check_kills(run, true);
    fixture_expect_failure(run, 1, "step 1: contested ag_kill: agents 2 and 3 both kill subject 1");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_of_three_wins_and_no_id_is_favoured),
        cmocka_unit_test(each_order_has_one_hash_on_every_engine),
        cmocka_unit_test(partitioned_merges_give_the_sequential_hash),
        cmocka_unit_test(a_free_run_feeds_one_hunter_for_each_prey),
        cmocka_unit_test(results_follow_the_update_and_a_claim_lasts_one_phase),
        cmocka_unit_test(a_surviving_target_is_granted_once),
        cmocka_unit_test(invalid_claims_fail_the_run),
        cmocka_unit_test(only_several_killers_are_a_contested_kill),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
