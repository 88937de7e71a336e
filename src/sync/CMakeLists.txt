target_sources(agency PRIVATE
    barrier.c
    concurrent_map.c
    latch.c
    lock.c
    platform.c
    queue.c
    run_control.c)
