/* What a run depends on besides its parameters and seed: the files that the model and its
 * strategies read, and their global variables. It is in the library `agency_loader`. The hash of
 * the code itself is ag_plugin.hash, in agency/loader.h.
 *
 *     identity = ag_identity_create(facilitator, error);
 *     ag_facilitator_set_up(facilitator, seed, error);     or restore a checkpoint
 *     ag_identity_finish_set_up(identity);
 *     ag_facilitator_run(facilitator, run, error);
 *     reason = ag_identity_explain_irreproducibility(identity);
 *
 * Call these functions only while the facilitator is idle. */
#pragma once

#include <agency/facilitator.h>

typedef struct ag_identity ag_identity;

typedef struct {
    const char *path; /* As the model or the command wrote it. Unique within one identity. */
    uint64_t hash; /* Of the contents, or of a directory's whole tree. Zero if it does not exist. */
    bool is_hashed; /* False for a pipe, a device, or a file that is unreadable or that changed
                       during the run. Such an input must never be assumed unchanged. */
} ag_hashed_file;

typedef struct {
    const ag_hashed_file *items;
    size_t count;
} ag_hashed_files;

/* Hashes `path` as it is now, to compare it with a recorded file. The result points to `path`. */
AG_API ag_hashed_file ag_hash_input_file(const char *path);

/* Hashes the model's declared inputs and the files of each `exec:` command. Unless another identity
 * uses the same code, it also restores the initial values of global variables. Call it before
 * set-up, once the parameters are set and ag_guests_admit has been called. It keeps no pointer to
 * `facilitator`. Null on failure, such as a declared input that cannot be read. */
AG_API ag_identity *ag_identity_create(const ag_facilitator *facilitator, ag_error *error);
AG_API void ag_identity_destroy(ag_identity *identity); /* Accepts null. */

/* Records the global variables. Set-up may write them, to fill a table, but a step may not. */
AG_API void ag_identity_finish_set_up(ag_identity *identity);

/* Those files, and any that loaded code has opened for reading since ag_identity_create, in order
 * of path. The result is valid until the next call with this identity. */
AG_API ag_hashed_files ag_identity_get_files(ag_identity *identity);

/* For a host that runs a model's code itself, such as an interpreter: adds a file that the code is
 * about to open to every live identity. `flags` are those of open(2). Any thread may call it. */
AG_API void ag_record_file_open(const char *path, int flags);

/* Null if the run so far can be reproduced. Otherwise a warning for the user, owned by `identity`:
 * a global variable changed, or an input could not be hashed. */
AG_API const char *ag_identity_explain_irreproducibility(ag_identity *identity);

/* The name of a global or static variable that has changed since set-up, or null. */
AG_API const char *ag_identity_find_modified_global(const ag_identity *identity);

/* After a run: whether it left no state in this process that ag_reset_globals cannot restore, such
 * as that of rand() or memory that a global variable points to. */
AG_API bool ag_identity_is_process_reusable(const ag_identity *identity);

/* Restores the initial values of the global variables of all loaded models and strategies. It is
 * for a forked worker process, in which no other run will continue. */
AG_API void ag_reset_globals(void);
