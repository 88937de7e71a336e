/* A small spatial model assembled at run time. */
#include "sim/spaces/spatial_fixture.h"

#include <agency/checkpoint.h>
#include <stdio.h>
#include <string.h>

SpatialFixture spatial_fixture;

typedef struct {
    int64_t first, second;
} Counts;

static const ag_parameter parameters[] = {AG_PARAMETER(Counts, first, "0", .help = "Agents"),
                                          AG_PARAMETER(Counts, second, "0", .help = "Agents")};

static void create_world(ag_agent *self) {
    ag_world_create(self, spatial_fixture.world);
    if (spatial_fixture.prepare) spatial_fixture.prepare(self);
}

static ag_facilitator *create_facilitator(ag_error *error) {
    static ag_phase phases[1];
    static ag_model model;
    phases[0] = (ag_phase){.order = spatial_fixture.order, .only = spatial_fixture.only};
    model = (ag_model){
        .name = "spatial_fixture",
        .parameters = AG_TABLE(parameters),
        .kinds = {spatial_fixture.kinds, spatial_fixture.kinds[1].state.size ? 2 : 1},
        .phases = AG_TABLE(phases),
        .messages = AG_TABLE(fixture_messages),
        .tallies = 64,
        .facilitator = {.create = create_world, .update = spatial_fixture.update_facilitator}};
    for (size_t i = 0; i < model.kinds.count; i++)
        spatial_fixture.kinds[i].name = spatial_fixture.kinds[i].count = parameters[i].field.name;
    ag_facilitator *run = ag_facilitator_create(&model, error);
    ag_execution execution = spatial_fixture.execution;
    if (!execution.engine) execution.engine = AG_ENGINE_SEQUENTIAL;
    if (!run || ag_facilitator_set_execution(run, execution, error)) fail_msg("%s", error->message);
    return run;
}

ag_facilitator *spatial_fixture_try_start(SpatialFixture fixture, ag_error *error) {
    spatial_fixture = fixture;
    ag_facilitator *run = create_facilitator(error);
    for (size_t i = 0; i < 2; i++) {
        char count[AG_VALUE_TEXT];
        (void)snprintf(count, sizeof count, "%lld", (long long)spatial_fixture.counts[i]);
        assert_int_equal(ag_facilitator_set(run, parameters[i].field.name, count, error), AG_OK);
    }
    for (int64_t i = 0; spatial_fixture.states && i < spatial_fixture.counts[0]; i++) {
        const char *state =
            (const char *)spatial_fixture.states + i * spatial_fixture.kinds[0].state.size;
        assert_int_equal(ag_facilitator_supply(run, 0, i + 1, state, error), AG_OK);
    }
    if (ag_facilitator_set_up(run, spatial_fixture.seed, error) == AG_OK) return run;
    ag_facilitator_destroy(run);
    return nullptr;
}

ag_facilitator *spatial_fixture_start(SpatialFixture fixture) {
    ag_error error;
    ag_facilitator *run = spatial_fixture_try_start(fixture, &error);
    if (!run) fail_msg("%s", error.message);
    return run;
}

void spatial_fixture_expect_rejection(SpatialFixture fixture, const char *text) {
    ag_error error;
    assert_null(spatial_fixture_try_start(fixture, &error));
    assert_int_equal(error.status, AG_BAD_INPUT);
    if (!strstr(error.message, text)) fail_msg("'%s' does not contain '%s'", error.message, text);
}

ag_facilitator *spatial_fixture_restore(ag_facilitator *run, ag_error *error) {
    FILE *file = tmpfile();
    if (ag_checkpoint_write(file, run, "", error)) fail_msg("%s", error->message);
    ag_facilitator_destroy(run);
    assert_int_equal(fseek(file, 0, SEEK_SET), 0);
    run = create_facilitator(error);
    ag_status status = ag_checkpoint_read(file, "the checkpoint", run, nullptr, error);
    assert_int_equal(fclose(file), 0);
    if (status == AG_OK) return run;
    ag_facilitator_destroy(run);
    return nullptr;
}

void spatial_fixture_expect_deterministic(SpatialFixture fixture, int steps) {
    ag_facilitator *run = spatial_fixture_start(fixture);
    fixture_step(run, steps);
    uint64_t hash = ag_facilitator_hash(run);
    ag_facilitator_destroy(run);

    fixture.execution = (ag_execution){AG_ENGINE_THREADS, 3};
    run = spatial_fixture_start(fixture);
    for (int step = 0; step < steps; step++) {
        ag_error error;
        if (step == steps / 2) run = spatial_fixture_restore(run, &error);
        if (!run) fail_msg("%s", error.message);
        (void)ag_facilitator_agents(run, step % 2);
        fixture_step(run, 1);
    }
    assert_int_equal(ag_facilitator_hash(run), hash);
    ag_facilitator_destroy(run);
}
