/* Tests the three graph generators against their known statistics. */
#include "support/testing.h"

#include "spatial/graph.h"

#include <math.h>

static ag_graph generate_graph(ag_network parameters, uint64_t seed) {
    ag_graph graph = {parameters.directed};
    assert_int_equal(ag_graph_validate_parameters(&parameters, nullptr), AG_OK);
    assert_int_equal(ag_graph_generate(&graph, &parameters, seed << 32, nullptr), AG_OK);
    return graph;
}

static double get_degree_fraction(const ag_graph *graph, uint32_t min_degree, uint32_t max_degree) {
    int count = 0;
    for (int32_t node = 0; node < graph->node_count; node++)
        count +=
            graph->out.rows[node].count >= min_degree && graph->out.rows[node].count <= max_degree;
    return (double)count / graph->node_count;
}

static double compute_clustering(const ag_graph *graph) {
    double triples = 0, closed = 0;
    for (int32_t node = 0; node < graph->node_count; node++) {
        ag_links links = ag_adjacency_get_links(&graph->out, node);
        for (size_t i = 0; i < links.count; i++)
            for (size_t j = 0; j < i; j++, triples++)
                closed += ag_graph_get_weight(graph, (ag_edge){links.nodes[i], links.nodes[j]});
    }
    return closed / triples;
}

static void a_random_graph_links_every_pair_with_equal_probability(void **state) {
    for (int directed = 0; directed < 2; directed++) {
        double counts[5][5] = {{0}};
        for (uint64_t seed = 0; seed < 4000; seed++) {
            ag_graph graph =
                generate_graph((ag_network){5, AG_RANDOM_GRAPH, 1, .directed = directed}, seed);
            for (int i = 0; i < 25; i++)
                counts[i / 5][i % 5] += ag_graph_get_weight(&graph, (ag_edge){i / 5, i % 5});
            ag_graph_free(&graph);
        }
        for (int i = 0; i < 25; i++)
            assert_true(i / 5 == i % 5 ? counts[i / 5][i % 5] == 0
                                       : fabs(counts[i / 5][i % 5] - 1000) < 110);
    }
    ag_graph graph = generate_graph((ag_network){20000, AG_RANDOM_GRAPH, 3}, 1);
    for (uint32_t degree = 0; degree < 8; degree++)
        assert_true(fabs(get_degree_fraction(&graph, degree, degree) -
                         exp(-3) * pow(3, degree) / tgamma(degree + 1)) < 0.012);
    ag_graph_free(&graph);
}

/* A ring of degree k has a clustering of 3(k - 2) / 4(k - 1), and a triangle needs all its links.
 */
static void rewiring_preserves_link_count_and_reduces_clustering(void **state) {
    for (int tenths = 0; tenths <= 10; tenths += 2) {
        ag_graph graph = generate_graph((ag_network){2000, AG_SMALL_WORLD, 10, tenths / 10.0}, 1);
        assert_int_equal(graph.link_count, 10000);
        assert_true(fabs(compute_clustering(&graph) - 2.0 / 3 * pow(1 - tenths / 10.0, 3)) < 0.02);
        ag_graph_free(&graph);
    }
}

/* With m links a node, a fraction m(m + 1) / k(k + 1) has a degree of k or more. */
static void a_scale_free_graph_has_a_power_law(void **state) {
    ag_graph graph = generate_graph((ag_network){30000, AG_SCALE_FREE, 6}, 1);
    assert_int_equal(graph.link_count, 3 * 30000 - 6);
    for (uint32_t degree = 3; degree < 40; degree *= 2)
        assert_true(
            fabs(get_degree_fraction(&graph, degree, UINT32_MAX) * degree * (degree + 1) / 12 - 1) <
            0.12);
    ag_graph_free(&graph);
}

static void an_excessive_degree_gives_a_complete_graph(void **state) {
    for (int32_t nodes = 0; nodes < 7; nodes++) {
        for (ag_topology topology = AG_RANDOM_GRAPH; topology <= AG_SCALE_FREE; topology++) {
            ag_graph full = generate_graph((ag_network){nodes, topology, 100, 1}, 1);
            ag_graph empty = generate_graph((ag_network){nodes, topology, 0, 1}, 1);
            assert_true(full.node_count == nodes && full.link_count == nodes * (nodes - 1) / 2 &&
                        empty.link_count == 0);
            ag_graph_free(&full);
            ag_graph_free(&empty);
        }
    }
}

static void invalid_parameters_are_rejected(void **state) {
    static const ag_network invalid_parameters[] = {{-1},
                                                    {9, 3},
                                                    {9, AG_RANDOM_GRAPH, NAN},
                                                    {9, AG_SMALL_WORLD, 3},
                                                    {9, AG_SMALL_WORLD, 2, 1.5},
                                                    {9, AG_SCALE_FREE, 2.5, .directed = true},
                                                    {1000000, AG_RANDOM_GRAPH, 1e5}};
    for (size_t i = 0; i < AG_COUNT(invalid_parameters); i++)
        assert_int_equal(ag_graph_validate_parameters(&invalid_parameters[i], nullptr),
                         AG_BAD_INPUT);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_random_graph_links_every_pair_with_equal_probability),
        cmocka_unit_test(rewiring_preserves_link_count_and_reduces_clustering),
        cmocka_unit_test(a_scale_free_graph_has_a_power_law),
        cmocka_unit_test(an_excessive_degree_gives_a_complete_graph),
        cmocka_unit_test(invalid_parameters_are_rejected),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
