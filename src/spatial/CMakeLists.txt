target_sources(agency PRIVATE
    axes.c
    cell_layout.c
    cell_lists.c
    cell_sort.c
    edges.c
    graph.c
    graph_generate.c
    graph_update.c
    lattice.c
    layer.c
    occupancy.c
    query_group.c
    spatial_hash.c
    spatial_index.c
    volume.c)
