agency_add_tests(
    test_experiments.py
    test_fingerprint.py test_install.py test_isolation.py
    test_models.py
    test_safety.py
    test_simulation.py)
