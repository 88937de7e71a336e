target_sources(agency PRIVATE
    state.c)
