/* Networks: nodes, numbered from 0, and the links between them.
 *
 * A kind on a network has an int32_t field `node`, and a node holds any number of agents. The
 * functions of agency/space.h apply, with a radius counted in links: ag_nearby,
 * ag_nearby_random, ag_move_nearby and ag_move_anywhere. Directed links are followed forward.
 *
 * No link joins a node to itself, and no two join the same nodes in the same direction. */
#pragma once

#include <agency/space.h>

enum { AG_MAX_NODES = 1000000000, AG_MAX_LINKS = 1000000000 };

typedef enum {
    AG_RANDOM_GRAPH, /* Erdős and Rényi: each pair is linked with the same probability. */
    AG_SMALL_WORLD,  /* Watts and Strogatz: a ring of near neighbours, some of them rewired. */
    AG_SCALE_FREE,   /* Barabási and Albert: each node links to earlier ones, by their degree. */
} ag_topology;

/* The names of the topologies, then NULL: the `choices` of a parameter. */
AG_API extern const char *const ag_topology_names[];

typedef struct {
    /* Edges that the host supplies replace the graph that these four describe. */
    int32_t nodes;
    ag_topology topology;
    double degree;   /* The mean number of links from a node. Zero makes none. */
    double rewiring; /* In a small world, the probability that a link goes to a random node. */

    bool directed;
    bool weighted; /* Otherwise every link has weight 1, and uses a third of the memory. */
} ag_network;

/* Called once, by the facilitator's `create`, which may then spawn an agent on each node. */
AG_API void ag_network_create(ag_agent *facilitator, ag_network network);

AG_API int32_t ag_node_count(const ag_agent *self);

/* The node's name in the supplied edges, or NULL. */
AG_API const char *ag_node_name(const ag_agent *self, int32_t node);

/* Adds a node with no links. For the facilitator, or any agent that acts in turn. */
AG_API int32_t ag_node_add(ag_agent *self);

/* The other endpoints of a node's links, in ascending order. Valid until the network changes. */
typedef struct {
    const int32_t *nodes;
    const double *weights; /* NULL unless the network is weighted. */
    size_t count;
} ag_links;

/* The two are the same unless the network is directed. */
AG_API ag_links ag_links_from(ag_agent *self, int32_t node);
AG_API ag_links ag_links_to(ag_agent *self, int32_t node);

/* Zero when there is no such link. */
AG_API double ag_link_weight(ag_agent *self, int32_t from, int32_t to);

/* Creates a link or changes its weight, which is 1 unless the network is weighted. Zero removes it.
 * A link from a node to itself is ignored. In lockstep, changes take effect when the phase ends: if
 * several agents change one link, a seeded random priority picks one, and its last change applies.
 */
AG_API void ag_link_set(ag_agent *self, int32_t from, int32_t to, double weight);

/* To any node, linked or not. Assigning to `node` does the same. False if there is no such node. */
AG_API bool ag_move_to_node(ag_agent *self, int32_t node);

/* ag_nearby from another node. A radius of zero gives the agents on that node. */
AG_API ag_neighbours ag_nearby_node(ag_agent *self, int kind, int32_t node, int radius);

/* The rest is for the host. */

/* Links between named nodes. A run numbers them by name, shorter ones first, so that integers
 * keep their order, and the order of the links changes nothing. */
typedef struct ag_edges ag_edges;

/* NULL if allocation fails. */
AG_API ag_edges *ag_edges_create(void);
AG_API void ag_edges_destroy(ag_edges *edges);

/* A link from a node to itself, or of weight zero, adds only its nodes. Duplicates count once, and
 * a weighted network rejects those whose weights differ. */
AG_API ag_status ag_edges_add(ag_edges *edges, const char *from, const char *to, double weight,
                              ag_error *error);

/* Reads an edge list, an adjacency matrix, or a Matrix Market, GraphML, GML or Pajek file, any of
 * which may be compressed with gzip. It is in the library `agency_io`. NULL on failure. */
AG_API ag_edges *ag_edges_read(const char *path, ag_error *error);

/* Before set-up: supplies the network's links, and takes ownership of `edges` even on failure. */
AG_API ag_status ag_facilitator_supply_edges(ag_facilitator *facilitator, ag_edges *edges,
                                             ag_error *error);

/* After set-up and between steps. Without a network there are no nodes. */
typedef struct {
    int32_t nodes;
    int64_t links;
    bool directed, weighted;
    int64_t merged_links; /* The supplied links that set-up dropped because they repeat another. */
} ag_network_size;

AG_API ag_network_size ag_facilitator_network(const ag_facilitator *facilitator);
AG_API ag_links ag_facilitator_links(const ag_facilitator *facilitator, int32_t from);

/* A supplied node's name or NULL, and a name's node or -1. Both also work before set-up. */
AG_API const char *ag_facilitator_node_name(const ag_facilitator *facilitator, int32_t node);
AG_API int32_t ag_facilitator_node_find(const ag_facilitator *facilitator, const char *name);
