agency_add_tests(
    test_fiber.c)
