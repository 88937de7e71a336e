target_sources(agency PRIVATE
    continuous.c
    environment.c
    grid.c
    grid_moves.c
    grid_occupancy.c
    grid_queries.c
    layers.c
    nearest.c
    network.c
    network_index.c
    network_serialize.c
    pair_rules.c
    queries.c
    shared_state.c
    world.c
    world_serialize.c)
