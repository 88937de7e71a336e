/* Groups under random births, deaths and changes of membership, against a scan of all ids. */
#include "sim/fixture.h"

#include <agency/checkpoint.h>

typedef struct {
    double x, y;
    int32_t household;
    int64_t school;
    uint64_t digest; /* Of every query's result, so that the hash covers the members' order. */
} Person;

enum { HOUSEHOLD, SCHOOL };
enum { INITIAL_COUNT = 60, MAX_ID = 400, GROUP_COUNT = 7 };

/* Some are negative, and the schools' are too far apart to index an array. */
static int64_t sample_key(ag_agent *self, int grouping) {
    int64_t index = ag_random_below(self, GROUP_COUNT + 2) - 2;
    return grouping == HOUSEHOLD ? index : index * index * index * 30'000'000'000'000'000;
}

static void assign_groups(ag_agent *self, Person *person) {
    person->household = (int32_t)sample_key(self, HOUSEHOLD);
    person->school = sample_key(self, SCHOOL);
}

static bool is_member(ag_agent *self, ag_id id, int grouping, int64_t key) {
    const Person *person = ag_read(self, id);
    return person && key >= 0 && key == (grouping == SCHOOL ? person->school : person->household);
}

static uint64_t check_random_group(ag_agent *self) {
    int grouping = (int)ag_random_below(self, 2);
    int64_t key = sample_key(self, grouping);
    ag_group_members members = ag_group_list(self, grouping, key);
    int listed_counts[MAX_ID] = {};
    uint64_t digest = 0;
    for (size_t i = 0; i < members.count; i++) {
        ag_group_member member = members.items[i];
        if (member.id < 1 || member.id >= MAX_ID || member.state != ag_read(self, member.id)) {
            ag_fail(self, "a member has an invalid id or state");
            return 0;
        }
        listed_counts[member.id]++;
        digest = ag_mix(digest + (uint64_t)member.id);
    }
    for (ag_id id = 1; id < MAX_ID; id++)
        if (listed_counts[id] != is_member(self, id, grouping, key))
            ag_fail(self, "agent %d is listed %d times", (int)id, listed_counts[id]);
    if (ag_group_count(self, grouping, key) != members.count) ag_fail(self, "the count differs");
    ag_id sample = ag_group_sample(self, grouping, key);
    bool has_others = members.count > (size_t)listed_counts[ag_self(self)];
    if (has_others ? sample == ag_self(self) || !is_member(self, sample, grouping, key)
                   : sample != AG_NOBODY)
        ag_fail(self, "invalid sample %d", (int)sample);
    return ag_mix(digest + (uint64_t)sample);
}

static void create_person(ag_agent *self) { assign_groups(self, ag_state(self)); }

static void act_randomly(ag_agent *self, bool is_in_turn) {
    Person *me = ag_state(self);
    me->x = 10 * ag_random(self);
    if (ag_chance(self, 0.3)) me->digest += check_random_group(self);
    if (ag_chance(self, 0.2)) assign_groups(self, me);
    if (ag_chance(self, 0.06)) assign_groups(self, ag_spawn(self, 0));
    if (ag_chance(self, 0.03)) ag_kill(self, ag_random_partner(self));
    Person *other =
        is_in_turn && ag_chance(self, 0.2) ? ag_write(self, ag_random_partner(self)) : nullptr;
    if (other) assign_groups(self, other);
    if (ag_chance(self, 0.3)) me->digest += check_random_group(self);
    if (other) assign_groups(self, other);
    if (ag_chance(self, 0.03)) ag_die(self);
}

static void act_in_lockstep(ag_agent *self) { act_randomly(self, false); }
static void act_in_turn(ag_agent *self) { act_randomly(self, true); }
static void only_query(ag_agent *self) { check_random_group(self); }

/* ag_read_all compacts and sorts the kind in the middle of the phase. */
static void query_around_compaction(ag_agent *self) {
    check_random_group(self);
    ag_read_all(self, 0);
    check_random_group(self);
}

static void create_world(ag_agent *self) {
    ag_world_create(self, (ag_world){.width = 10, .height = 10, .wrap = true, .radius = 1});
}

#define PERSON_FIELDS AG_FIELDS(Person, x, y, household, school, digest)
static const ag_kind kinds[] = {
    {"person", PERSON_FIELDS, .admit = create_person, .update = act_in_turn, .readable = true},
    {"person", PERSON_FIELDS, .admit = create_person, .update = act_in_turn,
     .space = AG_CONTINUOUS}};
static const ag_grouping groupings[] = {{0, "household"}, {0, "school"}};
static const ag_phase phases[] = {{.update = only_query},
                                  {.update = act_in_lockstep},
                                  {.order = AG_SHUFFLED},
                                  {.order = AG_IN_TURN}};

static ag_model make_model(int kind_index) {
    return (ag_model){"town", .kinds = {&kinds[kind_index], 1}, .phases = AG_TABLE(phases),
                      .facilitator = {.create = create_world, .update = query_around_compaction},
                      .groupings = AG_TABLE(groupings)};
}

static ag_facilitator *save_and_restore(ag_facilitator *run) {
    ag_facilitator *restored = ag_facilitator_create(ag_facilitator_model(run), nullptr);
    FILE *file = tmpfile();
    assert_int_equal(ag_checkpoint_write(file, run, nullptr, nullptr), AG_OK);
    assert_int_equal(fseek(file, 0, SEEK_SET), 0);
    assert_int_equal(ag_checkpoint_read(file, "file", restored, nullptr, nullptr), AG_OK);
    assert_int_equal(fclose(file), 0);
    ag_facilitator_destroy(run);
    return restored;
}

static void queries_match_a_scan_on_every_engine_and_across_checkpoints(void **state) {
    for (int seed = 0; seed < 24; seed++) {
        ag_model model = make_model(seed % 2);
        ag_execution execution = {AG_ENGINE_THREADS + seed % 3, 3};
        ag_facilitator *runs[] = {fixture_start(&model, INITIAL_COUNT, seed, SEQUENTIAL),
                                  fixture_start(&model, INITIAL_COUNT, seed, execution),
                                  fixture_start(&model, INITIAL_COUNT, seed, SEQUENTIAL)};
        for (int step = 0; step < 6; step++) {
            for (size_t i = 0; i < AG_COUNT(runs); i++) fixture_step(runs[i], 1);
            runs[2] = save_and_restore(runs[2]);
        }
        assert_true(ag_facilitator_progress(runs[0]).agents > 5);
        uint64_t expected_hash = ag_facilitator_hash(runs[0]);
        for (size_t i = 0; i < AG_COUNT(runs); i++) {
            assert_int_equal(ag_facilitator_hash(runs[i]), expected_hash);
            ag_facilitator_destroy(runs[i]);
        }
    }
}

/* The tally with an agent's id counts how often agent 2 has sampled it. */
static void tally_samples(ag_agent *self) {
    for (int i = 0; i < 3000 && ag_self(self) == 2; i++)
        ag_tally(self, (int)ag_group_sample(self, HOUSEHOLD, 0), 1);
}

static void samples_are_uniform_and_follow_a_hosts_edit(void **state) {
    const ag_kind kind = {"person", PERSON_FIELDS, .update = tally_samples, .readable = true};
    ag_model model = {"town", .kinds = {&kind, 1}, .tallies = 5, .groupings = AG_TABLE(groupings)};
    ag_facilitator *run = fixture_start(&model, 4, 1, SEQUENTIAL);
    fixture_step(run, 1);
    for (int id = 1; id <= 4; id++)
        assert_in_range(ag_facilitator_tally(run, id), id == 2 ? 0 : 900, id == 2 ? 0 : 1100);
    int64_t previous_count = ag_facilitator_tally(run, 3);
    ((Person *)ag_facilitator_edit(run, 3))->household = AG_NO_GROUP;
    fixture_step(run, 1);
    assert_int_equal(ag_facilitator_tally(run, 3), previous_count);
    ag_facilitator_destroy(run);
}

static void invalid_declarations_are_rejected(void **state) {
    const ag_kind two_kinds[] = {kinds[0], {"hidden", PERSON_FIELDS}};
    const struct {
        ag_grouping grouping;
        const char *expected_message;
    } cases[] = {{{0, nullptr}, "grouping 0: .field is not set"},
                 {{2, "school"}, "there is no kind 2"},
                 {{0, "shool"}, "did you mean 'school'"},
                 {{0, "x"}, "field 'x' must be an int32_t or an int64_t"},
                 {{1, "school"}, "kind 'hidden' must be .readable"}};
    for (size_t i = 0; i < AG_COUNT(cases); i++) {
        ag_error error;
        ag_model model = {"town", .kinds = AG_TABLE(two_kinds),
                          .groupings = {&cases[i].grouping, 1}};
        assert_int_equal(ag_model_check(&model, &error), AG_BAD_INPUT);
        fixture_expect_message(&error, cases[i].expected_message);
    }
}

static void invalid_queries_fail_the_run(void **state) {
    ag_model model = make_model(0);
    model.groupings.count = 1;
    fixture_expect_failure(fixture_start(&model, 20, 1, SEQUENTIAL), 1, "there is no grouping 1");

    ag_error error;
    model = make_model(0);
    model.facilitator.create = only_query;
    ag_facilitator *run = ag_facilitator_create(&model, nullptr);
    assert_int_equal(ag_facilitator_set_up(run, 1, &error), AG_BAD_INPUT);
    fixture_expect_message(&error, "ag_group_list: not allowed during set-up");
    ag_facilitator_destroy(run);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(queries_match_a_scan_on_every_engine_and_across_checkpoints),
        cmocka_unit_test(samples_are_uniform_and_follow_a_hosts_edit),
        cmocka_unit_test(invalid_declarations_are_rejected),
        cmocka_unit_test(invalid_queries_fail_the_run),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
