/* The inline allocator, under random allocations and frees. */
#include "support/testing.h"

#include "base/inline_allocator.h"

#include <agency/random.h>
#include <string.h>

static void blocks_do_not_overlap_and_freed_units_are_reused(void **state) {
    ag_inline_allocator allocator = {};
    struct {
        unsigned char *bytes;
        size_t size;
    } blocks[8] = {{0}};
    uint64_t random = 1;
    int inline_count = 0, heap_count = 0;
    for (size_t operation = 0; operation < 4000 + AG_COUNT(blocks); operation++) {
        size_t i = operation < 4000 ? ag_stream_below(&random, AG_COUNT(blocks)) : operation - 4000;
        for (size_t offset = 0; offset < blocks[i].size; offset++)
            assert_int_equal(blocks[i].bytes[offset], i);
        ag_inline_allocator_free(&allocator, blocks[i].bytes, blocks[i].size);
        if (operation >= 4000) continue;
        blocks[i].size = 1 + ag_stream_below(&random, operation % 16 ? 64 : 1000);
        blocks[i].bytes = memset(ag_inline_allocator_allocate(&allocator, blocks[i].size), (int)i,
                                 blocks[i].size);
        ++*((uintptr_t)blocks[i].bytes - (uintptr_t)&allocator < sizeof allocator ? &inline_count
                                                                                  : &heap_count);
    }
    assert_true(inline_count > 2000 && heap_count > 100);
    assert_int_equal(allocator.used_mask, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_do_not_overlap_and_freed_units_are_reused)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
