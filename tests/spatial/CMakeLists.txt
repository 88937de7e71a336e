agency_add_tests(
    test_graph_generate.c
    test_spatial_index.c)
