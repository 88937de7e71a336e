agency_add_tests(
    test_check.py
    test_checkpoint.py
    test_clock.py
    test_determinism.py
    test_docs.py
    test_failures.py
    test_legacy_models.py
    test_outputs.py
    test_public_headers.py
    test_run.py
    test_sweep.py
    test_sweep_validity.py
    test_tournament.py
    test_user_code.py)

add_library(fault_injection MODULE fault_injection.c)
target_link_libraries(fault_injection PRIVATE ${CMAKE_DL_LIBS})

# The tests' models are compiled by `agency` itself. This gives them the warnings and the linter.
add_library(test_cli_models OBJECT EXCLUDE_FROM_ALL
    models/all_field_types.c
    models/all_outputs.c
    models/centuries.c
    models/out_of_memory.c
    models/queue.c
    models/supplied_world.c)
target_link_libraries(test_cli_models PRIVATE agency)
