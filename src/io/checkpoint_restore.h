/* Restoring a checkpoint in two stages. */
#pragma once

#include <agency/checkpoint.h>

/* Called once the facilitator has the saved run's initial parameters, before any of the model's
 * code runs. A failure rejects the checkpoint. */
typedef struct {
    ag_status (*call)(void *context, ag_error *error);
    void *context;
} ag_restore_hook;

/* ag_checkpoint_load with a hook. */
ag_status ag_checkpoint_restore(const char *path, ag_facilitator *facilitator, ag_restore_hook hook,
                                char **note, ag_error *error);
