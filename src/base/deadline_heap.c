/* A 4-ary heap, which halves the cache misses of a large binary heap. */
#include "base/deadline_heap.h"
#include "base/array.h"

constexpr size_t ARITY = 4;

/* The index of the earlier of two entries, without a branch. */
static size_t select_earlier(const ag_deadline_entry *items, size_t a, size_t b) {
    return a + ((b - a) & -(size_t)ag_deadline_is_before(items[b], items[a]));
}

static void bubble_down(ag_deadline_entry *items, size_t count, size_t index, size_t source) {
    ag_deadline_entry entry = items[source];
    for (size_t first; (first = ARITY * index + 1) < count;) {
        size_t child = first;
        if (first + ARITY <= count) {
            for (size_t i = 0; i < ARITY && ARITY * (first + i) + 1 < count; i++)
                __builtin_prefetch(&items[ARITY * (first + i) + 2]);
            child = select_earlier(items, select_earlier(items, first, first + 1),
                                   select_earlier(items, first + 2, first + 3));
        } else {
            for (size_t i = first + 1; i < count; i++) child = select_earlier(items, child, i);
        }
        if (!ag_deadline_is_before(items[child], entry)) break;
        items[index] = items[child];
        index = child;
    }
    items[index] = entry;
}

bool ag_deadline_heap_push(ag_list *heap, ag_deadline_entry entry) {
    if (!ag_list_push(heap, sizeof entry)) return false;
    ag_deadline_entry *items = heap->items;
    size_t i = heap->count - 1;
    for (; i > 0 && ag_deadline_is_before(entry, items[(i - 1) / ARITY]); i = (i - 1) / ARITY)
        items[i] = items[(i - 1) / ARITY];
    items[i] = entry;
    return true;
}

void ag_deadline_heap_pop(ag_list *heap) {
    heap->count--;
    bubble_down(heap->items, heap->count, 0, heap->count);
}

void ag_deadline_heap_filter(ag_list *heap, bool (*keep)(void *, ag_deadline_entry),
                             void *context) {
    ag_deadline_entry *items = heap->items;
    uint32_t count = 0;
    for (uint32_t i = 0; i < heap->count; i++)
        if (keep(context, items[i])) items[count++] = items[i];
    heap->count = count;
    for (size_t i = (count + ARITY - 2) / ARITY; i-- > 0;) bubble_down(items, count, i, i);
}
