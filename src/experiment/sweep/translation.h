/* Translates a sweep's model, config and callbacks to a run specification. */
#pragma once

#include <agency/experiment.h>

typedef struct {
    ag_sweep sweep;        /* A copy of the caller's, with `spec` set. */
    ag_run_spec *spec;     /* Null if the caller gave its own. */
    ag_facilitator *probe; /* The first result of `create`, until a runner takes it. */
} ag_sweep_translation;

/* The specification points to `translation`, which must not move. Free it even on failure. */
ag_status ag_sweep_translate(const ag_sweep *sweep, ag_sweep_translation *translation,
                             ag_error *error);
void ag_sweep_translation_free(ag_sweep_translation *translation);
