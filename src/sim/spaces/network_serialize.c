/* Writes and reads a network: the adjacency rows as stored, so that reading needs no sort, and then
 * the node names. The hash covers only the outgoing rows. */
#include "sim/spaces/network.h"

#include <inttypes.h>
#include <stdlib.h>

enum { EXISTS_FLAG = 1, DIRECTED_FLAG = 2, WEIGHTED_FLAG = 4, MODIFIED_FLAG = 8, ALL_FLAGS = 15 };
constexpr size_t DEGREE_BATCH_SIZE = 1024;

/* Rows that are adjacent in the pool are written together. */
static void write_pool(ag_writer *writer, const ag_record *record, const void *pool,
                       const ag_graph_row *rows, size_t node_count) {
    for (size_t node = 0; node < node_count;) {
        size_t start = rows[node].start, end = start;
        for (; node < node_count && rows[node].start == end; node++) end += rows[node].count;
        if (end > start)
            ag_write_records(writer, record, (const char *)pool + start * record->size,
                             end - start);
    }
}

static void write_adjacency(ag_writer *writer, const ag_adjacency *adjacency,
                            const ag_graph *graph) {
    size_t node_count = (size_t)graph->node_count;
    int32_t degrees[DEGREE_BATCH_SIZE];
    for (size_t first = 0; first < node_count; first += DEGREE_BATCH_SIZE) {
        size_t count = AG_MIN(node_count - first, DEGREE_BATCH_SIZE);
        for (size_t i = 0; i < count; i++) degrees[i] = (int32_t)adjacency->rows[first + i].count;
        ag_write_records(writer, &ag_of_int32, degrees, count);
    }
    write_pool(writer, &ag_of_int32, adjacency->targets, adjacency->rows, node_count);
    if (graph->is_weighted)
        write_pool(writer, &ag_of_double, adjacency->weights, adjacency->rows, node_count);
}

void ag_write_network(ag_writer *writer, const ag_network_state *network) {
    const ag_graph *graph = &network->graph;
    int64_t flags = EXISTS_FLAG | graph->is_directed * DIRECTED_FLAG |
                    graph->is_weighted * WEIGHTED_FLAG | graph->is_modified * MODIFIED_FLAG;
    if (!writer->is_hash) ag_write_int64(writer, network->exists ? flags : 0);
    if (!network->exists) return;
    ag_write_int64(writer, graph->node_count);
    write_adjacency(writer, &graph->out, graph);
    if (writer->is_hash) return;
    if (graph->is_directed) write_adjacency(writer, &graph->in, graph);
    int32_t name_count = network->edges ? (int32_t)network->edges->names.starts.count : 0;
    ag_write_int64(writer, name_count);
    for (int32_t node = 0; node < name_count; node++)
        ag_write_string(writer, ag_string_table_get(&network->edges->names, node));
}

static bool read_adjacency(ag_reader *reader, ag_adjacency *adjacency, const ag_graph *graph) {
    size_t node_count = (size_t)graph->node_count, size = 0;
    adjacency->rows = calloc(node_count + 1, sizeof *adjacency->rows);
    if (!ag_reader_check_allocation(reader, adjacency->rows)) return false;
    for (size_t first = 0; first < node_count; first += DEGREE_BATCH_SIZE) {
        uint32_t degrees[DEGREE_BATCH_SIZE] = {};
        size_t count = AG_MIN(node_count - first, DEGREE_BATCH_SIZE);
        if (!ag_read_records(reader, &ag_of_int32, degrees, count)) return false;
        for (size_t i = 0; i < count; i++) {
            adjacency->rows[first + i] = (ag_graph_row){size, degrees[i], degrees[i]};
            size += degrees[i];
        }
    }
    if (!ag_reader_check(reader, size <= reader->max_count, "%zu links exceed the remaining bytes",
                         size))
        return false;
    adjacency->size = adjacency->capacity = size;
    adjacency->targets = ag_reallocate_array(nullptr, size + 1, sizeof *adjacency->targets);
    if (graph->is_weighted)
        adjacency->weights = ag_reallocate_array(nullptr, size + 1, sizeof(double));
    return ag_reader_check_allocation(reader, adjacency->targets &&
                                                  (adjacency->weights || !graph->is_weighted)) &&
           ag_read_records(reader, &ag_of_int32, adjacency->targets, size) &&
           ag_read_records(reader, &ag_of_double, adjacency->weights,
                           graph->is_weighted ? size : 0);
}

/* Validates each row, and returns a sum that changes sign if every link is reversed. */
static uint64_t compute_symmetry_checksum(ag_reader *reader, const ag_adjacency *adjacency,
                                          int32_t node_count) {
    uint64_t sum = 0;
    for (int32_t node = 0; node < node_count; node++) {
        ag_links links = ag_adjacency_get_links(adjacency, node);
        bool is_valid = true;
        int32_t previous = -1;
        for (size_t i = 0; i < links.count; previous = links.nodes[i++]) {
            int32_t target = links.nodes[i];
            uint64_t weight = 1, lower_node = (uint32_t)AG_MIN(target, node);
            if (links.weights) memcpy(&weight, &links.weights[i], sizeof weight);
            is_valid &=
                (target > previous) & (target < node_count) & (target != node) & (weight << 1 != 0);
            uint64_t hash =
                ag_mix((lower_node << 32 | (uint32_t)(target ^ node)) + weight * AG_GOLDEN_);
            uint64_t sign_mask = -(uint64_t)(target < node);
            sum += (hash ^ sign_mask) - sign_mask;
        }
        if (!is_valid)
            return ag_reader_check(
                reader, false, "node %d has an unsorted, out-of-range or zero-weight link", node);
    }
    return sum;
}

static void read_names(ag_reader *reader, ag_network_state *network) {
    size_t count = ag_read_count(reader);
    int32_t node_count = network->graph.node_count;
    if (!count || !ag_reader_check(reader, count <= (size_t)node_count, "%zu names for %d nodes",
                                   count, node_count))
        return;
    network->edges = ag_edges_create();
    if (!ag_reader_check_allocation(reader, network->edges)) return;
    ag_string_buffer buffer = {};
    for (int32_t node = 0; node < (int32_t)count && ag_read_string(reader, &buffer); node++) {
        int32_t index = ag_string_table_intern(&network->edges->names, buffer.items);
        if (index != node && ag_reader_check_allocation(reader, index >= 0))
            ag_reader_check(reader, false, "nodes %d and %d have the same name", index, node);
    }
    ag_array_free(&buffer);
}

void ag_read_network(ag_reader *reader, ag_network_state *network) {
    uint64_t flags = (uint64_t)ag_read_int64(reader);
    if (!flags) return;
    size_t node_count = ag_read_count(reader);
    if (!ag_reader_check(reader, flags & EXISTS_FLAG && flags <= ALL_FLAGS,
                         "invalid network flags %#" PRIx64, flags) ||
        !ag_reader_check(reader, node_count <= AG_MAX_NODES, "%zu nodes exceed AG_MAX_NODES",
                         node_count))
        return;
    ag_graph *graph = &network->graph;
    network->exists = true;
    *graph = (ag_graph){flags & DIRECTED_FLAG, flags & WEIGHTED_FLAG, flags & MODIFIED_FLAG,
                        (int32_t)node_count, (int32_t)node_count};
    if (!read_adjacency(reader, &graph->out, graph) ||
        (graph->is_directed && !read_adjacency(reader, &graph->in, graph)))
        return;
    uint64_t checksum = compute_symmetry_checksum(reader, &graph->out, graph->node_count);
    if (graph->is_directed)
        checksum += compute_symmetry_checksum(reader, &graph->in, graph->node_count);
    ag_reader_check(reader, checksum == 0, "a link is listed at only one of its nodes");
    graph->link_count = (int64_t)graph->out.size / (graph->is_directed ? 1 : 2);
    read_names(reader, network);
}
