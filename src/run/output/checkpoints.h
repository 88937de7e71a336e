/* Periodic and final checkpoints.
 *
 * A checkpoint on the disk is never ahead of the resumable logs, so resuming from it always gives
 * the files of an uninterrupted run. */
#pragma once

#include "run/output/writer.h"

/* Zero-initialised means that the run is not saved. */
typedef struct {
    const ag_run_output_options *options;
    ag_runner *runner;
    const char *path;
    ag_output *device;  /* Non-null for a pipe or device, which is written only once. */
    ag_output *initial; /* The uncommitted initial state, until the first save. */
    int64_t saved_step; /* Or -1. */
    ag_time next_save_time;
    json_t *resumed_positions; /* An owned reference, or null. */
    bool is_frozen;            /* Whether a log has failed, so that no later state may be saved. */
    ag_error error;            /* Of the latest save. */
} ag_checkpointer;

ag_status ag_checkpointer_open(ag_checkpointer *self, const ag_run_output_options *options,
                               const char *path, ag_runner *runner, ag_error *error);

/* Call this after the writers have recorded the initial state. */
void ag_checkpointer_start(ag_checkpointer *self, ag_output_writers writers);

/* A failed save sets `error`, and is attempted again in the next period. It also fails if flushing
 * a log does, which the caller must check for. */
void ag_checkpointer_save_if_due(ag_checkpointer *self, ag_output_writers writers);
void ag_checkpointer_save_final(ag_checkpointer *self, ag_output_writers writers);

/* Call this before closing a writer whose log has failed. It keeps the latest checkpoint or, if
 * there is none yet, commits the initial state. */
void ag_checkpointer_freeze(ag_checkpointer *self, ag_output_writers writers);

void ag_checkpointer_close(ag_checkpointer *self);
