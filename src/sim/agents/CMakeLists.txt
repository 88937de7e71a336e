target_sources(agency PRIVATE
    group_index.c
    population.c
    store.c)
