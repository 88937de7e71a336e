/* A most-significant-digit radix sort, and a Fisher-Yates shuffle. */
#include "base/sort.h"

#include <agency/random.h>

enum { INSERTION_SORT_THRESHOLD = 24, MAX_DIGIT_BITS = 12 };

static void sort_by_insertion(ag_sort_entry *entries, size_t count) {
    for (size_t i = 1; i < count; i++) {
        if (entries[i - 1].key <= entries[i].key) continue;
        ag_sort_entry entry = entries[i];
        size_t j = i;
        for (; j > 0 && entries[j - 1].key > entry.key; j--) entries[j] = entries[j - 1];
        entries[j] = entry;
    }
}

/* One branchless pass of bubble sort. It sorts the bins of two entries, which would cause most of
 * the branch mispredictions in the insertion sort. */
static void sort_adjacent_pairs(ag_sort_entry *to, const ag_sort_entry *from, size_t count) {
    size_t max_index = 0;
    uint64_t max_key = from[0].key;
    for (size_t i = 1; i < count; i++) {
        size_t offset = (i - max_index) & -(size_t)(from[i].key < max_key);
        max_key = from[i].key > max_key ? from[i].key : max_key;
        to[i - 1] = from[max_index + offset];
        max_index = i - offset;
    }
    to[count - 1] = from[max_index];
}

static int get_bit_width(uint64_t number) { return number ? 64 - __builtin_clzll(number) : 0; }

/* Scatters the entries into about `count` bins by the top bits in which their keys differ. Large
 * bins are sorted recursively, and one insertion sort finishes the others. */
// NOLINTNEXTLINE(misc-no-recursion): each level consumes at least five bits of the key.
static void sort_by_top_digit(ag_sort_entry *entries, ag_sort_entry *scratch, size_t count) {
    uint64_t min = entries[0].key, max = min;
    bool is_sorted = true;
    for (size_t i = 1; i < count; i++) {
        is_sorted &= entries[i].key >= max;
        min = entries[i].key < min ? entries[i].key : min;
        max = entries[i].key > max ? entries[i].key : max;
    }
    if (is_sorted) return;
    int bits = get_bit_width(count) < MAX_DIGIT_BITS ? get_bit_width(count) + 1 : MAX_DIGIT_BITS;
    int shift = get_bit_width((max - min) >> bits);
    size_t bin_count = ((max - min) >> shift) + 1;
    uint32_t ends[bin_count + 1] = {}, max_bin_size = 0;
    for (size_t i = 0; i < count; i++) ends[((entries[i].key - min) >> shift) + 1]++;
    for (uint32_t bin = 1, total = 0; bin <= bin_count; bin++) {
        max_bin_size = ends[bin] > max_bin_size ? ends[bin] : max_bin_size;
        ends[bin] = total += ends[bin];
    }
    for (size_t i = 0; i < count; i++)
        scratch[ends[(entries[i].key - min) >> shift]++] = entries[i];
    if (shift == 0) {
        memcpy(entries, scratch, count * sizeof *entries);
        return;
    }
    if (max_bin_size > INSERTION_SORT_THRESHOLD)
        for (size_t bin = 0, begin = 0; bin < bin_count; begin = ends[bin++])
            if (ends[bin] - begin > INSERTION_SORT_THRESHOLD)
                sort_by_top_digit(scratch + begin, entries + begin, ends[bin] - begin);
    sort_adjacent_pairs(entries, scratch, count);
    sort_by_insertion(entries, count);
}

void ag_radix_sort(ag_sort_entry *entries, ag_sort_entry *scratch, size_t count) {
    if (count <= INSERTION_SORT_THRESHOLD)
        sort_by_insertion(entries, count);
    else
        sort_by_top_digit(entries, scratch, count);
}

static uint64_t read_field(ag_sort_entry entry, ag_sort_field field) {
    const void *member = (const char *)entry.item + field.offset;
    return field.size == sizeof(uint32_t) ? *(const uint32_t *)member : *(const uint64_t *)member;
}

void ag_sort_ties(ag_sort_entry *entries, ag_sort_entry *scratch, size_t count,
                  ag_sort_field field) {
    for (size_t begin = 0, end = 1; begin < count; begin = end++) {
        bool is_sorted = true;
        uint64_t key = entries[begin].key;
        for (; end < count && entries[end].key == key; end++)
            is_sorted &= read_field(entries[end - 1], field) <= read_field(entries[end], field);
        if (is_sorted) continue;
        for (size_t i = begin; i < end; i++) entries[i].key = read_field(entries[i], field);
        ag_radix_sort(entries + begin, scratch, end - begin);
        for (size_t i = begin; i < end; i++) entries[i].key = key;
    }
}

/* The inside-out variant. Each random word gives two indices, with a bias below count^2 / 2^64. */
void ag_generate_permutation(uint32_t *order, size_t count, uint64_t stream) {
    uint64_t bits = 0;
#pragma GCC unroll 2
    for (size_t i = 0; i < count; i++) {
        if (i % 2 == 0) bits = ag_stream_next(&stream);
        unsigned __int128 product = (unsigned __int128)bits * (i + 1);
        size_t j = (size_t)(product >> 64);
        bits = (uint64_t)product;
        order[i] = (uint32_t)i;
        order[i] = order[j];
        order[j] = (uint32_t)i;
    }
}
