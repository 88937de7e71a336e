/* Two models that together use every type of state that a checkpoint must preserve.
 *
 * The names in their tables are stored in tests/formats/, and so must not change. */
#pragma once

#include <agency/checkpoint.h>

extern const ag_model messaging_state_model, spatial_state_model;

/* Sets up the messaging model with the parameters `latency` and `order`, and runs `steps` steps. */
ag_facilitator *run_messaging_model(int64_t steps, int64_t seed, const char *latency,
                                    const char *order);

/* Returns an in-memory checkpoint, which the caller frees. */
char *checkpoint_bytes(ag_facilitator *facilitator, size_t *size);
ag_status checkpoint_restore(ag_facilitator *facilitator, const void *bytes, size_t size,
                             ag_error *error);
