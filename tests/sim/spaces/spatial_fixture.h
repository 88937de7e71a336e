/* A small spatial model assembled at run time. Only one runs at a time. */
#pragma once

#include "sim/fixture.h"

typedef struct {
    ag_world world;
    ag_order order;
    ag_kind kinds[2];   /* The fixture names them. The second is optional. */
    int64_t counts[2];  /* The number of starting agents of each kind. */
    const void *states; /* `counts[0]` agents of the first kind, supplied by the host. */
    void (*prepare)(ag_agent *facilitator); /* Runs after ag_world_create. */
    void (*update_facilitator)(ag_agent *facilitator);
    ag_execution execution;
    int64_t seed;
    uint64_t only; /* Of the phase. */
} SpatialFixture;

/* The most recently started fixture. */
extern SpatialFixture spatial_fixture;

/* Null, with the cause in `error`, if set-up fails. */
ag_facilitator *spatial_fixture_try_start(SpatialFixture fixture, ag_error *error);
ag_facilitator *spatial_fixture_start(SpatialFixture fixture);
void spatial_fixture_expect_rejection(SpatialFixture fixture, const char *text);

/* Runs the model, and checks that it has the same hash on three threads, with the host reading it
 * between steps, and when saved and restored midway. */
void spatial_fixture_expect_deterministic(SpatialFixture fixture, int steps);

/* Saves and destroys `run`, and reads the checkpoint into a new run of `spatial_fixture`. Null,
 * with the cause in `error`, if the checkpoint is rejected. */
ag_facilitator *spatial_fixture_restore(ag_facilitator *run, ag_error *error);

/* For agents, which may be on any thread: fails the run unless a condition holds. */
#define REQUIRE(self, condition)                                                                   \
    ((condition) ? (void)0 : ag_fail(self, "line %d: %s", __LINE__, #condition))
