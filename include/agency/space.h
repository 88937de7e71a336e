/* The world, and the movement and neighbour queries that every space supports.
 *
 * A kind in continuous space has fields `x` and `y`, both float or both double. A kind on a grid
 * has them as int32_t. In a world with a depth, it also has `z`, of the same type. An agent enters
 * a space when it is spawned with those fields set. */
#pragma once

#include <agency/facilitator.h>

/* Which cells lie within a radius of a cell. Hexagons have odd rows shifted half a cell right. */
typedef enum { AG_SQUARE, AG_DIAMOND, AG_HEXAGON } ag_shape;

/* A raster with one number for each unit cell of the world, initially zero. */
typedef struct {
    const char *name;
    ag_type type; /* AG_UINT8, AG_UINT16, AG_INT32, AG_FLOAT or AG_DOUBLE. */

    /* Drawing hints: "#rrggbb" for the highest value or, if `inverted`, for the lowest. If any
     * layer has a tint, those without one are not drawn. */
    const char *tint;
    bool inverted;
} ag_layer;

enum { AG_MAX_LAYERS = 64, AG_MAX_CELLS = 2000000000 };

/* The rectangle [0, width) by [0, height), or a box if it has a depth. Its sides are integers if it
 * has cells. */
// clang-format off
typedef struct {
    double width, height;
    bool wrap; /* A torus, with periodic boundaries. Otherwise it is bounded by walls. */

    /* Continuous space: the radius of a pair rule, and the one that queries are tuned for. */
    double radius;

    ag_shape shape;
    bool exclusive; /* A cell holds at most one agent. */

    /* Names a uint8_t or bool field, below 255, of every kind on an exclusive grid. Each cell keeps
     * a copy, so that ag_nearby_marked reads no agent. */
    const char *mark;

    struct { const ag_layer *items; size_t count; } layers; /* Copied, except for the strings. */

    /* The extent along z, or zero for two dimensions. Layers stay two-dimensional. */
    double depth;
} ag_world;
// clang-format on

/* Called once, by the facilitator's `create`. */
AG_API void ag_world_create(ag_agent *facilitator, ag_world world);

/* Movement. A move wraps around a torus, and is clamped at a wall of continuous space. A move off a
 * grid or into an occupied cell is rejected: it returns false and changes nothing.
 *
 * In lockstep a cell must have been empty as the phase began. If several agents claim it, a seeded
 * random priority picks one, and the others' moves are reverted when the phase ends.
 *
 * Assigning to `x` and `y` moves an agent too, except that an invalid position fails the run. */
AG_API bool ag_move_to(ag_agent *self, double x, double y);
AG_API bool ag_move_by(ag_agent *self, double dx, double dy);

/* The two functions above leave `z` unchanged. Every `_3d` function needs a world with a depth. */
AG_API bool ag_move_to_3d(ag_agent *self, double x, double y, double z);
AG_API bool ag_move_by_3d(ag_agent *self, double dx, double dy, double dz);

/* To a uniformly random position: anywhere, or within `radius`. On a grid that is another available
 * cell, though ag_move_anywhere may pick the current one if cells can be shared. */
AG_API bool ag_move_anywhere(ag_agent *self);
AG_API bool ag_move_nearby(ag_agent *self, double radius);

typedef struct {
    ag_id id;
    const void *state; /* In lockstep, as the phase began. */
    double dx, dy;     /* The shortest displacement to it. */
    int kind;
    double dz; /* Zero in a world without depth. */
} ag_neighbour;

/* Valid until the agent searches again, blocks, or ends its turn. */
typedef struct {
    const ag_neighbour *items;
    size_t count;
} ag_neighbours;

/* The other agents of a kind, or of AG_ANY, each once and in a deterministic order: those closer
 * than `radius` in continuous space, and those at most `radius` steps away on a grid. */
AG_API ag_neighbours ag_nearby(ag_agent *self, int kind, double radius);
AG_API ag_neighbours ag_nearby_point(ag_agent *self, int kind, double x, double y, double radius);
AG_API ag_neighbours ag_nearby_point_3d(ag_agent *self, int kind, double x, double y, double z,
                                        double radius);

/* In continuous space: the nearest `count` results of ag_nearby, or all if there are fewer, in
 * ascending order of distance and then of id. `radius` may be INFINITY. */
AG_API ag_neighbours ag_nearby_nearest(ag_agent *self, int kind, double radius, int count);

/* A uniformly random result of ag_nearby, or AG_NOBODY. */
AG_API ag_id ag_nearby_random(ag_agent *self, int kind, double radius);

/* The number of other agents within `radius` steps that have this value in the world's `mark`
 * field. */
AG_API int ag_nearby_marked(ag_agent *self, int radius, int mark);

typedef struct {
    int32_t x, y;
} ag_cell;

typedef struct {
    const ag_cell *items;
    size_t count;
} ag_cells;

/* The other cells within `radius` steps of a cell, each once. Valid until the next such call. */
AG_API ag_cells ag_cells_around(ag_agent *self, int32_t x, int32_t y, int radius);

/* Whether a move to the cell would be allowed. */
AG_API bool ag_cell_has_room(ag_agent *self, int32_t x, int32_t y);

typedef struct {
    int32_t x, y, z;
} ag_cell_3d;

typedef struct {
    const ag_cell_3d *items;
    size_t count;
} ag_cells_3d;

/* With a depth, these replace the two functions above, and ag_cells_around lists a layer's cells.
 */
AG_API ag_cells_3d ag_cells_around_3d(ag_agent *self, int32_t x, int32_t y, int32_t z, int radius);
AG_API bool ag_cell_has_room_3d(ag_agent *self, int32_t x, int32_t y, int32_t z);

/* Layers, by their index in the world. A position wraps around a torus, and fails the run if it is
 * beyond a wall. An integer layer truncates a value, and clamps it to the type's range.
 *
 * In lockstep, agents' changes take effect when the phase ends: first one of each cell's sets,
 * picked by a seeded random priority, then all its additions. */
AG_API double ag_layer_get(ag_agent *self, int layer, int32_t x, int32_t y);
AG_API void ag_layer_set(ag_agent *self, int layer, int32_t x, int32_t y, double value);
AG_API void ag_layer_add(ag_agent *self, int layer, int32_t x, int32_t y, double amount);

/* The next two are for the facilitator, or any agent that acts in turn. */

/* All of a layer's cells, row by row, to read or change. */
AG_API void *ag_layer_cells(ag_agent *self, int layer);

/* Each cell of a float or double layer passes `fraction` of its value to the adjacent cells, in
 * equal parts, and keeps the parts that would cross a wall. */
AG_API void ag_layer_diffuse(ag_agent *self, int layer, double fraction);

/* For the host, after set-up and between steps: the world, or NULL if the model has none, and a
 * layer's cells, row by row, or NULL if there is no such layer. */
AG_API const ag_world *ag_facilitator_world(const ag_facilitator *facilitator);
AG_API const void *ag_facilitator_layer(const ag_facilitator *facilitator, int layer);
