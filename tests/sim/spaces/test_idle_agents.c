/* Tests that a phase does no work for agents without a turn, and that this changes no result. */
#include "sim/spaces/spatial_fixture.h"

#include "sim/spaces/environment.h"
#include "sim/step/simulation.h"

enum { AGENT_COUNT = 1000, TOKEN_COUNT = 4, SIDE = 48 };

typedef struct {
    int32_t x, y, node;
    int64_t digest;
    ag_list history;
} GridAgent;

typedef struct {
    float x, y;
    int32_t node;
    int64_t digest;
    ag_list history;
} FloatAgent;
static_assert(offsetof(FloatAgent, history) == offsetof(GridAgent, history));

static const ag_record grid_record =
    AG_FIELDS(GridAgent, x, y, node, digest, (history, .of = &ag_of_int64));
static const ag_record float_record =
    AG_FIELDS(FloatAgent, x, y, node, digest, (history, .of = &ag_of_int64));

static void send_token(ag_agent *self, ag_id receiver) {
    ag_send(self, receiver, PING, &(int64_t){});
}

static void create_agent(ag_agent *self) {
    ag_move_anywhere(self);
    if (ag_self(self) <= TOKEN_COUNT) send_token(self, ag_self(self));
}

static void create_network(ag_agent *self) {
    ag_network_create(self, (ag_network){AGENT_COUNT, .degree = 4});
}

static void forward_token(ag_agent *self, const ag_message *message) {
    send_token(self, 1 + ag_random_below(self, AGENT_COUNT));
}

/* Only the first agents receive tokens, so some receive two in a phase. Others are killed. */
static void act_and_forward(ag_agent *self, const ag_message *message) {
    GridAgent *agent = ag_state(self);
    ag_neighbours neighbours = ag_nearby(self, 0, 3);
    for (size_t i = 0; i < neighbours.count; i++) {
        const GridAgent *other = neighbours.items[i].state;
        agent->digest =
            (int64_t)(ag_mix((uint64_t)(agent->digest ^ other->digest ^ neighbours.items[i].id) +
                             other->history.count) >>
                      1);
    }
    *(int64_t *)ag_append(self, &agent->history, sizeof(int64_t)) = agent->digest;
    if (ag_chance(self, 0.1)) ag_move_nearby(self, 2);
    if (ag_chance(self, 0.03)) ag_kill(self, AGENT_COUNT - ag_random_below(self, 100));
    ag_space space = spatial_fixture.kinds[0].space;
    bool assigns = ag_chance(self, 0.05) && !spatial_fixture.world.exclusive;
    if (assigns && space == AG_GRID) agent->x = -1;
    if (assigns && space == AG_CONTINUOUS) ((FloatAgent *)ag_state(self))->x = -1;
    send_token(self, 1 + ag_random_below(self, 30));
}

static void do_nothing(ag_agent *self) {}

static SpatialFixture make_fixture(ag_space space, ag_order order) {
    return (SpatialFixture){{SIDE, SIDE, true, 3},
                            order,
                            {{.state = space == AG_CONTINUOUS ? float_record : grid_record,
                              .create = create_agent,
                              .on_message = act_and_forward,
                              .space = space}},
                            {AGENT_COUNT},
                            .prepare = space == AG_NETWORK ? create_network : nullptr};
}

static uint64_t compute_hash(SpatialFixture fixture, bool expects_sparse) {
    ag_facilitator *run = spatial_fixture_start(fixture);
    fixture_step(run, 100);
    assert_int_equal(run->agents.kinds.items[0].active_slots.count > 0, expects_sparse);
    uint64_t hash = ag_facilitator_hash(run);
    ag_facilitator_destroy(run);
    return hash;
}

/* An empty update gives every agent a turn, which disables the sparse path. */
static void sparse_phases_match_dense_ones(void **state) {
    const ag_space spaces[] = {AG_CONTINUOUS, AG_GRID, AG_NETWORK, AG_GRID};
    for (size_t i = 0; i < 2 * AG_COUNT(spaces); i++) {
        SpatialFixture fixture = make_fixture(spaces[i / 2], i % 2 ? AG_IN_TURN : AG_LOCKSTEP);
        fixture.world.exclusive = i / 2 == 3;
        spatial_fixture_expect_deterministic(fixture, 20);
        uint64_t sparse_hash = compute_hash(fixture, true);
        fixture.kinds[0].update = do_nothing;
        assert_int_equal(compute_hash(fixture, false), sparse_hash);
    }
}

static void an_index_is_not_built_without_a_query(void **state) {
    for (int i = 0; i < 2; i++) {
        SpatialFixture fixture = make_fixture(i ? AG_NETWORK : AG_GRID, AG_LOCKSTEP);
        fixture.kinds[0].on_message = forward_token;
        ag_facilitator *run = spatial_fixture_start(fixture);
        fixture_step(run, 5);
        assert_false(ag_is_indexed(run->agents.kinds.items[0].space));
        ag_facilitator_destroy(run);
    }
}

/* A sort swaps the id column with its back buffer. */
static void stationary_agents_are_not_sorted_again(void **state) {
    SpatialFixture fixture = make_fixture(AG_CONTINUOUS, AG_LOCKSTEP);
    fixture.kinds[0].on_message = forward_token;
    ag_facilitator *run = spatial_fixture_start(fixture);
    const ag_id *ids = ag_facilitator_agents(run, 0).ids;
    fixture_step(run, 1);
    assert_ptr_equal(ag_facilitator_agents(run, 0).ids, ids);
    ag_facilitator_destroy(run);
}

static void leave_grid(ag_agent *self, const ag_message *message) {
    ((GridAgent *)ag_state(self))->x = SIDE;
}

static void an_invalid_move_in_a_sparse_phase_fails_the_run(void **state) {
    for (ag_order order = AG_LOCKSTEP; order <= AG_IN_TURN; order++) {
        SpatialFixture fixture = make_fixture(AG_GRID, order);
        fixture.world.wrap = false;
        fixture.kinds[0].on_message = leave_grid;
        fixture_expect_failure(spatial_fixture_start(fixture), 1, "first 1: (48, ");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sparse_phases_match_dense_ones),
        cmocka_unit_test(an_index_is_not_built_without_a_query),
        cmocka_unit_test(stationary_agents_are_not_sorted_again),
        cmocka_unit_test(an_invalid_move_in_a_sparse_phase_fails_the_run),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
