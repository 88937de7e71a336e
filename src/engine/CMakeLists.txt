target_sources(agency PRIVATE
    engine.c
    executor.c
    key_threads.c
    parallel_for.c
    per_key_job.c
    static_partition.c
    thread_per_task_scheduler.c
    thread_pool.c
    tuner.c
    work_stealing_scheduler.c)
