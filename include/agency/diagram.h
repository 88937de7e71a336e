/* Draws a trace of any model as a sequence diagram. */
#pragma once

#include <agency/base.h>
#include <stdio.h>

enum { AG_DIAGRAM_MAX_AGENTS = 100, AG_DIAGRAM_MAX_ROWS = 20000, AG_DIAGRAM_MAX_LINE = 64 << 20 };

/* A message is drawn if it passes every filter that is not zero. */
typedef struct {
    /* A round starts with a message whose content has a `round`, and lasts until the next does. */
    int64_t round;

    /* The content must hold this text, in any letter case, and not only inside a list. */
    const char *mentions;

    const ag_id *agent; /* The sender or the receiver. */
    double from, until; /* Seconds, inclusive. */
} ag_diagram_filter;

typedef enum { AG_DIAGRAM_SVG, AG_DIAGRAM_MERMAID } ag_diagram_format;

/* Reads the trace at `path`. It fails, and writes nothing, if the trace is invalid, if no message
 * passes the filter, or if a limit is exceeded. A message with several receivers is one row. */
AG_API ag_status ag_diagram_draw(const char *path, ag_diagram_filter filter,
                                 ag_diagram_format format, FILE *stream, ag_error *error);
