agency_add_tests(test_cache.py test_identity.py test_imports.py test_loader.c)
