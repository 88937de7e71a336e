/* Draws a sequence of arrows, as SVG or as text for Mermaid. */
#include "protocol/diagram/sequence.h"

#include <agency/status.h>
#include <agency/svg.h>
#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LEFT_MARGIN = 130, TOP_MARGIN = 44, COLUMN_WIDTH = 130, ROW_HEIGHT = 28 };
enum { HEADER_INTERVAL = 30, NAME_SIZE = 40 };

/* The agents from left to right. */
typedef struct {
    ag_id items[AG_DIAGRAM_MAX_AGENTS];
    size_t count;
    const ag_map *roles;
} Lifelines;

static int compare_ids(const void *a, const void *b) {
    return (*(const ag_id *)a > *(const ag_id *)b) - (*(const ag_id *)a < *(const ag_id *)b);
}

static const char *format_name(const Lifelines *agents, size_t column, char buffer[NAME_SIZE]) {
    ag_id id = agents->items[column];
    const char *role = ag_map_find(agents->roles, AG_ROLE_NAME_SIZE, id);
    snprintf(buffer, NAME_SIZE, "%s %" PRId64, role ? role : "agent", id);
    return id == AG_FACILITATOR ? "facilitator" : buffer;
}

static size_t get_column(const Lifelines *agents, ag_id id) {
    const ag_id *found = bsearch(&id, agents->items, agents->count, sizeof id, compare_ids);
    return (size_t)(found - agents->items);
}

static double get_x(const Lifelines *agents, ag_id id) {
    return LEFT_MARGIN + COLUMN_WIDTH * (double)get_column(agents, id);
}

/* The row of names repeats every HEADER_INTERVAL rows, so that one is always near. */
static double get_y(size_t row) {
    size_t header_count = row / HEADER_INTERVAL;
    return TOP_MARGIN + ROW_HEIGHT * (double)(row + header_count + 1);
}

static double get_left_x(const Lifelines *agents, const ag_arrow *arrow) {
    double left = get_x(agents, arrow->from);
    AG_FOR_EACH(receiver, arrow->to) left = fmin(left, get_x(agents, *receiver));
    return left;
}

static void draw_names(FILE *stream, const Lifelines *agents, double y) {
    for (size_t i = 0; i < agents->count; i++) {
        char name[NAME_SIZE];
        double x = get_x(agents, agents->items[i]);
        ag_svg_draw_rectangle(stream, x - 46, y - 10, 92, 20, 0xe8ecf2, nullptr);
        ag_svg_text_position position = {x, y, AG_SVG_MIDDLE, .style = "font-weight='bold'"};
        ag_svg_draw_text(stream, position, "%s", format_name(agents, i, name));
    }
}

static void draw_arrow(FILE *stream, const Lifelines *agents, const ag_arrow *arrow, double y) {
    static const char *const colours[] = {[AG_ARROW_PLAIN] = "#444444",
                                          [AG_ARROW_REQUEST] = "#1f5fb4",
                                          [AG_ARROW_ACCEPT] = "#1b7a3d",
                                          [AG_ARROW_REJECT] = "#b8342a"};
    const char *colour = colours[arrow->category];
    double from = get_x(agents, arrow->from);
    fprintf(stream, "<g fill='%s'><circle cx='%.0f' cy='%.0f' r='3'/>\n", colour, from, y);
    AG_FOR_EACH(receiver, arrow->to) {
        double to = get_x(agents, *receiver);
        fprintf(stream, "<path d='M%.0f %.0fH%.0f' stroke='%s'%s/>", to == from ? from + 30 : from,
                y, to, colour, arrow->is_undelivered ? " stroke-dasharray='4'" : "");
        fprintf(stream, "<path d='M%.0f %.0fl%d -4v8z'/>\n", to, y, to > from ? -9 : 9);
    }
    ag_svg_text_position position = {get_left_x(agents, arrow) + 12, y - 11};
    position.style = "stroke='white' stroke-width='3' paint-order='stroke'";
    ag_svg_draw_text(stream, position, "%s%s", arrow->label,
                     arrow->is_undelivered ? " (undeliverable)" : "");
    fputs("</g>\n", stream);
}

static void draw_svg(FILE *stream, const Lifelines *agents, const ag_sequence *sequence) {
    const ag_arrow *arrows = sequence->arrows.items;
    double width = LEFT_MARGIN + COLUMN_WIDTH * ((double)agents->count - 0.5);
    double height = get_y(sequence->arrows.count - 1) + ROW_HEIGHT;
    AG_FOR_EACH(arrow, sequence->arrows) {
        double right = get_left_x(agents, arrow) + ag_svg_estimate_text_width(arrow->label) + 24;
        width = fmax(width, right + (arrow->is_undelivered ? COLUMN_WIDTH : 0));
    }
    ag_svg_begin(stream, width, height, "Sequence diagram");
    AG_FOR_EACH(id, *agents) {
        double x = get_x(agents, *id);
        ag_svg_draw_line(stream, x, TOP_MARGIN - 10, x, height - 10, "stroke='#c4cad4'");
    }
    for (size_t i = 0; i < sequence->arrows.count; i++) {
        double y = get_y(i);
        if (i % HEADER_INTERVAL == 0) draw_names(stream, agents, y - ROW_HEIGHT - 10);
        ag_svg_text_position position = {LEFT_MARGIN - 24, y, AG_SVG_END, .style = "fill='#666'"};
        if (i == 0 || arrows[i].time != arrows[i - 1].time)
            ag_svg_draw_text(stream, position, "%.10g s", arrows[i].time);
        draw_arrow(stream, agents, &arrows[i], y);
    }
    ag_svg_end(stream);
}

/* Escapes every character that Mermaid could parse as syntax or markup. */
static void write_mermaid_text(FILE *stream, const char *text) {
    for (const unsigned char *next = (const unsigned char *)text; *next; next++) {
        if (*next > 127 || isalnum(*next) || strchr(" .,:()-_", *next))
            putc(*next, stream);
        else
            fprintf(stream, "#%d;", *next);
    }
}

/* Participants are numbered by position, since an id may be negative. */
static void draw_mermaid(FILE *stream, const Lifelines *agents, const ag_sequence *sequence) {
    char name[NAME_SIZE];
    fputs("sequenceDiagram\n", stream);
    for (size_t i = 0; i < agents->count; i++) {
        fprintf(stream, "    participant a%zu as ", i);
        write_mermaid_text(stream, format_name(agents, i, name));
        putc('\n', stream);
    }
    AG_FOR_EACH(arrow, sequence->arrows) {
        AG_FOR_EACH(receiver, arrow->to) {
            fprintf(stream, "    a%zu%sa%zu: %.10g s ", get_column(agents, arrow->from),
                    arrow->is_undelivered ? "-x" : "->>", get_column(agents, *receiver),
                    arrow->time);
            write_mermaid_text(stream, arrow->label);
            putc('\n', stream);
        }
    }
}

ag_status ag_diagram_draw(const char *path, ag_diagram_filter filter, ag_diagram_format format,
                          FILE *stream, ag_error *error) {
    [[gnu::cleanup(ag_sequence_free)]] ag_sequence sequence = {};
    AG_TRY(ag_sequence_read(&sequence, path, filter, error));
    Lifelines agents = {.count = sequence.agents.count, .roles = &sequence.roles};
    memcpy(agents.items, sequence.agents.keys, agents.count * sizeof(ag_id));
    qsort(agents.items, agents.count, sizeof(ag_id), compare_ids);
    (format == AG_DIAGRAM_SVG ? draw_svg : draw_mermaid)(stream, &agents, &sequence);
    return AG_OK;
}
