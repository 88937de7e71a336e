/* The k-nearest query: radius queries that widen until they have enough results.
 *
 * The first radius comes from the worker's previous query. It affects only the time taken. */
#include "sim/spaces/continuous.h"

#include <float.h>
#include <stdlib.h>

static double get_squared_distance(const ag_neighbour *neighbour) {
    return neighbour->dx * neighbour->dx + neighbour->dy * neighbour->dy +
           neighbour->dz * neighbour->dz;
}

static int compare_neighbours(const void *a, const void *b) {
    const ag_neighbour *left = a, *right = b;
    double left_distance = get_squared_distance(left), right_distance = get_squared_distance(right);
    if (left_distance != right_distance) return left_distance < right_distance ? -1 : 1;
    return (left->id > right->id) - (left->id < right->id);
}

/* Moves the nearest `count` of `total` to the front, in order. */
static void sort_nearest(ag_neighbour *items, size_t total, size_t count) {
    constexpr size_t MAX_INSERTION_SORT_COUNT = 32;
    if (total > 1 && count > MAX_INSERTION_SORT_COUNT) {
        qsort(items, total, sizeof *items, compare_neighbours);
        return;
    }
    for (size_t i = 1; i < total; i++) {
        ag_neighbour item = items[i];
        size_t index = AG_MIN(i, count);
        for (; index && compare_neighbours(&item, &items[index - 1]) < 0; index--)
            items[index] = items[index - 1];
        items[index] = item;
    }
}

/* False, having failed the run, if the query would include an agent outside continuous space. */
static bool require_continuous_kinds(ag_agent *self, int kind) {
    AG_FOR_EACH(population, self->worker->agents->kinds) {
        ag_space space = population->kind->space;
        if (space == AG_CONTINUOUS) continue;
        if (population != self->population &&
            (kind == AG_ANY ? space != AG_GRID : kind != population->index))
            continue;
        ag_fail(self, "ag_nearby_nearest: kind '%s' is not in continuous space",
                population->kind->name);
        return false;
    }
    return true;
}

ag_neighbours ag_nearby_nearest(ag_agent *self, int kind, double radius, int count) {
    if (count < 0 || !(radius >= 0)) {
        ag_fail(self, "ag_nearby_nearest: radius (%g) and count (%d) must be 0 or more", radius,
                count);
        return (ag_neighbours){};
    }
    if (!self->population->space) return ag_nearby(self, kind, radius); /* Which fails the run. */
    if (!require_continuous_kinds(self, kind) || (kind != AG_ANY && !ag_require_kind(self, kind)))
        return (ag_neighbours){};
    ag_query_buffers *buffers = ag_get_query_buffers(self);
    if (!buffers || !count) return (ag_neighbours){};

    const ag_world *world = &self->worker->environment->world;
    double max_distance = 2 * (world->width + world->height + world->depth);
    float *first_radius = &buffers->nearest_radii[kind + 1];
    double trial = *first_radius ?: ag_get_cell_layout(self->population->space)->radius;
    ag_neighbours found = {};
    for (;; trial *= 2) {
        bool is_last = trial >= radius || trial >= max_distance;
        found = ag_nearby(self, kind, is_last ? radius : trial);
        if (is_last || found.count >= (size_t)count) break;
    }
    size_t result_count = AG_MIN(found.count, (size_t)count);
    sort_nearest(buffers->neighbours.items, found.count, result_count);
    double distance =
        result_count == (size_t)count ? sqrt(get_squared_distance(&found.items[count - 1])) : 0;
    *first_radius = (float)fmin(distance > 0 ? 1.5 * distance : trial, FLT_MAX);
    return (ag_neighbours){found.items, result_count};
}
