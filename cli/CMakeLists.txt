# The `agency` program.
add_executable(agency_cli
    arguments.c
    log.c
    main.c
    options.c
    outputs.c
    plugins.c
    registry.c
    report.c
    run_options.c
    run_summary.c
    session.c
    signals.c
    terminal.c
    commands/analyze.c
    commands/bench.c
    commands/check.c
    commands/check/determinism.c
    commands/check/illegal_writes.c
    commands/check/memory.c
    commands/check/symbols.c
    commands/describe.c
    commands/diagram.c
    commands/list.c
    commands/new.c
    commands/results.c
    commands/run.c
    commands/sweep.c
    commands/tournament.c
    commands/tournament/files.c
    commands/tournament/matrix.c
    commands/tournament/tables.c
    commands/view.c)
set_target_properties(agency_cli PROPERTIES OUTPUT_NAME agency ENABLE_EXPORTS ON)
target_include_directories(agency_cli PRIVATE .)
agency_require_public_headers(agency_cli ALLOW_DETAIL commands/check/illegal_writes.c)

# A loaded model resolves the library's symbols in the program, so none may be dropped.
target_link_libraries(agency_cli PRIVATE agency_all ${CMAKE_DL_LIBS})
foreach(library agency agency_io agency_protocol agency_run agency_experiment)
    set_property(TARGET agency_cli PROPERTY LINK_LIBRARY_OVERRIDE_${library} WHOLE_ARCHIVE)
endforeach()

# Built without ccache, which would not notice a change in a file that #embed reads.
add_library(agency_embedded_templates OBJECT embedded_templates.c)
set_target_properties(agency_embedded_templates PROPERTIES C_COMPILER_LAUNCHER "")
target_link_libraries(agency_cli PRIVATE agency_embedded_templates)

# The templates are also compiled, to catch errors and warnings.
add_library(agency_templates OBJECT
    templates/continuous.c
    templates/grid.c
    templates/market.c
    templates/network.c
    templates/plain.c
    templates/prisoner.c)
target_link_libraries(agency_templates PRIVATE agency)
