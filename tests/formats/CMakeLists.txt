agency_add_tests(
    test_released.py)
