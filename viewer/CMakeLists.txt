# The viewer's HTTP server, with its page embedded. It may use only the public headers.
find_package(Threads REQUIRED)
find_library(MICROHTTPD_LIBRARY microhttpd REQUIRED)
find_file(DYGRAPHS_SCRIPT dygraph.min.js PATH_SUFFIXES share/javascript/dygraphs REQUIRED)

add_library(agency_viewer STATIC
    assets.c
    driver.c
    event_log.c
    frame.c
    metrics_history.c
    report.c
    request.c
    routes.c
    server.c
    session.c
    settings.c
    table.c)
target_link_libraries(agency_viewer PUBLIC agency_run ${MICROHTTPD_LIBRARY} PRIVATE Threads::Threads)
target_link_libraries(agency_all INTERFACE agency_viewer)
set_source_files_properties(assets.c
    PROPERTIES COMPILE_DEFINITIONS "DYGRAPHS_SCRIPT=\"${DYGRAPHS_SCRIPT}\"")
agency_require_public_headers(agency_viewer)

# ccache's direct mode ignores the files that #embed reads, and would return a stale page.
if(CMAKE_C_COMPILER_LAUNCHER)
    set_property(TARGET agency_viewer
        PROPERTY C_COMPILER_LAUNCHER env CCACHE_NODIRECT=1 ${CMAKE_C_COMPILER_LAUNCHER})
endif()
