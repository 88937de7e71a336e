target_sources(agency PRIVATE
    batch.c
    mailbox.c
    message.c
    payload.c
    router.c
    timers.c)
