# Installs the command, the headers and the static libraries, for CMake and for pkg-config.
include(CMakePackageConfigHelpers)

target_compile_options(agency INTERFACE $<INSTALL_INTERFACE:${AGENCY_MODEL_FLAGS}>)
set(libraries agency agency_io agency_protocol agency_loader agency_run agency_experiment
    agency_models)
foreach(library ${libraries})
    string(REPLACE agency_ "" name ${library})
    set_target_properties(${library} PROPERTIES EXPORT_NAME ${name})
endforeach()
install(TARGETS agency_cli)
install(TARGETS ${libraries} EXPORT AgencyTargets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/ TYPE INCLUDE)

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/Agency)
install(EXPORT AgencyTargets NAMESPACE Agency:: DESTINATION ${package})
write_basic_package_version_file(AgencyConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/AgencyConfig.cmake ${PROJECT_BINARY_DIR}/AgencyConfigVersion.cmake
    DESTINATION ${package})

# agency.pc, agency-io.pc and so on, each derived from what its target links.
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}
    OUTPUT_VARIABLE headers)
list(JOIN AGENCY_MODEL_FLAGS " " flags)
foreach(library ${libraries})
    set(requires "")
    set(links -l${library})
    get_target_property(dependencies ${library} LINK_LIBRARIES)
    list(FILTER dependencies EXCLUDE REGEX "^::@") # Markers of the directory that added an item.
    foreach(dependency ${dependencies})
        if(dependency IN_LIST libraries)
            string(REPLACE _ - requires "${requires} ${dependency}")
        elseif(dependency STREQUAL Threads::Threads)
            string(APPEND links " -pthread")
        elseif(dependency MATCHES "^[-/]")
            string(APPEND links " ${dependency}")
        elseif(dependency MATCHES "::")
            message(FATAL_ERROR "${library} is installed, so link ${dependency} by name or path")
        else()
            string(APPEND links " -l${dependency}")
        endif()
    endforeach()
    string(REPLACE _ - name ${library})
    configure_file(cmake/agency.pc.in pkgconfig/${name}.pc @ONLY)
    install(FILES ${PROJECT_BINARY_DIR}/pkgconfig/${name}.pc
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()
