/* Tests that the spatial hash changes neither a query's results nor their order.
 */
#include "support/testing.h"

#include "spatial/spatial_index.h"

#include <math.h>

enum { SORTED_COUNT = 1500, MAX_COUNT = 2000 };

static ag_point points[MAX_COUNT];
static const ag_id ids[MAX_COUNT];
static ag_position_view view = {
    (char *)points, .stride = sizeof(ag_point), {0, sizeof(double), 2 * sizeof(double)}};

/* Within `distance` of `centre` along each axis, before the boundary conditions. */
static ag_point sample_point(const ag_cell_layout *layout, ag_point centre, double distance,
                             uint64_t *stream) {
    AG_FOR_EACH_WORLD_AXIS(axis, layout->has_depth)
    centre.coordinates[axis] += (2 * ag_stream_uniform(stream) - 1) * distance;
    assert_int_equal(ag_point_apply_boundary(layout, &centre, 0, nullptr), AG_OK);
    return centre;
}

/* Returns the number of results. */
static size_t compare_queries(ag_spatial_index indexes[2], ag_point centre, double radius) {
    ag_neighbour_array results[2] = {};
    ag_uint32_array scratch = {};
    for (int i = 0; i < 2; i++) {
        ag_spatial_query query = {view, ids, 0, AG_NO_SLOT, centre, radius, &results[i]};
        assert_true(ag_spatial_index_search(&indexes[i], &query, &scratch));
    }
    size_t count = results[0].count;
    assert_int_equal(results[1].count, count);
    for (size_t i = 0; i < count; i++)
        assert_int_equal(results[0].items[i].id, results[1].items[i].id);
    ag_array_free(&results[0]);
    ag_array_free(&results[1]);
    ag_array_free(&scratch);
    return count;
}

static void compare_indexes(ag_engine *engine, ag_world world, double spread, uint64_t stream) {
    ag_cell_layout layout = ag_cell_layout_create(&world, true, SORTED_COUNT);
    for (size_t slot = 0; slot < MAX_COUNT; slot++)
        points[slot] = sample_point(&layout, (ag_point){}, spread, &stream);
    ag_spatial_index indexes[2] = {};
    view.count = SORTED_COUNT;
    view.has_depth = layout.has_depth;
    for (int i = 0; i < 2; i++) {

        ag_cell_sort sort = {engine, AG_ISA_SCALAR, layout, view, ids};
        assert_int_equal(ag_spatial_index_build(&indexes[i], &sort, nullptr), AG_OK);
        assert_true(ag_spatial_index_begin_updates(&indexes[i], &view));
    }
    indexes[0].max_hashed_radius = 0;
    indexes[1].max_hashed_radius = INFINITY;
    view.count = MAX_COUNT;
    size_t result_count = 0;
    for (int turn = 0; turn < 300; turn++) {
        uint32_t slot = (uint32_t)ag_stream_below(&stream, MAX_COUNT);
        points[slot] = sample_point(&layout, points[slot], turn % 3 ? 0.2 : 3, &stream);
        for (int i = 0; i < 2; i++)
            if (turn % 10)
                assert_true(ag_spatial_index_update(
                    &indexes[i], slot, points[slot].coordinates[AG_X],
                    points[slot].coordinates[AG_Y], points[slot].coordinates[AG_Z]));
            else
                ag_spatial_index_remove(&indexes[i], slot);
        result_count += compare_queries(indexes, points[slot], 1.5 * ag_stream_uniform(&stream));
    }
    assert_true(result_count > 200);
    for (int i = 0; i < 2; i++) ag_spatial_index_free(&indexes[i]);
}

/* The widest worlds also put every agent in a few cells, which removal must bisect. */
static void the_hash_preserves_results_and_their_order(void **state) {
    const double sides[] = {2, 7, 40, 1e6, 1e15};
    ag_engine *engine =
        ag_engine_create(&(ag_engine_type){AG_ENGINE_SEQUENTIAL}, &(int){}, nullptr);
    for (size_t i = 0; i < 50; i++)
        compare_indexes(engine,
                        (ag_world){sides[i % 5], sides[i / 5 % 5], i / 25, i % 3 ? 1 : 0,
                                   .depth = i % 4 ? 0 : sides[i / 4 % 5]},
                        8, ag_mix(i + 1));
    ag_engine_destroy(engine);
}

/* The cluster is a square lattice with a spacing of 1. */
static void queries_in_a_cluster_have_few_candidates(void **state) {
    ag_engine *engine =
        ag_engine_create(&(ag_engine_type){AG_ENGINE_SEQUENTIAL}, &(int){}, nullptr);
    view.count = MAX_COUNT;
    view.has_depth = false;
    for (int slot = 0; slot < MAX_COUNT; slot++)
        points[slot] = (ag_point){{slot % 50, floor(slot / 50.0)}};
    const ag_world worlds[] = {{1e15, 1e15, .radius = 1}, {1e15, 1e15}, {1e5, 1e5, true}};
    for (size_t i = 0; i < AG_COUNT(worlds); i++) {
        ag_spatial_index index = {};
        ag_cell_sort sort = {engine, AG_ISA_SCALAR,
                             ag_cell_layout_create(&worlds[i], true, MAX_COUNT), view, ids};
        assert_int_equal(ag_spatial_index_build(&index, &sort, nullptr), AG_OK);
        ag_neighbour_array results = {};
        ag_uint32_array candidates = {};
        size_t candidate_count = 0;
        for (uint32_t slot = 0; slot < MAX_COUNT; slot++) {
            ag_spatial_query query = {view, ids, 0, slot, points[slot], 1.1, &results};
            assert_true(ag_spatial_index_search(&index, &query, &candidates));
            candidate_count += candidates.count;
        }
        assert_int_equal(results.count, 2 * (49 * 40 + 50 * 39));
        assert_in_range(candidate_count, results.count, 50 * MAX_COUNT);
        ag_array_free(&results);
        ag_array_free(&candidates);
        ag_spatial_index_free(&index);
    }
    ag_engine_destroy(engine);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_hash_preserves_results_and_their_order),
        cmocka_unit_test(queries_in_a_cluster_have_few_candidates),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
