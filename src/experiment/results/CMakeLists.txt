target_sources(agency_experiment PRIVATE
    aggregate.c csv_export.c database.c diagnostics.c figure.c plot.c reader.c sensitivity.c warning_set.c)

pkg_check_modules(SQLITE REQUIRED sqlite3>=3.33)
target_link_libraries(agency_experiment PUBLIC ${SQLITE_LINK_LIBRARIES})
target_include_directories(agency_experiment PRIVATE ${SQLITE_INCLUDE_DIRS})
