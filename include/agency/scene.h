/* Scenes: the drawable contents of a run at one instant, as plain arrays. They are in the library
 * `agency_io`.
 *
 * The viewer and the picture renderer both draw scenes, so they agree on positions, shapes and
 * colours. Lengths are in world units, and y points up. */
#pragma once

#include <agency/picture.h>
#include <agency/space.h>

typedef struct {
    uint8_t red, green, blue, opacity;
} ag_colour;

enum { AG_PALETTE_SIZE = 256 };

/* Indexed colours for a set of agents or cells, and the data for their legend. */
typedef struct {
    const char *name;
    const ag_field *choices; /* The enum or bool field whose values are the indices, or null. */
    bool is_continuous;      /* The palette spans the values from `low` to `high`. */
    double low, high;
    ag_colour *palette;       /* AG_PALETTE_SIZE entries. */
    uint8_t *palette_indices; /* One for each agent or cell. */
} ag_colouring;

typedef enum { AG_MARKER_DISC, AG_MARKER_TILE, AG_MARKER_ARROW } ag_marker_shape;

/* The markers for the agents of one kind. The arrays are parallel to `agents`. */
typedef struct {
    int kind;
    ag_agents agents; /* The facilitator owns its arrays, which are valid until the run resumes. */
    ag_marker_shape shape;
    float size; /* The diameter. */
    float *x, *y;
    uint8_t *headings; /* In 256ths of a turn, anticlockwise from the positive x axis. */
    ag_colouring colouring;
} ag_markers;

/* A value layer that covers the world. It is downsampled to at most 2048 cells on each side. */
typedef struct {
    size_t columns, rows;
    size_t index; /* Into the world's layers. */
    ag_colouring colouring;
} ag_scene_layer;

typedef struct {
    float x, y;
} ag_scene_point;

typedef struct {
    ag_scene_point from, to;
} ag_scene_segment;

/* The source of the positions: the world, a force-directed layout, or the agents' ids. */
typedef enum {
    AG_ARRANGEMENT_SPACE,
    AG_ARRANGEMENT_NETWORK,
    AG_ARRANGEMENT_RING,
    AG_ARRANGEMENT_ROWS,
} ag_arrangement;

typedef struct {
    ag_arrangement arrangement;
    double width, height;
    bool staggered; /* Odd rows are offset right by half a cell, which `width` includes. */

    struct {
        ag_scene_layer items[AG_MAX_LAYERS];
        size_t count;
    } layers;
    struct {
        ag_markers items[AG_MAX_KINDS];
        size_t count;
    } markers;

    ag_scene_segment *links; /* A network's links, or the outline of the ring. */
    size_t link_count;
    float link_opacity;

    unsigned char *bytes; /* One allocation of `size` bytes that backs the scene's own arrays. */
    size_t size;
} ag_scene;

/* Keeps computed positions stable between the scenes of one run. Zero-initialise it, and leave its
 * members to the library. */
typedef struct ag_layout {
    ag_id max_id;
    size_t max_agent_count;
    ag_scene_point *nodes;
    int32_t node_count;
    int64_t size_at_last_layout; /* Nodes plus links. */
} ag_layout;

/* Frees a layout's memory and resets it for another run. */
AG_API void ag_layout_clear(ag_layout *layout);

/* Captures a facilitator that is set up and idle. `colour_field` is `ag_picture_style.colour`.
 * False if allocation fails. In either case, pass `scene->bytes` to `free` afterwards. */
AG_API bool ag_scene_capture(ag_scene *scene, ag_facilitator *facilitator, ag_layout *layout,
                             const char *colour_field);

/* The agent nearest to (x, y) whose marker's edge is within `tolerance`, or AG_NOBODY. It reads the
 * agents' ids, so call it before the run resumes. */
AG_API ag_id ag_scene_find_nearest(const ag_scene *scene, double x, double y, double tolerance);

/* Rasterises a scene, on any thread, without using `picture->layout`. `style` must be one that
 * ag_picture_check accepts. */
AG_API ag_status ag_scene_draw(const ag_scene *scene, ag_picture *picture, ag_picture_style style,
                               ag_error *error);

/* The numeric scalar field that matches `name`, ignoring case, and so can colour agents. Null if
 * there is none, or if `name` is null. */
AG_API const ag_field *ag_record_find_numeric_field(const ag_record *record, const char *name);
