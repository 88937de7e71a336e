agency_add_library(agency_run
    changes.c
    config_import.c
    config_write.c
    interrupt.c
    diagnostics.c
    report.c
    resolve.c
    resume.c
    runner.c
    schedule.c
    spec.c
    warnings.c)
target_link_libraries(agency_run PUBLIC agency_loader agency_protocol)

add_subdirectory(output)
