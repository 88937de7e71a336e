/* Helpers for running small models in tests. Each fails the test if its operation fails. */
#pragma once

#include "support/testing.h"

#include <agency/agency.h>

/* A general-purpose agent state. */
typedef struct {
    int64_t count, value;
    ag_list recorded; /* Of int64_t. */
} TestAgent;

#define TEST_AGENT_FIELDS AG_FIELDS(TestAgent, count, value, (recorded, .of = &ag_of_int64))

/* Two message types, each with an int64_t as its content. */
enum { PING, PONG };
extern const ag_message_type fixture_messages[2];

static inline int64_t get_int64_content(const ag_message *message) {
    return *(const int64_t *)ag_content(message);
}

/* Appends `value` to the agent's `recorded` list. */
void fixture_record(ag_agent *self, int64_t value);

/* Creates and sets up a run with `count` zeroed agents of the first kind. */
ag_facilitator *fixture_start(const ag_model *model, int count, int64_t seed,
                              ag_execution execution);
void fixture_step(ag_facilitator *facilitator, int64_t steps);

/* Checks that stepping fails with `expected_message` in the error, and destroys `facilitator`. */
void fixture_expect_failure(ag_facilitator *facilitator, int64_t steps,
                            const char *expected_message);

const TestAgent *fixture_get_agent(ag_facilitator *facilitator, ag_id id);
void fixture_expect_recorded(ag_facilitator *facilitator, ag_id id, const int64_t *expected,
                             size_t count);
#define EXPECT_RECORDED(facilitator, id, ...)                                                      \
    fixture_expect_recorded(facilitator, id, (const int64_t[]){__VA_ARGS__},                       \
                            AG_COUNT(((const int64_t[]){__VA_ARGS__})))

/* Also checks that sent = read + unread + undeliverable. */
ag_mail_counts fixture_get_message_counts(ag_facilitator *facilitator);

/* Checks that the message of `error` contains `substring`. */
void fixture_expect_message(const ag_error *error, const char *substring);

/* Defines a model with one phase and one kind of TestAgent. The rest initialises the ag_kind. */
#define DEFINE_TEST_MODEL(model, phase_order, ...)                                                 \
    static const ag_kind model##_kinds[] = {{"subject", TEST_AGENT_FIELDS, __VA_ARGS__}};          \
    static const ag_phase model##_phases[] = {{.order = (phase_order)}};                           \
    static const ag_model model = {.name = #model,                                                 \
                                   .kinds = AG_TABLE(model##_kinds),                               \
                                   .phases = AG_TABLE(model##_phases),                             \
                                   .messages = AG_TABLE(fixture_messages)}

#define SEQUENTIAL ((ag_execution){AG_ENGINE_SEQUENTIAL})
