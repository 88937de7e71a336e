/* Pictures of any model, drawn from its table. They are in the library `agency_io`. */
#pragma once

#include <agency/facilitator.h>
#include <stdio.h>

enum { AG_PICTURE_LEAST = 16, AG_PICTURE_USUAL = 1024, AG_PICTURE_MOST = 8192 };

/* Zeros choose the defaults. */
typedef struct {
    int size;           /* Of the longer side, in pixels. */
    bool light;         /* A white background rather than a dark one. */
    const char *colour; /* A field to colour agents by. It overrides their kind's `look`. */

    /* Polled while drawing, unless null. Returning true makes the drawing fail. */
    bool (*should_cancel)(void *context);
    void *context;
} ag_picture_style;

/* Zero-initialise it. Repeatedly drawing one run into the same picture keeps the picture's size,
 * and keeps computed positions stable. */
typedef struct {
    int width, height;
    uint8_t *pixels; /* Red, green and blue, row by row from the top. */
    struct ag_layout *layout;
} ag_picture;

/* Rejects a `size` that is out of range, or a `colour` that is not a numeric field of any kind. */
AG_API ag_status ag_picture_check(const ag_model *model, ag_picture_style style, ag_error *error);

/* Draws a facilitator that is set up and idle. */
AG_API ag_status ag_picture_draw(ag_picture *picture, ag_facilitator *facilitator,
                                 ag_picture_style style, ag_error *error);

AG_API ag_status ag_picture_write_png(FILE *stream, const ag_picture *picture, ag_error *error);
AG_API void ag_picture_free(ag_picture *picture);
