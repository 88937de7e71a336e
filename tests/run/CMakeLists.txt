agency_add_tests(
    test_hosts.py
    test_input_tables.py
    test_merge.py
    test_python.py
    test_runner.c
    test_warnings.py)
