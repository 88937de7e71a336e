/* A min-heap of deadlines, stored in an ag_list of ag_deadline_entry. Ties are broken by id. */
#pragma once

#include <agency/record.h>

typedef struct {
    ag_time deadline;
    int64_t id;
} ag_deadline_entry;

AG_INLINE bool ag_deadline_is_before(ag_deadline_entry a, ag_deadline_entry b) {
    return (a.deadline < b.deadline) | ((a.deadline == b.deadline) & (a.id < b.id));
}

/* False if allocation fails. */
bool ag_deadline_heap_push(ag_list *heap, ag_deadline_entry entry);
void ag_deadline_heap_pop(ag_list *heap);

/* Removes the entries for which `keep` returns false. */
void ag_deadline_heap_filter(ag_list *heap, bool (*keep)(void *, ag_deadline_entry), void *context);

/* The earliest entry. An empty heap gives the deadline AG_FOREVER and the id 0. */
AG_INLINE ag_deadline_entry ag_deadline_heap_peek(const ag_list *heap) {
    return heap->count ? *(ag_deadline_entry *)heap->items : (ag_deadline_entry){AG_FOREVER, 0};
}
