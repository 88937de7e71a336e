agency_add_tests(
    test_boid_stacks.c
    test_jobs.c
    test_parallel_for.c
    test_scheduler.c
    test_tuner.c)

# Builds the program in docs/engines.md, and runs it as a test.
set(manual_path ${PROJECT_SOURCE_DIR}/docs/engines.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${manual_path})
file(READ ${manual_path} manual_text)
string(REGEX REPLACE ".*```c\n([^`]*)```.*" "\\1" program "${manual_text}")
file(CONFIGURE OUTPUT engine_manual.c CONTENT "${program}" @ONLY)
add_executable(test_engine_manual ${CMAKE_CURRENT_BINARY_DIR}/engine_manual.c)
target_link_libraries(test_engine_manual PRIVATE agency)
add_test(NAME engine/manual COMMAND test_engine_manual)
set_tests_properties(engine/manual PROPERTIES TIMEOUT 300)
