/* Adds nodes and sets links in an existing graph, keeping each row sorted. */
#include "spatial/graph.h"

#include <stdlib.h>

static bool grow_rows(ag_adjacency *adjacency, int32_t old_count, int32_t new_count) {
    ag_graph_row *rows = reallocarray(adjacency->rows, (size_t)new_count, sizeof *rows);
    if (!rows) return false;
    memset(rows + old_count, 0, (size_t)(new_count - old_count) * sizeof *rows);
    adjacency->rows = rows;
    return true;
}

bool ag_graph_add_node(ag_graph *graph) {
    graph->is_modified = true;
    if (graph->node_count == graph->node_capacity) {
        int32_t capacity = graph->node_count + graph->node_count / 2 + 16;
        if (!grow_rows(&graph->out, graph->node_count, capacity) ||
            (graph->is_directed && !grow_rows(&graph->in, graph->node_count, capacity)))
            return false;
        graph->node_capacity = capacity;
    }
    graph->node_count++;
    return true;
}

/* Binary search for `node` in the targets [low, end). Sets `index` to its lower bound. */
static bool find_target(const ag_adjacency *adjacency, size_t low, size_t end, int32_t node,
                        size_t *index) {
    for (size_t high = end; low < high;) {
        size_t middle = (low + high) / 2;
        if (adjacency->targets[middle] < node)
            low = middle + 1;
        else
            high = middle;
    }
    *index = low;
    return low < end && adjacency->targets[low] == node;
}

double ag_graph_get_weight(const ag_graph *graph, ag_edge edge) {
    ag_graph_row row = graph->out.rows[edge.from];
    size_t index = 0;
    if (!find_target(&graph->out, row.start, row.start + row.count, edge.to, &index)) return 0;
    return graph->out.weights ? graph->out.weights[index] : 1;
}

static void move_links(ag_adjacency *adjacency, size_t to, size_t from, size_t count) {
    if (to == from || count == 0) return;
    memmove(adjacency->targets + to, adjacency->targets + from, count * sizeof *adjacency->targets);
    if (adjacency->weights)
        memmove(adjacency->weights + to, adjacency->weights + from, count * sizeof(double));
}

static bool reserve_row(ag_adjacency *adjacency, ag_graph_row *row, uint32_t insert_count,
                        bool is_weighted) {
    if (row->count + insert_count <= row->capacity) return true;
    uint32_t capacity = 2 * row->count + insert_count + 1;
    size_t required = adjacency->size + capacity;
    if (required > adjacency->capacity &&
        !ag_adjacency_reserve(adjacency, required + required / 2, is_weighted))
        return false;
    move_links(adjacency, adjacency->size, row->start, row->count);
    *row = (ag_graph_row){adjacency->size, row->count, capacity};
    adjacency->size = required;
    return true;
}

static ag_edge get_edge(ag_sort_entry change) {
    return (ag_edge){(int32_t)(change.key >> 32), (int32_t)change.key};
}

static double get_weight(ag_sort_entry change) { return *(const double *)change.item; }

/* Applies removals and weight changes, front to back. Returns the number of links to insert. */
static uint32_t update_row(ag_adjacency *adjacency, ag_graph_row *row, const ag_sort_entry *changes,
                           size_t count) {
    size_t write = row->start, read = row->start, end = row->start + row->count;
    uint32_t insert_count = 0;
    for (size_t i = 0; i < count; i++) {
        size_t index = 0;
        if (!find_target(adjacency, read, end, get_edge(changes[i]).to, &index)) {
            insert_count += get_weight(changes[i]) != 0;
        } else if (get_weight(changes[i]) == 0) {
            move_links(adjacency, write, read, index - read);
            write += index - read;
            read = index + 1;
        } else if (adjacency->weights) {
            adjacency->weights[index] = get_weight(changes[i]);
        }
    }
    move_links(adjacency, write, read, end - read);
    row->count -= (uint32_t)(read - write);
    return insert_count;
}

/* Merges the new links into a row with enough capacity, back to front. */
static void insert_links(ag_adjacency *adjacency, ag_graph_row *row, const ag_sort_entry *changes,
                         size_t count, uint32_t insert_count) {
    size_t end = row->start + row->count;
    row->count += insert_count;
    while (insert_count > 0) {
        ag_sort_entry change = changes[--count];
        size_t index = 0;
        if (get_weight(change) == 0 ||
            find_target(adjacency, row->start, end, get_edge(change).to, &index))
            continue;
        move_links(adjacency, index + insert_count--, index, end - index);
        adjacency->targets[index + insert_count] = get_edge(change).to;
        if (adjacency->weights) adjacency->weights[index + insert_count] = get_weight(change);
        end = index;
    }
}

/* Adds the net change in the number of links to `*link_count`. */
static bool apply_changes(ag_adjacency *adjacency, bool is_weighted, const ag_sort_entry *changes,
                          size_t count, int64_t *link_count) {
    for (size_t begin = 0, end = 0; begin < count; begin = end) {
        int32_t node = get_edge(changes[begin]).from;
        while (end < count && get_edge(changes[end]).from == node) end++;
        ag_graph_row *row = &adjacency->rows[node];
        int64_t old_count = row->count;
        uint32_t insert_count = update_row(adjacency, row, changes + begin, end - begin);
        if (!reserve_row(adjacency, row, insert_count, is_weighted)) return false;
        insert_links(adjacency, row, changes + begin, end - begin, insert_count);
        *link_count += row->count - old_count;
    }
    return true;
}

bool ag_graph_set_links(ag_graph *graph, ag_sort_entry *changes, ag_sort_entry *scratch,
                        size_t count) {
    graph->is_modified |= count > 0;
    if (!apply_changes(&graph->out, graph->is_weighted, changes, count, &graph->link_count))
        return false;
    for (size_t i = 0; i < count; i++) changes[i].key = changes[i].key << 32 | changes[i].key >> 32;
    ag_radix_sort(changes, scratch, count);
    return apply_changes(graph->is_directed ? &graph->in : &graph->out, graph->is_weighted, changes,
                         count, &(int64_t){0});
}

bool ag_graph_set_link(ag_graph *graph, ag_edge edge, double weight) {
    ag_sort_entry entries[2] = {{ag_edge_get_key(edge), {&weight}}};
    return ag_graph_set_links(graph, entries, entries + 1, 1);
}
