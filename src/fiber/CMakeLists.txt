target_sources(agency PRIVATE
    fiber.c
    stack_overflow.c
    stack_pool.c)
