/* Lockstep runs of the complete library, compared with the sequential result. */
#include "explorer/scenario.h"

#include <agency/agency.h>

extern const ag_model ag_model_boids;

/* Each agent sends to a random partner, and hashes its messages into its state. Some spawn or kill.
 */

typedef struct {
    int32_t senders;
} Settings;

typedef struct {
    int64_t digest;
} Sender;

static void receive_message(ag_agent *self, const ag_message *message) {
    Sender *state = ag_state(self);
    state->digest = state->digest * 31 + message->from;
}

static void send_spawn_and_kill(ag_agent *self) {
    ag_send(self, ag_random_partner(self), 0, nullptr);
    ag_tally(self, 0, 1);
    if (ag_self(self) % 2) ag_spawn(self, 0);
    if (ag_self(self) % 3 == 0) ag_kill(self, ag_random_partner(self));
}

static const ag_parameter parameters[] = {
    AG_PARAMETER(Settings, senders, "3", 0, 9, "Agent count")};
static const ag_kind kinds[] = {{"sender", AG_FIELDS(Sender, digest), .count = "senders",
                                 .on_message = receive_message, .update = send_spawn_and_kill}};
static const ag_message_type messages[] = {{"ping"}};
static const ag_model messaging_model = {"messaging", .parameters = AG_TABLE(parameters),
                                         .kinds = AG_TABLE(kinds), .messages = AG_TABLE(messages),
                                         .tallies = 1};

typedef struct {
    const ag_model *model;
    const char *count_name, *count_value; /* The parameter that sets the agent count. */
    ag_execution execution;
    int steps;
} run_spec;

enum { MAX_STEPS = 2 };

typedef struct {
    ag_facilitator *facilitator;
    uint64_t hashes[MAX_STEPS + 1]; /* Of the sequential run, after each number of steps. */
} prepared_run;

/* Runs one step, in which the tuner measures an agent's cost and so decides to parallelise. */
static ag_facilitator *create_facilitator(const run_spec *spec, ag_execution execution) {
    ag_facilitator *facilitator = ag_facilitator_create(spec->model, nullptr);
    EXPECT(facilitator);
    EXPECT(ag_facilitator_set(facilitator, spec->count_name, spec->count_value, nullptr) == AG_OK);
    execution.isa = AG_ISA_SCALAR;
    EXPECT(ag_facilitator_set_execution(facilitator, execution, nullptr) == AG_OK);
    EXPECT(ag_facilitator_set_up(facilitator, 1, nullptr) == AG_OK);
    EXPECT(ag_facilitator_step(facilitator, 1, nullptr) == AG_OK);
    return facilitator;
}

static void *prepare_run(const scenario *self) {
    const run_spec *spec = self->setting;
    prepared_run *prepared = malloc(sizeof *prepared);
    ag_facilitator *reference = create_facilitator(spec, (ag_execution){AG_ENGINE_SEQUENTIAL});
    for (int step = 0; step <= MAX_STEPS; step++) {
        prepared->hashes[step] = ag_facilitator_hash(reference);
        EXPECT(ag_facilitator_step(reference, 1, nullptr) == AG_OK);
    }
    ag_facilitator_destroy(reference);
    prepared->facilitator = create_facilitator(spec, spec->execution);
    return prepared;
}

/* Checks that the state equals the reference's at the same step boundary. Returns the step count.
 */
static int64_t check_hash(const prepared_run *prepared) {
    int64_t steps = ag_facilitator_progress(prepared->facilitator).steps - 1;
    EXPECT(steps <= MAX_STEPS);
    EXPECT(ag_facilitator_hash(prepared->facilitator) == prepared->hashes[steps]);
    return steps;
}

static uint64_t run_steps(const scenario *self, void *argument) {
    const prepared_run *prepared = argument;
    const run_spec *spec = self->setting;
    EXPECT(ag_facilitator_step(prepared->facilitator, spec->steps, nullptr) == AG_OK);
    EXPECT(check_hash(prepared) == spec->steps);
    ag_facilitator_destroy(prepared->facilitator);
    return 0;
}

/* Starts, suspends, reads, resumes and stops a run. */
static uint64_t run_with_control(const scenario *self, void *argument) {
    const prepared_run *prepared = argument;
    const run_spec *spec = self->setting;
    ag_facilitator *facilitator = prepared->facilitator;
    EXPECT(ag_facilitator_start(facilitator, (ag_run){.steps = spec->steps}, nullptr) == AG_OK);
    ag_facilitator_suspend(facilitator);
    int64_t suspended_at = check_hash(prepared);
    ag_facilitator_resume(facilitator);
    ag_facilitator_stop(facilitator);
    EXPECT(ag_facilitator_join(facilitator, nullptr) == AG_OK);
    int64_t stopped_at = check_hash(prepared);
    ag_facilitator_destroy(facilitator);
    return (uint64_t)(suspended_at << 8 | stopped_at);
}

/* Boids are partitioned in groups of 64, so these counts give each worker one group. */
static const run_spec three_groups = {&ag_model_boids, "boids", "130", {AG_ENGINE_THREADS, 3}, 2},
                      two_groups = {&ag_model_boids, "boids", "66", {AG_ENGINE_THREADS, 2}, 2},
                      three_senders = {&messaging_model, "senders", "3", {AG_ENGINE_THREADS, 3}, 1};

static const scenario scenarios[] = {
    {"steps/boids", run_steps, prepare_run, &three_groups, AG_MILLISECOND},
    {"steps/run-control", run_with_control, prepare_run, &two_groups, AG_MILLISECOND},
    {"steps/messages", run_steps, prepare_run, &three_senders, AG_MILLISECOND},
};
SCENARIOS(steps);
