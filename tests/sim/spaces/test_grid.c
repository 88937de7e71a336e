/* Tests grids against neighbourhoods found by breadth-first search. */
#include "sim/spaces/spatial_fixture.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    int32_t x, y;
    uint8_t mark;
    int64_t kind_index, result;
} GridAgent;

static const ag_record agent_record = AG_FIELDS(GridAgent, x, y, mark, kind_index, result);
#define GRID_KIND .state = agent_record, .space = AG_GRID

enum { MAX_SIDE = 24, MAX_IDS = 160, UNREACHED = 1000 };

static bool is_adjacent(int y, int dx, int dy) {
    if (spatial_fixture.world.shape == AG_SQUARE) return true;
    if (spatial_fixture.world.shape == AG_DIAMOND) return !dx || !dy;
    return !dx || !dy || dx == (y % 2 ? 1 : -1);
}

static void count_steps(int from_x, int from_y, int steps[MAX_SIDE][MAX_SIDE]) {
    int width = (int)spatial_fixture.world.width, height = (int)spatial_fixture.world.height,
        count = 1;
    ag_cell queue[MAX_SIDE * MAX_SIDE] = {{from_x, from_y}};
    for (int i = 0; i < width * height; i++) steps[i / width][i % width] = UNREACHED;
    steps[from_y][from_x] = 0;
    for (int i = 0; i < count; i++)
        for (int direction = 0; direction < 9; direction++) {
            int dx = direction % 3 - 1, dy = direction / 3 - 1, x = queue[i].x + dx,
                y = queue[i].y + dy;
            if (spatial_fixture.world.wrap) x = (x + width) % width;
            if (spatial_fixture.world.wrap) y = (y + height) % height;
            if (x < 0 || y < 0 || x >= width || y >= height || steps[y][x] != UNREACHED ||
                !is_adjacent(queue[i].y, dx, dy))
                continue;
            steps[y][x] = steps[queue[i].y][queue[i].x] + 1;
            queue[count++] = (ag_cell){x, y};
        }
}

static void compare_cells(ag_agent *self, int radius, int steps[MAX_SIDE][MAX_SIDE]) {
    const GridAgent *me = ag_state(self);
    int width = (int)spatial_fixture.world.width, listed[MAX_SIDE][MAX_SIDE] = {0};
    ag_cells cells = ag_cells_around(self, me->x, me->y, radius);
    for (size_t i = 0; i < cells.count; i++) listed[cells.items[i].y][cells.items[i].x]++;
    for (int y = 0; y < spatial_fixture.world.height; y++)
        for (int x = 0; x < width; x++)
            REQUIRE(self, listed[y][x] == (steps[y][x] > 0 && steps[y][x] <= radius));
}

static void compare_neighbours(ag_agent *self, int radius, int steps[MAX_SIDE][MAX_SIDE]) {
    GridAgent *me = ag_state(self);
    int kind = (int)ag_random_below(self, 3) - 1, listed[MAX_IDS] = {0}, marked = 0;
    int width = (int)spatial_fixture.world.width, height = (int)spatial_fixture.world.height;
    ag_neighbours found = ag_nearby(self, kind, radius);
    for (const ag_neighbour *neighbour = found.items; found.count--; neighbour++) {
        const GridAgent *other = neighbour->state;
        listed[neighbour->id]++;
        me->result = (int64_t)(ag_mix((uint64_t)(me->result + neighbour->id)) >> 2);
        REQUIRE(self,
                other == ag_read(self, neighbour->id) && other->kind_index == neighbour->kind);
        REQUIRE(self, (me->x + (int)neighbour->dx + width) % width == other->x);
        REQUIRE(self, (me->y + (int)neighbour->dy + height) % height == other->y);
    }
    for (ag_id id = 1; id < MAX_IDS; id++) {
        const GridAgent *other = id == ag_self(self) ? nullptr : ag_read(self, id);
        bool is_near = other && steps[other->y][other->x] <= radius;
        REQUIRE(self, listed[id] == (is_near && (kind == AG_ANY || kind == other->kind_index)));
        REQUIRE(self, !other || !spatial_fixture.world.exclusive || steps[other->y][other->x] > 0);
        marked += is_near && other->mark == me->mark;
    }
    if (spatial_fixture.world.exclusive)
        REQUIRE(self, ag_nearby_marked(self, radius, me->mark) == marked);
}

/* The sample must be the one that the same random number selects from the list. */
static void compare_samples(ag_agent *self, int radius) {
    int kind = (int)ag_random_below(self, 3) - 1;
    uint64_t stream = self->random;
    ag_id sampled = ag_nearby_random(self, kind, radius);
    ag_neighbours all = ag_nearby(self, kind, radius);
    REQUIRE(self,
            sampled == (all.count ? all.items[ag_stream_below(&stream, all.count)].id : AG_NOBODY));
}

static void act_randomly(ag_agent *self) {
    GridAgent *me = ag_state(self), before = *me;
    int radius = (int)ag_random_below(self, ag_chance(self, 0.8) ? 4 : 30);
    int steps[MAX_SIDE][MAX_SIDE];
    count_steps(me->x, me->y, steps);
    if (ag_chance(self, 0.2)) compare_cells(self, radius, steps);
    if (ag_chance(self, 0.7)) compare_neighbours(self, radius, steps);
    if (ag_chance(self, 0.5)) compare_samples(self, radius / 2);
    ag_id other = 1 + ag_random_below(self, MAX_IDS - 1);
    switch (ag_random_below(self, 9)) {
    case 0: ag_move_anywhere(self); break;
    case 1: ag_kill(self, other); break;
    case 2:
        if (ag_move_nearby(self, 2) && ag_self(self) % 3 == ag_step(self) % 3)
            *(GridAgent *)ag_spawn(self, (int)me->kind_index) = before;
        break;
    case 3:
        if (spatial_fixture.order != AG_LOCKSTEP && ag_is_alive(self, other)) {
            GridAgent *swapped = ag_write(self, other);
            me->x = swapped->x;
            me->y = swapped->y;
            swapped->x = before.x;
            swapped->y = before.y;
        }
        break;
    case 4: me->mark = (uint8_t)ag_random_below(self, 3); break;
    case 5:
        if (ag_cell_has_room(self, me->x + 1, me->y))
            me->x = (me->x + 1) % (int)spatial_fixture.world.width;
        break;
    case 6:
        if (!ag_move_by(self, -1, 1)) REQUIRE(self, me->x == before.x && me->y == before.y);
        break;
    default:
        if (ag_move_nearby(self, radius))
            REQUIRE(self, steps[me->y][me->x] > 0 && steps[me->y][me->x] <= radius);
    }
}

static void create_first(ag_agent *self) { REQUIRE(self, ag_move_anywhere(self)); }

static void create_second(ag_agent *self) {
    ((GridAgent *)ag_state(self))->kind_index = 1;
    create_first(self);
}

static void queries_match_the_reference_during_moves_spawns_and_deaths(void **state) {
    const int sides[] = {1, 2, 3, 4, 6, 9, 20};
    uint64_t stream = 3;
    for (int i = 0; i < 72; i++) {
        int width = sides[ag_stream_below(&stream, 7)], height = sides[ag_stream_below(&stream, 7)];
        ag_world world = {width, height, i % 2, .shape = (ag_shape)(i / 2 % 3)};
        if (world.wrap && world.shape == AG_HEXAGON) world.height += height % 2;
        world.exclusive = i / 6 % 2;
        if (world.exclusive) world.mark = "mark";
        int max_count = world.exclusive && width * height < 60 ? width * height : 60;
        int count = 1 + (int)ag_stream_below(&stream, (uint64_t)max_count);
        spatial_fixture_expect_deterministic(
            (SpatialFixture){world,
                             (ag_order)(i / 12 % 3),
                             {{GRID_KIND, .create = create_first, .update = act_randomly},
                              {GRID_KIND, .create = create_second, .update = act_randomly}},
                             {count - count / 3, count / 3},
                             .seed = i},
            4);
    }
}

static const GridAgent *find_agent(ag_facilitator *run, ag_id id) {
    return ag_facilitator_find(run, id, nullptr);
}

static SpatialFixture make_fixture(ag_world world, ag_order order, void (*update)(ag_agent *self),
                                   const GridAgent *states, int64_t count) {
    return (SpatialFixture){
        world, order, {{GRID_KIND, .create = create_first, .update = update}}, {count}, states};
}

static void count_cells(ag_agent *self) {
    ((GridAgent *)ag_state(self))->result = (int64_t)ag_cells_around(self, 0, 0, 1).count;
}

static void tiny_tori_count_each_cell_once(void **state) {
    const int cases[][3] = {{2, 2, 3}, {1, 2, 1}, {1, 1, 0}};
    for (size_t i = 0; i < AG_COUNT(cases); i++) {
        ag_world world = {cases[i][0], cases[i][1], true};
        ag_facilitator *run =
            spatial_fixture_start(make_fixture(world, AG_LOCKSTEP, count_cells, nullptr, 1));
        fixture_step(run, 1);
        assert_int_equal(find_agent(run, 1)->result, cases[i][2]);
        ag_facilitator_destroy(run);
    }
}

static void expect_moves_rejected(ag_agent *self) {
    GridAgent *me = ag_state(self), before = *me;
    REQUIRE(self, !ag_move_anywhere(self) && !ag_move_nearby(self, 1) && !ag_move_by(self, 1, 0));
    REQUIRE(self, me->x == before.x && me->y == before.y && ag_move_by(self, 0, 0));
}

static void a_full_grid_rejects_moves_and_additions(void **state) {
    for (ag_order order = AG_LOCKSTEP; order <= AG_IN_TURN; order++) {
        ag_world world = {5, 4, .exclusive = true};
        ag_facilitator *run =
            spatial_fixture_start(make_fixture(world, order, expect_moves_rejected, nullptr, 20));
        uint64_t hash = ag_facilitator_hash(run);
        fixture_step(run, 1);
        assert_int_equal(ag_facilitator_add(run, 0, &(GridAgent){2, 2}, nullptr, nullptr),
                         AG_BAD_INPUT);
        assert_int_equal(ag_facilitator_hash(run), hash);
        ag_facilitator_destroy(run);
    }
}

static ag_cell empty_cell;

/* Rejection sampling would take 90,000 samples for each move. */
static void move_to_empty_cell(ag_agent *self) {
    GridAgent *me = ag_state(self), before = *me;
    if (ag_self(self) > 2000) return;
    uint64_t after_one_sample = self->random;
    (void)ag_stream_next(&after_one_sample);
    REQUIRE(self, ag_move_anywhere(self) && self->random == after_one_sample);
    REQUIRE(self, ag_self(self) == 1 || (me->x == empty_cell.x && me->y == empty_cell.y));
    empty_cell = (ag_cell){before.x, before.y};
}

static void the_last_empty_cell_is_found_with_one_sample(void **state) {
    ag_world world = {301, 299, .exclusive = true};
    ag_facilitator *run = spatial_fixture_start(
        make_fixture(world, AG_IN_TURN, move_to_empty_cell, nullptr, 301 * 299 - 1));
    fixture_step(run, 1);
    ag_facilitator_destroy(run);
}

static int move_radius;

static void move_and_return(ag_agent *self) {
    GridAgent *me = ag_state(self), before = *me;
    for (int i = 0; ag_self(self) == 1 && i < 8000; i++) {
        REQUIRE(self, move_radius ? ag_move_nearby(self, move_radius) : ag_move_anywhere(self));
        ag_tally(self, me->y * 8 + me->x, 1);
        ag_move_to(self, before.x, before.y);
    }
}

/* Each count must be within five standard deviations of the mean. */
static void expect_uniform_moves(SpatialFixture fixture, int radius, int cells) {
    move_radius = radius;
    ag_facilitator *run = spatial_fixture_start(fixture);
    fixture_step(run, 1);
    int visited = 0;
    for (int cell = 0; cell < 64; cell++) {
        double count = (double)ag_facilitator_tally(run, cell), mean = 8000.0 / cells;
        visited += count > 0;
        assert_true(count == 0 || fabs(count - mean) < 5 * sqrt(mean));
    }
    assert_int_equal(visited, cells);
    ag_facilitator_destroy(run);
}

static void random_moves_are_uniform(void **state) {
    const int cases[][3] = {{0, 20, 44}, {0, 61, 3}, {9, 1, 63}, {9, 61, 3}};
    const ag_world world = {8, 8, .exclusive = true};
    for (size_t i = 0; i < AG_COUNT(cases); i++)
        expect_uniform_moves(make_fixture(world, AG_IN_TURN, move_and_return, nullptr, cases[i][1]),
                             cases[i][0], cases[i][2]);
}

static void single_steps_are_uniform_in_every_shape_and_at_walls(void **state) {
    const struct {
        ag_world world;
        GridAgent from;
        int cells;
    } cases[] = {
        {{8, 8}, {3, 3}, 8},
        {{8, 8}, {0, 3}, 5},
        {{8, 8, true}, {0, 0}, 8},
        {{2, 8, true}, {0, 3}, 5},
        {{8, 8, .shape = AG_DIAMOND}, {7, 7}, 2},
        {{8, 8, .shape = AG_HEXAGON}, {0, 2}, 3},
        {{8, 8, .shape = AG_HEXAGON}, {0, 3}, 5},
    };
    for (size_t i = 0; i < AG_COUNT(cases); i++)
        expect_uniform_moves(
            make_fixture(cases[i].world, AG_IN_TURN, move_and_return, &cases[i].from, 1), 1,
            cases[i].cells);
}

static void replace_with_child(ag_agent *self) {
    ag_tally(self, 0, ag_self(self));
    ag_move_nearby(self, 1);
    ag_neighbours around = ag_nearby(self, 0, 1);
    for (size_t i = 0; i < around.count; i++)
        REQUIRE(self, around.items[i].state == ag_read(self, around.items[i].id));
    *(GridAgent *)ag_spawn(self, 0) = *(GridAgent *)ag_state(self);
    ag_die(self);
}

/* This many agents update in prefetched batches, while their spawns reallocate the columns. */
static void each_agent_of_a_large_population_updates_once(void **state) {
    const int64_t count = 40001;
    for (ag_order order = AG_IN_TURN; order <= AG_SHUFFLED; order++) {
        ag_world world = {400, 400, .exclusive = order == AG_IN_TURN};
        ag_facilitator *run =
            spatial_fixture_start(make_fixture(world, order, replace_with_child, nullptr, count));
        fixture_step(run, 1);
        assert_int_equal(ag_facilitator_tally(run, 0), count * (count + 1) / 2);
        assert_int_equal(ag_facilitator_progress(run).agents, count);
        ag_facilitator_destroy(run);
    }
}

static void move_to_centre(ag_agent *self) { REQUIRE(self, ag_move_to(self, 1, 1)); }

static void spawn_at_centre(ag_agent *self) {
    *(GridAgent *)ag_spawn(self, 0) = (GridAgent){1, 1, .result = ag_self(self)};
}

static void cell_conflicts_have_one_unbiased_winner(void **state) {
    const GridAgent three[] = {{0, 0}, {2, 0}, {0, 2}};
    int wins[2][4] = {0};
    for (int seed = 0; seed < 600; seed++) {
        SpatialFixture fixture =
            make_fixture((ag_world){3, 3, .exclusive = true}, AG_LOCKSTEP,
                         seed % 2 ? spawn_at_centre : move_to_centre, three, 3);
        fixture.seed = seed;
        ag_facilitator *run = spatial_fixture_start(fixture);
        fixture_step(run, 1);
        assert_int_equal(ag_facilitator_progress(run).agents, 3 + seed % 2);
        if (seed % 2) wins[1][find_agent(run, 4)->result]++;
        for (ag_id id = 1; id <= 3; id++)
            if (find_agent(run, id)->x == 1)
                wins[0][id]++;
            else
                assert_true(find_agent(run, id)->x == three[id - 1].x &&
                            find_agent(run, id)->y == three[id - 1].y);
        ag_facilitator_destroy(run);
    }
    for (int i = 0; i < 2; i++) {
        assert_int_equal(wins[i][1] + wins[i][2] + wins[i][3], 300);
        for (ag_id id = 1; id <= 3; id++) assert_in_range(wins[i][id], 70, 130);
    }
}

static void spawn_in_own_cell(ag_agent *self) {
    *(GridAgent *)ag_spawn(self, 0) = *(GridAgent *)ag_state(self);
}

/* The loser's move is reverted, to the cell that its spawn claims. */
static void spawn_and_move_to_centre(ag_agent *self) {
    if (ag_self(self) > 2 || ((GridAgent *)ag_state(self))->x == 1) return;
    spawn_in_own_cell(self);
    move_to_centre(self);
}

static void try_move_anywhere(ag_agent *self) { ag_move_anywhere(self); }

static bool count_warning(void *count, ag_time time, ag_id agent, const char *line) {
    *(int *)count += strstr(line, "ag_spawn discarded: cell (") != nullptr;
    return true;
}

static void a_discarded_spawn_is_reported(void **state) {
    const GridAgent two[] = {{0, 0}, {2, 0}};
    const ag_world world = {3, 3, .exclusive = true};
    for (ag_order order = AG_LOCKSTEP; order <= AG_IN_TURN; order++)
        fixture_expect_failure(
            spatial_fixture_start(make_fixture(world, order, spawn_in_own_cell, two, 2)), 1,
            "first 3 at (0, 0) was put in a full cell");
    int warnings = 0;
    ag_facilitator *run =
        spatial_fixture_start(make_fixture(world, AG_LOCKSTEP, spawn_and_move_to_centre, two, 2));
    ag_facilitator_set_sinks(run, (ag_sinks){&warnings, .warn = count_warning});
    fixture_step(run, 1);
    assert_int_equal(ag_facilitator_progress(run).agents, 3);
    assert_int_equal(warnings, 1);
    ag_facilitator_destroy(run);

    SpatialFixture overfull = make_fixture(world, AG_LOCKSTEP, nullptr, nullptr, 10);
    overfull.kinds[0].create = try_move_anywhere;
    spatial_fixture_expect_rejection(overfull, "every cell of the grid is full");
}

static void step_right(ag_agent *self) { ((GridAgent *)ag_state(self))->x += ag_self(self) == 1; }

static void assignments_wrap_or_fail_with_the_agent_id(void **state) {
    const GridAgent two[] = {{2, 0}, {0, 0}}, stacked[] = {{1, 0}, {1, 0}};
    for (ag_order order = AG_LOCKSTEP; order <= AG_IN_TURN; order++) {
        SpatialFixture fixture = make_fixture((ag_world){3, 1, true}, order, step_right, two, 2);
        ag_facilitator *run = spatial_fixture_start(fixture);
        fixture_step(run, 1);
        assert_int_equal(find_agent(run, 1)->x, 0);
        ag_facilitator_destroy(run);
        fixture.world.exclusive = true;
        fixture_expect_failure(spatial_fixture_start(fixture), 1,
                               "first 1 at (0, 0) was put in a full cell");
        fixture.world = (ag_world){3, 1};
        fixture_expect_failure(spatial_fixture_start(fixture), 1,
                               "first 1: (3, 0) is off the grid");
    }
    ag_world exclusive = {3, 1, .exclusive = true};
    spatial_fixture_expect_rejection(make_fixture(exclusive, 0, nullptr, stacked, 2),
                                     "2: cell (1, 0) is already full");
    spatial_fixture_expect_rejection(make_fixture((ag_world){2, 1}, 0, nullptr, two, 2),
                                     "1: (2, 0) is off the grid");
    spatial_fixture_expect_rejection(make_fixture((ag_world){2.5, 1}, 0, nullptr, nullptr, 1),
                                     "integer sides");
    spatial_fixture_expect_rejection(make_fixture((ag_world){1e5, 1e5}, 0, nullptr, nullptr, 1),
                                     "at most");
    spatial_fixture_expect_rejection(
        make_fixture((ag_world){4, 3, true, 0, AG_HEXAGON}, 0, nullptr, nullptr, 1), "even");
    exclusive.mark = "kind_index";
    spatial_fixture_expect_rejection(make_fixture(exclusive, 0, nullptr, nullptr, 1),
                                     "uint8_t or bool field `kind_index`");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(queries_match_the_reference_during_moves_spawns_and_deaths),
        cmocka_unit_test(tiny_tori_count_each_cell_once),
        cmocka_unit_test(a_full_grid_rejects_moves_and_additions),
        cmocka_unit_test(the_last_empty_cell_is_found_with_one_sample),
        cmocka_unit_test(random_moves_are_uniform),
        cmocka_unit_test(single_steps_are_uniform_in_every_shape_and_at_walls),
        cmocka_unit_test(each_agent_of_a_large_population_updates_once),
        cmocka_unit_test(cell_conflicts_have_one_unbiased_winner),
        cmocka_unit_test(a_discarded_spawn_is_reported),
        cmocka_unit_test(assignments_wrap_or_fail_with_the_agent_id),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
