target_sources(agency_run PRIVATE
    checkpoints.c
    encoder.c
    final_tables.c
    metrics.c
    outputs.c
    pictures.c
    positions.c
    trace.c
    writer.c)
