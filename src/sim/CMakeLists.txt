# Each directory may use only those before it.
add_subdirectory(model)
add_subdirectory(agents)
add_subdirectory(messages)
add_subdirectory(commands)
add_subdirectory(turn)
add_subdirectory(spaces)
add_subdirectory(step)
add_subdirectory(async)
add_subdirectory(state)

# The host API.
target_sources(agency PRIVATE
    environment_access.c
    facilitator.c
    queries.c
    run.c)
