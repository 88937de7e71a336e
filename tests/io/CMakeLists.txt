agency_add_tests(
    test_agents.c
    test_checkpoint.c
    test_edges.c
    test_json.c
    test_network_formats.c
    test_output.c)

target_sources(test_support PRIVATE
    messaging_state_model.c
    network_text.c
    spatial_state_model.c)
