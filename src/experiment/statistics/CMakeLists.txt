target_sources(agency_experiment PRIVATE sampling.c statistics.c)
