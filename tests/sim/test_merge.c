/* The command merge and the conflict resolver, against qsort and a linear scan. */
#include "sim/fixture.h"
#include "sim/step/simulation.h"

#include <stdlib.h>

static void do_nothing(ag_agent *self) {}
DEFINE_TEST_MODEL(idle_model, AG_LOCKSTEP, .update = do_nothing);

static int compare_commands(const void *left, const void *right) {
    const ag_targeted_command *a = left, *b = right;
    if (a->target != b->target) return a->target < b->target ? -1 : 1;
    if (a->header.source_id != b->header.source_id)
        return a->header.source_id < b->header.source_id ? -1 : 1;
    return a->header.sequence < b->header.sequence ? -1 : 1;
}

/* Equal for all the commands of one source, as in a real conflict. */
static uint64_t get_priority(const ag_targeted_command *command, uint64_t stream_key) {
    return ag_stream_derive(stream_key, (uint64_t)command->header.source_id);
}

static void check_groups(ag_merged_commands remaining, const ag_targeted_command *expected,
                         uint64_t stream_key) {
    while (remaining.count) {
        ag_merged_commands group = ag_take_command_group(&remaining);
        const ag_targeted_command *winner = expected;
        for (size_t i = 0; i < group.count; i++) {
            assert_memory_equal(group.items[i].item, &expected[i], sizeof *expected);
            assert_int_equal(expected[i].target, expected->target);
            if (get_priority(&expected[i], stream_key) <= get_priority(winner, stream_key))
                winner = &expected[i];
        }
        assert_memory_equal(ag_resolve_conflict(group, stream_key, get_priority), winner,
                            sizeof *winner);
        expected += group.count;
        assert_true(!remaining.count || expected->target != winner->target);
    }
}

static void check_merge(ag_worker_set *workers, size_t count, uint64_t target_count,
                        uint64_t *stream) {
    ag_targeted_command *expected = calloc(count, sizeof *expected);
    for (size_t i = 0; i < count; i++) {
        /* Multiplying by an odd number keeps the sequences distinct, but not ascending. */
        expected[i] =
            (ag_targeted_command){{(ag_id)ag_stream_below(stream, 50), (uint32_t)i * 2654435761U},
                                  ag_stream_below(stream, target_count),
                                  .index = i};
        ag_worker *worker =
            workers->contexts.items[ag_stream_below(stream, workers->contexts.count)];
        assert_true(ag_array_append(&worker->commands.link_changes, expected[i]));
    }
    qsort(expected, count, sizeof *expected, compare_commands);
    ag_merged_commands merged = ag_merge_commands(workers, AG_LINK_CHANGE_COMMAND);
    assert_int_equal(merged.count, count);
    check_groups(merged, expected, ag_stream_next(stream));
    assert_int_equal(ag_merge_commands(workers, AG_LINK_CHANGE_COMMAND).count, 0);
    free(expected);
}

static void merge_matches_a_sort_at_any_thread_count(void **state) {
    const size_t counts[] = {1, 2, 300, 70000}; /* The last is merged in partitions. */
    const uint64_t target_counts[] = {1, 1000, UINT64_MAX};
    uint64_t stream = 1;
    for (int thread_count = 1; thread_count <= 3; thread_count += 2) {
        ag_facilitator *simulation = ag_facilitator_create(&idle_model, nullptr);
        ag_execution execution = {AG_ENGINE_THREADS, thread_count};
        assert_int_equal(ag_facilitator_set_execution(simulation, execution, nullptr), AG_OK);
        for (size_t i = 0; i < AG_COUNT(counts); i++)
            for (size_t j = 0; j < AG_COUNT(target_counts); j++)
                check_merge(&simulation->workers, counts[i], target_counts[j], &stream);
        ag_facilitator_destroy(simulation);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(merge_matches_a_sort_at_any_thread_count)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
