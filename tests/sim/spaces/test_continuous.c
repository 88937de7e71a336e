/* Tests continuous space against an all-pairs search. */
#include "sim/spaces/spatial_fixture.h"
#include "spatial/cell_layout.h"

/* The first kind has doubles, and the second floats. */
typedef struct {
    double x, y;
    int64_t kind_index, result;
} DoubleAgent;

typedef struct {
    float x, y;
    int64_t unused, kind_index, result; /* `kind_index` has the same offset in both. */
} FloatAgent;

static const ag_record double_record = AG_FIELDS(DoubleAgent, x, y, kind_index, result);
#define DOUBLE_KIND .state = double_record, .space = AG_CONTINUOUS
#define FLOAT_KIND                                                                                 \
    .state = AG_FIELDS(FloatAgent, x, y, unused, kind_index, result), .space = AG_CONTINUOUS

static DoubleAgent to_double_agent(const void *state) {
    const FloatAgent *float_agent = state;
    int64_t kind = 0;
    memcpy(&kind, (const char *)state + offsetof(DoubleAgent, kind_index), sizeof kind);
    return kind ? (DoubleAgent){float_agent->x, float_agent->y, 1, float_agent->result}
                : *(const DoubleAgent *)state;
}

static void assign_position(void *state, double x, double y) {
    if (to_double_agent(state).kind_index) {
        ((FloatAgent *)state)->x = (float)x;
        ((FloatAgent *)state)->y = (float)y;
    } else {
        ((DoubleAgent *)state)->x = x;
        ((DoubleAgent *)state)->y = y;
    }
}

static double get_displacement(double from, double to, double extent) {
    double d = to - from;
    return spatial_fixture.world.wrap && fabs(d) > extent / 2 ? d - copysign(extent, d) : d;
}

enum { MAX_IDS = 200 };

/* Returns a number that depends on the order of the neighbours. */
static int64_t compare_with_all_pairs(ag_agent *self, int kind, double radius) {
    DoubleAgent me = to_double_agent(ag_state(self));
    ag_neighbours found = ag_nearby(self, kind, radius);
    const ag_neighbour *by_id[MAX_IDS] = {0};
    uint64_t order = 0;
    for (size_t i = 0; i < found.count; i++) {
        REQUIRE(self, !by_id[found.items[i].id]);
        by_id[found.items[i].id] = &found.items[i];
        order = ag_mix(order + (uint64_t)found.items[i].id);
    }
    for (ag_id id = 1; id < MAX_IDS; id++) {
        const void *state = id == ag_self(self) ? nullptr : ag_read(self, id);
        DoubleAgent other = state ? to_double_agent(state) : (DoubleAgent){NAN, NAN};
        double dx = get_displacement(me.x, other.x, spatial_fixture.world.width);
        double dy = get_displacement(me.y, other.y, spatial_fixture.world.height);
        bool is_near =
            dx * dx + dy * dy < radius * radius && (kind == AG_ANY || kind == other.kind_index);
        REQUIRE(self, is_near == (by_id[id] != nullptr));
        if (is_near && by_id[id]) {
            const ag_neighbour *neighbour = by_id[id];
            REQUIRE(self, neighbour->dx == dx && neighbour->dy == dy);
            REQUIRE(self, neighbour->state == state && neighbour->kind == other.kind_index);
            ag_tally(self, 0, 1);
        }
    }
    return (int64_t)(order >> 1);
}

/* A coordinate within a few radii of the origin, on either side of the periodic boundary. */
static double sample_near_origin(ag_agent *self) { return ag_random_between(self, -12, 12); }

static void create_double_agent(ag_agent *self) {
    double x = sample_near_origin(self);
    ag_move_to(self, x, sample_near_origin(self));
}

static void create_float_agent(ag_agent *self) {
    ((FloatAgent *)ag_state(self))->kind_index = 1;
    create_double_agent(self);
}

static void act_randomly(ag_agent *self) {
    int kind = (int)ag_random_below(self, 3) - 1;
    double radius =
        ag_chance(self, 0.5) ? spatial_fixture.world.radius : ag_random_between(self, 0, 12);
    DoubleAgent me = to_double_agent(ag_state(self));
    int64_t *result = me.kind_index ? &((FloatAgent *)ag_state(self))->result
                                    : &((DoubleAgent *)ag_state(self))->result;
    if (ag_chance(self, 0.8)) *result ^= compare_with_all_pairs(self, kind, radius);
    ag_id other = 1 + ag_random_below(self, MAX_IDS - 1);
    switch (ag_random_below(self, 16)) {
    case 0: ag_move_anywhere(self); break;
    case 1: create_double_agent(self); break;
    case 2: ag_kill(self, other); break;
    case 3:
        if (ag_self(self) % 4 == ag_step(self) % 4)
            memcpy(ag_spawn(self, (int)me.kind_index), ag_state(self), sizeof(DoubleAgent));
        break;
    case 4:
        if (spatial_fixture.order != AG_LOCKSTEP && other != ag_self(self) &&
            ag_is_alive(self, other)) {
            assign_position(ag_write(self, other), me.x + 0.5, me.y);
            compare_with_all_pairs(self, AG_ANY, radius);
        }
        break;
    case 5: ag_move_nearby(self, 3); break;
    case 6: ag_move_by(self, 0.25, -0.25); break;
    default:
        assign_position(ag_state(self), me.x + ag_random(self) - 0.5, me.y + radius / 12 - 0.5);
    }
}

/* Applies the boundary conditions first, so that the query and the reference share a centre. */
static void update_agent(ag_agent *self) {
    ag_move_by(self, 0, 0);
    act_randomly(self);
}

static void queries_match_all_pairs_during_moves_spawns_and_deaths(void **state) {
    const double sides[] = {0.75, 7, 12.5, 24, 37, 100, 4096, 0x1p22}, radii[] = {0, 1, 3.3, 4, 20};
    uint64_t stream = 1;
    for (int i = 0; i < 60; i++) {
        SpatialFixture fixture = {
            {sides[ag_stream_below(&stream, 8)], sides[ag_stream_below(&stream, 8)], i % 2,
             radii[ag_stream_below(&stream, 5)]},
            (ag_order)(i % 3),
            {{DOUBLE_KIND, .create = create_double_agent, .update = update_agent},
             {FLOAT_KIND, .create = create_float_agent, .update = update_agent}},
            {(int64_t)ag_stream_below(&stream, 90), 1 + (int64_t)ag_stream_below(&stream, 40)},
            .seed = i};
        spatial_fixture_expect_deterministic(fixture, 4);
    }
}

static double query_radius;

static void count_neighbours(ag_agent *self) {
    ((DoubleAgent *)ag_state(self))->result = (int64_t)ag_nearby(self, 0, query_radius).count;
}

static const DoubleAgent *find_agent(ag_facilitator *run, ag_id id) {
    return ag_facilitator_find(run, id, nullptr);
}

static ag_facilitator *run_once(ag_world world, ag_order order, void (*update)(ag_agent *self),
                                const DoubleAgent *states, int count) {
    ag_facilitator *run = spatial_fixture_start(
        (SpatialFixture){world, order, {{DOUBLE_KIND, .update = update}}, {count}, states});
    fixture_step(run, 1);
    return run;
}

static void a_radius_of_half_the_world_or_more_finds_each_neighbour_once(void **state) {
    const DoubleAgent three[] = {{0, 0}, {50, 0}, {50, 50}};
    const int expected[][4] = {{50, 0, 0, 0}, {51, 1, 2, 1}, {100, 2, 2, 2}};
    for (int i = 0; i < 6; i++) {
        const int *row = expected[i / 2];
        query_radius = row[0];
        ag_facilitator *run = run_once((ag_world){100, 100, true, query_radius}, (ag_order)(i % 2),
                                       count_neighbours, three, 3);
        for (ag_id id = 1; id <= 3; id++) assert_int_equal(find_agent(run, id)->result, row[id]);
        ag_facilitator_destroy(run);
    }
}

static void move_just_below_zero(ag_agent *self) {
    if (ag_self(self) == 1) ag_move_to(self, -1e-17, -1e-17);
    if (ag_self(self) == 2) assign_position(ag_state(self), -1e-17, 1);
    if (ag_self(self) == 3) assign_position(ag_state(self), -1e9, 7.25);
}

static void coordinates_stay_inside_the_world(void **state) {
    const DoubleAgent three[3] = {0};
    for (int i = 0; i < 4; i++) {
        bool wrap = i / 2;
        ag_facilitator *run =
            run_once((ag_world){1, 1, wrap}, (ag_order)(i % 2), move_just_below_zero, three, 3);
        for (ag_id id = 1; id <= 3; id++) assert_true(find_agent(run, id)->x == 0);
        assert_true(find_agent(run, 1)->y == 0);
        assert_true(find_agent(run, 2)->y == (wrap ? 0 : nextafter(1, 0)));
        assert_true(find_agent(run, 3)->y == (wrap ? 0.25 : nextafter(1, 0)));
        ag_facilitator_destroy(run);
    }
}

static void check_displacements(ag_agent *self) {
    const double displacements[][2] = {{-2, -2}, {2, 2}, {2, 0}, {-2, 0}, {0, 0}, {0, 0}};
    const double *expected = displacements[ag_self(self) - 1];
    ag_neighbours found = ag_nearby(self, 0, 5);
    REQUIRE(self,
            found.count == 1 && found.items->dx == expected[0] && found.items->dy == expected[1]);
}

static void displacements_are_shortest_and_coincident_agents_are_neighbours(void **state) {
    const DoubleAgent pairs[] = {{51, 51}, {49, 49}, {99, 0}, {1, 0}, {20, 20}, {20, 20}};
    for (ag_order order = AG_LOCKSTEP; order <= AG_IN_TURN; order++)
        ag_facilitator_destroy(
            run_once((ag_world){100, 100, true, 5}, order, check_displacements, pairs, 6));
}

static void query_change_and_query_again(ag_agent *self) {
    if (ag_self(self) != 1) return;
    REQUIRE(self, ag_nearby_point(self, 0, 10, 10, 1).count == 1);
    assign_position(ag_write(self, 2), 80, 80);
    REQUIRE(self, ag_nearby_point(self, 0, 10, 10, 1).count == 0);
    REQUIRE(self, ag_nearby_point(self, 0, 80, 80, 1).count == 1);
    REQUIRE(self, ag_nearby_point(self, 0, -20, 180, 1).count == 1);
}

static void a_moved_agent_is_found_only_at_its_new_position(void **state) {
    const DoubleAgent two[] = {{50, 50}, {10, 10}};
    ag_world world = {100, 100, true, 5};
    ag_facilitator_destroy(run_once(world, AG_IN_TURN, query_change_and_query_again, two, 2));

    query_radius = 5;
    ag_facilitator *run = run_once(world, AG_LOCKSTEP, count_neighbours, two, 2);
    assert_int_equal(find_agent(run, 1)->result, 0);
    assign_position(ag_facilitator_edit(run, 2), 151, 50);
    assert_int_equal(ag_facilitator_add(run, 0, &(DoubleAgent){49, 50}, nullptr, nullptr), AG_OK);
    assert_int_equal(ag_facilitator_add(run, 0, &(DoubleAgent){149, 50}, nullptr, nullptr),
                     AG_BAD_INPUT);
    fixture_step(run, 1);
    assert_int_equal(find_agent(run, 1)->result, 2);
    ag_facilitator_destroy(run);
}

static void move_to_empty_area(ag_agent *self) {
    do ag_move_anywhere(self);
    while (ag_nearby(self, 0, 5).count);
    REQUIRE(self, ag_nearby_point(self, 0, 0, 0, 1000).count == (size_t)ag_self(self) - 1);
}

static void create_finds_only_initialized_agents(void **state) {
    query_radius = 5;
    ag_facilitator *run = spatial_fixture_start(
        (SpatialFixture){{100, 100, true, 5},
                         AG_LOCKSTEP,
                         {{DOUBLE_KIND, .create = move_to_empty_area, .update = count_neighbours}},
                         {150}});
    fixture_step(run, 1);
    for (ag_id id = 1; id <= 150; id++) assert_int_equal(find_agent(run, id)->result, 0);
    ag_facilitator_destroy(run);
}

static void table_size_depends_on_agent_count_not_area(void **state) {
    const double sides[] = {1e-9, 1, 977, 1e6, 1e15}, radii[] = {0, 1e-12, 1e-3, 1, 1e20};
    for (size_t i = 0; i < 125; i++)
        for (size_t agents = 1; agents < 2000000000; agents *= 37) {
            ag_world world = {sides[i % 5], sides[i / 5 % 5], i % 2, radii[i / 25]};
            ag_cell_layout layout = ag_cell_layout_create(&world, i % 3, agents);
            assert_in_range(ag_cell_layout_count_cells(&layout), 1, 3 * agents + 1100);
            assert_true(ag_cell_layout_count_cells(&layout) < UINT32_MAX);
        }

    /* With no radius given, a short query still visits few cells. */
    ag_cell_layout layout = ag_cell_layout_create(&(ag_world){1000, 1000}, true, 1000000);
    ag_cell_intervals intervals = ag_axis_find_intervals_near(&layout.axes[AG_Y], false, 500, 1);
    assert_in_range(intervals.items[0].end - intervals.items[0].begin, 1, 3);
}

static void assign_nan(ag_agent *self) {
    assign_position(ag_state(self), ag_self(self) == 2 ? NAN : 1, 1);
}
static void move_by_infinity(ag_agent *self) { ag_move_by(self, INFINITY, 0); }

DEFINE_TEST_MODEL(without_world, AG_LOCKSTEP, .space = AG_CONTINUOUS);

static void errors_name_their_cause(void **state) {
    const DoubleAgent two[] = {{1, 1}, {11, 1}};
    SpatialFixture base = {{20, 20, true, 1},
                           AG_LOCKSTEP,
                           {{DOUBLE_KIND, .update = assign_nan}},
                           {2},
                           two},
                   invalid = base;
    fixture_expect_failure(spatial_fixture_start(base), 1, "agent 2 is at (nan, 1)");
    invalid.order = AG_IN_TURN;
    fixture_expect_failure(spatial_fixture_start(invalid), 1, "agent 2 is at (nan, 1)");
    invalid.kinds[0].update = move_by_infinity;
    fixture_expect_failure(spatial_fixture_start(invalid), 1, "not finite");
    invalid = base;
    invalid.world.width = 10;
    spatial_fixture_expect_rejection(invalid,
                                     "first 2: (11, 1) is outside the world, which is 10 by 20");
    invalid.world.width = NAN;
    spatial_fixture_expect_rejection(invalid, "each side must be");
    invalid = base;
    invalid.world.radius = -1;
    spatial_fixture_expect_rejection(invalid, "radius");
    invalid = base;
    invalid.kinds[0].space = AG_GRID;
    spatial_fixture_expect_rejection(invalid, "both int32_t");

    ag_error error;
    ag_facilitator *run = ag_facilitator_create(&without_world, &error);
    assert_int_equal(ag_facilitator_set_up(run, 1, &error), AG_BAD_INPUT);
    assert_non_null(strstr(error.message, "must call ag_world_create"));
    ag_facilitator_destroy(run);
}

/* Each agent starts on its own lattice point, and stays close to it. */
static void move_to_lattice_point(ag_agent *self) {
    int64_t row = (ag_self(self) - 1) / 520;
    ag_move_to(self, (double)((ag_self(self) - 1) % 520), (double)row);
}

static void expect_four_neighbours(ag_agent *self) {
    REQUIRE(self, ag_nearby(self, 0, 1.2).count == 4);
    ag_move_nearby(self, 0.05);
}

static void a_large_sequential_population_finds_its_neighbours(void **state) {
    ag_facilitator *run = spatial_fixture_start((SpatialFixture){
        {520, 520, true, 1.2},
        AG_SHUFFLED,
        {{DOUBLE_KIND, .create = move_to_lattice_point, .update = expect_four_neighbours}},
        {(int64_t)520 * 520}});
    fixture_step(run, 1);
    assert_int_equal(ag_facilitator_progress(run).updates, 520 * 520);
    ag_facilitator_destroy(run);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(queries_match_all_pairs_during_moves_spawns_and_deaths),
        cmocka_unit_test(a_radius_of_half_the_world_or_more_finds_each_neighbour_once),
        cmocka_unit_test(coordinates_stay_inside_the_world),
        cmocka_unit_test(displacements_are_shortest_and_coincident_agents_are_neighbours),
        cmocka_unit_test(a_moved_agent_is_found_only_at_its_new_position),
        cmocka_unit_test(create_finds_only_initialized_agents),
        cmocka_unit_test(table_size_depends_on_agent_count_not_area),
        cmocka_unit_test(a_large_sequential_population_finds_its_neighbours),
        cmocka_unit_test(errors_name_their_cause),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
