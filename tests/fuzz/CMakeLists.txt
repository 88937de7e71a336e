agency_add_tests(
    test_readers.c)

target_sources(test_support PRIVATE
    readers.c)

# Only `make fuzz` builds this, since it needs Clang.
add_executable(fuzz EXCLUDE_FROM_ALL guided.c)
target_link_libraries(fuzz PRIVATE test_support)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
set_target_properties(fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
