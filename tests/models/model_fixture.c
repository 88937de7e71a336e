/* Sets up and runs a bundled model for a test. */
#include "models/model_fixture.h"

#include <stdio.h>
#include <string.h>

ag_facilitator *model_fixture_create(const ag_model *model, const char *settings) {
    ag_error create_error;
    ag_facilitator *facilitator = ag_facilitator_create(model, &create_error);
    if (!facilitator) fail_msg("%s", create_error.message);
    ASSERT_SUCCEEDS(
        ag_facilitator_set_execution(facilitator, (ag_execution){AG_ENGINE_SEQUENTIAL}, &error));
    char name[64], value[512];
    for (int length; sscanf(settings, " %63[^=]=%511s%n", name, value, &length) == 2;
         settings += length)
        ASSERT_SUCCEEDS(ag_facilitator_set(facilitator, name, value, &error));
    return facilitator;
}

void model_fixture_run(ag_facilitator *facilitator, int64_t seed, int64_t steps) {
    ag_facilitator_reset(facilitator);
    ASSERT_SUCCEEDS(ag_facilitator_set_up(facilitator, seed, &error));
    ASSERT_SUCCEEDS(ag_facilitator_run(facilitator, (ag_run){.steps = steps}, &error));
}

void model_fixture_run_async(ag_facilitator *facilitator, ag_execution execution) {
    ag_facilitator_reset(facilitator);
    ASSERT_SUCCEEDS(ag_facilitator_set_execution(facilitator, execution, &error));
    ASSERT_SUCCEEDS(ag_facilitator_set_up(facilitator, 1, &error));
    ASSERT_SUCCEEDS(ag_facilitator_run(facilitator, (ag_run){.free = true}, &error));
}

double model_fixture_get_metric(ag_facilitator *facilitator, const char *name) {
    const ag_model *model = ag_facilitator_model(facilitator);
    double values[64];
    int position =
        ag_name_find(AG_NAMES(model->metrics.items, model->metrics.count), name, "", nullptr);
    assert_true(position >= 0 && model->metrics.count <= AG_COUNT(values));
    ag_facilitator_metrics(facilitator, values);
    return values[position];
}

double model_fixture_get_field(ag_facilitator *facilitator, size_t index, const char *name) {
    const ag_record *record = &ag_facilitator_model(facilitator)->kinds.items[0].state;
    int position = ag_name_find(AG_NAMES(record->fields, record->count), name, "", nullptr);
    ag_agents agents = ag_facilitator_agents(facilitator, 0);
    assert_true(position >= 0 && index < agents.count);
    const char *state = (const char *)agents.states + index * record->size;
    return ag_value_number(&record->fields[position], state + record->fields[position].offset);
}

/* Thousands of threads are slow, and so are thousands of fibers under the thread sanitizer. */
static bool scales_to_many_agents(ag_execution execution) {
#ifdef __SANITIZE_THREAD__
    if (execution.engine == AG_ENGINE_FIBERS) return false;
#endif
    return execution.threads != AG_THREAD_PER_AGENT;
}

uint64_t model_fixture_assert_engines_agree(ag_facilitator *facilitator, int64_t seed,
                                            int64_t steps) {
    static const ag_execution executions[] = {{AG_ENGINE_THREADS, 3},
                                              {AG_ENGINE_TASKS, 2},
                                              {AG_ENGINE_FIBERS, 2},
                                              {AG_ENGINE_THREADS, AG_THREAD_PER_AGENT},
                                              {AG_ENGINE_SEQUENTIAL}};
    uint64_t hash = 0;
    for (size_t i = 0; i < AG_COUNT(executions); i++) {
        ASSERT_SUCCEEDS(ag_facilitator_set_execution(facilitator, executions[i], &error));
        ag_facilitator_reset(facilitator);
        ASSERT_SUCCEEDS(ag_facilitator_set_up(facilitator, seed, &error));
        if (ag_facilitator_progress(facilitator).agents > 100 &&
            !scales_to_many_agents(executions[i]))
            continue;
        ASSERT_SUCCEEDS(ag_facilitator_run(facilitator, (ag_run){.steps = steps}, &error));
        if (i > 0) assert_int_equal(ag_facilitator_hash(facilitator), hash);
        hash = ag_facilitator_hash(facilitator);
    }
    return hash;
}
