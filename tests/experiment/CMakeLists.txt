agency_add_tests(
    test_config_sweep.c
    test_moran.c
    test_sampling.c
    test_statistics.c
    test_sweep.c
    test_tournament.c)

# The command's tests load these two as a user's files. The library's tests link them.
target_sources(test_support PRIVATE
    models/ishigami.c models/walkers.c)
