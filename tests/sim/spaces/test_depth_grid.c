/* Tests grids with a depth against a search of all agents and all cells. */
#include "sim/spaces/spatial_fixture.h"

#include <stdlib.h>

typedef struct {
    int32_t x, y, z;
    uint8_t mark;
} Resident;

#define RESIDENT_KIND .state = AG_FIELDS(Resident, x, y, z, mark), .space = AG_GRID

enum { MAX_SIDE = 7, MAX_CELLS = MAX_SIDE * MAX_SIDE * MAX_SIDE };

static int count_axis_steps(int from, int to, double side) {
    int count = abs(to - from);
    return spatial_fixture.world.wrap ? (int)fmin(count, side - count) : count;
}

static int count_steps(Resident from, Resident to) {
    const ag_world *world = &spatial_fixture.world;
    int x = count_axis_steps(from.x, to.x, world->width),
        y = count_axis_steps(from.y, to.y, world->height);
    int z = count_axis_steps(from.z, to.z, world->depth);
    return world->shape == AG_DIAMOND ? x + y + z : (int)fmax(x, fmax(y, z));
}

static void check_neighbours(ag_agent *self, Resident me, int radius) {
    bool is_found[MAX_CELLS + 1] = {};
    ag_neighbours found = ag_nearby(self, 0, radius);
    for (const ag_neighbour *other = found.items; found.count--; other++) {
        const Resident *state = other->state;
        REQUIRE(self, !is_found[other->id]);
        is_found[other->id] = true;
        REQUIRE(self,
                fabs(other->dz) == count_axis_steps(me.z, state->z, spatial_fixture.world.depth));
        REQUIRE(self, fmod(me.z + other->dz - state->z, spatial_fixture.world.depth) == 0);
    }
    int marked_count = 0;
    for (ag_id id = 1; id <= spatial_fixture.counts[0]; id++) {
        if (id == ag_self(self)) continue;
        Resident other = *(const Resident *)ag_read(self, id);
        REQUIRE(self, is_found[id] == (count_steps(me, other) <= radius));
        REQUIRE(self, ag_cell_has_room_3d(self, other.x, other.y, other.z) !=
                          spatial_fixture.world.exclusive);
        marked_count += is_found[id] && other.mark;
    }
    if (spatial_fixture.world.mark)
        REQUIRE(self, ag_nearby_marked(self, radius, 1) == marked_count);
}

static void check_cells(ag_agent *self, Resident me, int radius) {
    const ag_world *world = &spatial_fixture.world;
    int counts[MAX_SIDE][MAX_SIDE][MAX_SIDE] = {};
    ag_cells_3d cells = ag_cells_around_3d(self, me.x, me.y, me.z, radius);
    for (const ag_cell_3d *cell = cells.items; cells.count--; cell++)
        counts[cell->x][cell->y][cell->z]++;
    for (int x = 0; x < world->width; x++)
        for (int y = 0; y < world->height; y++)
            for (int z = 0; z < world->depth; z++) {
                int steps = count_steps(me, (Resident){x, y, z});
                REQUIRE(self, counts[x][y][z] == (steps > 0 && steps <= radius));
            }
}

static void update_resident(ag_agent *self) {
    Resident *me = ag_state(self), before = *me;
    int radius = (int)ag_random_below(self, 5);
    check_neighbours(self, before, radius);
    check_cells(self, before, radius);
    switch (ag_random_below(self, 4)) {
    case 0: ag_move_anywhere(self); break;
    case 1:
        ag_move_by(self, 1, 0);
        REQUIRE(self, me->z == before.z);
        break;
    case 2: {
        int depth = (int)spatial_fixture.world.depth;
        bool has_room = ag_cell_has_room_3d(self, me->x, me->y, me->z - 1);
        REQUIRE(self, ag_move_by_3d(self, 0, 0, -1) == has_room);
        REQUIRE(self, me->z == (before.z - has_room + depth) % depth);
        break;
    }
    default: {
        bool has_moved = ag_move_nearby(self, radius);
        int steps = count_steps(before, *me);
        REQUIRE(self, steps <= radius && has_moved == (steps > 0));
    }
    }
}

static void create_resident(ag_agent *self) {
    ((Resident *)ag_state(self))->mark = ag_chance(self, 0.5);
    ag_move_anywhere(self);
}

static void queries_and_moves_match_all_pairs_in_random_grids(void **state) {
    uint64_t stream = 5;
    for (int i = 0; i < 96; i++) {
        ag_world world = {
            .wrap = i % 2, .shape = i / 2 % 2 ? AG_DIAMOND : AG_SQUARE, .exclusive = i / 4 % 2};
        world.width = 1 + (double)ag_stream_below(&stream, MAX_SIDE);
        world.height = 1 + (double)ag_stream_below(&stream, MAX_SIDE);
        world.depth = 1 + (double)ag_stream_below(&stream, MAX_SIDE);
        world.mark = world.exclusive ? "mark" : nullptr;
        uint64_t cell_count = (uint64_t)(world.width * world.height * world.depth);
        spatial_fixture_expect_deterministic(
            (SpatialFixture){
                world,
                (ag_order)(i % 3),
                {{RESIDENT_KIND, .create = create_resident, .update = update_resident}},
                {1 + (int64_t)ag_stream_below(&stream, cell_count)},
                .seed = i},
            4);
    }
}

static void step_from_centre(ag_agent *self) {
    const Resident *me = ag_state(self);
    ag_move_to_3d(self, 2, 2, 2);
    ag_move_nearby(self, 1);
    ag_tally(self, (me->z - 1) * 9 + (me->y - 1) * 3 + me->x - 1, 1);
}

static void a_random_step_is_uniform_over_26_cells(void **state) {
    ag_facilitator *run = spatial_fixture_start((SpatialFixture){
        {5, 5, .depth = 5}, AG_LOCKSTEP, {{RESIDENT_KIND, .update = step_from_centre}}, {26000}});
    fixture_step(run, 1);
    for (int cell = 0; cell < 27; cell++)
        assert_in_range(ag_facilitator_tally(run, cell), cell == 13 ? 0 : 870,
                        cell == 13 ? 0 : 1130);
    ag_facilitator_destroy(run);
}

static void assign_below_floor(ag_agent *self) { ((Resident *)ag_state(self))->z = -1; }

static void errors_name_their_cause(void **state) {
    const Resident residents[] = {{1, 1, 0}, {1, 1, 2}, {1, 1, 2}};
    SpatialFixture fixture = {{3, 4, .exclusive = true, .depth = 3},
                              AG_LOCKSTEP,
                              {{RESIDENT_KIND, .update = assign_below_floor}},
                              {2},
                              residents};
    fixture_expect_failure(spatial_fixture_start(fixture), 1, "(1, 1, -1) is off the grid");
    fixture.counts[0] = 3;
    spatial_fixture_expect_rejection(fixture, "cell (1, 1, 2) is already full");
    fixture.world.depth = 2;
    spatial_fixture_expect_rejection(fixture, "(1, 1, 2) is off the grid, which is 3 by 4 by 2");
    fixture.world.shape = AG_HEXAGON;
    spatial_fixture_expect_rejection(fixture, "hexagons cannot have a depth");
    fixture.world.depth = 2.5;
    spatial_fixture_expect_rejection(fixture, "integer sides");
    fixture.world.depth = 1e9;
    spatial_fixture_expect_rejection(fixture, "at most 2000000000 cells");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(queries_and_moves_match_all_pairs_in_random_grids),
        cmocka_unit_test(a_random_step_is_uniform_over_26_cells),
        cmocka_unit_test(errors_name_their_cause),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
