agency_add_tests(
    market/test_command.py
    market/test_faults.c
    market/test_games.c
    market/test_races.c
    prisoners/test_population.c
    prisoners/test_strategies.py
    test_boids.c
    test_boids_command.py
    test_circles.py
    test_classics.py
    test_epidemic.py
    test_messaging.py
    test_starting_agents.py
    test_ultradome.c)

target_sources(test_support PRIVATE
    market/check_auction.c
    market/check_game.c
    market/check_negotiation.c
    market/check_settlement.c
    market/transcript.c
    model_fixture.c)

# The benchmarks compile this model at run time. This target applies the warnings and the linter.
add_library(bench_hub OBJECT ${PROJECT_SOURCE_DIR}/bench/models/star_graph.c)
target_link_libraries(bench_hub PRIVATE agency)

# Runs the example that registers a weapon and a skin with the Ultra Dome.
add_executable(test_models_laser ${PROJECT_SOURCE_DIR}/examples/laser.c)
target_link_libraries(test_models_laser PRIVATE agency_models)
add_test(NAME models/laser COMMAND test_models_laser)
set_tests_properties(models/laser PROPERTIES PASS_REGULAR_EXPRESSION "with a beam .* wins")

# The tests run this example through the command. This target applies the warnings and the linter.
add_library(example_predators OBJECT ${PROJECT_SOURCE_DIR}/examples/predators.c)
target_link_libraries(example_predators PRIVATE agency)
