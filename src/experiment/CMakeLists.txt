agency_add_library(agency_experiment)
target_link_libraries(agency_experiment PUBLIC agency_run)

# Each directory uses only those before it.
add_subdirectory(statistics)
add_subdirectory(results)
add_subdirectory(sweep)
add_subdirectory(tournament)
