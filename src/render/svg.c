/* Writes SVG to a stream. */
#include <agency/svg.h>

#include "io/text.h"
#include "render/colour_map.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

/* Replaces characters that XML forbids and truncated UTF-8, which would invalidate the file. */
static void write_escaped(FILE *stream, const char *text) {
    for (const unsigned char *next = (const unsigned char *)text; *next;) {
        size_t length = ag_utf8_get_character_length(next);
        if (length == 0 || (next[0] == 0xef && next[1] == 0xbf && next[2] >= 0xbe))
            fputs("&#xfffd;", stream);
        else if (strchr("<>&'\"", *next))
            fprintf(stream, "&#%d;", *next);
        else if (*next < ' ')
            fputc(' ', stream);
        else
            fwrite(next, 1, length, stream);
        next += length ? length : 1;
    }
}

static void write_title(FILE *stream, const char *title) {
    fputs("<title>", stream);
    write_escaped(stream, title);
    fputs("</title>", stream);
}

void ag_svg_begin(FILE *stream, double width, double height, const char *title) {
    fprintf(stream,
            "<svg xmlns='http://www.w3.org/2000/svg' width='%.0f' height='%.0f' "
            "viewBox='0 0 %.0f %.0f' font-family='sans-serif' font-size='%d'>\n",
            width, height, width, height, AG_SVG_FONT_SIZE);
    write_title(stream, title);
    fputs("\n<rect width='100%' height='100%' fill='white'/>\n", stream);
}

void ag_svg_end(FILE *stream) { fputs("</svg>\n", stream); }

void ag_svg_draw_line(FILE *stream, double x1, double y1, double x2, double y2, const char *style) {
    fprintf(stream, "<line x1='%.1f' y1='%.1f' x2='%.1f' y2='%.1f' %s/>\n", x1, y1, x2, y2, style);
}

void ag_svg_draw_rectangle(FILE *stream, double x, double y, double width, double height,
                           uint32_t fill, const char *tooltip) {
    fprintf(stream, "<rect x='%.1f' y='%.1f' width='%.1f' height='%.1f' fill='#%06x'>", x, y, width,
            height, fill);
    if (tooltip) write_title(stream, tooltip);
    fputs("</rect>\n", stream);
}

void ag_svg_draw_text(FILE *stream, ag_svg_text_position position, const char *format, ...) {
    static const char *const anchors[] = {"start", "middle", "end"};
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    fprintf(stream, "<text x='%.1f' y='%.1f' dy='0.35em' text-anchor='%s'", position.x, position.y,
            anchors[position.anchor]);
    if (position.rotation_degrees != 0)
        fprintf(stream, " transform='rotate(%g %.1f %.1f)'", position.rotation_degrees, position.x,
                position.y);
    if (position.style) fprintf(stream, " %s", position.style);
    fputc('>', stream);
    write_escaped(stream, text);
    fputs("</text>\n", stream);
}

double ag_svg_estimate_text_width(const char *text) {
    return 0.6 * AG_SVG_FONT_SIZE * (double)strlen(text);
}

uint32_t ag_svg_sample_viridis(double fraction) {
    /* Five stops of viridis, by Smith and van der Walt. */
    static const uint32_t stops[] = {0x440154, 0x3b528b, 0x21918c, 0x5ec962, 0xfde725};
    return ag_colour_map_sample(stops, AG_COUNT(stops), fmin(fmax(fraction, 0), 1));
}
