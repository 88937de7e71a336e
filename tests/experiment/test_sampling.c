/* The samplers, against the properties that define them. */
#include "support/testing.h"

#include "experiment/statistics/sampling.h"
#include <stdlib.h>

static void permutations_reach_every_index_once(void **state) {
    for (uint64_t count = 1; count < 300; count++) {
        bool is_visited[300] = {0};
        for (uint64_t i = 0; i < count; i++) {
            uint64_t image = ag_permute(count * 77, i, count);
            assert_true(image < count && !is_visited[image]);
            is_visited[image] = true;
        }
    }
}

static void permutations_are_unbiased(void **state) {
    enum { COUNT = 5, KEYS = 20000 };
    int hit_counts[COUNT][COUNT] = {0};
    for (uint64_t key = 0; key < KEYS; key++)
        for (int i = 0; i < COUNT; i++) hit_counts[i][ag_permute(key << 20, i, COUNT)]++;
    for (int i = 0; i < COUNT; i++)
        for (int j = 0; j < COUNT; j++) assert_in_range(hit_counts[i][j], 3750, 4250);
}

static void a_latin_hypercube_fills_each_stratum(void **state) {
    enum { COUNT = 1000 };
    bool is_visited[COUNT] = {0};
    for (int i = 0; i < COUNT; i++) {
        int stratum = (int)(ag_sample_latin(9, i, COUNT) * COUNT);
        assert_false(is_visited[stratum]);
        is_visited[stratum] = true;
    }
}

/* Joe and Kuo's recurrence for the expected dimension, x^2 + x + 1 from 1 and 3. */
static void sobol_directions_follow_the_recurrence(void **state) {
    static const uint32_t expected[] = {1, 3, 3, 9, 29, 23, 71, 197};
    ag_sobol_dimension generator = ag_sobol_get_dimension(2);
    for (size_t bit = 0; bit < AG_COUNT(expected); bit++)
        assert_int_equal(generator.directions[bit] >> (31 - bit), expected[bit]);
}

static void every_sobol_dimension_fills_each_stratum(void **state) {
    enum { COUNT = 2048 };
    for (int dimension = 0; dimension < AG_SOBOL_DIMENSIONS; dimension++) {
        ag_sobol_dimension generator = ag_sobol_get_dimension(dimension);
        bool is_visited[COUNT] = {0};
        for (int i = 0; i < COUNT; i++) {
            int stratum = (int)(ag_sample_sobol(&generator, dimension, i) * COUNT);
            assert_false(is_visited[stratum]);
            is_visited[stratum] = true;
        }
    }
}

static void the_first_two_sobol_dimensions_fill_boxes_of_every_shape(void **state) {
    enum { BITS = 8, COUNT = 1 << BITS };
    ag_sobol_dimension x_dimension = ag_sobol_get_dimension(0),
                       y_dimension = ag_sobol_get_dimension(1);
    for (int columns = 1; columns <= COUNT; columns *= 2) {
        bool is_visited[COUNT] = {0};
        int rows = COUNT / columns;
        for (int i = 0; i < COUNT; i++) {
            int box = (int)(ag_sample_sobol(&x_dimension, 1, i) * columns) * rows +
                      (int)(ag_sample_sobol(&y_dimension, 2, i) * rows);
            assert_false(is_visited[box]);
            is_visited[box] = true;
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(permutations_reach_every_index_once),
        cmocka_unit_test(permutations_are_unbiased),
        cmocka_unit_test(a_latin_hypercube_fills_each_stratum),
        cmocka_unit_test(sobol_directions_follow_the_recurrence),
        cmocka_unit_test(every_sobol_dimension_fills_each_stratum),
        cmocka_unit_test(the_first_two_sobol_dimensions_fill_boxes_of_every_shape),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
