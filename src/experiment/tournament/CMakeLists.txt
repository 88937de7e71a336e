target_sources(agency_experiment PRIVATE moran.c plan.c schedule.c scores.c tournament.c)
