agency_add_tests(
    test_contract_net.c
    test_conversations.c
    test_external_player.c)

# The tests run these examples through the command. Here they also meet the warnings and the linter.
add_library(protocol_examples OBJECT ${PROJECT_SOURCE_DIR}/examples/bakery.c
    ${PROJECT_SOURCE_DIR}/examples/task_allocation.c)
target_link_libraries(protocol_examples PRIVATE agency_protocol)
