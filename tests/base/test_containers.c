/* Maps, sorting, heaps and permutations, against reference implementations. */
#include "base/deadline_heap.h"
#include "base/sort.h"
#include "support/testing.h"

#include <agency/random.h>
#include <stdlib.h>

static void map_matches_reference_array(void **state) {
    for (uint64_t seed = 0; seed < 20; seed++) {
        enum { MAX_KEY_COUNT = 600 };
        uint64_t stream = ag_mix(seed), keys = 1 + ag_stream_below(&stream, MAX_KEY_COUNT);
        int reference[MAX_KEY_COUNT] = {};
        ag_map map = {};
        for (int operation = 1; operation < 5000; operation++) {
            ag_id key = (ag_id)ag_stream_below(&stream, keys);
            int *found = ag_map_find(&map, sizeof(int), key << 20);
            assert_int_equal(found ? *found : 0, reference[key]);
            if (ag_stream_below(&stream, 5) < 2) {
                assert_int_equal(ag_map_remove(&map, sizeof(int), key << 20), reference[key] != 0);
                reference[key] = 0;
            } else {
                *(int *)ag_map_put(&map, sizeof(int), key << 20) = reference[key] = operation;
            }
        }
        size_t count = 0;
        for (size_t key = 0; key < keys; key++) count += reference[key] != 0;
        assert_int_equal(map.count, count);
        for (size_t i = 0; i < map.count; i++)
            assert_int_equal(((int *)map.items)[i], reference[map.keys[i] >> 20]);
        ag_map_free(&map);
    }
}

static int compare_key_then_index(const void *left, const void *right) {
    const ag_sort_entry *a = left, *b = right;
    if (a->key != b->key) return a->key < b->key ? -1 : 1;
    return a->index < b->index ? -1 : 1;
}

static void radix_sort_is_stable_for_any_key_distribution(void **state) {
    for (uint64_t seed = 0; seed < 130; seed++) {
        uint64_t stream = ag_mix(seed);
        size_t count = ag_stream_below(&stream, seed % 10 ? 200 : 20000);
        ag_list list = {};
        ag_sort_entry *entries = ag_reserve_sort_entries(&list, count),
                      *expected = calloc(count + 1, sizeof *entries);
        for (size_t i = 0; i < count; i++) {
            uint64_t shift = seed % 2 ? seed / 2 % 64 : ag_stream_below(&stream, 64);
            expected[i] = entries[i] =
                (ag_sort_entry){ag_stream_next(&stream) >> shift, .index = i};
        }
        qsort(expected, count, sizeof *entries, compare_key_then_index);
        ag_radix_sort(entries, entries + count, count);
        assert_memory_equal(entries, expected, count * sizeof *entries);
        ag_list_free(&list);
        free(expected);
    }
}

static bool has_even_id(void *context, ag_deadline_entry entry) { return entry.id % 2 == 0; }

static void filtered_heap_pops_in_deadline_and_id_order(void **state) {
    uint64_t stream = 7;
    ag_list heap = {};
    for (int id = 0; id < 1000; id++)
        assert_true(ag_deadline_heap_push(
            &heap, (ag_deadline_entry){(ag_time)ag_stream_below(&stream, 50), id}));
    ag_deadline_heap_filter(&heap, has_even_id, nullptr);
    assert_int_equal(heap.count, 500);
    for (ag_deadline_entry previous = {-1, 0}; heap.count; ag_deadline_heap_pop(&heap)) {
        ag_deadline_entry next = ag_deadline_heap_peek(&heap);
        assert_true(next.deadline > previous.deadline ||
                    (next.deadline == previous.deadline && next.id > previous.id));
        assert_int_equal(next.id % 2, 0);
        previous = next;
    }
    ag_list_free(&heap);
}

static void permutations_are_uniformly_distributed(void **state) {
    enum { SAMPLE_COUNT = 120000, PERMUTATION_COUNT = 120 };
    int frequencies[5 * 5 * 5 * 5 * 5] = {}, distinct_count = 0;
    for (uint64_t sample = 0; sample < SAMPLE_COUNT; sample++) {
        uint32_t order[5], code = 0;
        ag_generate_permutation(order, 5, ag_stream_derive(1, sample));
        for (int i = 0; i < 5; i++) code = code * 5 + order[i];
        frequencies[code]++;
    }
    double chi_squared = 0, expected = (double)SAMPLE_COUNT / PERMUTATION_COUNT;
    for (size_t code = 0; code < AG_COUNT(frequencies); code++) {
        if (!frequencies[code]) continue;
        distinct_count++;
        chi_squared += (frequencies[code] - expected) * (frequencies[code] - expected) / expected;
    }
    assert_int_equal(distinct_count, PERMUTATION_COUNT);
    assert_true(chi_squared < 173); /* The 99.9th percentile, at 119 degrees of freedom. */
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(map_matches_reference_array),
        cmocka_unit_test(radix_sort_is_stable_for_any_key_distribution),
        cmocka_unit_test(filtered_heap_pops_in_deadline_and_id_order),
        cmocka_unit_test(permutations_are_uniformly_distributed),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
