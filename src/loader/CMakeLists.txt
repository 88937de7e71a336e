find_library(ELF_LIBRARY elf REQUIRED)

agency_add_library(agency_loader
    build_inputs.c
    cache.c
    command_files.c
    compile.c
    file_set.c
    globals.c
    identity.c
    imports.c
    input_hash.c
    load.c
    opened_files.c
    paths.c
    registry.c
    symbols.c)
target_link_libraries(agency_loader PUBLIC agency_protocol ${ELF_LIBRARY} ${CMAKE_DL_LIBS})

# A host finds the headers beside itself in the build tree, or by their installed relative path.
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/include SYMBOLIC)
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_BINDIR}
    OUTPUT_VARIABLE installed_headers)
list(JOIN AGENCY_MODEL_FLAGS " " model_flags)
target_compile_definitions(agency_loader PRIVATE
    MODEL_FLAGS="${model_flags}" INSTALLED_HEADERS="${installed_headers}")
