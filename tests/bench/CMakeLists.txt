agency_add_tests(
    test_harness.py)
