agency_add_tests(
    test_pictures.py
    test_server.py)

# The tests in a real browser. They run in the release build only, and alone, since software WebGL
# takes every processor.
if(NOT AGENCY_SANITIZE)
    add_test(NAME viewer/page.js COMMAND node ${CMAKE_CURRENT_SOURCE_DIR}/test_page.js)
    set_tests_properties(viewer/page.js PROPERTIES TIMEOUT 300 RUN_SERIAL ON ENVIRONMENT
        "AGENCY=${PROJECT_BINARY_DIR}/agency;XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/cache")
endif()
