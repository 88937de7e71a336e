/* Checkpoints: a run's complete state, from which it resumes with identical results. They are in
 * the library `agency_io`, and docs/checkpoints.md specifies the format. */
#pragma once

#include <agency/io.h>

/* Fails if the model has scripts or, after set-up, if an agent holds an external resource. */
AG_API ag_status ag_checkpoint_possible(ag_facilitator *facilitator, ag_error *error);

/* Writes an idle run, with the host's `note`, which may be null. The caller checks the stream. */
AG_API ag_status ag_checkpoint_write(FILE *stream, ag_facilitator *facilitator, const char *note,
                                     ag_error *error);

/* Instead of set-up: restores the parameters, the seed and the state. The facilitator needs the
 * same model and registered behaviours, and may use any engine. `name` appears in errors. Unless
 * `note` is null, it receives a string that the caller frees. A failure leaves the facilitator
 * reset, and may change its parameters. */
AG_API ag_status ag_checkpoint_read(FILE *stream, const char *name, ag_facilitator *facilitator,
                                    char **note, ag_error *error);

/* The same for a path. Saving replaces an existing file atomically. */
AG_API ag_status ag_checkpoint_save(const char *path, ag_facilitator *facilitator, const char *note,
                                    ag_error *error);
AG_API ag_status ag_checkpoint_load(const char *path, ag_facilitator *facilitator, char **note,
                                    ag_error *error);

/* Branches an idle run: from the next step, its random numbers derive from `seed`. To branch with
 * other parameters, set live parameters. */
AG_API ag_status ag_checkpoint_reseed(ag_facilitator *facilitator, int64_t seed, ag_error *error);
