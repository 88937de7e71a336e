/* Tests that a checkpoint stores the world's definition, and rejects a model that has changed it.
 */
#include "sim/spaces/spatial_fixture.h"

typedef struct {
    double x, y;
} Position;

static const ag_record position_record = AG_FIELDS(Position, x, y);
static const ag_layer layers[] = {{"food", AG_INT32}, {"poison", AG_INT32}};
static const ag_world original = {20, 10, .radius = 5, .layers = AG_TABLE(layers)};

/* Restores a run of `original` into a model that creates `world`. */
static ag_facilitator *restore_into(ag_world world, bool is_supplied, ag_error *error) {
    static const Position position = {1, 2};
    ag_facilitator *run =
        spatial_fixture_start((SpatialFixture){original,
                                               AG_LOCKSTEP,
                                               {{.state = position_record, .space = AG_CONTINUOUS}},
                                               {1},
                                               is_supplied ? &position : nullptr});
    spatial_fixture.world = world;
    return spatial_fixture_restore(run, error);
}

static void expect_rejection(ag_world world, bool is_supplied, const char *expected_message) {
    ag_error error;
    assert_null(restore_into(world, is_supplied, &error));
    assert_int_equal(error.status, AG_BAD_INPUT);
    fixture_expect_message(&error, expected_message);
}

static void a_changed_geometry_is_rejected(void **state) {
    expect_rejection((ag_world){21, 10, .radius = 5, .layers = AG_TABLE(layers)}, false,
                     "world.width was 20, and is now 21");
    expect_rejection((ag_world){20, 10, true, 5, .layers = AG_TABLE(layers)}, false,
                     "world.wrap was 0, and is now 1");
    expect_rejection((ag_world){20, 10, .radius = 1, .layers = AG_TABLE(layers)}, false,
                     "world.radius was 5, and is now 1");
}

static void changed_layers_are_rejected(void **state) {
    const ag_layer swapped[] = {layers[1], layers[0]},
                   retyped[] = {layers[0], {"poison", AG_FLOAT}};
    for (int is_supplied = 0; is_supplied < 2; is_supplied++) {
        ag_world world = original;
        world.layers.items = swapped;
        expect_rejection(world, is_supplied, "layer 0 was 'food' of AG_INT32, and is now 'poison'");
        world.layers.items = retyped;
        expect_rejection(world, is_supplied, "is now 'poison' of AG_FLOAT");
        world.layers.count = 1;
        expect_rejection(world, is_supplied, "world.layers.count was 2, and is now 1");
    }
}

/* `create` may compute the geometry from supplied agents, which are zeroed during a restore. */
static void supplied_agents_keep_the_saved_geometry_through_two_restores(void **state) {
    ag_error error;
    ag_facilitator *run = restore_into((ag_world){1, 1, .layers = AG_TABLE(layers)}, true, &error);
    assert_non_null(run);
    run = spatial_fixture_restore(run, &error);
    assert_non_null(run);
    assert_true(ag_facilitator_world(run)->width == 20 && ag_facilitator_world(run)->radius == 5);
    ag_facilitator_destroy(run);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_changed_geometry_is_rejected),
        cmocka_unit_test(changed_layers_are_rejected),
        cmocka_unit_test(supplied_agents_keep_the_saved_geometry_through_two_restores),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
