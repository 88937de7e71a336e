target_sources(agency_experiment PRIVATE
    bounds.c cluster.c coordinator.c design.c factor.c identity.c input_files.c migration.c
    mpi_proxy.c process_pool.c results_writer.c schema.c trajectory.c translation.c worker.c)
target_link_libraries(agency_experiment PUBLIC ${CMAKE_DL_LIBS})
target_compile_definitions(agency_experiment PRIVATE
    AGENCY_MODULE_DIRECTORY="../${CMAKE_INSTALL_LIBDIR}/agency")

# The sanitizers report leaks and races inside Open MPI, so their builds omit the module.
option(AGENCY_MPI "Build the MPI module if Open MPI is installed" ON)
if(AGENCY_MPI AND NOT AGENCY_SANITIZE)
    pkg_check_modules(MPI IMPORTED_TARGET ompi-c)
    if(MPI_FOUND)
        add_library(agency_mpi MODULE mpi_transport.c)
        target_include_directories(agency_mpi PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
        target_link_libraries(agency_mpi PRIVATE PkgConfig::MPI)
        set_target_properties(agency_mpi PROPERTIES
            PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} INSTALL_RPATH_USE_LINK_PATH ON)
        add_dependencies(agency_experiment agency_mpi)
        install(TARGETS agency_mpi DESTINATION ${CMAKE_INSTALL_LIBDIR}/agency)
    endif()
endif()
