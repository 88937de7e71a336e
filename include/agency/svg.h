/* SVG output, for charts. It is in the library `agency_io`.
 *
 * A `style` is a list of attributes, such as "stroke='red'", and is written verbatim. Every other
 * string is escaped, so it may be user input. Lengths are in pixels, and y points down. The caller
 * checks the stream for errors once, at the end. */
#pragma once

#include <agency/base.h>
#include <stdio.h>

enum { AG_SVG_FONT_SIZE = 12 };

/* Opens and closes a document with a white background. */
AG_API void ag_svg_begin(FILE *stream, double width, double height, const char *title);
AG_API void ag_svg_end(FILE *stream);

AG_API void ag_svg_draw_line(FILE *stream, double x1, double y1, double x2, double y2,
                             const char *style);

/* `fill` is 0xrrggbb, and `tooltip` may be null. */
AG_API void ag_svg_draw_rectangle(FILE *stream, double x, double y, double width, double height,
                                  uint32_t fill, const char *tooltip);

typedef struct {
    double x, y; /* `y` is the vertical centre of the text. */
    enum { AG_SVG_START, AG_SVG_MIDDLE, AG_SVG_END } anchor;
    double rotation_degrees; /* Clockwise, about (x, y). */
    const char *style;       /* May be null. */
} ag_svg_text_position;

AG_API void ag_svg_draw_text(FILE *stream, ag_svg_text_position position, const char *format, ...)
    AG_PRINTF(3, 4);

/* The approximate rendered width of `text`, for sizing margins. */
AG_API double ag_svg_estimate_text_width(const char *text);

/* The viridis colour map as 0xrrggbb, from dark blue at 0 to yellow at 1. Its lightness is
 * monotonic, so it also works in greyscale. */
AG_API uint32_t ag_svg_sample_viridis(double fraction);
