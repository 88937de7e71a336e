/* Randomly configured models must give the plain sequential result however they are executed,
 * queried, saved and restored. AGENCY_TEST_MODELS sets the number of models. */
#include "io/checkpoint_models.h"
#include "sim/fixture.h"
#include "sim/models/models.h"

#include <stdio.h>
#include <stdlib.h>

constexpr int KIND_COUNT = 4;
constexpr int PHASE_COUNT = 3;
constexpr int STEP_COUNT = 10;
constexpr int DEFAULT_MODEL_COUNT = 60;
constexpr uint64_t ALL_ACTIONS = (1 << 24) - 1;

typedef struct {
    int agent_counts[KIND_COUNT];
    ag_order orders[PHASE_COUNT];
    int actions;
    bool is_exclusive, wraps, has_latency;
} ModelSpec;

static ModelSpec generate_model_spec(uint64_t *stream) {
    static const int agent_counts[] = {0, 1, 20, 150};
    ModelSpec spec = {};
    for (int kind = 0; kind < KIND_COUNT; kind++)
        spec.agent_counts[kind] = agent_counts[ag_stream_below(stream, AG_COUNT(agent_counts))];
    bool has_one_order = ag_stream_below(stream, 2);
    for (int i = 0; i < PHASE_COUNT; i++)
        spec.orders[i] = i && has_one_order ? spec.orders[0] : (ag_order)ag_stream_below(stream, 3);

    /* The union of two draws enables each action with probability 3/4. */
    uint64_t actions = ag_stream_next(stream);
    spec.actions = (int)((actions | ag_stream_next(stream)) & ALL_ACTIONS);
    uint64_t flags = ag_stream_next(stream);
    spec.is_exclusive = flags & 1;
    spec.wraps = flags & 2;
    spec.has_latency = flags & 4;
    return spec;
}

static void set_parameter(ag_facilitator *run, const char *name, const char *value) {
    ag_error error;
    if (ag_facilitator_set(run, name, value, &error)) fail_msg("%s", error.message);
}

static void set_integer_parameter(ag_facilitator *run, const char *name, int value) {
    char text[AG_VALUE_TEXT];
    snprintf(text, sizeof text, "%d", value);
    set_parameter(run, name, text);
}

static ag_facilitator *set_up_model(const ModelSpec *spec, int64_t seed) {
    static const char *const order_parameters[] = {"order1", "order2", "order3"};
    static const char *const order_names[] = {"lockstep", "in_turn", "shuffled"};
    ag_error error = {};
    ag_facilitator *run = ag_facilitator_create(&ag_model_random, &error);
    assert_string_equal(error.message, "");
    ag_facilitator_set_execution(run, SEQUENTIAL, &error);
    for (int kind = 0; kind < KIND_COUNT; kind++)
        set_integer_parameter(run, ag_model_random.kinds.items[kind].count,
                              spec->agent_counts[kind]);
    for (int i = 0; i < PHASE_COUNT; i++)
        set_parameter(run, order_parameters[i], order_names[spec->orders[i]]);
    set_integer_parameter(run, "actions", spec->actions);
    set_parameter(run, "exclusive", spec->is_exclusive ? "true" : "false");
    set_parameter(run, "wrap", spec->wraps ? "true" : "false");
    set_parameter(run, "latency", spec->has_latency ? "1.5" : "0");
    ag_facilitator_set_up(run, seed, &error);
    assert_string_equal(error.message, "");
    return run;
}

static void assert_in_id_order(ag_facilitator *run, int kind) {
    ag_agents agents;
    ag_id previous_id = 0;
    assert_int_equal(ag_facilitator_agents_by_id(run, kind, &agents, nullptr), AG_OK);
    for (size_t i = 0; i < agents.count; i++) {
        ag_id id = agents.ids[agents.by_id ? agents.by_id[i] : i];
        assert_true(id > previous_id);
        previous_id = id;
    }
}

/* Destroys `run`, and returns a new run restored from its checkpoint. */
static ag_facilitator *save_and_restore(ag_facilitator *run, ag_error *error) {
    size_t size = 0;
    char *bytes = checkpoint_bytes(run, &size);
    ag_facilitator_destroy(run);
    ag_facilitator *restored = ag_facilitator_create(&ag_model_random, error);
    checkpoint_restore(restored, bytes, size, error);
    free(bytes);
    return restored;
}

/* Makes a random host call that must not affect the result. Returns the run to continue with. */
static ag_facilitator *make_random_host_call(ag_facilitator *run, uint64_t *stream,
                                             ag_error *error) {
    ag_execution execution = {AG_ENGINE_THREADS + (int)ag_stream_below(stream, 3)};
    execution.threads = 1 + (int)ag_stream_below(stream, 3);
    switch (ag_stream_below(stream, 6)) {
    case 0: ag_facilitator_hash(run); break;
    case 1: assert_in_id_order(run, (int)ag_stream_below(stream, KIND_COUNT)); break;
    case 2: ag_facilitator_edit(run, (ag_id)ag_stream_below(stream, 300)); break;
    case 3: ag_facilitator_set_execution(run, execution, error); break;
    case 4: return save_and_restore(run, error);
    default: break;
    }
    return run;
}

static void result_depends_only_on_the_model_and_seed(void **state) {
    const char *count_text = getenv("AGENCY_TEST_MODELS");
    int64_t model_count = count_text ? strtol(count_text, nullptr, 10) : DEFAULT_MODEL_COUNT;
    int64_t read_count = 0;
    for (int64_t seed = 0; seed < model_count; seed++) {
        uint64_t stream = ag_mix((uint64_t)seed);
        ModelSpec spec = generate_model_spec(&stream);
        ag_facilitator *reference = set_up_model(&spec, seed);
        ag_facilitator *run = set_up_model(&spec, seed);
        ag_error error = {};
        ag_facilitator_step(reference, STEP_COUNT, &error);
        for (int step = 0; step < STEP_COUNT && !error.status; step++) {
            run = make_random_host_call(run, &stream, &error);
            if (!error.status) ag_facilitator_step(run, 1, &error);
        }
        if (error.status) fail_msg("seed %d: %s", (int)seed, error.message);
        if (ag_facilitator_hash(reference) != ag_facilitator_hash(run))
            fail_msg("seed %d: the hash differs from the sequential reference's", (int)seed);
        read_count += fixture_get_message_counts(run).read;
        ag_facilitator_destroy(reference);
        ag_facilitator_destroy(run);
    }
    assert_true(read_count > 10000);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(result_depends_only_on_the_model_and_seed)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
