/* Allocates and clears cell lists. */
#include "spatial/cell_lists.h"
#include "spatial/cell_memory.h"

/* Clearing this many consecutive heads costs about as much as one random access. */
constexpr size_t HEADS_PER_RANDOM_ACCESS = 16;

bool ag_cell_lists_reset(ag_cell_lists *lists, size_t cell_count) {
    if (lists->cell_count < cell_count) {
        free(lists->heads);
        lists->heads = ag_allocate_cell_array(cell_count, sizeof *lists->heads);
        lists->cell_count = lists->heads ? cell_count : 0;
    } else if (lists->cell_count / HEADS_PER_RANDOM_ACCESS < lists->nodes.count) {
        memset(lists->heads, 0, lists->cell_count * sizeof *lists->heads);
    } else {
        AG_FOR_EACH(node, lists->nodes)
            if (node->cell) lists->heads[node->cell - 1] = 0;
    }
    lists->nodes.count = 0;
    return lists->heads != nullptr;
}

bool ag_cell_lists_extend(ag_cell_lists *lists, size_t slot_count) {
    uint32_t old_count = lists->nodes.count;
    if (slot_count <= old_count) return true;
    if (!ag_array_reserve(&lists->nodes, slot_count)) return false;
    memset(lists->nodes.items + old_count, 0, (slot_count - old_count) * sizeof(ag_cell_list_node));
    lists->nodes.count = (uint32_t)slot_count;
    return true;
}

void ag_cell_lists_free(ag_cell_lists *lists) {
    free(lists->heads);
    ag_array_free(&lists->nodes);
    *lists = (ag_cell_lists){};
}
