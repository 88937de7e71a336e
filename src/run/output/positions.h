/* The positions of the outputs' logs in a checkpoint, from which a resumed run appends. */
#pragma once

#include "run/output/writer.h"

/* Flushes each resumable log to the disk, and returns its position by output name. The caller
 * checks the logs for write errors. Outputs that are only in `resumed_positions`, which may be
 * null, keep their names, so that a later run does not replace them. */
json_t *ag_save_output_positions(ag_output_writers writers, json_t *resumed_positions);

/* Fails if an output would replace or omit an earlier part of the run. */
ag_status ag_restore_output_position(ag_output_writer *writer, json_t *positions, ag_error *error);
