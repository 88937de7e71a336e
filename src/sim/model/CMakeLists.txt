target_sources(agency PRIVATE
    config.c
    metrics.c
    parameters.c
    run_state.c
    validation.c)
