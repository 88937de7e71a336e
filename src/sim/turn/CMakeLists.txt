target_sources(agency PRIVATE
    agent.c
    attributes.c
    claims.c
    components.c
    dispatch.c
    distributions.c
    groups.c
    pairing.c
    prefetch.c
    receive.c
    script.c
    send.c
    serialize.c
    weighted_choice.c)
