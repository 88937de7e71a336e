/* Tests layers: writes in lockstep and sequential phases, and diffusion. */
#include "sim/spaces/spatial_fixture.h"

#include <string.h>

enum { BYTES, SHORTS, INTS, FLOATS, DOUBLES };
static const ag_layer layers[] = {{"bytes", AG_UINT8},
                                  {"shorts", AG_UINT16},
                                  {"ints", AG_INT32},
                                  {"floats", AG_FLOAT},
                                  {"doubles", AG_DOUBLE}};

static const ag_record agent_record = TEST_AGENT_FIELDS;

static SpatialFixture make_fixture(ag_order order, void (*update)(ag_agent *self), int64_t count) {
    return (SpatialFixture){{5, 4, .layers = AG_TABLE(layers)},
                            order,
                            {{.state = agent_record, .update = update}},
                            {count}};
}

static double get_first_double(ag_facilitator *run) {
    return *(const double *)ag_facilitator_layer(run, DOUBLES);
}

static void try_each_type(ag_agent *self) {
    const double inputs[] = {-3, 7.75, 1e10, NAN};
    const double stored[][4] = {{0, 7, 255, 0}, {0, 7, 65535, 0}, {-3, 7, INT32_MAX, 0}};
    for (int layer = BYTES; layer <= DOUBLES; layer++)
        for (int i = 0; i < (layer <= INTS ? 4 : 3); i++) {
            ag_layer_set(self, layer, -1, 5, inputs[i]);
            double expected = layer <= INTS ? stored[layer][i] : inputs[i];
            REQUIRE(self, ag_layer_get(self, layer, 4, 1) == expected);
            REQUIRE(self, ag_layer_get(self, layer, 3, 1) == 0);
        }
}

static void values_are_clamped_and_coordinates_wrap(void **state) {
    SpatialFixture fixture = make_fixture(AG_IN_TURN, try_each_type, 1);
    fixture.world.wrap = true;
    ag_facilitator *run = spatial_fixture_start(fixture);
    uint64_t hash = ag_facilitator_hash(run);
    fixture_step(run, 1);
    assert_int_not_equal(ag_facilitator_hash(run), hash);
    assert_null(ag_facilitator_layer(run, DOUBLES + 1));
    ag_facilitator_destroy(run);
    fixture_expect_failure(spatial_fixture_start(make_fixture(AG_IN_TURN, try_each_type, 1)), 1,
                           "(-1, 5) is off layer 'bytes', which is 5 by 4");
}

static void set_and_add(ag_agent *self) {
    ag_layer_add(self, DOUBLES, 0, 0, 100);
    ag_layer_set(self, DOUBLES, 0, 0, -1);
    ag_layer_set(self, DOUBLES, 0, 0, (double)ag_self(self));
    REQUIRE(self, ag_layer_get(self, DOUBLES, 0, 0) == 0);
}

static void expect_writes_applied(ag_agent *self) {
    REQUIRE(self, ag_layer_get(self, DOUBLES, 0, 0) > 300);
}

static void lockstep_writes_are_deferred_and_conflicts_are_unbiased(void **state) {
    int wins[4] = {0};
    for (int seed = 0; seed < 300; seed++) {
        SpatialFixture fixture = make_fixture(AG_LOCKSTEP, set_and_add, 3);
        fixture.seed = seed;
        fixture.update_facilitator = seed % 2 ? expect_writes_applied : nullptr;
        ag_facilitator *run = spatial_fixture_start(fixture);
        fixture_step(run, 1);
        assert_in_range(get_first_double(run), 301, 303);
        wins[(int)get_first_double(run) - 300]++;
        ag_facilitator_destroy(run);
    }
    for (int id = 1; id <= 3; id++) assert_in_range(wins[id], 70, 130);
}

static void write_randomly(ag_agent *self) {
    for (int i = 0; i < 3; i++) {
        int layer = (int)ag_random_below(self, 5), x = (int)ag_random_below(self, 5);
        double value = ag_random(self) + ag_layer_get(self, FLOATS, x, 2) / 1000;
        (ag_chance(self, 0.01) ? ag_layer_set : ag_layer_add)(self, layer, x, i, value);
    }
}

static void diffuse_floats(ag_agent *self) { ag_layer_diffuse(self, FLOATS, 0.1); }

static void layers_are_deterministic_across_threads_and_checkpoints(void **state) {
    SpatialFixture fixture = make_fixture(AG_LOCKSTEP, write_randomly, 3000);
    fixture.update_facilitator = diffuse_floats;
    spatial_fixture_expect_deterministic(fixture, 4);
}

enum { MAX_CELLS = 42 };

/* The reference transfers each flow to a neighbour separately. */
static void compare_diffusion(ag_agent *self) {
    const int adjacent[] = {[AG_SQUARE] = 8, [AG_DIAMOND] = 4, [AG_HEXAGON] = 6};
    int width = (int)spatial_fixture.world.width, cells = width * (int)spatial_fixture.world.height;
    double *values = ag_layer_cells(self, DOUBLES), expected[MAX_CELLS], fraction = ag_random(self);
    float *floats = ag_layer_cells(self, FLOATS);
    for (int i = 0; i < cells; i++) expected[i] = values[i] = floats[i] = (float)ag_random(self);
    for (int i = 0; i < cells; i++) {
        ag_cells around = ag_cells_around(self, i % width, i / width, 1);
        double flow = values[i] * fraction / adjacent[spatial_fixture.world.shape];
        for (size_t j = 0; j < around.count; j++) {
            expected[i] -= flow;
            expected[around.items[j].y * width + around.items[j].x] += flow;
        }
    }
    ag_layer_diffuse(self, DOUBLES, fraction);
    ag_layer_diffuse(self, FLOATS, fraction);
    for (int i = 0; i < cells; i++)
        REQUIRE(self,
                fabs(values[i] - expected[i]) < 1e-14 && fabs(floats[i] - expected[i]) < 1e-6);
}

static void diffusion_matches_the_reference(void **state) {
    const int sides[][3] = {{1, 1, 0}, {1, 5, 0}, {6, 1, 0}, {7, 5, 0}, {3, 4, 1}, {7, 6, 1}};
    for (size_t i = 0; i < 3 * AG_COUNT(sides); i++) {
        SpatialFixture fixture = make_fixture(AG_IN_TURN, compare_diffusion, 1);
        const int *side = sides[i / 3];
        fixture.world =
            (ag_world){side[0], side[1], side[2], .shape = i % 3, .layers = AG_TABLE(layers)};
        ag_facilitator *run = spatial_fixture_start(fixture);
        fixture_step(run, 1);
        ag_facilitator_destroy(run);
    }
}

static void diffuse_bytes(ag_agent *self) { ag_layer_diffuse(self, BYTES, 0.5); }
static void read_missing_layer(ag_agent *self) { (void)ag_layer_get(self, 5, 0, 0); }

static void errors_name_their_cause(void **state) {
    fixture_expect_failure(spatial_fixture_start(make_fixture(AG_LOCKSTEP, diffuse_floats, 1)), 1,
                           "only the facilitator");
    fixture_expect_failure(spatial_fixture_start(make_fixture(AG_IN_TURN, diffuse_bytes, 1)), 1,
                           "float or double");
    fixture_expect_failure(spatial_fixture_start(make_fixture(AG_IN_TURN, read_missing_layer, 1)),
                           1, "no layer 5");
    const ag_layer green[] = {{"grass", AG_UINT8, "green"}};
    spatial_fixture_expect_rejection((SpatialFixture){{2, 2, .layers = AG_TABLE(green)}},
                                     "tint 'green'");
}

static void the_layer_table_is_copied(void **state) {
    ag_layer temporary[] = {{"grass", AG_UINT8}};
    ag_facilitator *run =
        spatial_fixture_start((SpatialFixture){{2, 2, .layers = AG_TABLE(temporary)}});
    temporary[0] = (ag_layer){0};
    assert_string_equal(ag_facilitator_world(run)->layers.items[0].name, "grass");
    ag_facilitator_destroy(run);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_are_clamped_and_coordinates_wrap),
        cmocka_unit_test(lockstep_writes_are_deferred_and_conflicts_are_unbiased),
        cmocka_unit_test(layers_are_deterministic_across_threads_and_checkpoints),
        cmocka_unit_test(diffusion_matches_the_reference),
        cmocka_unit_test(errors_name_their_cause),
        cmocka_unit_test(the_layer_table_is_copied),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
