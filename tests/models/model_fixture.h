/* Sets up and runs a bundled model for a test, failing the test on any error. */
#pragma once

#include "support/testing.h"

#include <agency/agency.h>

/* Fails the test unless `call`, whose last argument must be `&error`, returns AG_OK. */
#define ASSERT_SUCCEEDS(call)                                                                      \
    do {                                                                                           \
        ag_error error = {};                                                                       \
        if ((call) != AG_OK) fail_msg("%s: %s", #call, error.message);                             \
    } while (0)

/* `settings` has the form "gladiators=3 sword=0.5". The engine is sequential. */
ag_facilitator *model_fixture_create(const ag_model *model, const char *settings);

/* Resets, sets up and runs to the end, or for `steps` if that is not zero. */
void model_fixture_run(ag_facilitator *facilitator, int64_t seed, int64_t steps);

/* Resets, sets up and runs to the end asynchronously. */
void model_fixture_run_async(ag_facilitator *facilitator, ag_execution execution);

double model_fixture_get_metric(ag_facilitator *facilitator, const char *name);

/* Returns a numeric field in the state of the `index`th agent of the first kind. */
double model_fixture_get_field(ag_facilitator *facilitator, size_t index, const char *name);

/* Asserts that all engines give the same hash, and returns it. */
uint64_t model_fixture_assert_engines_agree(ag_facilitator *facilitator, int64_t seed,
                                            int64_t steps);
