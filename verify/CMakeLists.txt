# The schedule explorer. It replaces the runtime of GCC's thread sanitizer, so it needs GCC and no sanitizer.
if(AGENCY_SANITIZE OR NOT CMAKE_C_COMPILER_ID STREQUAL GNU OR NOT CMAKE_BUILD_TYPE STREQUAL Release)
    return()
endif()
pkg_check_modules(LIBDW REQUIRED IMPORTED_TARGET libdw)
set(root ${PROJECT_SOURCE_DIR})
set(CMAKE_C_FLAGS_RELEASE "-O2 -g1")
set(CMAKE_POSITION_INDEPENDENT_CODE OFF)
include_directories(${root}/include ${root}/src .)

# The code under test: the core library's sources, except those that the explorer replaces or runs on.
get_target_property(core agency SOURCES)
list(FILTER core EXCLUDE REGEX "/sync/platform\\.c$|/src/fiber/|\\.cpp$")
add_library(explored STATIC ${core} ${root}/models/boids.c)
set_target_properties(explored PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

set(scenarios
    scenarios/async.c
    scenarios/engines.c
    scenarios/litmus.c
    scenarios/monitors.c
    scenarios/steps.c)
add_library(explored_scenarios STATIC ${scenarios})
foreach(library explored explored_scenarios)
    target_compile_options(${library} PRIVATE -O1 -U_FORTIFY_SOURCE -fsanitize=thread
        -fno-omit-frame-pointer -include ${CMAKE_CURRENT_SOURCE_DIR}/explorer/interceptors.h)
endforeach()

# The uninstrumented library is linked last, so it supplies only fibers and float conversion.
add_executable(explore
    explorer/atomics.c
    explorer/heap.c
    explorer/interceptors.c
    explorer/main.c
    explorer/races.c
    explorer/search.c
    explorer/threads.c
    explorer/trace.c)
agency_registry(explore explorer/scenario.h scenario_table scenario_tables scenarios_ ${scenarios})
target_link_libraries(explore PRIVATE explored_scenarios explored agency PkgConfig::LIBDW -no-pie)

# GCC itself declares the sanitizer's entry points.
target_compile_options(explore PRIVATE -Wno-missing-prototypes)

find_program(PYTHON python3 HINTS /usr/bin REQUIRED)
add_test(NAME verify/quick COMMAND ${PYTHON} -B ${root}/verify/check.py --quick --jobs 1)
add_test(NAME verify/checkers COMMAND ${PYTHON} -B ${root}/verify/test_checkers.py)
set_tests_properties(verify/quick verify/checkers PROPERTIES
    TIMEOUT 300 ENVIRONMENT AGENCY=${PROJECT_BINARY_DIR}/agency)
