/* Tests pair rules on every instruction set against an all-pairs search. */
#include "sim/spaces/spatial_fixture.h"

#include "bench/models/nearest_neighbour.c" // NOLINT(bugprone-suspicious-include)

#include <stdlib.h>
#include <string.h>

static double get_displacement(double from, double to, double extent) {
    double d = to - from;
    return fabs(d) > extent / 2 ? d - copysign(extent, d) : d;
}

static void expect_rivals_step(ag_facilitator *run) {
    const Arena *arena = ag_facilitator_parameters(run);
    ag_agents all = ag_facilitator_agents(run, 0);
    Rival *old = memcpy(malloc(all.count * sizeof *old), all.states, all.count * sizeof *old);
    ag_id *ids = memcpy(malloc(all.count * sizeof *ids), all.ids, all.count * sizeof *ids);
    fixture_step(run, 1);
    for (size_t i = 0; i < all.count; i++) {
        double gap = arena->sight;
        int friends = 0;
        for (size_t j = 0; j < all.count; j++) {
            double dx = get_displacement(old[i].x, old[j].x, arena->width);
            double dy = get_displacement(old[i].y, old[j].y, arena->width),
                   distance = sqrt(dx * dx + dy * dy);
            if (old[j].team != old[i].team) gap = fmin(gap, distance);
            friends += j != i && old[j].team == old[i].team && distance < arena->sight;
        }
        const Rival *now = ag_facilitator_find(run, ids[i], nullptr);
        assert_true(now->gap == gap);
        assert_int_equal(now->friends, friends);
    }
    free(old);
    free(ids);
}

static void doubles_a_minimum_and_integers_agree_on_every_instruction_set(void **state) {
    const char *const worlds[][2] = {{"1", "5"}, {"40", "20"}, {"150", "44"}, {"400", "200"}};
    for (size_t i = 0; i < AG_COUNT(worlds); i++) {
        uint64_t hash = 0;
        for (ag_isa isa = AG_ISA_SCALAR; isa < AG_ISA_COUNT; isa++) {
            if (!ag_isa_is_supported(isa)) continue;
            ag_facilitator *run = ag_facilitator_create(&ag_model_rivals, nullptr);
            assert_int_equal(ag_facilitator_set(run, "rivals", worlds[i][0], nullptr), AG_OK);
            assert_int_equal(ag_facilitator_set(run, "width", worlds[i][1], nullptr), AG_OK);
            assert_int_equal(ag_facilitator_set_execution(run, (ag_execution){.isa = isa}, nullptr),
                             0);
            assert_int_equal(ag_facilitator_set_up(run, 1, nullptr), AG_OK);
            expect_rivals_step(run);
            fixture_step(run, 3);
            if (!hash) hash = ag_facilitator_hash(run);
            assert_int_equal(ag_facilitator_hash(run), hash);
            ag_facilitator_destroy(run);
        }
    }
}

/* Records a digest of which neighbours it visited, and in what order. */
typedef struct {
    float x, y;
    int64_t label, label_sum;
    uint32_t order;
    uint8_t count;
    bool any;
} Particle;

typedef struct {
    int64_t label_sum;
    uint32_t order;
    uint8_t count;
    bool any;
} NeighbourDigest;

static NeighbourDigest init_digest(const Particle *me, const void *settings) {
    return (NeighbourDigest){0};
}

static void add_to_digest(NeighbourDigest *digest, const Particle *other, float dx, float dy) {
    digest->label_sum += other->label;
    digest->order = digest->order * 31 + (uint32_t)other->label;
    digest->count++;
    digest->any = true;
}

static void store_digest(ag_agent *self, const NeighbourDigest *digest) {
    Particle *me = ag_state(self);
    *me = (Particle){me->x,         me->y,         me->label,  digest->label_sum,
                     digest->order, digest->count, digest->any};
}

AG_PAIR_RULE(digest_rule, Particle, init_digest, add_to_digest, store_digest, NeighbourDigest,
             label_sum, order, count, any);

#define PARTICLE_KIND                                                                              \
    .state = AG_FIELDS(Particle, x, y, label, label_sum, order, count, any), .space = AG_CONTINUOUS

static float get_float_displacement(float from, float to, float extent) {
    float d = to - from;
    return spatial_fixture.world.wrap && fabsf(d) > extent / 2 ? d - copysignf(extent, d) : d;
}

/* Neighbours must come in storage order. */
static void expect_digests(ag_facilitator *run, size_t stride) {
    ag_agents all = ag_facilitator_agents(run, 0);
    const Particle *particles = all.states;
    float radius = (float)spatial_fixture.world.radius;
    for (size_t i = 0; i < all.count; i += stride) {
        NeighbourDigest digest = {0};
        for (size_t j = 0; j < all.count; j++) {
            float dx = get_float_displacement(particles[i].x, particles[j].x,
                                              (float)spatial_fixture.world.width);
            float dy = get_float_displacement(particles[i].y, particles[j].y,
                                              (float)spatial_fixture.world.height);
            if (j != i && dx * dx + dy * dy < radius * radius)
                add_to_digest(&digest, &particles[j], dx, dy);
        }
        assert_int_equal(particles[i].label_sum, digest.label_sum);
        assert_int_equal(particles[i].order, digest.order);
        assert_int_equal(particles[i].count, digest.count);
        assert_int_equal(particles[i].any, digest.any);
    }
}

static double spread;

/* Near the origin, and often at an integer multiple of the radius, where rounding matters. */
static double sample_near_origin(ag_agent *self) {
    double radii = ag_random_between(self, -spread, spread);
    if (ag_chance(self, 0.3)) radii = round(radii) + ag_random_between(self, -1e-6, 1e-6);
    return radii * spatial_fixture.world.radius;
}

static void create_particle(ag_agent *self) {
    ((Particle *)ag_state(self))->label = (int64_t)(ag_random_bits(self) >> 24);
    double x = sample_near_origin(self);
    ag_move_to(self, x, sample_near_origin(self));
}

static void rules_visit_exactly_their_neighbours_in_random_worlds(void **state) {
    const double sides_in_radii[] = {0.3, 1, 2, 2.5, 3, 3.01, 4, 7.7, 20, 333, 1e5, 1e9, 1.9e13};
    const double radii[] = {1, 0.1, 50, 1e-6}, spreads[] = {0.01, 2, 6, 30};
    uint64_t stream = 2;
    for (int i = 0; i < 250; i++) {
        double radius = radii[ag_stream_below(&stream, AG_COUNT(radii))];
        double width = radius * sides_in_radii[ag_stream_below(&stream, AG_COUNT(sides_in_radii))];
        double height = radius * sides_in_radii[ag_stream_below(&stream, AG_COUNT(sides_in_radii))];
        spread = spreads[ag_stream_below(&stream, AG_COUNT(spreads))];
        ag_isa isa = (ag_isa)(i % AG_ISA_COUNT);
        ag_facilitator *run = spatial_fixture_start(
            (SpatialFixture){{width, height, i % 5, radius},
                             AG_LOCKSTEP,
                             {{PARTICLE_KIND, .create = create_particle, .rule = &digest_rule}},
                             {1 + (int64_t)ag_stream_below(&stream, 200)},
                             .execution.isa = ag_isa_is_supported(isa) ? isa : 0,
                             .seed = i});
        fixture_step(run, 1);
        expect_digests(run, 1);
        ag_facilitator_destroy(run);
    }
}

/* Enough agents for the sort to use several partitions. */
static void a_large_sort_on_threads_gives_the_same_order(void **state) {
    enum { COUNT = 20000 };
    uint64_t hashes[2];
    spread = 60;
    for (int i = 0; i < 4; i++) {
        ag_facilitator *run = spatial_fixture_start(
            (SpatialFixture){{i / 2 ? 1e6 : 120, 120, true, 1},
                             AG_LOCKSTEP,
                             {{PARTICLE_KIND, .create = create_particle, .rule = &digest_rule}},
                             {COUNT},
                             .execution = {i % 2 ? AG_ENGINE_TASKS : 0, i % 2 ? 3 : 0}});
        ((Particle *)ag_facilitator_edit(run, 7))->y = 61;
        fixture_step(run, 1);
        expect_digests(run, 499);
        hashes[i % 2] = ag_facilitator_hash(run);
        if (i % 2) assert_int_equal(hashes[0], hashes[1]);
        ag_facilitator_destroy(run);
    }
}

static void a_cell_is_sorted_by_id_at_any_id_size(void **state) {
    const ag_id steps[] = {1, (ag_id)1 << 35, (ag_id)1 << 55};
    for (size_t i = 0; i < 2 * AG_COUNT(steps); i++) {
        ag_facilitator *run = spatial_fixture_start(
            (SpatialFixture){{100, 100, true, 10}, AG_LOCKSTEP, {{PARTICLE_KIND}}});
        ag_facilitator_reset(run);
        size_t count = i % 2 ? 100 : 20;
        for (size_t j = 0; j < count; j++) {
            Particle particle = {(float)(j * 37 % 100), (float)(j * 11 % 100)};
            assert_int_equal(
                ag_facilitator_supply(run, 0, 1 + (ag_id)j * steps[i / 2], &particle, nullptr), 0);
        }
        assert_int_equal(ag_facilitator_set_up(run, 1, nullptr), AG_OK);
        for (size_t j = 0; j < count; j++)
            *(Particle *)ag_facilitator_edit(run, 1 + (ag_id)j * steps[i / 2]) = (Particle){5, 5};
        ag_agents all = ag_facilitator_agents(run, 0);
        for (size_t j = 0; j < count; j++)
            assert_int_equal(all.ids[j], 1 + (ag_id)j * steps[i / 2]);
        ag_facilitator_destroy(run);
    }
}

static void use_every_feature(ag_agent *self, const NeighbourDigest *digest) {
    store_digest(self, digest);
    ag_move_nearby(self, 2);
    if (ag_chance(self, 0.2)) *(Particle *)ag_spawn(self, 0) = *(Particle *)ag_state(self);
    if (ag_chance(self, 0.1)) ag_die(self);
    if (ag_chance(self, 0.2)) ag_number_set(self, ag_key_of("id"), (double)ag_self(self));
    double id = (double)ag_self(self);
    REQUIRE(self, ag_number_get(self, ag_key_of("id"), id) == id);
    ag_id other = ag_nearby_random(self, 0, 1);
    if (other != AG_NOBODY && ag_chance(self, 0.1)) ag_send(self, other, PING, &digest->label_sum);
    ag_tally(self, 0, 1);
}

static void die_on_message(ag_agent *self, const ag_message *message) { ag_die(self); }

AG_PAIR_RULE(all_features_rule, Particle, init_digest, add_to_digest, use_every_feature,
             NeighbourDigest, label_sum, order, count, any);

static void an_update_may_do_anything_that_an_agent_can(void **state) {
    spread = 8;
    for (ag_order order = AG_LOCKSTEP; order <= AG_SHUFFLED; order++) {
        SpatialFixture fixture = {{16, 16, true, 1},
                                  order,
                                  {{PARTICLE_KIND, .create = create_particle,
                                    .rule = &all_features_rule, .on_message = die_on_message}},
                                  {400}};
        spatial_fixture_expect_deterministic(fixture, 6);
        ag_facilitator *run = spatial_fixture_start(fixture);
        fixture_step(run, 4);
        assert_int_equal(ag_facilitator_progress(run).updates, ag_facilitator_tally(run, 0));
        ag_facilitator_destroy(run);
    }
}

static void a_rule_for_a_kind_in_no_space_is_rejected(void **state) {
    SpatialFixture fixture = {{9, 9}, AG_LOCKSTEP, {rival_kinds[0]}, {3}};
    fixture.kinds[0].space = AG_NOWHERE;
    fixture.kinds[0].create = nullptr;
    fixture_expect_failure(spatial_fixture_start(fixture), 1, "a pair rule needs");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(doubles_a_minimum_and_integers_agree_on_every_instruction_set),
        cmocka_unit_test(rules_visit_exactly_their_neighbours_in_random_worlds),
        cmocka_unit_test(a_large_sort_on_threads_gives_the_same_order),
        cmocka_unit_test(a_cell_is_sorted_by_id_at_any_id_size),
        cmocka_unit_test(an_update_may_do_anything_that_an_agent_can),
        cmocka_unit_test(a_rule_for_a_kind_in_no_space_is_rejected),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
