/* Sorts agents in continuous space by cell and then by id, in parallel. */
#pragma once

#include "engine/parallel_for.h"
#include "spatial/cell_layout.h"
#include "spatial/cell_lists.h"
#include "spatial/position_view.h"

/* This many entries of `order` may be read from any valid index. */
constexpr uint32_t AG_ORDER_PADDING = 32;

/* The result of a sort, and its scratch memory. Zero-initialised is empty. */
typedef struct {
    ag_cell_layout layout;
    ag_uint32_array starts; /* Each cell's first index in `order`, and then the agent count. */
    ag_uint32_array order;  /* The input slots, in sorted order. */
    ag_uint32_array cells;  /* The cell of each input slot. */
    AG_ARRAY(struct ag_chunk_summary) chunks;
    ag_cost_estimate locate_cost, sort_cost;
} ag_cell_table;

typedef struct {
    ag_engine *engine;
    ag_isa isa;
    ag_cell_layout layout;
    ag_position_view positions; /* The sort applies the boundary conditions to them. */
    const ag_id *ids;
    ag_id max_id;

    /* Receive the agents in sorted order. If null, each cell's agents stay in slot order. */
    char *sorted_states;
    ag_id *sorted_ids;
} ag_cell_sort;

/* Fails, naming the agent, if a position is not finite. */
ag_status ag_cell_table_sort(ag_cell_table *table, const ag_cell_sort *sort, ag_error *error);
void ag_cell_table_free(ag_cell_table *table);
