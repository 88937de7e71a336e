agency_add_tests(
    test_picture.c)
