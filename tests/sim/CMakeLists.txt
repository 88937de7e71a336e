agency_add_tests(
    async/test_agents.c
    async/test_stress.c
    spaces/test_continuous.c
    spaces/test_grid.c
    spaces/test_idle_agents.c
    spaces/test_lanes.c
    spaces/test_layers.c
    spaces/test_network.c
    spaces/test_world_definition.c
    test_attribute_keys.c
    test_attributes.c
    test_determinism.c
    test_lifecycle.c
    test_message_order.c
    test_merge.c
    test_messages.c
    test_model.c
    test_random_models.c
    test_run_control.c
    test_time.c)

target_sources(test_support PRIVATE
    fixture.c
    models/all_features_model.c
    models/random_model.c
    spaces/spatial_fixture.c)
