/* Writes a run's network, or the layers of its world, as a table. */
#include "io/csv.h"

#include <agency/network.h>
#include <agency/space.h>

/* A node that the model added has no name. The prefix keeps its index distinct from real names. */
void ag_csv_write_node(FILE *stream, const ag_facilitator *facilitator, int32_t node) {
    const char *name = ag_facilitator_node_name(facilitator, node);
    if (name && ag_csv_is_missing_marker(name))
        fprintf(stream, "\"%s\"", name);
    else if (name)
        ag_csv_write_text(stream, name);
    else
        ag_write_number(stream, ag_facilitator_node_name(facilitator, 0) ? "node " : "",
                        ag_of_int32.fields, &node);
}

static void write_link(FILE *stream, const ag_facilitator *facilitator, int32_t from, int32_t to,
                       const double *weight) {
    ag_csv_write_node(stream, facilitator, from);
    putc(',', stream);
    ag_csv_write_node(stream, facilitator, to);
    if (weight) ag_write_number(stream, ",", ag_of_double.fields, weight);
    putc('\n', stream);
}

/* A node without outgoing links is written as a self-loop, which the reader takes as a node only.
 */
void ag_edges_write(FILE *stream, const ag_facilitator *facilitator) {
    ag_network_size size = ag_facilitator_network(facilitator);
    fputs(size.weighted ? "source,target,weight\n" : "source,target\n", stream);
    for (int32_t node = 0; node < size.nodes; node++) {
        ag_links links = ag_facilitator_links(facilitator, node);
        if (!links.count)
            write_link(stream, facilitator, node, node, size.weighted ? &(double){1} : nullptr);
        for (size_t i = 0; i < links.count; i++)
            if (size.directed || links.nodes[i] > node)
                write_link(stream, facilitator, node, links.nodes[i],
                           links.weights ? &links.weights[i] : nullptr);
    }
}

void ag_layers_write(FILE *stream, const ag_facilitator *facilitator) {
    const ag_world *world = ag_facilitator_world(facilitator);
    size_t count = world ? world->layers.count : 0, cell = 0;
    fputs("x,y", stream);
    for (size_t i = 0; i < count; i++) {
        putc(',', stream);
        ag_csv_write_text(stream, world->layers.items[i].name);
    }
    putc('\n', stream);
    for (int32_t y = 0; count && y < world->height; y++)
        for (int32_t x = 0; x < world->width; x++, cell++) {
            ag_write_number(stream, "", ag_of_int32.fields, &x);
            ag_write_number(stream, ",", ag_of_int32.fields, &y);
            for (size_t i = 0; i < count; i++) {
                ag_field field = {"", world->layers.items[i].type};
                const char *cells = ag_facilitator_layer(facilitator, (int)i);
                ag_write_number(stream, ",", &field, cells + cell * ag_field_stride(&field));
            }
            putc('\n', stream);
        }
}
