# test_NAME.c is a cmocka program, and test_NAME.py a unittest module. tests/io/test_json.c becomes
# the target `test_io_json` and the test `io/json`.
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
find_program(PYTHON python3 HINTS /usr/bin REQUIRED) # The interpreter for Debian's packages.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# Fixtures and models shared by the tests. Each directory adds its own sources.
add_library(test_support STATIC support/temporary_directory.c)
target_include_directories(test_support PUBLIC . ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR})
target_compile_definitions(test_support PUBLIC AGENCY_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(test_support PUBLIC agency_all PkgConfig::CMOCKA)

set(test_environment AGENCY=${PROJECT_BINARY_DIR}/agency AGENCY_SANITIZE=${AGENCY_SANITIZE}
    PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/support PYTHONDONTWRITEBYTECODE=1
    XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/cache TSAN_OPTIONS=atexit_sleep_ms=0)

# Registers the listed test files. An unlisted test file in the directory is an error.
function(agency_add_tests)
    file(GLOB_RECURSE unlisted_files RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.c test_*.py)
    list(REMOVE_ITEM unlisted_files ${ARGN})
    if(unlisted_files)
        message(FATAL_ERROR "agency_add_tests does not list ${unlisted_files}")
    endif()
    cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME directory)
    foreach(file ${ARGN})
        string(REGEX REPLACE "test_([^/]*)\\.(c|py)$" "\\1" name ${directory}/${file})
        if(file MATCHES "\\.c$")
            string(REPLACE / _ target test_${name})
            add_executable(${target} ${file})
            target_link_libraries(${target} PRIVATE test_support)
            add_test(NAME ${name} COMMAND ${target})
        else()
            # A Python test runs in the release build, and in those named by a line such as
            # `# Also under: address thread`.
            file(STRINGS ${file} other_builds REGEX "^# Also under:")
            string(REGEX MATCH "^[a-z]+" sanitizer "${AGENCY_SANITIZE}")
            if(sanitizer AND NOT other_builds MATCHES "${sanitizer}")
                continue()
            endif()
            string(APPEND name .py)
            add_test(NAME ${name} COMMAND ${PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/${file})
        endif()
        set_tests_properties(${name} PROPERTIES TIMEOUT 300 ENVIRONMENT "${test_environment}")
    endforeach()
endfunction()

add_subdirectory(base)
add_subdirectory(sync)
add_subdirectory(fiber)
add_subdirectory(engine)
add_subdirectory(spatial)
add_subdirectory(sim)
add_subdirectory(io)
add_subdirectory(render)
add_subdirectory(formats)
add_subdirectory(golden)
add_subdirectory(fuzz)
add_subdirectory(protocol)
add_subdirectory(loader)
add_subdirectory(run)
add_subdirectory(experiment)
add_subdirectory(models)
add_subdirectory(viewer)
add_subdirectory(cli)
add_subdirectory(python)
add_subdirectory(bench)
add_subdirectory(verify)
