/* The operations on an ag_output that only the library uses. */
#pragma once

#include <agency/io.h>

/* Writes directly to a duplicate of `descriptor`. `name` appears in errors. */
ag_output *ag_output_open_descriptor(int descriptor, const char *name, ag_error *error);

/* Sets whether the partial file survives a discard, a failed commit and a crash. */
void ag_output_keep_partial(ag_output *output, bool is_kept);

/* Removes the target's other partial files, except those that a process still has open. It reads
 * the entire directory. */
void ag_output_remove_abandoned(const ag_output *output);
