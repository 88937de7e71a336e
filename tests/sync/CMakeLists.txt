agency_add_tests(
    test_monitors.c)
