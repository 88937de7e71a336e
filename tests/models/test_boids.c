/* One step of boids against an all-pairs reference implementation in double precision. */
#include "support/testing.h"

#include <agency/agency.h>
#include <stdio.h>
#include <stdlib.h>

extern const ag_model ag_model_boids;

typedef struct {
    double x, y;
} Vector;

typedef struct {
    float x, y, vx, vy;
} Boid;

typedef struct {
    double width, height, max_speed, perception_radius, avoid_radius;
    double separation, alignment, cohesion;
} Rules;

/* Set when single precision could give another result: a distance almost equal to a radius, or a
 * sum of vectors that almost cancels. */
static bool is_ill_conditioned;

static Vector add_scaled(Vector a, double weight, Vector b) {
    return (Vector){a.x + weight * b.x, a.y + weight * b.y};
}

static double compute_length(Vector v) { return hypot(v.x, v.y); }

static Vector normalise(Vector v) {
    return compute_length(v) > 0 ? (Vector){v.x / compute_length(v), v.y / compute_length(v)} : v;
}

static Vector compute_direction(Vector v) {
    is_ill_conditioned |= compute_length(v) > 0 && compute_length(v) < 0.02;
    return normalise(v);
}

static Vector compute_displacement(const Rules *rules, Boid from, Boid to) {
    return (Vector){remainder((double)to.x - from.x, rules->width),
                    remainder((double)to.y - from.y, rules->height)};
}

static Vector compute_next_velocity(const Rules *rules, const Boid *flock, int count, int me) {
    Vector velocity = {flock[me].vx, flock[me].vy}, away = {}, velocity_sum = {},
           displacement_sum = {};
    int neighbour_count = 0;
    for (int other = 0; other < count; other++) {
        Vector to = compute_displacement(rules, flock[me], flock[other]);
        is_ill_conditioned |= fabs(compute_length(to) - rules->perception_radius) < 1e-4 ||
                              fabs(compute_length(to) - rules->avoid_radius) < 1e-4 ||
                              fabs(fabs(to.x) - rules->width / 2) < 1e-4 ||
                              fabs(fabs(to.y) - rules->height / 2) < 1e-4;
        if (other == me || compute_length(to) >= rules->perception_radius) continue;
        neighbour_count++;
        if (compute_length(to) < rules->avoid_radius) away = add_scaled(away, -1, normalise(to));
        velocity_sum = add_scaled(velocity_sum, 1, (Vector){flock[other].vx, flock[other].vy});
        displacement_sum = add_scaled(displacement_sum, 1, to);
    }
    Vector next = add_scaled(velocity, rules->separation, away);
    if (neighbour_count) {
        Vector mean = {velocity_sum.x / neighbour_count, velocity_sum.y / neighbour_count};
        next =
            add_scaled(next, rules->alignment, compute_direction(add_scaled(mean, -1, velocity)));
        next = add_scaled(next, rules->cohesion,
                          compute_direction((Vector){displacement_sum.x / neighbour_count,
                                                     displacement_sum.y / neighbour_count}));
    }
    return compute_length(next) > rules->max_speed
               ? add_scaled((Vector){}, rules->max_speed, normalise(next))
               : next;
}

static ag_facilitator *create_simulation(const Rules *rules, const Boid *flock, int count,
                                         bool in_turn) {
    const char *const names[] = {"width",        "height",     "max_speed", "perception_radius",
                                 "avoid_radius", "separation", "alignment", "cohesion"};
    const double values[] = {
        rules->width,        rules->height,     rules->max_speed, rules->perception_radius,
        rules->avoid_radius, rules->separation, rules->alignment, rules->cohesion};
    ag_facilitator *facilitator = ag_facilitator_create(&ag_model_boids, nullptr);
    for (size_t i = 0; i < AG_COUNT(names); i++) {
        char text[AG_VALUE_TEXT];
        (void)snprintf(text, sizeof text, "%.9g", values[i]);
        assert_int_equal(ag_facilitator_set(facilitator, names[i], text, nullptr), AG_OK);
    }
    assert_int_equal(
        ag_facilitator_set(facilitator, "update", in_turn ? "in_turn" : "lockstep", nullptr), 0);
    for (int i = 0; i < count; i++)
        assert_int_equal(ag_facilitator_supply(facilitator, 0, i + 1, &flock[i], nullptr), AG_OK);
    assert_int_equal(ag_facilitator_set_up(facilitator, 1, nullptr), AG_OK);
    return facilitator;
}

/* Returns the number of boids checked. With `in_turn`, the reference uses the actual new state of
 * the earlier boids, so that rounding errors do not accumulate. */
static int expect_step(const Rules *rules, Boid *flock, int count, bool in_turn) {
    ag_facilitator *facilitator = create_simulation(rules, flock, count, in_turn);
    assert_int_equal(ag_facilitator_step(facilitator, 1, nullptr), AG_OK);
    int checked_count = 0;
    for (int i = 0; i < count; i++) {
        Boid actual = *(const Boid *)ag_facilitator_find(facilitator, i + 1, nullptr);
        is_ill_conditioned = false;
        Vector velocity = compute_next_velocity(rules, flock, count, i);
        Boid moved = {(float)(flock[i].x + velocity.x), (float)(flock[i].y + velocity.y)};
        assert_true(actual.x >= 0 && actual.x < rules->width && actual.y >= 0 &&
                    actual.y < rules->height);
        if (!is_ill_conditioned) {
            assert_true(compute_length(add_scaled(velocity, -1, (Vector){actual.vx, actual.vy})) <
                        2e-3);
            assert_true(compute_length(compute_displacement(rules, moved, actual)) < 2e-3);
            checked_count++;
        }
        if (in_turn) flock[i] = actual;
    }
    ag_facilitator_destroy(facilitator);
    return checked_count;
}

static void one_step_follows_the_rules_in_random_worlds(void **state) {
    const double sides[] = {3, 30, 75, 99, 100, 149, 150, 233, 600}, radii[] = {7, 33, 50, 120};
    uint64_t stream = 4;
    int boids = 0, checked_count = 0;
    for (int world = 0; world < 80; world++) {
        Rules rules = {.max_speed = world % 3 ? 4 : 40};
        rules.width = sides[ag_stream_below(&stream, AG_COUNT(sides))];
        rules.height = sides[ag_stream_below(&stream, AG_COUNT(sides))];
        rules.perception_radius = radii[ag_stream_below(&stream, AG_COUNT(radii))];
        rules.avoid_radius = world % 5 ? 20 : 200;
        rules.separation = (double)ag_stream_below(&stream, 5) / 2;
        rules.alignment = (double)ag_stream_below(&stream, 5) / 2;
        rules.cohesion = (double)ag_stream_below(&stream, 5) / 2;
        Boid flock[150];
        int count = 1 + (int)ag_stream_below(&stream, AG_COUNT(flock));
        for (int i = 0; i < count; i++) {
            flock[i].x = (float)(ag_stream_uniform(&stream) * rules.width * 0.99999);
            flock[i].y = (float)(ag_stream_uniform(&stream) * rules.height * 0.99999);
            flock[i].vx = (float)(ag_stream_uniform(&stream) * 6 - 3);
            flock[i].vy = (float)(ag_stream_uniform(&stream) * 6 - 3);
            if (i % 20 == 19) { /* Coincident boids. */
                flock[i].x = flock[i - 1].x;
                flock[i].y = flock[i - 1].y;
            }
        }
        checked_count += expect_step(&rules, flock, count, world % 2);
        boids += count;
    }
    assert_true(checked_count > boids * 0.9);
}

static void a_zero_vector_exerts_no_force_and_radii_are_strict(void **state) {
    Rules rules = {400, 400, 4, 50, 20, 1, 1, 1};
    const Boid flock[] = {{9, 9, 0.1F, 0.7F}, {9, 9, 0.1F, 0.7F}, {9, 9, 0.1F, 0.7F},
                          {9, 9, 0.1F, 0.7F}, {200, 200},         {230, 240},
                          {100, 300},         {120, 300}};
    const float vx[] = {0.1F, 0.1F, 0.1F, 0.1F, 0, 0, 1, -1};
    ag_facilitator *facilitator = create_simulation(&rules, flock, AG_COUNT(flock), false);
    assert_int_equal(ag_facilitator_step(facilitator, 1, nullptr), AG_OK);
    for (size_t i = 0; i < AG_COUNT(flock); i++) {
        const Boid *actual = ag_facilitator_find(facilitator, (ag_id)i + 1, nullptr);
        assert_true(actual->vx == vx[i] && actual->vy == flock[i].vy);
    }
    ag_facilitator_destroy(facilitator);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_step_follows_the_rules_in_random_worlds),
        cmocka_unit_test(a_zero_vector_exerts_no_force_and_radii_are_strict),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
