find_package(Threads REQUIRED)
find_library(SLEEF_LIBRARY sleef REQUIRED)
find_library(XXHASH_LIBRARY xxhash REQUIRED)
find_library(CONTEXT_ARCHIVE libboost_context.a REQUIRED)

# The core library: all that a model needs.
agency_add_library(agency)
target_link_libraries(agency PUBLIC
    Threads::Threads ${SLEEF_LIBRARY} ${XXHASH_LIBRARY} ${CONTEXT_ARCHIVE} stdc++ m)

# Each directory may use only those before it.
add_subdirectory(base)
add_subdirectory(reflect)
add_subdirectory(sync)
add_subdirectory(fiber)
add_subdirectory(engine)
add_subdirectory(spatial)
add_subdirectory(sim)

add_subdirectory(io)
add_subdirectory(render)
add_subdirectory(protocol)
add_subdirectory(loader)
add_subdirectory(run)
add_subdirectory(experiment)
