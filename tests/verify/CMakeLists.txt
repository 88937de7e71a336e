agency_add_tests(
    test_check_cycles.py
    test_report.py)
