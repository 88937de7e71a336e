/* Force-directed layout of a network's nodes, and of the agents on them.
 *
 * Nodes repel each other, links are springs, and a central attraction holds the components
 * together. Without links, this converges to a uniform disc of radius 1. The cost is bounded: a
 * large network uses fewer iterations, and computes the repulsion from a sample of its nodes. */
#include "render/layout.h"

#include <agency/network.h>
#include <agency/random.h>
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

constexpr int MIN_ITERATIONS = 4;
constexpr int MAX_ITERATIONS = 160;
constexpr int MIN_SAMPLES = 16;
constexpr int MAX_SAMPLES = 1024;
constexpr double REPULSION_BUDGET = 1.6e8; /* Interactions per layout. */
constexpr double ATTRACTION_BUDGET = 2e7;  /* Interactions per layout. */
constexpr float NODE_STIFFNESS = 14;       /* The total over the links of a node of mean degree. */
constexpr double GOLDEN_ANGLE = 2.39996323;

typedef ag_scene_point Point;
typedef struct {
    float x, y, stiffness;
} Force;

/* A pseudo-random number in [0, 1) that depends only on the arguments. */
static float hash_to_unit(uint64_t key, uint64_t index) {
    return (float)(ag_stream_derive(ag_stream_derive(key, 1), index) >> 40) / (1 << 24);
}

static void add_spring_force(Force *force, float x, float y, float stiffness) {
    *force = (Force){force->x + x, force->y + y, force->stiffness + stiffness};
}

static void compute_attraction(const Point *nodes, Force *forces,
                               const ag_facilitator *facilitator) {
    ag_network_size size = ag_facilitator_network(facilitator);
    float stiffness = NODE_STIFFNESS / fmaxf(2 * (float)size.links / (float)size.nodes, 1);
    for (int32_t from = 0; from < size.nodes; from++)
        forces[from] = (Force){-nodes[from].x, -nodes[from].y, 2};
    for (int32_t from = 0; from < size.nodes; from++) {
        ag_links links = ag_facilitator_links(facilitator, from);
        for (const int32_t *to = links.nodes; to < links.nodes + links.count; to++) {
            if (!size.directed && *to < from) continue;
            float x = stiffness * (nodes[*to].x - nodes[from].x);
            float y = stiffness * (nodes[*to].y - nodes[from].y);
            add_spring_force(&forces[from], x, y, stiffness);
            add_spring_force(&forces[*to], -x, -y, stiffness);
        }
    }
}

static void add_repulsion(const Point *nodes, Force *forces, size_t count, size_t sample_count,
                          int iteration) {
    float sample_x[MAX_SAMPLES], sample_y[MAX_SAMPLES];
    for (size_t i = 0; i < sample_count; i++) {
        size_t first = i * count / sample_count, length = (i + 1) * count / sample_count - first;
        Point sample = nodes[first + (size_t)(hash_to_unit(iteration, i) * (double)length)];
        sample_x[i] = sample.x;
        sample_y[i] = sample.y;
    }
    /* A sampled node represents its neighbourhood, so its force is softened over that area. */
    float softening = (sample_count < count ? 0.5F : 0.01F) / (float)sample_count;
    for (size_t node = 0; node < count; node++) {
        float sum_x = 0, sum_y = 0;
#pragma omp simd reduction(+ : sum_x, sum_y)
        for (size_t i = 0; i < sample_count; i++) {
            float x = nodes[node].x - sample_x[i], y = nodes[node].y - sample_y[i];
            float strength = 1 / (x * x + y * y + softening);
            sum_x += x * strength;
            sum_y += y * strength;
        }
        forces[node].x += sum_x / (float)sample_count;
        forces[node].y += sum_y / (float)sample_count;
    }
}

/* Outliers are moved inwards first, so that they do not determine the scale. */
static void fit_to_unit_square(Point *nodes, size_t count) {
    double moment = 0;
    for (size_t i = 0; i < count; i++) moment += nodes[i].x * nodes[i].x + nodes[i].y * nodes[i].y;
    float limit = 1.6F * (float)sqrt(moment / (double)count);
    Point low = {INFINITY, INFINITY}, high = {-INFINITY, -INFINITY};
    for (Point *node = nodes; node < nodes + count; node++) {
        float radius = hypotf(node->x, node->y);
        float scale = radius > limit ? limit * (1.2F - 0.2F * limit / radius) / radius : 1;
        *node = (Point){node->x * scale, node->y * scale};
        low = (Point){fminf(low.x, node->x), fminf(low.y, node->y)};
        high = (Point){fmaxf(high.x, node->x), fmaxf(high.y, node->y)};
    }
    float scale = 0.92F / fmaxf(fmaxf(high.x - low.x, high.y - low.y), 1e-6F);
    for (Point *node = nodes; node < nodes + count; node++)
        *node = (Point){0.5F + scale * (node->x - (low.x + high.x) / 2),
                        0.5F + scale * (node->y - (low.y + high.y) / 2)};
}

static bool compute_layout(Point *nodes, const ag_facilitator *facilitator) {
    ag_network_size size = ag_facilitator_network(facilitator);
    size_t count = (size_t)size.nodes;
    double iteration_budget = ATTRACTION_BUDGET / (double)(size.nodes + size.links);
    int iterations = (int)fmin(fmax(iteration_budget, MIN_ITERATIONS), MAX_ITERATIONS);
    double samples =
        fmin(fmax(REPULSION_BUDGET / iterations / size.nodes, MIN_SAMPLES), MAX_SAMPLES);
    Force *forces = malloc(count * sizeof *forces);
    if (!forces) return false;

    /* Nodes with nearby indices are often linked, so they start at nearby angles. */
    for (size_t i = 0; i < count; i++) {
        float angle = (float)(2 * M_PI * (double)i / (double)count);
        float radius = sqrtf(hash_to_unit(MAX_ITERATIONS, i));
        nodes[i] = (Point){radius * cosf(angle), radius * sinf(angle)};
    }
    for (int iteration = 0; iteration < iterations; iteration++) {
        float rate = 0.9F * (1 - (float)iteration / (float)iterations);
        compute_attraction(nodes, forces, facilitator);
        add_repulsion(nodes, forces, count, (size_t)fmin(samples, size.nodes), iteration);
        for (size_t i = 0; i < count; i++) {
            nodes[i].x += rate * forces[i].x / forces[i].stiffness;
            nodes[i].y += rate * forces[i].y / forces[i].stiffness;
        }
    }
    free(forces);
    fit_to_unit_square(nodes, count);
    return true;
}

/* Near the node's first neighbour if that has a position, and otherwise at random. */
static Point position_new_node(const Point *nodes, const ag_facilitator *facilitator,
                               int32_t node) {
    ag_links links = ag_facilitator_links(facilitator, node);
    Point random = {0.04F + 0.92F * hash_to_unit(0, node), 0.04F + 0.92F * hash_to_unit(1, node)};
    if (links.count == 0 || links.nodes[0] > node) return random;
    Point anchor = nodes[links.nodes[0]];
    return (Point){anchor.x + (random.x - anchor.x) / 8, anchor.y + (random.y - anchor.y) / 8};
}

/* Existing nodes keep their positions until the network has grown by half. */
static bool update_node_positions(ag_layout *layout, const ag_facilitator *facilitator) {
    ag_network_size size = ag_facilitator_network(facilitator);
    if (size.nodes > layout->node_count) {
        Point *nodes = reallocarray(layout->nodes, (size_t)size.nodes, sizeof *nodes);
        if (!nodes) return false;
        layout->nodes = nodes;
    }
    if (size.nodes + size.links > layout->size_at_last_layout * 3 / 2) {
        if (!compute_layout(layout->nodes, facilitator)) return false;
        layout->size_at_last_layout = size.nodes + size.links;
        layout->node_count = size.nodes;
    }
    for (; layout->node_count < size.nodes; layout->node_count++)
        layout->nodes[layout->node_count] =
            position_new_node(layout->nodes, facilitator, layout->node_count);
    return true;
}

/* If the links exceed the capacity, takes those of evenly spaced nodes. */
static void collect_links(ag_scene *scene, const Point *nodes, const ag_facilitator *facilitator) {
    ag_network_size size = ag_facilitator_network(facilitator);
    size_t capacity = scene->link_count, count = 0;
    int64_t interval = capacity ? (size.links - 1) / (int64_t)capacity + 1 : 1;
    for (int64_t from = 0; from < size.nodes; from += interval) {
        ag_links links = ag_facilitator_links(facilitator, (int32_t)from);
        for (size_t i = 0; i < links.count && count < capacity; i++)
            if (size.directed || links.nodes[i] > from)
                scene->links[count++] = (ag_scene_segment){nodes[from], nodes[links.nodes[i]]};
    }
    scene->link_count = count;
    while (count < capacity) scene->links[count++] = (ag_scene_segment){};
    scene->link_opacity = (float)fmin(fmax(9 / sqrt((double)capacity + 1), 0.02), 0.6);
}

bool ag_layout_network(ag_scene *scene, ag_layout *layout, const ag_facilitator *facilitator) {
    if (!update_node_positions(layout, facilitator)) return false;
    int32_t node_count = ag_facilitator_network(facilitator).nodes;
    uint32_t *occupancy = calloc((size_t)node_count, sizeof *occupancy);
    if (!occupancy) return false;
    scene->arrangement = AG_ARRANGEMENT_NETWORK;
    scene->width = scene->height = 1;
    collect_links(scene, layout->nodes, facilitator);

    size_t max_count = (size_t)node_count;
    AG_FOR_EACH(markers, scene->markers) max_count = MAX(max_count, markers->agents.count);
    float size = (float)fmin(0.36 / sqrt((double)max_count), 0.045);
    const ag_kind *kinds = ag_facilitator_model(facilitator)->kinds.items;
    AG_FOR_EACH(markers, scene->markers) {
        const ag_record *state = &kinds[markers->kind].state;
        size_t offset = ag_record_find_numeric_field(state, "node")->offset;
        const char *states = markers->agents.states;
        markers->size = size;
        for (size_t i = 0; i < markers->agents.count; i++) {
            /* After a failed run, an agent's node may be out of range. */
            int32_t node = *(const int32_t *)(states + i * state->size + offset);
            if (node < 0 || node >= node_count) node = 0;
            /* The agents on one node form a Fermat spiral around it. */
            double rank = occupancy[node]++, radius = 0.6 * size * sqrt(rank);
            markers->x[i] = layout->nodes[node].x + (float)(radius * cos(rank * GOLDEN_ANGLE));
            markers->y[i] = layout->nodes[node].y + (float)(radius * sin(rank * GOLDEN_ANGLE));
        }
    }
    free(occupancy);
    return true;
}
