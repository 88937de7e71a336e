agency_add_tests(
    test_cgroup.c
    test_containers.c
    test_exact_sum.c
    test_float_maths.c
    test_inline_allocator.c
    test_macros.c
    test_maths.c)
