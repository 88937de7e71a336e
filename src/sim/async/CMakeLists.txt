target_sources(agency PRIVATE
    commands.c
    conversion.c
    host_requests.c
    inbox.c
    lifecycle.c
    main_loop.c
    registry.c
    turn.c)
