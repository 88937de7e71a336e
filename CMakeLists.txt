cmake_minimum_required(VERSION 4.4)
project(Agency VERSION 0.2.0 LANGUAGES C CXX)

include(cmake/flags.cmake)
include(cmake/helpers.cmake)
include(GNUInstallDirs)
enable_testing()

find_package(PkgConfig REQUIRED)
option(BUILD_TESTING "Build the tests and the verifier" ON)

# All the libraries, for the hosts and the tests.
add_library(agency_all INTERFACE)
target_link_libraries(agency_all INTERFACE agency_models agency_loader agency_experiment)

add_subdirectory(src)
add_subdirectory(models)
add_subdirectory(viewer)
add_subdirectory(cli)
add_subdirectory(python)
add_subdirectory(bench)
if(BUILD_TESTING)
    add_subdirectory(tests)
    add_subdirectory(verify)
endif()

include(cmake/install.cmake)
