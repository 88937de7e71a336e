/* A doubly linked list of slots for each cell, so that an agent changes cell in constant time. */
#pragma once

#include "base/array.h"

#include <agency/random.h>

constexpr uint32_t AG_NO_SLOT = UINT32_MAX;

typedef AG_ARRAY(uint32_t) ag_uint32_array;

/* Cells and slots are stored plus one, here and in the list heads, so that zero means none. */
typedef struct {
    uint32_t cell, next, previous;
} ag_cell_list_node;

/* Zero-initialised is empty. */
typedef struct {
    uint32_t *heads;
    size_t cell_count;
    AG_ARRAY(ag_cell_list_node) nodes; /* By slot. */
} ag_cell_lists;

/* Empties every list, in time proportional to the slots, and ensures `cell_count` lists. */
[[nodiscard]] bool ag_cell_lists_reset(ag_cell_lists *lists, size_t cell_count);

/* Ensures that `slot_count` slots have nodes. Both functions return false if allocation fails. */
[[nodiscard]] bool ag_cell_lists_extend(ag_cell_lists *lists, size_t slot_count);
void ag_cell_lists_free(ag_cell_lists *lists);

/* The node of `link`, or of `slot` if `link` is zero. Branchless, since both are common. */
AG_INLINE ag_cell_list_node *ag_cell_lists_get_node_or(const ag_cell_lists *lists, uint32_t link,
                                                       uint32_t slot) {
    return &lists->nodes.items[link - 1 + ((slot + 1) & -(uint32_t)!link)];
}

/* Iterates over a cell's list. `link` is the slot plus one. */
// NOLINTBEGIN(bugprone-macro-parentheses): `link` is a declarator.
#define AG_FOR_EACH_IN_CELL(link, lists, cell)                                                     \
    for (uint32_t link = (lists)->heads[cell]; link; link = (lists)->nodes.items[link - 1].next)
// NOLINTEND(bugprone-macro-parentheses)

/* Inserts at the head a slot that is in no list. */
AG_INLINE void ag_cell_lists_insert(ag_cell_lists *lists, uint32_t slot, uint32_t cell) {
    uint32_t next = lists->heads[cell];
    ag_cell_lists_get_node_or(lists, next, slot)->previous = slot + 1;
    lists->nodes.items[slot] = (ag_cell_list_node){cell + 1, next, 0};
    lists->heads[cell] = slot + 1;
}

AG_INLINE void ag_cell_lists_remove(ag_cell_lists *lists, uint32_t slot) {
    ag_cell_list_node node = lists->nodes.items[slot];
    if (!node.cell) return;
    uint32_t *incoming_links[] = {&ag_cell_lists_get_node_or(lists, node.previous, slot)->next,
                                  &lists->heads[node.cell - 1]};
    *incoming_links[!node.previous] = node.next;
    ag_cell_lists_get_node_or(lists, node.next, slot)->previous = node.previous;
    lists->nodes.items[slot].cell = 0;
}

AG_INLINE void ag_cell_lists_move(ag_cell_lists *lists, uint32_t slot, uint32_t cell) {
    if (lists->nodes.items[slot].cell == cell + 1) return;
    ag_cell_lists_remove(lists, slot);
    ag_cell_lists_insert(lists, slot, cell);
}

/* A uniformly random slot of `cell` other than `excluded_slot`, or AG_NO_SLOT if there is none. */
AG_INLINE uint32_t ag_cell_lists_sample(const ag_cell_lists *lists, uint32_t cell,
                                        uint32_t excluded_slot, uint64_t *stream) {
    constexpr uint32_t CACHED = 8; /* The first slots are cached, to avoid a second traversal. */
    uint32_t slots[CACHED + 1], count = 0;
    AG_FOR_EACH_IN_CELL(link, lists, cell) {
        slots[count < CACHED ? count : CACHED] = link - 1;
        count += link - 1 != excluded_slot;
    }
    if (!count) return AG_NO_SLOT;
    uint32_t rank = (uint32_t)ag_stream_below(stream, count);
    uint32_t slot = slots[rank < CACHED ? rank : CACHED - 1];
    for (; rank >= CACHED; rank -= slot != excluded_slot) slot = lists->nodes.items[slot].next - 1;
    return slot;
}
