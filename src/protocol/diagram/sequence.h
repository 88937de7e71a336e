/* The messages of a sequence diagram, as passed from the trace reader to the renderers. */
#pragma once

#include "base/array.h"

#include <agency/diagram.h>

enum { AG_ARROW_LABEL_SIZE = 96, AG_ROLE_NAME_SIZE = 16 };

/* One message, with all its receivers. */
typedef struct {
    double time;
    ag_id from;
    AG_ARRAY(ag_id) to;
    uint64_t type_hash;    /* Of the message type and the performative. */
    uint64_t content_hash; /* Of the conversation and the content. */
    enum { AG_ARROW_PLAIN, AG_ARROW_REQUEST, AG_ARROW_ACCEPT, AG_ARROW_REJECT } category;
    bool is_undelivered;
    char label[AG_ARROW_LABEL_SIZE];
} ag_arrow;

typedef struct {
    AG_ARRAY(ag_arrow) arrows;
    ag_map agents; /* Used as a set. */
    ag_map roles;  /* Of strings: the last `role` that each agent received. */
} ag_sequence;

/* Free the sequence even on failure. */
ag_status ag_sequence_read(ag_sequence *sequence, const char *path, ag_diagram_filter filter,
                           ag_error *error);
void ag_sequence_free(ag_sequence *sequence);
