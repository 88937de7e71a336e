target_sources(agency PRIVATE
    access.c
    apply.c
    delivery.c
    event_queue.c
    lifecycle.c
    reduction.c
    setup.c
    snapshot.c
    step.c
    update.c)
