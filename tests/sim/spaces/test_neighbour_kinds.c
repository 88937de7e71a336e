/* Tests pair rules across kinds, searches and k-nearest queries against an all-pairs search, in
 * random worlds with and without a depth. */
#include "sim/spaces/spatial_fixture.h"

#include <stdlib.h>
#include <string.h>

/* Without a depth, `z` is an ordinary field. */
typedef struct {
    float x, y, z;
    uint32_t label, kind_index;
    uint32_t order; /* Depends on the order of all past neighbours, which the hash then covers. */
} Particle;

typedef struct {
    uint32_t sum, order;
} Digest;

enum { MAX_IDS = 1400 };
static double radii[2], spread;

static double get_first_radius(const void *settings) { return radii[0]; }
static double get_second_radius(const void *settings) { return radii[1]; }

static Digest init_digest(const Particle *me, const void *settings) { return (Digest){}; }

/* The signs show which periodic image was used. */
static void add_neighbour_3d(Digest *digest, const Particle *other, float dx, float dy, float dz) {
    digest->sum += other->label * (1 + 2 * (dx > 0) + 4 * (dy > 0) + 8 * (dz > 0));
    digest->order = digest->order * 31 + other->label;
}

static void add_neighbour(Digest *digest, const Particle *other, float dx, float dy) {
    add_neighbour_3d(digest, other, dx, dy, 0);
}

/* Rounds as a pair rule does in lockstep if `is_float`, and otherwise as a search does. */
static double get_displacement(double from, double to, double side, bool is_float) {
    double extent = (float)side, d = is_float ? (float)(to - from) : to - from;
    if (spatial_fixture.world.wrap && fabs(d) > extent / 2) d -= copysign(extent, d);
    return is_float ? (float)d : d;
}

static ag_neighbour measure_pair(const Particle *me, const Particle *other, bool is_float) {
    const ag_world *world = &spatial_fixture.world;
    return (ag_neighbour){
        .dx = get_displacement(me->x, other->x, world->width, is_float),
        .dy = get_displacement(me->y, other->y, world->height, is_float),
        .dz = world->depth ? get_displacement(me->z, other->z, world->depth, is_float) : 0};
}

static double get_squared_distance(const ag_neighbour *pair) {
    return pair->dx * pair->dx + pair->dy * pair->dy + pair->dz * pair->dz;
}

static bool is_within(ag_neighbour pair, double radius, bool is_float) {
    float dx = (float)pair.dx, dy = (float)pair.dy, dz = (float)pair.dz;
    return is_float ? dx * dx + dy * dy + dz * dz < (float)radius * (float)radius
                    : get_squared_distance(&pair) < radius * radius;
}

static int compare_pairs(const void *a, const void *b) {
    const ag_neighbour *left = a, *right = b;
    double difference = get_squared_distance(left) - get_squared_distance(right);
    return difference ? (difference > 0) - (difference < 0) : (int)(left->id - right->id);
}

static ag_id get_id_limit(void) {
    return spatial_fixture.counts[0] + spatial_fixture.counts[1] + 1;
}

static void check_searches(ag_agent *self) {
    int kind = (int)ag_random_below(self, 3) - 1;
    double radius = ag_chance(self, 0.3) ? INFINITY : radii[ag_random_below(self, 2)];
    ag_neighbour *expected = calloc(MAX_IDS, sizeof *expected);
    size_t count = 0;
    for (ag_id id = 1; id < get_id_limit(); id++) {
        const Particle *other = id == ag_self(self) ? nullptr : ag_read(self, id);
        if (!other || (kind != AG_ANY && kind != (int)other->kind_index)) continue;
        expected[count] = measure_pair(ag_state(self), other, false);
        expected[count].id = id;
        count += is_within(expected[count], radius, false);
    }
    qsort(expected, count, sizeof *expected, compare_pairs);
    REQUIRE(self, ag_nearby(self, kind, radius).count == count);
    size_t limit = (size_t)ag_random_below(self, ag_chance(self, 0.8) ? 6 : 60);
    ag_neighbours nearest = ag_nearby_nearest(self, kind, radius, (int)limit);
    REQUIRE(self, nearest.count == (limit < count ? limit : count));
    for (size_t i = 0; i < nearest.count; i++) {
        const ag_neighbour *found = &nearest.items[i];
        REQUIRE(self, found->id == expected[i].id && found->dx == expected[i].dx);
        REQUIRE(self, found->dy == expected[i].dy && found->dz == expected[i].dz);
    }
    free(expected);
}

/* Near the origin, and often at an integer, which gives ties and distances equal to a radius. */
static double sample_coordinate(ag_agent *self) {
    double coordinate = ag_random_between(self, spatial_fixture.world.wrap ? -spread : 0, spread);
    return ag_chance(self, 0.4) ? round(coordinate) : coordinate;
}

static void move_near_origin(ag_agent *self) {
    double x = sample_coordinate(self), y = sample_coordinate(self), z = sample_coordinate(self);
    if (spatial_fixture.world.depth) {
        ag_move_to_3d(self, x, y, z);
    } else {
        ag_move_to(self, x, y);
        ((Particle *)ag_state(self))->z = (float)z;
    }
}

static void create_particle(ag_agent *self) {
    Particle *me = ag_state(self);
    me->label = (uint32_t)ag_random_bits(self);
    me->kind_index = ag_self(self) > spatial_fixture.counts[0];
    move_near_origin(self);
}

static void check_digest(ag_agent *self, const Digest *digest) {
    Particle *me = ag_state(self);
    bool is_float = spatial_fixture.order == AG_LOCKSTEP;
    Digest expected = {};
    for (ag_id id = 1; id < get_id_limit(); id++) {
        const Particle *other = id == ag_self(self) ? nullptr : ag_read(self, id);
        if (!other) continue;
        ag_neighbour pair = measure_pair(me, other, is_float);
        if (is_within(pair, radii[other->kind_index], is_float))
            add_neighbour_3d(&expected, other, (float)pair.dx, (float)pair.dy, (float)pair.dz);
    }
    REQUIRE(self, digest->sum == expected.sum);
    me->order ^= digest->order;
    if (ag_chance(self, 10.0 / (double)get_id_limit())) check_searches(self);
    switch (ag_random_below(self, 20)) {
    case 0: ag_die(self); break;
    case 1: ag_move_anywhere(self); break;
    case 2: move_near_origin(self); break;
    default: ag_move_nearby(self, 0.3);
    }
}

AG_PAIR_RULE(rule_2d, Particle, init_digest,
             AG_NEIGHBOUR_KINDS((1, Particle, get_second_radius, add_neighbour),
                                (0, Particle, get_first_radius, add_neighbour)),
             check_digest, Digest, sum, order);
AG_PAIR_RULE_3D(rule_3d, Particle, init_digest,
                AG_NEIGHBOUR_KINDS((0, Particle, get_first_radius, add_neighbour_3d),
                                   (1, Particle, get_second_radius, add_neighbour_3d)),
                check_digest, Digest, sum, order);
AG_PAIR_RULE_3D(own_kind_rule_3d, Particle, init_digest, add_neighbour_3d, check_digest, Digest,
                sum, order);

static const ag_record particle_record = AG_FIELDS(Particle, x, y, z, label, kind_index, order);

static SpatialFixture make_fixture(ag_world world, const ag_rule *rule, int64_t first_count,
                                   int64_t second_count) {
    ag_kind kind = {
        .state = particle_record, .create = create_particle, .rule = rule, .space = AG_CONTINUOUS};
    return (SpatialFixture){world, AG_LOCKSTEP, {kind, kind}, {first_count, second_count}};
}

#define CHOOSE(stream, array) (array)[ag_stream_below(stream, AG_COUNT(array))]

/* spatial_fixture_expect_deterministic compares the instruction set of `fixture` with the best. */
static void rules_and_searches_match_all_pairs_in_random_worlds(void **state) {
    const double sides[] = {1e-3, 0.75, 2, 3.01, 7, 12.5, 40, 4096, 1e15};
    const double choices[] = {0, 0.3, 1, 1, 2, 5, 30}, spreads[] = {0.01, 2, 6, 30};
    uint64_t stream = 3;
    for (int i = 0; i < 330; i++) {
        ag_world world = {.wrap = ag_stream_below(&stream, 2)};
        world.width = CHOOSE(&stream, sides);
        world.height = CHOOSE(&stream, sides);
        world.depth = i % 3 ? CHOOSE(&stream, sides) : 0;
        world.radius = CHOOSE(&stream, choices);
        radii[0] = i % 3 == 2 ? world.radius : CHOOSE(&stream, choices);
        radii[1] = CHOOSE(&stream, choices);
        spread = CHOOSE(&stream, spreads);
        int64_t first_count = 1 + (int64_t)ag_stream_below(&stream, 120);
        SpatialFixture fixture =
            make_fixture(world, (const ag_rule *[]){&rule_2d, &rule_3d, &own_kind_rule_3d}[i % 3],
                         first_count, i % 3 == 2 ? 0 : (int64_t)ag_stream_below(&stream, 60));
        fixture.order = i % 5 < 3 ? AG_LOCKSTEP : (ag_order)(i % 5 - 2);
        fixture.only = i % 7 ? 0 : AG_KIND(0); /* The second kind is then stored in id order. */
        ag_isa isa = (ag_isa)ag_stream_below(&stream, AG_ISA_COUNT);
        fixture.execution.isa = ag_isa_is_supported(isa) ? isa : AG_ISA_SCALAR;
        fixture.seed = i;
        spatial_fixture_expect_deterministic(fixture, 2);
    }
}

/* With this many candidates, the queries build spatial hashes. */
static void a_cluster_in_a_large_world_matches_all_pairs(void **state) {
    radii[0] = 1;
    radii[1] = 0.4;
    for (int i = 0; i < 8; i++) {
        bool has_depth = i % 2;
        spread = has_depth ? 15 : 60;
        ag_world world = {1e6, 1e6, i / 2 % 2, .depth = has_depth ? 1e6 : 0};
        SpatialFixture fixture = make_fixture(world, has_depth ? &rule_3d : &rule_2d, 500, 500);
        fixture.order = i < 6 ? AG_LOCKSTEP : AG_SHUFFLED;
        fixture.only = i / 2 == 2 ? AG_KIND(0) : 0;
        spatial_fixture_expect_deterministic(fixture, 1);
    }
}

typedef struct {
    double x, y, z;
    int64_t count;
} DoubleParticle;

static Digest init_count(const DoubleParticle *me, const void *settings) { return (Digest){}; }

static void count_neighbour(Digest *digest, const DoubleParticle *other, double dx, double dy,
                            double dz) {
    digest->sum++;
}

static void compare_with_search(ag_agent *self, const Digest *digest) {
    const DoubleParticle *me = ag_state(self);
    REQUIRE(self, digest->sum == ag_nearby_point_3d(self, 0, me->x, me->y, me->z, 2).count);
    REQUIRE(self, digest->sum == ag_nearby(self, 0, 2).count);
    ag_tally(self, 0, digest->sum);
}

AG_PAIR_RULE_3D(double_rule, DoubleParticle, init_count, count_neighbour, compare_with_search,
                Digest, sum, order);

static void move_anywhere(ag_agent *self) { ag_move_anywhere(self); }

/* A ball of radius 2 holds 33.5 agents at this density. */
static void a_rule_with_doubles_matches_a_search_on_every_instruction_set(void **state) {
    for (ag_isa isa = AG_ISA_SCALAR; isa < AG_ISA_COUNT; isa++) {
        if (!ag_isa_is_supported(isa)) continue;
        ag_facilitator *run = spatial_fixture_start(
            (SpatialFixture){{13, 12, true, 2, .depth = 15},
                             AG_LOCKSTEP,
                             {{.state = AG_FIELDS(DoubleParticle, x, y, z, count),
                               .create = move_anywhere,
                               .rule = &double_rule,
                               .space = AG_CONTINUOUS}},
                             {2340},
                             .execution.isa = isa});
        fixture_step(run, 1);
        assert_in_range(ag_facilitator_tally(run, 0), 2340 * 33, 2340 * 34);
        ag_facilitator_destroy(run);
    }
}

static void search_point_in_plane(ag_agent *self) { ag_nearby_point(self, 0, 1, 1, 1); }
static void move_in_depth(ag_agent *self) { ag_move_by_3d(self, 0, 0, NAN); }
static void assign_nan(ag_agent *self) { *(Particle *)ag_state(self) = (Particle){1, 2, NAN}; }
static void find_negative_count(ag_agent *self) { ag_nearby_nearest(self, 0, 1, -1); }

static void expect_failure(SpatialFixture fixture, void (*update)(ag_agent *self),
                           const char *message) {
    if (update) {
        fixture.kinds[0].rule = nullptr;
        fixture.kinds[0].update = update;
        fixture.counts[1] = 0;
    }
    fixture_expect_failure(spatial_fixture_start(fixture), 1, message);
}

static void errors_name_their_cause(void **state) {
    const ag_world plane = {9, 9}, box = {9, 9, .depth = 4};
    radii[0] = radii[1] = spread = 1;
    SpatialFixture fixture = make_fixture(box, &rule_2d, 2, 2);
    expect_failure(fixture, nullptr, "define the rule with AG_PAIR_RULE_3D");
    expect_failure(fixture, search_point_in_plane, "call ag_nearby_point_3d instead");
    expect_failure(fixture, move_in_depth, "is not finite");
    expect_failure(fixture, assign_nan, "is at (1, 2, nan)");
    expect_failure(fixture, find_negative_count, "count (-1) must be 0 or more");
    fixture.states = (const Particle[]){{1, 1, 4}, {1, 1, 5}};
    spatial_fixture_expect_rejection(fixture,
                                     "(1, 1, 5) is outside the world, which is 9 by 9 by 4");
    fixture.world.depth = -1;
    spatial_fixture_expect_rejection(fixture, "depth is -1");

    expect_failure(make_fixture(plane, &rule_3d, 2, 2), nullptr, "needs a world with a depth");
    fixture = make_fixture(plane, &rule_2d, 2, 0);
    expect_failure(fixture, move_in_depth, "in a world with a depth");
    radii[1] = -1;
    expect_failure(fixture, nullptr, "the radius for kind 'second' is -1");
    fixture.kinds[1] = (ag_kind){.state = TEST_AGENT_FIELDS};
    expect_failure(fixture, nullptr, "kind 'second' must be in continuous space");
    fixture.kinds[1] = (ag_kind){};
    expect_failure(fixture, nullptr, "there is no kind 1");

    typedef struct {
        float x, y;
        int32_t z;
    } Flat;
    fixture.world = box;
    fixture.kinds[0].state = (ag_record)AG_FIELDS(Flat, x, y, z);
    spatial_fixture_expect_rejection(fixture, "needs a field `z` of the same type");
}

static void a_checkpoint_rejects_another_depth(void **state) {
    for (int depth = 0; depth < 2; depth++) {
        ag_facilitator *run =
            spatial_fixture_start(make_fixture((ag_world){9, 9, .depth = depth}, nullptr, 1, 1));
        spatial_fixture.world.depth = !depth;
        ag_error error;
        assert_null(spatial_fixture_restore(run, &error));
        fixture_expect_message(&error, "world.depth was");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rules_and_searches_match_all_pairs_in_random_worlds),
        cmocka_unit_test(a_cluster_in_a_large_world_matches_all_pairs),
        cmocka_unit_test(a_rule_with_doubles_matches_a_search_on_every_instruction_set),
        cmocka_unit_test(errors_name_their_cause),
        cmocka_unit_test(a_checkpoint_rejects_another_depth),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
