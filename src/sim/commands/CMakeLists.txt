target_sources(agency PRIVATE
    log.c
    merge.c
    worker.c)
