agency_add_tests(
    test_examples.py
    test_runs.py)

add_executable(golden_laser ${PROJECT_SOURCE_DIR}/examples/laser.c)
target_link_libraries(golden_laser PRIVATE agency_models)
