# The shared library under the Python package. It is compiled against the public headers only.
add_library(agency_python MODULE
    native/columns.c
    native/experiments.c
    native/operations.c
    native/python_model.c
    native/run.c)
set_target_properties(agency_python PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# Python and users' compiled models resolve Agency's symbols here, so every archive is linked in
# full. Internal calls bind directly, without the PLT.
target_link_libraries(agency_python PRIVATE agency_all)
target_link_options(agency_python PRIVATE LINKER:-Bsymbolic-functions)
foreach(library agency agency_io agency_protocol agency_run agency_experiment agency_viewer)
    set_property(TARGET agency_python PROPERTY LINK_LIBRARY_OVERRIDE_${library} WHOLE_ARCHIVE)
endforeach()

# With build/site on PYTHONPATH, the checkout's package uses this build.
set(modules
    __init__ _callbacks _columns _factory _fingerprint _handle _isolation _model_adapter _native
    agents errors experiments model population simulation spaces view)
set(package ${PROJECT_BINARY_DIR}/site/agency)
file(REMOVE_RECURSE ${package})
file(MAKE_DIRECTORY ${package}/native)
foreach(module ${modules})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/agency/${module}.py ${package}/${module}.py SYMBOLIC)
endforeach()
file(CREATE_LINK ${PROJECT_BINARY_DIR}/libagency_python.so ${package}/native/libagency_python.so
    SYMBOLIC)
agency_require_public_headers(agency_python)
